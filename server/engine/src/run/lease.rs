//! The file lock that makes a process a run's owner. The kernel drops it when the process dies.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use belay_model::{OrProblem, Result, RunId};

use crate::Host;

const LOCK: &str = "lock the run";

pub struct Lease {
    path: PathBuf,
    _file: File,
}

pub fn live_dir(host: &Host) -> PathBuf {
    host.data_dir.join("live")
}

impl Lease {
    /// `None` if someone else holds it.
    pub fn take(host: &Host, run: &RunId) -> Result<Option<Self>> {
        crate::create_private_dir(&live_dir(host))?;
        let path = live_dir(host).join(format!("{run}.lock"));
        let file = File::create(&path).or_could_not(LOCK)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked.or_could_not(LOCK)?,
        }
        // The last holder may have removed the file between the two calls above.
        let inode = file.metadata().or_could_not(LOCK)?.ino();
        let is_current = path.metadata().is_ok_and(|current| current.ino() == inode);
        Ok(is_current.then(|| Self { path, _file: file }))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        drop(std::fs::remove_file(self.path.with_extension("sock")));
        drop(std::fs::remove_file(&self.path));
    }
}
