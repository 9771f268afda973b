//! The steps that have begun and not ended, in any run of a workspace: one small file for each.

use std::fs;
use std::path::PathBuf;

use belay_model::{OrProblem, Result, RunId, Skipped, StepNumber};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

use super::path::RelPath;
use super::store::{self, Store};
use super::version::Version;

/// Where a step can write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Anywhere,
    /// An edit of one file. `watched` is false in a folder that scans do not enter.
    File {
        path: RelPath,
        before: Version,
        watched: bool,
    },
    /// An edit that checkpoints cannot hold.
    Beyond(Skipped),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenStep {
    pub run: RunId,
    pub step: StepNumber,
    pub reach: Reach,
    /// The id of the Belay process that began it.
    pub owner: u32,
    /// Where the run's journal ended when it began.
    pub journal_offset: u64,
}

impl OpenStep {
    pub fn all(store: &Store) -> Result<Vec<Self>> {
        let read = |file: PathBuf| serde_json::from_slice(&fs::read(file).ok()?).ok();
        Ok(store::paths_in(&store.open_steps_dir())?.into_iter().filter_map(read).collect())
    }

    pub fn find(store: &Store, run: &RunId, step: StepNumber) -> Result<Option<Self>> {
        Ok(Self::all(store)?.into_iter().find(|open| open.run == *run && open.step == step))
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let json = serde_json::to_vec(self).or_could_not("begin a step")?;
        fs::write(self.file(store), json).or_could_not("begin a step")
    }

    pub fn close(&self, store: &Store) -> Result<()> {
        store::remove(&self.file(store))
    }

    /// Whether the process that began it has died.
    pub fn is_orphan(&self) -> bool {
        let owner = i32::try_from(self.owner).ok().and_then(Pid::from_raw);
        owner.is_none_or(|owner| test_kill_process(owner) == Err(Errno::SRCH))
    }

    fn file(&self, store: &Store) -> PathBuf {
        store.open_steps_dir().join(format!("{}.{}", self.run, self.step))
    }
}
