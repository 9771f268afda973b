//! The ways in which a run ends early: it is stopped, its agent dies, or Belay does.

use std::time::Duration;

use belay_model::{Entry, Outcome, Result, RowQuery, Status, StepNumber, Tone};

use super::steps::OpenStep;
use super::task::Task;
use crate::claude::{Control, Event};
use crate::store::RowFilter;
use crate::watchdog::keep_watch;

/// How long a stopped agent has to report what the turn cost.
const LAST_WORDS: Duration = Duration::from_millis(500);

impl Task {
    pub(super) async fn stop(&mut self) -> Result<()> {
        if !self.run.status.is_live() {
            return self.dismiss_agent().await;
        }
        let working = self.working()?;
        working.agent.tell(Control::Interrupt);
        let result = async {
            loop {
                if let Event::Result(outcome) = working.agent.next().await? {
                    return Some(outcome);
                }
            }
        };
        if let Ok(Some(outcome)) = tokio::time::timeout(LAST_WORDS, result).await {
            self.run.num_turns += outcome.requests;
            self.book(outcome.spend).await?;
        }
        self.dismiss_agent().await?;
        self.conclude(Status::Stopped, "Stopped.").await
    }

    pub(super) async fn interrupt(&mut self, why: &str) -> Result<()> {
        self.dismiss_agent().await?;
        if self.run.status.is_live() { self.conclude(Status::Interrupted, why).await } else { Ok(()) }
    }

    pub(super) async fn give_up(&mut self, why: &str) -> Result<()> {
        self.dismiss_agent().await?;
        self.conclude(Status::Failed, why).await
    }

    pub(super) async fn on_death(&mut self) -> Result<()> {
        let Some(working) = self.working.take() else { return Ok(()) };
        let exit = working.agent.end().await;
        self.interrupt(&format!("claude ended unexpectedly ({exit}).")).await
    }

    /// Closes what an earlier owner left open.
    pub(super) async fn recover(&mut self) -> Result<()> {
        if let folders @ [_, ..] = self.state.agent.as_slice() {
            // Its watchdog may still be at work, or may have been killed with it.
            let (folders, engine) = (folders.to_vec(), self.state.engine.clone());
            drop(tokio::task::spawn_blocking(move || keep_watch(std::io::empty(), &folders, engine.as_deref())).await);
        }
        self.log.hidden = self.engine.recall(&self.run, &self.state.traces).await?;
        if !self.run.status.is_live() && self.run.background.is_empty() && self.state.agent.is_empty() {
            return Ok(());
        }
        let store = &self.engine.store;
        let mut left = store.rows(&self.run.id, RowFilter::OpenSteps, RowQuery::default()).await?;
        // The last step may have its outcome and still lack its checkpoint.
        if self.run.status.is_live() && self.log.last_step() > self.state.inherited.1 {
            left.extend(store.rows(&self.run.id, RowFilter::Step(self.log.last_step()), RowQuery::default()).await?);
        }
        self.steps = left.into_iter().filter_map(OpenStep::left).map(|open| (open.step.step, open)).collect();
        self.interrupt("Belay ended while the run was at work.").await?;
        self.save().await
    }

    /// Ends the agent with all that it started, and closes whatever waited on it.
    pub(super) async fn dismiss_agent(&mut self) -> Result<()> {
        if let Some(working) = self.working.take() {
            working.agent.end().await;
        }
        self.jobs.shutdown().await;
        self.close_meter().await?;
        if self.stored.is_none() {
            return Ok(());
        }
        self.cards.clear();
        self.run.background.clear();
        self.engine.store.close_cards(&self.run.id, None, "closed when the agent ended").await?;
        self.keep_draft().await?;
        for number in self.steps.keys().copied().collect::<Vec<_>>() {
            self.abandon_step(number).await?;
        }
        self.await_checkpoints().await?;
        self.note_session_file();
        self.book_estimates().await?;
        if std::mem::take(&mut self.state.agent).is_empty() { Ok(()) } else { self.capture_last().await }
    }

    /// A step that was never released did not run. Of any other, nobody knows how it went.
    pub(super) async fn abandon_step(&mut self, number: StepNumber) -> Result<()> {
        let step = &mut self.open(number)?.step;
        if step.decision.is_none() && step.outcome.is_none() {
            step.reason = Some("It was not answered, and did not run.".to_owned());
            return self.finish_step(number, Outcome::Denied, None, None).await;
        }
        if step.outcome.is_none() {
            let (tool, input) = (step.tool.clone(), step.input.clone());
            self.note_cut_off(tool, input);
        }
        self.finish_step(number, Outcome::Unknown, None, None).await
    }

    pub(super) async fn conclude(&mut self, status: Status, why: &str) -> Result<()> {
        (self.run.status, self.run.is_error) = (status, status != Status::Stopped);
        (self.run.result, self.goal, self.wakes_at) = (Some(why.to_owned()), None, None);
        let tone = if self.run.is_error { Tone::Error } else { Tone::Info };
        self.log.append(Entry::Notice { tone, text: why.to_owned() }, None, Default::default()).await.map(drop)
    }
}
