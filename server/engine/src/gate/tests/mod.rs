//! The gate's tests, and the scratch machine that they share. No command in them is ever run.

mod commands;
mod levels;
mod paths;
mod properties;
mod rules;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use belay_model::{Decision, Level, Verdict};
use serde_json::json;

use super::{Gate, Places, Rule, ToolCall};

/// A home folder with a workspace in it, a few files, and symlinks that lead out of the workspace.
struct Machine {
    root: PathBuf,
    _guard: tempfile::TempDir,
}

impl Machine {
    fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        let files = "home/.ssh/id home/notes.txt home/app/.env home/app/README.md home/app/src/main.rs \
            home/app/.git/hooks/sample home/app/links/plain home/app/flags/--pre=x elsewhere/file data/token";
        for file in files.split_whitespace().map(|file| root.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let links = [
            ("keys", "../../.ssh"),
            ("out", "../../../elsewhere"),
            ("dangling", "../../../elsewhere/new"),
            ("hooks", "../.git/hooks"),
            ("settings", "../.env"),
            ("loop", "loop"),
        ];
        for (name, target) in links {
            symlink(target, root.join("home/app/links").join(name)).unwrap();
        }
        Self { root, _guard: guard }
    }

    fn path(&self, below: &str) -> PathBuf {
        self.root.join(below)
    }

    /// Attended, sandboxed, with no rules.
    fn gate(&self, level: Level) -> Gate {
        let places = Places {
            workspace: self.path("home/app"),
            home: self.path("home"),
            data_dir: self.path("data"),
            claude_config_dir: self.path("home/.claude"),
            added: vec![self.path("added")],
            readable: vec![self.path("data/images"), self.path("home/.claude/results")],
            writable: vec![self.path("home/.claude/plans")],
        };
        Gate {
            level,
            attended: true,
            sandboxed: true,
            contained: false,
            places,
            deny: vec![],
            allow: vec![],
            saved_allow: vec![],
        }
    }

    /// `ROOT` in `text` stands for the machine's root.
    fn call(&self, tool: &str, text: &str) -> ToolCall {
        ToolCall::from_text(tool, &text.replace("ROOT", self.root.to_str().unwrap()), self.path("home/app"))
    }

    fn unsandboxed(&self, command: &str) -> ToolCall {
        ToolCall { input: json!({"command": command, "dangerouslyDisableSandbox": true}), ..self.call("Bash", "") }
    }

    fn run(&self, gate: &Gate, command: &str) -> Decision {
        gate.decide(&self.call("Bash", command))
    }

    fn verdict(&self, gate: &Gate, tool: &str, text: &str) -> Verdict {
        gate.decide(&self.call(tool, text)).verdict
    }
}

fn rules<T: AsRef<str>>(texts: &[T]) -> Vec<Rule> {
    texts.iter().map(|text| text.as_ref().parse().unwrap()).collect()
}

/// The sections of `commands.txt`, each with its commands.
fn table() -> Vec<(&'static str, Vec<String>)> {
    let sections = include_str!("commands.txt").split("\n## ").skip(1).map(|section| section.split_once('\n').unwrap());
    let commands =
        |body: &str| body.lines().filter(|line| !line.is_empty()).map(|line| line.replace('⏎', "\n")).collect();
    sections.map(|(heading, body)| (heading, commands(body))).collect()
}
