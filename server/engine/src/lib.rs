//! Belay's engine. It never prints, and is handed its paths and its environment.

mod api;
pub mod checkpoint;
mod claude;
mod config;
mod engine;
pub mod gate;
mod hidden;
mod host;
pub mod prices;
mod proxy;
mod run;
mod search;
mod session;
mod store;
mod terminal;
pub mod watchdog;
mod workspace;

use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use belay_model::{OrProblem, Result, Timestamp};
pub use config::Config;
pub use engine::Engine;
pub use host::{Environment, Host};
pub use run::{Count, Delegate};
pub use session::{Pace, Progress};

fn now() -> Timestamp {
    std::time::SystemTime::now().into()
}

/// Twelve random hex digits.
fn fresh_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].to_owned()
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.or_could_not("finish the work")?
}

fn create_private_dir(path: &Path) -> Result<()> {
    let created = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.or_could_not(&format!("create {}", path.display()))
}

/// Property tests have a fixed seed, so that a failure repeats.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(4790), failure_persistence: None, ..Config::default() }
}
