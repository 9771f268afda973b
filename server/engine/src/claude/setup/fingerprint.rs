//! Digests what a trusted run would execute, so that a change to it can be noticed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use belay_model::Result;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::settings_file::read_bytes;
use crate::claude::locate::is_program;

const SCRIPT_EXTENSIONS: &[&str] =
    &["bash", "cjs", "fish", "js", "lua", "mjs", "mts", "php", "pl", "ps1", "py", "rb", "sh", "ts", "zsh"];
const INTERPRETERS: &[&str] = &[".", "bash", "node", "perl", "python", "python3", "ruby", "sh", "source", "zsh"];

/// Depends on neither layout, the order of keys nor the workspace's path, so a worktree matches its checkout.
pub(super) struct Fingerprint<'a> {
    workspace: &'a Path,
    parts: BTreeSet<String>,
}

impl<'a> Fingerprint<'a> {
    pub fn new(workspace: &'a Path) -> Self {
        Self { workspace, parts: BTreeSet::new() }
    }

    /// Adds a declaration, and each script in the workspace that it names.
    pub fn add(&mut self, label: &str, declaration: &Value) -> Result<()> {
        let mut sorted = declaration.clone();
        sorted.sort_all_objects();
        self.parts.insert(format!("{label} {sorted}"));
        for script in self.scripts(&sorted) {
            let digest = Sha256::digest(read_bytes(&self.workspace.join(&script))?);
            self.parts.insert(format!("script {script:?} {digest:x}"));
        }
        Ok(())
    }

    pub fn finish(self) -> String {
        format!("{:x}", Sha256::digest(Vec::from_iter(self.parts).join("\n")))
    }

    /// Files that a command only reads or writes, such as its log, are left out: they change all the time.
    fn scripts(&self, declaration: &Value) -> Vec<PathBuf> {
        let words = words(declaration);
        let previous = std::iter::once("").chain(words.iter().map(String::as_str));
        let named = words.iter().zip(previous).filter_map(|(word, previous)| {
            let path = self.workspace.join(word);
            let is_script = INTERPRETERS.contains(&previous)
                || path.extension().is_some_and(|extension| SCRIPT_EXTENSIONS.iter().any(|it| extension == *it))
                || is_program(&path);
            Some(path.strip_prefix(self.workspace).ok().filter(|_| is_script && path.is_file())?.to_owned())
        });
        named.collect()
    }
}

/// Every way in which a string of the declaration may name a path: whole, between quotes, or as a word.
fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(words).collect(),
        Value::Object(members) => members.values().flat_map(words).collect(),
        Value::String(text) => {
            let text = [
                "${CLAUDE_PROJECT_DIR:-.}",
                "${CLAUDE_PROJECT_DIR}",
                "$CLAUDE_PROJECT_DIR",
                "$(git rev-parse --show-toplevel)",
                "$PWD",
            ]
            .iter()
            .fold(text.clone(), |text, root| text.replace(root, "."));
            let bare = text.replace(['"', '\''], "");
            let split = bare.split(|character: char| character.is_whitespace() || ";&|()<>=,[]`".contains(character));
            let all = split.chain(text.split(['"', '\''])).chain([bare.as_str()]);
            all.filter(|word| !word.is_empty()).map(str::to_owned).collect()
        }
        _ => Vec::new(),
    }
}
