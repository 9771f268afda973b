//! Bounds the disk: forgets old runs, and frees the objects that nothing refers to.

use std::collections::HashSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use belay_model::{OrProblem, Result, RunId};
use gix::objs::{CommitRefIter, TreeRefIter};

use super::marker;
use super::objects::{Id, Objects};
use super::open_step::{OpenStep, Reach};
use super::snapshot_file::SnapshotFile;
use super::store::{self, Store, paths_in};

const ACTION: &str = "prune the checkpoints";
const DAY_SECONDS: u64 = 24 * 60 * 60;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PruneStats {
    pub runs: Vec<RunId>,
    pub bytes_freed: u64,
}

pub fn prune(dir: &Path, keep_days: u64, live: &[RunId]) -> Result<PruneStats> {
    let keep = Duration::from_secs(keep_days.saturating_mul(DAY_SECONDS));
    let mut stats = PruneStats::default();
    for store in paths_in(dir)?.into_iter().filter(|dir| dir.join("lock").exists()).map(Store::at) {
        let _lock = store.lock()?;
        let size_before = size_of(&store.dir);
        let is_old = |run: &RunId| {
            let written = store.journal(run).file.metadata().and_then(|metadata| metadata.modified());
            !live.contains(run) && written.is_ok_and(|time| time.elapsed().unwrap_or_default() >= keep)
        };
        let (old, kept): (Vec<RunId>, Vec<RunId>) = runs(&store)?.into_iter().partition(is_old);
        old.iter().try_for_each(|run| forget(&store, run))?;
        stats.runs.extend(old);
        if kept.is_empty() {
            remove_store(&store)?;
        } else if !store.restore_file().exists() {
            // An unsettled rewind needs objects that no journal names yet.
            sweep(&store.objects, &needed(&store, &kept)?)?;
        }
        stats.bytes_freed += size_before.saturating_sub(size_of(&store.dir));
    }
    stats.runs.sort();
    Ok(stats)
}

/// Call it under the store's lock.
pub fn forget(store: &Store, run: &RunId) -> Result<()> {
    let journal = store.journal(run);
    if let Some(start) = journal.start()? {
        marker::release(&start, run)?;
    }
    OpenStep::all(store)?.iter().filter(|open| open.run == *run).try_for_each(|open| open.close(store))?;
    store::remove(&journal.file)
}

/// The lock goes last, so that nobody starts to use the folder while it is being emptied.
fn remove_store(store: &Store) -> Result<()> {
    let lock = store.dir.join("lock");
    for path in paths_in(&store.dir)?.into_iter().filter(|path| *path != lock) {
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.or_could_not(ACTION)?;
    }
    store::remove(&lock)?;
    // It fails only if another process has just made a new lock.
    let _ = fs::remove_dir(&store.dir);
    Ok(())
}

fn runs(store: &Store) -> Result<Vec<RunId>> {
    let files = paths_in(&store.runs_dir())?;
    Ok(files.iter().filter_map(|file| file.file_name()?.to_str()?.to_owned().try_into().ok()).collect())
}

fn needed(store: &Store, runs: &[RunId]) -> Result<HashSet<Id>> {
    let mut seen = SnapshotFile::default();
    seen.catch_up(&store.snapshot_file())?;
    let mut needed: HashSet<Id> =
        seen.snapshot.select(|_| true).iter().filter_map(|(_, entry)| entry.version.blob()).collect();
    for open in OpenStep::all(store)? {
        if let Reach::File { before, .. } = open.reach {
            needed.extend(before.blob());
        }
    }
    for run in runs {
        let history = store.journal(run).read()?;
        let changes = history.checkpoints.iter().flat_map(|checkpoint| &checkpoint.changes);
        needed.extend(changes.flat_map(|change| [change.before.blob(), change.after.blob()]).flatten());
        if let Some(start) = history.start.filter(|start| store.objects.contains(start.commit)) {
            needed.insert(start.commit);
            let commit = store.objects.read(start.commit)?;
            let tree = CommitRefIter::from_bytes(&commit, start.commit.0.kind()).tree_id().or_could_not(ACTION)?;
            add_tree(&store.objects, Id(tree), &mut needed)?;
        }
    }
    Ok(needed)
}

fn add_tree(objects: &Objects, tree: Id, needed: &mut HashSet<Id>) -> Result<()> {
    if needed.insert(tree) {
        for entry in TreeRefIter::from_bytes(&objects.read(tree)?, tree.0.kind()) {
            let entry = entry.or_could_not(ACTION)?;
            if entry.mode.is_tree() {
                add_tree(objects, Id(entry.oid.into()), needed)?;
            } else {
                needed.insert(Id(entry.oid.into()));
            }
        }
    }
    Ok(())
}

fn sweep(objects: &Objects, needed: &HashSet<Id>) -> Result<()> {
    let name = |path: &Path| path.file_name().unwrap_or_default().as_bytes().to_vec();
    for fan in paths_in(&objects.dir)? {
        if !fan.is_dir() {
            // A temporary file that a crash left.
            store::remove(&fan)?;
            continue;
        }
        for file in paths_in(&fan)? {
            let id = gix::ObjectId::from_hex(&[name(&fan), name(&file)].concat());
            if !id.is_ok_and(|id| needed.contains(&Id(id))) {
                store::remove(&file)?;
            }
        }
    }
    Ok(())
}

fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => paths_in(path).unwrap_or_default().iter().map(|path| size_of(path)).sum(),
        Ok(metadata) => metadata.len(),
        Err(_) => 0,
    }
}
