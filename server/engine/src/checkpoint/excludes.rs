//! The user's global ignore file. What it names is as private as what a `.gitignore` names.

use std::fs;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use gix::config::{File, Source};

/// The user's own folders.
#[derive(Clone)]
pub struct Home {
    pub path: PathBuf,
    /// `XDG_CONFIG_HOME`, or `.config`.
    pub config: PathBuf,
}

impl Home {
    /// The patterns of the file that `core.excludesFile` names, or else of git's default one.
    pub(super) fn excludes(&self, git: &gix::Repository) -> Vec<u8> {
        const KEY: &str = "core.excludesFile";
        let in_file = |path| File::from_path_no_includes(path, Source::User).ok()?.string(KEY);
        let global = [self.path.join(".gitconfig"), self.config.join("git/config")];
        let named = git.config_snapshot().string(KEY).or_else(|| global.into_iter().find_map(in_file));
        let path = named.map_or(self.config.join("git/ignore"), |named| {
            let named = named.to_path_lossy();
            let from_top = || git.workdir().unwrap_or(git.git_dir()).join(&named);
            named.strip_prefix("~").map_or_else(|_| from_top(), |rest| self.path.join(rest))
        });
        patterns_in(&path)
    }
}

/// Nothing unless it is a regular file: a repository could put a pipe or a device there.
pub fn patterns_in(path: &Path) -> Vec<u8> {
    path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default()
}
