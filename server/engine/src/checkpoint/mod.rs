//! Undo for every step: the marker, checkpoints, diffs, blame, rewinds, commits and worktrees.
//!
//! Each workspace has one snapshot, shared by all runs and processes, of what was on disk at the last look. Whatever
//! a look finds changed goes into the journal of the run whose open step made it, as a path with its version before
//! and after; with no step open it is other people's work. Diffs, blame and rewinds are derived from the journal.

mod attribution;
mod blame;
mod commit;
mod diff;
mod disk;
mod excludes;
mod git;
mod ignore;
mod journal;
mod limits;
mod lines;
mod marker;
mod objects;
mod open_step;
mod patch;
mod path;
mod prune;
mod renames;
mod repository;
mod restore;
mod revert;
mod rewind;
mod rope;
mod scan;
mod snapshot;
mod snapshot_file;
mod store;
#[cfg(test)]
mod tests;
mod undo;
mod users_edit;
mod version;
mod walk;
mod workspace;
mod worktree;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use belay_model::{Result, RunId};

pub use commit::commit;
pub use diff::hunks_between;
pub use disk::is_placeholder_at;
pub use excludes::Home;
pub use limits::Limits;
pub use marker::Marker;
pub use prune::PruneStats;
pub use rope::{Rope, StepChanges};
use store::Store;
use workspace::Workspace;
pub use worktree::{Merged, Worktree};

/// How many workspaces keep their snapshot in memory while no rope uses them.
const IDLE_WORKSPACES: usize = 8;

/// The checkpoints of every run. Several processes may share the folder.
#[derive(Clone)]
pub struct Checkpoints {
    dir: PathBuf,
    limits: Limits,
    home: Option<Home>,
    workspaces: Arc<Mutex<HashMap<PathBuf, Arc<Workspace>>>>,
}

impl Checkpoints {
    /// `dir` lies directly in the data folder, which is never scanned.
    pub fn new(dir: PathBuf, limits: Limits) -> Self {
        Self { dir, limits, home: None, workspaces: Arc::default() }
    }

    /// Names the user's folders, for their global ignore file. A workspace that is or holds the home folder is not scanned.
    #[must_use]
    pub fn with_home(self, home: Home) -> Self {
        Self { home: Some(home), ..self }
    }

    /// A run's history. It stays readable after the workspace is gone.
    pub fn rope(&self, run: &RunId, workspace: &Path) -> Result<Rope> {
        Ok(Rope { run: run.clone(), workspace: self.workspace(workspace)? })
    }

    /// Drops the run's checkpoints and its marker's ref. The next [`prune`](Self::prune) frees the room.
    pub fn forget(&self, run: &RunId, workspace: &Path) -> Result<()> {
        let store = &self.workspace(workspace)?.store;
        let _lock = store.lock()?;
        prune::forget(store, run)
    }

    /// Forgets the runs that have been idle for `keep_days`, but for `live` ones, and frees what no run needs.
    pub fn prune(&self, live: &[RunId]) -> Result<PruneStats> {
        prune::prune(&self.dir, self.limits.keep_days, live)
    }

    fn workspace(&self, folder: &Path) -> Result<Arc<Workspace>> {
        let root = path::resolve(folder);
        let mut workspaces = self.workspaces.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(workspace) = workspaces.get(&root) {
            return Ok(Arc::clone(workspace));
        }
        if workspaces.len() >= IDLE_WORKSPACES {
            workspaces.retain(|_, workspace| Arc::strong_count(workspace) > 1);
        }
        let dir = path::resolve(&self.dir);
        let workspace = Arc::new(Workspace {
            store: Store::of(&root, &dir)?,
            limits: self.limits.clone(),
            data_folder: dir.ancestors().take(2).filter_map(|folder| path::RelPath::within(&root, folder)).last(),
            holds_home: self.home.as_ref().is_some_and(|home| path::resolve(&home.path).starts_with(&root)),
            home: self.home.clone(),
            root: root.clone(),
            snapshot: Mutex::default(),
            index: Arc::default(),
        });
        workspaces.insert(root, Arc::clone(&workspace));
        Ok(workspace)
    }
}
