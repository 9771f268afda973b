//! Life as a SenClaw Space App: what Belay tells the daemon that launched it. A run never waits for any of it.

mod daemon;
mod keepalive;
mod usage;

use std::time::Duration;

use belay_engine::{Config, Engine};
use belay_model::Result;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

pub use daemon::Daemon;
pub use keepalive::{PING_PATH, Viewers};

/// The daemon kills an app two seconds after SIGTERM, and ending the agents may take most of that.
const LAST_REPORTS: Duration = Duration::from_millis(400);

pub struct Space {
    pub daemon: Daemon,
    pub viewers: Viewers,
    keepalive: Option<JoinHandle<()>>,
    reports: (oneshot::Sender<()>, JoinHandle<()>),
}

impl Space {
    /// `None` unless a daemon launched this process.
    pub fn join(engine: &Engine) -> Result<Option<Self>> {
        let Some(daemon) = Daemon::find(&engine.host)? else { return Ok(None) };
        let (viewers, gap) = (Viewers::default(), Config::load(&engine.host)?.space.keepalive_secs);
        let is_wanted = engine.host.var("SENCLAW_KEEPALIVE").is_none_or(|value| value != "0");
        let keepalive =
            is_wanted.then(|| tokio::spawn(keepalive::keep(engine.clone(), daemon.clone(), viewers.clone(), gap)));
        let (finish, finished) = oneshot::channel();
        let reports = tokio::spawn(usage::report(engine.clone(), daemon.clone(), finished));
        Ok(Some(Self { daemon, viewers, keepalive, reports: (finish, reports) }))
    }

    /// A request to one of these makes the daemon start Belay, if it has stopped it.
    pub fn wake_addresses(&self) -> Vec<String> {
        self.daemon.origins().iter().map(|origin| format!("{origin}{}{PING_PATH}", self.daemon.proxy_path())).collect()
    }

    /// Closes the engine. The pings end first, since a late one would make the daemon launch Belay again.
    pub async fn leave(self, engine: &Engine) {
        self.keepalive.inspect(|keepalive| keepalive.abort());
        engine.close().await;
        let (finish, reports) = self.reports;
        drop(finish);
        drop(tokio::time::timeout(LAST_REPORTS, reports).await);
    }
}
