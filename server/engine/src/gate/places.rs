//! The folders that a run knows, and which of them a path belongs to.

use std::path::{Path, PathBuf};

use super::path::{Access, lies_in, resolve, resolve_below};

/// A write to one of these, or below it, makes code run later or changes the gate.
pub const PROTECTED_NAMES: [&str; 3] = [".git", ".claude", ".mcp.json"];

#[derive(Clone, Debug)]
pub struct Places {
    pub workspace: PathBuf,
    pub home: PathBuf,
    pub data_dir: PathBuf,
    pub claude_config_dir: PathBuf,
    /// Folders that count as the workspace.
    pub added: Vec<PathBuf>,
    /// The run's own, to read: saved tool results, task output, images, loaded skills.
    pub readable: Vec<PathBuf>,
    /// The run's own, to write too: its plan folder and its temporary folder.
    pub writable: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Workspace,
    /// The run's own files.
    Own,
    Protected,
    Outside,
}

impl Zone {
    /// Whether only a rule that names the path can cover it.
    pub fn is_guarded(self) -> bool {
        matches!(self, Self::Protected | Self::Outside)
    }
}

impl Places {
    /// The same places with their symlinks resolved, as the other methods expect.
    pub(super) fn resolved(&self) -> Self {
        let one = |path: &PathBuf| resolve(&self.workspace, path);
        let all = |paths: &[PathBuf]| paths.iter().map(one).collect();
        Self {
            workspace: one(&self.workspace),
            home: one(&self.home),
            data_dir: one(&self.data_dir),
            claude_config_dir: one(&self.claude_config_dir),
            added: all(&self.added),
            readable: all(&self.readable),
            writable: all(&self.writable),
        }
    }

    pub(super) fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.workspace].into_iter().chain(&self.added)
    }

    /// The innermost folder decides: a workspace may lie in a temporary folder, or hold one.
    pub(super) fn zone(&self, path: &Path, access: Access) -> Zone {
        let readable = self.readable.iter().filter(|_| !access.changes());
        let own = innermost(self.writable.iter().chain(readable), path);
        let root = innermost(self.roots(), path);
        if own > root {
            Zone::Own
        } else if access.changes() && self.is_protected(path, root) {
            Zone::Protected
        } else if root.is_some() {
            Zone::Workspace
        } else {
            Zone::Outside
        }
    }

    fn is_protected(&self, path: &Path, root: Option<&PathBuf>) -> bool {
        let below_root = root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path);
        let guards = |folder: &Path| lies_in(path, folder) && !root.is_some_and(|root| root.starts_with(folder));
        PROTECTED_NAMES.iter().any(|name| {
            // The name may be a symlink to an ordinary-looking folder.
            has_component(below_root, name) || guards(&resolve_below(&self.workspace, Path::new(name)))
        }) || guards(&self.claude_config_dir)
    }

    /// What removing `path` takes from a repository's `.git`.
    pub(super) fn history_lost_with(&self, path: &Path) -> Option<PathBuf> {
        if let Some(root) = self.roots().find(|root| root.starts_with(path)) {
            return Some(root.join(".git"));
        }
        (has_component(path, ".git") && self.zone(path, Access::Remove) != Zone::Own).then(|| path.to_owned())
    }

    /// A path as a person would write it.
    pub(super) fn shown(&self, path: &Path) -> String {
        match (path.strip_prefix(&self.workspace), path.strip_prefix(&self.home)) {
            (Ok(below), _) if below.as_os_str().is_empty() => ".".to_owned(),
            (Ok(below), _) => below.display().to_string(),
            (_, Ok(below)) => format!("~/{}", below.display()),
            _ => path.display().to_string(),
        }
    }
}

fn innermost<'a>(folders: impl Iterator<Item = &'a PathBuf>, path: &Path) -> Option<&'a PathBuf> {
    folders.filter(|folder| path.starts_with(folder)).max()
}

fn has_component(path: &Path, name: &str) -> bool {
    path.iter().any(|component| component.eq_ignore_ascii_case(name))
}
