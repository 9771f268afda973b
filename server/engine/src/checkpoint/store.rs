//! One workspace's folder among the checkpoints: its layout and its lock.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use belay_model::{OrProblem, Result, RunId};

use super::journal::Journal;
use super::objects::{Id, Objects};

pub struct Store {
    pub dir: PathBuf,
    pub objects: Objects,
}

impl Store {
    pub fn of(workspace: &Path, checkpoints: &Path) -> Result<Self> {
        let key = Id::of(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, workspace.as_os_str().as_bytes())?;
        Ok(Self::at(checkpoints.join(key.0.to_string())))
    }

    pub fn at(dir: PathBuf) -> Self {
        Self { objects: Objects { dir: dir.join("objects") }, dir }
    }

    pub fn runs_dir(&self) -> PathBuf {
        self.dir.join("runs")
    }

    pub fn journal(&self, run: &RunId) -> Journal {
        Journal { file: self.runs_dir().join(run.as_str()) }
    }

    pub fn open_steps_dir(&self) -> PathBuf {
        self.dir.join("open")
    }

    pub fn snapshot_file(&self) -> PathBuf {
        self.dir.join("snapshot")
    }

    /// Exists while a rewind or a revert writes to the workspace, and after one that died.
    pub fn restore_file(&self) -> PathBuf {
        self.dir.join("restoring")
    }

    /// Waits for other threads and processes, and creates the folder. Dropping the file unlocks.
    pub fn lock(&self) -> Result<File> {
        self.wait_for_lock().or_could_not("lock the checkpoints")
    }

    fn wait_for_lock(&self) -> io::Result<File> {
        let create = |dir: &Path| DirBuilder::new().recursive(true).mode(0o700).create(dir);
        loop {
            create(&self.dir)?;
            let lock = File::options().create(true).append(true).open(self.dir.join("lock"))?;
            lock.lock()?;
            // A prune may have removed the whole folder while this waited.
            if lock.metadata()?.nlink() > 0 {
                [&self.objects.dir, &self.runs_dir(), &self.open_steps_dir()]
                    .into_iter()
                    .try_for_each(|dir| create(dir))?;
                return Ok(lock);
            }
        }
    }
}

/// Turns "not found" into `None`.
pub fn if_exists<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The paths in a folder; none if it is missing.
pub fn paths_in(dir: &Path) -> Result<Vec<PathBuf>> {
    let list = || if_exists(fs::read_dir(dir))?.into_iter().flatten().map(|entry| Ok(entry?.path())).collect();
    io::Result::or_could_not(list(), "list the checkpoints")
}

pub fn remove(file: &Path) -> Result<()> {
    if_exists(fs::remove_file(file)).map(drop).or_could_not("remove a checkpoint's file")
}
