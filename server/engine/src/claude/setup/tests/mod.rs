//! Tests of the launch, by topic, and the scratch home and workspace that they share.

mod credentials;
mod sandbox;
mod settings;
mod survey;

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use belay_model::{Result, Sandbox};
use tempfile::TempDir;

use super::{Setup, SetupOptions};
use crate::Host;

const USER_SETTINGS: &str = "home/.claude/settings.json";
const FOLDER_SETTINGS: &str = "repo/.claude/settings.json";

struct Fixture {
    host: Host,
    workspace: PathBuf,
    root: PathBuf,
    bounds: crate::claude::Bounds,
    launches: Cell<u32>,
    _guard: TempDir,
}

impl Fixture {
    fn new(variables: &[(&str, &str)]) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        let home = root.join("home");
        let workspace = root.join("repo");
        [&home, &workspace].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let usual = [("HOME", home.to_str().unwrap()), ("PATH", "/usr/bin:/bin")];
        let env = usual.iter().chain(variables).map(|(name, value)| (name.into(), value.into())).collect();
        Self {
            host: Host::new(env, &root).unwrap(),
            workspace,
            root,
            bounds: Default::default(),
            launches: Cell::new(0),
            _guard: guard,
        }
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Runs a script in the workspace, and gives what it printed.
    fn shell(&self, env: &crate::Environment, script: &str) -> String {
        let mut command = Command::new("/bin/sh");
        let output = command.args(["-ec", script]).env_clear().envs(env).current_dir(&self.workspace).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Makes the workspace a repository with one commit, then runs `script`.
    fn git(&self, script: &str) {
        self.write("home/.gitconfig", "[user]\nname = A\nemail = a@example.invalid\n[protocol]\nallow = always\n");
        self.shell(&self.host.env, &format!("git init -q; git add -A; git commit -q --allow-empty -m start; {script}"));
    }

    /// The options of an isolated, sandboxed run.
    fn options(&self) -> SetupOptions<'_> {
        SetupOptions {
            host: &self.host,
            workspace: &self.workspace,
            added: &[],
            own_dir: Path::new(""),
            sandbox: Sandbox::Os,
            trusted: false,
            auth: None,
            env: &[],
            hidden: &[],
            deny: &[],
            allowed_hosts: &[],
            bounds: &self.bounds,
            door: None,
        }
    }

    /// Prepares a launch in a folder of its own.
    fn prepare(&self, options: SetupOptions) -> Result<Setup> {
        let own_dir = self.host.work_dir.join(self.launches.replace(self.launches.get() + 1).to_string());
        fs::create_dir_all(&own_dir).unwrap();
        Setup::prepare(&SetupOptions { own_dir: &own_dir, ..options })
    }

    fn isolated(&self) -> Result<Setup> {
        self.prepare(self.options())
    }

    fn trusted(&self) -> Result<Setup> {
        self.prepare(SetupOptions { trusted: true, ..self.options() })
    }
}

/// The message of the problem that `result` must be.
fn refusal<T>(result: Result<T>) -> String {
    result.err().unwrap().message
}
