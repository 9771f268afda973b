//! What the user changes through Belay is never put down to a command that runs meanwhile.

use std::path::{Path, PathBuf};

use belay_model::Result;

use super::Checkpoints;
use super::open_step::OpenStep;
use super::path::RelPath;
use super::scan::{Scope, scan};

impl Checkpoints {
    /// `edit` changes nothing but `paths`, what is in them, and the folders that lead to them.
    pub fn as_user<T>(&self, folder: &Path, paths: &[PathBuf], edit: impl FnOnce() -> Result<T>) -> Result<T> {
        let workspace = self.workspace(folder)?;
        if OpenStep::all(&workspace.store)?.is_empty() {
            return edit();
        }
        let mut locked = workspace.lock()?;
        locked.look(Scope::Everything, None)?;
        let done = edit()?;
        let paths: Vec<_> = paths.iter().filter_map(|path| RelPath::within(&workspace.root, path)).collect();
        let mut found = scan(&locked.site, &locked.seen.snapshot, Scope::Everything)?;
        let is_users = |changed: &RelPath| {
            paths.iter().any(|it| it == changed || it.starts_with(changed) || changed.starts_with(it))
        };
        found.changes.retain(|change| !is_users(&change.path));
        locked.accept(found, None).map(|()| done)
    }
}
