//! Removes the empty `.claude` folder that the sandbox leaves wherever a command starts.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use belay_model::{OrProblem, Result};

use super::settings_file::read_text;

/// The file in `$TMPDIR` to which `in_sandbox.sh` adds each command's folder.
const VISITED: &str = ".visited";

pub(super) struct Litter {
    roots: Vec<PathBuf>,
    /// Shared by a repository's agents. A command cannot start if the folder goes meanwhile, so the last one sweeps.
    lock: File,
}

impl Litter {
    pub fn new(roots: Vec<PathBuf>, lock: &Path) -> Result<Self> {
        let lock = File::create(lock).and_then(|lock| lock.lock_shared().map(|()| lock));
        Ok(Self { roots, lock: lock.or_could_not("prepare the sandbox")? })
    }

    /// Adds the folders beneath the roots in which commands started.
    pub fn note_visits(&mut self, scratch_dir: &Path) {
        // Commands can write to the list, so an entry counts only if it really leads into a root.
        let visited = read_text(&scratch_dir.join(VISITED)).unwrap_or_default();
        let real = BTreeSet::from_iter(visited.lines()).into_iter().filter_map(|it| Path::new(it).canonicalize().ok());
        let inside: Vec<_> = real.filter(|folder| self.roots.iter().any(|root| folder.starts_with(root))).collect();
        self.roots.extend(inside);
    }

    pub fn sweep(&self) {
        if self.lock.unlock().is_err() || self.lock.try_lock().is_err() {
            return;
        }
        for folder in self.roots.iter().map(|folder| folder.join(".claude")) {
            // With anything else in it, the folder is the user's.
            let is_bare = fs::read_dir(&folder).is_ok_and(|entries| entries.count() == 1);
            if is_bare && fs::remove_dir(folder.join(".cc-writes")).is_ok() {
                drop(fs::remove_dir(folder));
            }
        }
        drop(self.lock.unlock());
    }
}
