//! Keeps the daemon from stopping Belay as idle while something depends on it.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use belay_engine::Engine;
use tokio::sync::Notify;

use super::Daemon;

/// A route that does nothing.
pub const PING_PATH: &str = "/api/space/ping";
const GAP_SECS: u32 = 20;
/// How soon new work is noticed. The daemon's clock may have nearly run out by then.
const GLANCE: Duration = Duration::from_secs(1);

/// Each heartbeat of a visible tab becomes one ping, so a tab that has gone needs no farewell.
#[derive(Clone, Default)]
pub struct Viewers(Arc<Notify>);

impl Viewers {
    pub fn beat(&self) {
        self.0.notify_one();
    }
}

pub async fn keep(engine: Engine, daemon: Daemon, viewers: Viewers, gap_secs: Option<NonZeroU32>) {
    let gap = Duration::from_secs(gap_secs.map_or(GAP_SECS, NonZeroU32::get).into());
    let (mut pause, mut was_failing) = (GLANCE, false);
    loop {
        let is_watched = tokio::time::timeout(pause, viewers.0.notified()).await.is_ok();
        if !is_watched && !engine.is_busy().await {
            pause = GLANCE;
            continue;
        }
        let failure = daemon.visit(PING_PATH).await.err();
        if let Some(error) = failure.as_ref().filter(|_| !was_failing) {
            tracing::warn!("the SenClaw daemon may stop Belay as idle, since a keepalive failed: {error}");
        }
        (pause, was_failing) = (gap, failure.is_some());
    }
}
