//! One agent that is started ahead of need. It answers health checks, and serves the next run that fits it.

use std::time::{Duration, Instant};

use belay_model::{Claude, Result};
use tokio::sync::Mutex;

use crate::Engine;
use crate::claude::{Agent, Anchor, Launch};

/// Short, since an agent reads the login and the folder's instructions when it starts.
const LIFE: Duration = Duration::from_secs(90);

/// The lock is held during a launch, so a run that comes meanwhile waits for that agent and starts no other.
#[derive(Default)]
pub struct Spare(Mutex<Option<(Instant, Agent)>>);

impl Spare {
    pub async fn end(&self) {
        if let Some((_, agent)) = self.0.lock().await.take() {
            agent.end().await;
        }
    }
}

impl Engine {
    /// Has a spare ready for `launch`, and returns what it said of itself.
    pub(crate) async fn prepare_spare(&self, launch: Launch) -> Result<Claude> {
        let mut spare = self.spare.0.lock().await;
        if let Some((_, agent)) = spare.as_mut().filter(|(_, agent)| fits(agent, &launch)) {
            return Ok(agent.claude.clone());
        }
        *spare = None;
        let agent = Agent::launch(&self.host, launch, &Anchor::Start).await?;
        let (engine, born, claude) = (self.clone(), Instant::now(), agent.claude.clone());
        *spare = Some((born, agent));
        tokio::spawn(async move {
            tokio::time::sleep(LIFE).await;
            engine.spare.0.lock().await.take_if(|(since, _)| *since == born);
        });
        Ok(claude)
    }

    pub(super) async fn agent(&self, launch: &Launch, from: &Anchor) -> Result<Agent> {
        if *from == Anchor::Start {
            let spare = self.spare.0.lock().await.take_if(|(_, agent)| agent.is_alive() && fits(agent, launch));
            if let Some((_, agent)) = spare {
                return Ok(agent);
            }
        }
        Agent::launch(&self.host, launch.clone(), from).await
    }
}

/// One with no login is never reused: the user may have logged in since.
fn fits(agent: &Agent, launch: &Launch) -> bool {
    agent.launch == *launch && agent.claude.payer.is_some()
}
