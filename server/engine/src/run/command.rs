//! What can be asked of a run's task. Commands also travel between processes, as JSON.

use belay_model::{
    Adjustment, Answer, Attendance, Message, OrProblem, Portion, Problem, Result, RewindOptions, RunOptions, Tone,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::task::Task;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Begins a turn with new options. It is never sent to another process.
    Start(Box<RunOptions>, Attendance),
    Send(Message, Attendance),
    Answer {
        card: String,
        answer: Answer,
    },
    Stop,
    StopBackground {
        id: String,
    },
    Adjust(Adjustment),
    EditQueued {
        id: String,
        text: String,
    },
    Rewind(RewindOptions),
    Revert {
        path: String,
        portion: Portion,
    },
    Merge,
    /// Adds a line to the timeline.
    Note(String),
    Delete {
        force: bool,
    },
    /// Adds the turns that were taken outside Belay.
    CatchUp,
    /// Gives up a run that is not live, so that another process can own it.
    Release,
    /// The process is about to exit.
    Shutdown,
    /// Does nothing. Taking over a run is what recovers it.
    Touch,
}

impl Task {
    /// Answers a rewind with its plan, and everything else with the run.
    pub(super) async fn obey(&mut self, command: Command) -> Result<Value> {
        match command {
            Command::Start(options, attendance) => self.start(*options, attendance).await?,
            Command::Send(message, attendance) => self.send(message, attendance).await?,
            Command::Answer { card, answer } => self.answer(&card, answer).await?,
            Command::Stop => self.stop().await?,
            Command::StopBackground { id } => self.stop_background(&id)?,
            Command::Adjust(adjustment) => self.adjust(adjustment).await?,
            Command::EditQueued { id, text } => self.edit_queued(&id, text)?,
            Command::Rewind(options) => return to_value(self.rewind(options).await?),
            Command::Revert { path, portion } => self.revert(path, portion).await?,
            Command::Merge => self.merge().await?,
            Command::Note(text) => self.log.notice(Tone::Info, text).await?,
            Command::Delete { force } => self.delete(force).await?,
            Command::Release => {
                self.require_rest("continue it from here")?;
                self.dismiss_agent().await?;
            }
            Command::Shutdown => self.interrupt("Belay was shut down.").await?,
            Command::CatchUp => self.catch_up().await?,
            Command::Touch => {}
        }
        to_value(self.log.hidden.run(&self.run))
    }

    /// `action` completes "before you …".
    pub(super) fn require_rest(&self, action: &str) -> Result<()> {
        if self.run.status.is_live() {
            let id = &self.run.id;
            return Err(Problem::conflict(
                format!("run {id} is still {}", self.run.status),
                format!("let it finish, or stop it (`belay stop {id}`), before you {action}"),
            ));
        }
        Ok(())
    }
}

fn to_value(value: impl Serialize) -> Result<Value> {
    serde_json::to_value(value).or_could_not("encode the answer")
}
