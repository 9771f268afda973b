//! A workspace as all of its runs share it, and the lock under which it is looked at or changed.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use belay_model::{Problem, Result, RunId};
use gix::objs::Kind;
use rayon::prelude::*;
use rustix::fs::FileType;

use super::disk::{Folder, Stat, is_gone};
use super::ignore::Rules;
use super::journal::Checkpoint;
use super::limits::Limits;
use super::objects::Id;
use super::path::RelPath;
use super::repository::{IndexCache, Repository};
use super::snapshot_file::SnapshotFile;
use super::store::Store;
use super::version::{Reason, Version};

pub struct Workspace {
    /// Absolute, with no symlink in it.
    pub root: PathBuf,
    pub store: Store,
    pub limits: Limits,
    /// Where Belay's data folder lies, if that is inside.
    pub data_folder: Option<RelPath>,
    pub home: Option<super::Home>,
    pub holds_home: bool,
    pub snapshot: Mutex<SnapshotFile>,
    pub index: IndexCache,
}

/// The workspace's folder and repository, opened for one operation, since a step can replace either.
pub struct Site<'a> {
    pub workspace: &'a Workspace,
    pub root: Folder,
    pub repository: Option<Repository>,
    pub hash: gix::hash::Kind,
}

/// The right to look at the workspace and to write to its store.
pub struct Locked<'a> {
    pub site: Site<'a>,
    pub store: &'a Store,
    pub seen: MutexGuard<'a, SnapshotFile>,
    _lock: File,
}

impl Workspace {
    pub fn lock(&self) -> Result<Locked<'_>> {
        let root = Folder::open(&self.root).map_err(|error| {
            Problem::not_found(
                format!("cannot open the workspace {}: {error}", self.root.display()),
                "put the folder back; the run's diff can be read without it",
            )
        })?;
        let mut seen = self.snapshot.lock().unwrap_or_else(|poisoned| {
            self.snapshot.clear_poison();
            let mut seen = poisoned.into_inner();
            *seen = SnapshotFile::default();
            seen
        });
        let lock = self.store.lock()?;
        seen.catch_up(&self.store.snapshot_file())?;
        let repository =
            if self.holds_home { None } else { Repository::around(&self.root, self.home.as_ref(), &self.index) };
        let hash = repository.as_ref().map_or(gix::hash::Kind::Sha1, |it| it.git.to_thread_local().object_hash());
        let site = Site { workspace: self, root, repository, hash };
        let mut locked = Locked { site, store: &self.store, seen, _lock: lock };
        locked.settle_restore()?;
        Ok(locked)
    }
}

impl Site<'_> {
    pub fn rules(&self) -> Rules {
        self.repository.as_ref().map(|repository| repository.rules.clone()).unwrap_or_default()
    }

    pub fn head(&self) -> Option<Id> {
        self.repository.as_ref().and_then(Repository::head)
    }

    /// What is at `path` right now, ignored or not, with its content stored. Behind a symlink there is nothing.
    pub fn probe(&self, path: &RelPath) -> Result<Version> {
        let keep = |bytes: &[u8]| self.workspace.store.objects.write(self.hash, Kind::Blob, bytes);
        match self.root.parent_of(path).and_then(|folder| Ok((folder.stat(path.name())?, folder))) {
            Ok((stat, folder)) => self.read(&folder, path.name(), &stat, keep),
            Err(error) => Ok(unread(&error, 0)),
        }
    }

    pub fn read(
        &self,
        folder: &Folder,
        name: &[u8],
        stat: &Stat,
        keep: impl Fn(&[u8]) -> Result<Id>,
    ) -> Result<Version> {
        let read = match stat.kind {
            FileType::Directory => return Ok(Version::Folder { mode: stat.mode }),
            FileType::Symlink => folder.read_link(name),
            FileType::RegularFile => folder.read(name, self.workspace.limits.file_bytes()),
            _ => return Ok(Version::Unheld { reason: Reason::Special, stamp: 0 }),
        };
        Ok(match read {
            Ok(bytes) if stat.kind == FileType::Symlink => Version::Link { blob: keep(&bytes)? },
            Ok(bytes) => Version::File { blob: keep(&bytes)?, mode: stat.mode },
            Err(error) => unread(&error, stat.stamp),
        })
    }

    /// Adds to a run's journal. Borrowed content is copied first, so that the journal needs nothing from git.
    pub fn record(&self, run: &RunId, mut checkpoint: Checkpoint) -> Result<()> {
        let store = &self.workspace.store;
        let open_git = || self.repository.as_ref().map(|repository| repository.git.to_thread_local());
        checkpoint.changes.par_iter_mut().try_for_each_init(open_git, |git, change| -> Result<()> {
            if let Some(blob) = change.before.blob().filter(|blob| !store.objects.contains(*blob)) {
                let lender = git.as_ref().filter(|git| git.object_hash() == blob.0.kind());
                match lender.and_then(|git| git.find_blob(blob.0).ok()) {
                    Some(found) => store.objects.write_as(blob, Kind::Blob, &found.data)?,
                    None => change.before = Version::Unheld { reason: Reason::Lost, stamp: 0 },
                }
            }
            Ok(())
        })?;
        store.journal(run).append(&Checkpoint { head: self.head(), ..checkpoint })
    }
}

/// What is at a path that could not be read.
pub fn unread(error: &io::Error, stamp: u64) -> Version {
    match error.kind() {
        _ if is_gone(error) => Version::Absent,
        io::ErrorKind::FileTooLarge => Version::Unheld { reason: Reason::LargeFile, stamp },
        _ => Version::Unheld { reason: Reason::Unreadable, stamp },
    }
}
