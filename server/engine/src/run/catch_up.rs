//! Turns that were taken in `claude` itself, since Belay's agent left the session, become rows of the run.

use std::path::PathBuf;

use belay_model::{Result, Run, RunId};

use super::task::Task;
use super::{Command, State, sum};
use crate::claude::{Anchor, session_file};
use crate::session::{Pace, Place, Reading};
use crate::{Engine, Host};

impl Engine {
    /// Leaves the run's task alone unless there is something to add.
    pub(crate) async fn catch_up(&self, run: &RunId) -> Result<()> {
        match grown(&self.host, &self.store.run_state(run).await?) {
            Some(_) => self.command::<Run>(run, Command::CatchUp).await.map(drop),
            None => Ok(()),
        }
    }
}

impl Task {
    pub(super) async fn catch_up(&mut self) -> Result<()> {
        let Some(((session, path, bytes), (since, _))) = grown(&self.engine.host, &self.state).zip(self.state.left)
        else {
            return Ok(());
        };
        let after = Place { seq: self.log.end(), step: self.log.last_step() };
        let reading = Reading { session, path, after, since: Some(since), hidden: self.log.hidden.clone() };
        let summary = self.engine.read_rows(&self.run.id, reading, Pace::Full).await;
        self.log.find_end().await?;
        let summary = summary?;

        self.state.left = Some((summary.latest.max(since), bytes));
        self.state.booked = sum(summary.paid.values().chain([&self.state.booked]));
        (self.run.usage, self.run.total_cost_usd) = (self.state.booked.usage, self.state.booked.cost_usd);
        self.run.num_turns += summary.requests;
        self.save().await?;
        self.capture().await
    }
}

/// The session, its transcript and its size, if that size has not been checked.
fn grown(host: &Host, state: &State) -> Option<(String, PathBuf, u64)> {
    let (Anchor::End { session }, Some((_, known)), []) = (&state.resume, state.left, state.agent.as_slice()) else {
        return None;
    };
    let path = session_file(host, session)?;
    let bytes = path.metadata().ok()?.len();
    (bytes != known).then(|| (session.clone(), path, bytes))
}
