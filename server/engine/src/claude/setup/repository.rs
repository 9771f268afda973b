//! Finds the git repository around a folder, without running git or reading its configuration.

use std::fs;
use std::path::{Path, PathBuf};

use super::settings_file::read_text;

#[derive(Debug, PartialEq)]
pub(super) struct Repository {
    /// The top of the work tree.
    pub top: PathBuf,
    /// Holds this work tree's index and HEAD.
    pub git_dir: PathBuf,
    /// Holds objects and refs. It differs from `git_dir` in a linked worktree.
    pub common_dir: PathBuf,
}

impl Repository {
    /// The sandbox opens what this returns, so a `.git` that merely points elsewhere is not believed.
    pub fn around(folder: &Path) -> Option<Self> {
        let is_top = |top: &&Path| top.join(".git/HEAD").is_file() || top.join(".git").is_file();
        let top = folder.ancestors().find(is_top)?;
        let dot_git = top.join(".git");
        if dot_git.symlink_metadata().ok()?.is_dir() {
            return Some(Self { top: top.to_owned(), git_dir: dot_git.clone(), common_dir: dot_git });
        }
        let git_dir = top.join(read_text(&dot_git).ok()?.strip_prefix("gitdir:")?.trim()).canonicalize().ok()?;
        let common_dir = if is_submodule(top, &git_dir) { &git_dir } else { worktree_owner(&dot_git, &git_dir)? };
        Some(Self { top: top.to_owned(), common_dir: common_dir.to_owned(), git_dir })
    }

    /// The work tree that linked worktrees were made from, or else this one.
    pub fn main_checkout(&self) -> &Path {
        self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git")).unwrap_or(&self.top)
    }

    /// Whether the CLI opens this repository to commands by itself, as it does from the top of a checkout or worktree.
    pub fn is_found_from(&self, workspace: &Path) -> bool {
        self.top == workspace && !is_submodule(&self.top, &self.git_dir)
    }

    /// The existing files through which git can be made to run a program, in submodules and worktrees too.
    pub fn controls(&self) -> Vec<PathBuf> {
        let mut controls = Vec::new();
        collect_controls(&self.common_dir, &mut controls);
        controls
    }
}

fn collect_controls(folder: &Path, controls: &mut Vec<PathBuf>) {
    if !folder.join("HEAD").is_file() {
        // A submodule's name may have slashes, so its git folder can lie at any depth.
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        return folders.for_each(|entry| collect_controls(&entry.path(), controls));
    }
    let names = ["commondir", "config", "config.worktree", "gitdir", "hooks"];
    controls.extend(names.iter().map(|name| folder.join(name)).filter(|path| path.exists()));
    for nested in ["modules", "worktrees"] {
        collect_controls(&folder.join(nested), controls);
    }
}

fn is_submodule(top: &Path, git_dir: &Path) -> bool {
    top.ancestors().skip(1).any(|outer| git_dir.starts_with(outer.join(".git/modules")))
}

/// The repository that lists `dot_git` among its worktrees.
fn worktree_owner<'a>(dot_git: &Path, git_dir: &'a Path) -> Option<&'a Path> {
    let listed = git_dir.join(read_text(&git_dir.join("gitdir")).ok()?.trim()).canonicalize().ok()?;
    git_dir.parent().filter(|parent| listed == dot_git && parent.ends_with("worktrees"))?.parent()
}
