//! How long a run waits: for a silent agent, and for a usage limit to reset.

use std::time::Duration;

use belay_model::{Message, Result, Status, Timestamp, Tone};

use super::task::Task;

/// A timer stands still while the machine sleeps, so a long wait keeps looking at the clock.
const GLANCE: Duration = Duration::from_secs(30);
const SHORTEST_WAIT_MILLIS: i64 = 2000;
/// The provider's clock may be behind by this much. An older reset time is not believed.
const SKEW_MILLIS: i64 = 60_000;

impl Task {
    pub(super) fn idle_timeout(&self) -> Option<Duration> {
        self.state.options.idle_timeout.map(|secs| Duration::from_secs(secs.get().into()))
    }

    /// How long nothing may happen before [`Self::on_silence`] is due. A card or a command of the user's has no limit here.
    pub(super) fn patience(&self) -> Option<Duration> {
        match self.wakes_at {
            Some(at) => Some(Duration::from_millis(at.millis_since(crate::now())).min(GLANCE)),
            None => self.idle_timeout().filter(|_| self.run.status == Status::Running && self.jobs.is_empty()),
        }
    }

    pub(super) async fn on_silence(&mut self) -> Result<()> {
        match self.wakes_at {
            Some(at) if at > crate::now() => Ok(()),
            Some(_) => {
                let text = "The usage limit has reset. Carry on where you left off.".to_owned();
                self.begin_turn(Message { text, ..Message::default() }, Vec::new()).await
            }
            None => {
                let secs = self.idle_timeout().unwrap_or_default().as_secs();
                self.give_up(&format!("The agent was idle for {secs}s, the limit of --idle-timeout.")).await
            }
        }
    }

    /// Called when a turn ends on a 429. Only a subscription's limit has a reset time; the proxy's refusal has none.
    pub(super) async fn await_reset(&mut self) -> Result<()> {
        let now = crate::now();
        let limit = self.run.subscription_limit.as_ref().filter(|limit| limit.used >= 1.0 && !self.meter.is_on());
        let Some(at) = limit.and_then(|limit| limit.resets_at).filter(|at| at.0 > now.0 - SKEW_MILLIS) else {
            return Ok(());
        };
        self.wakes_at = Some(Timestamp(at.0.max(now.0 + SHORTEST_WAIT_MILLIS)));
        self.log.notice(Tone::Warning, format!("The usage limit is reached. Waiting until it resets at {at}.")).await
    }
}
