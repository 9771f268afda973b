//! [`Runs`]: each call is a command to the run's task.

use async_trait::async_trait;
use belay_model::{Adjustment, Answer, Attendance, Message, Result, Run, RunId, RunOptions, Runs};

use crate::Engine;
use crate::run::Command;

#[async_trait]
impl Runs for Engine {
    async fn start(&self, options: RunOptions, attendance: Attendance) -> Result<Run> {
        self.start_run(options, attendance).await
    }

    async fn send(&self, run: &RunId, message: Message, attendance: Attendance) -> Result<Run> {
        self.command(run, Command::Send(message, attendance)).await
    }

    async fn answer(&self, run: &RunId, card: &str, answer: Answer) -> Result<Run> {
        self.command(run, Command::Answer { card: card.to_owned(), answer }).await
    }

    async fn stop(&self, run: &RunId) -> Result<Run> {
        self.command(run, Command::Stop).await
    }

    async fn stop_background(&self, run: &RunId, id: &str) -> Result<Run> {
        self.command(run, Command::StopBackground { id: id.to_owned() }).await
    }

    async fn adjust(&self, run: &RunId, adjustment: Adjustment) -> Result<Run> {
        self.command(run, Command::Adjust(adjustment)).await
    }

    async fn edit_queued(&self, run: &RunId, id: &str, text: String) -> Result<Run> {
        self.command(run, Command::EditQueued { id: id.to_owned(), text }).await
    }

    async fn delete(&self, run: &RunId, force: bool) -> Result<()> {
        self.command::<Run>(run, Command::Delete { force }).await.map(drop)
    }
}
