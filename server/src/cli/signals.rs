//! The signals that ask Belay to end.

use belay_model::{OrProblem, Result};
use tokio::signal::unix::{Signal, SignalKind, signal};

pub struct Signals([Signal; 3]);

impl Signals {
    /// From here on they no longer kill the process.
    pub fn catch() -> Result<Self> {
        let catch = |kind| signal(kind).or_could_not("catch signals");
        Ok(Self([catch(SignalKind::interrupt())?, catch(SignalKind::terminate())?, catch(SignalKind::hangup())?]))
    }

    pub async fn next(&mut self) {
        futures::future::select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}
