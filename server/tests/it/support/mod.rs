//! A scratch machine for each test: its own home, workspace, data folder and model.

mod script;
mod server;
mod terminal;
mod world;

use std::time::{Duration, Instant};

pub use script::*;
pub use serde_json::{Value, json};
pub use server::Server;
pub use terminal::Terminal;
pub use world::{KEY, Output, World, claude};

/// Only so that a broken test ends. Nothing is timed.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Polls until `probe` gives something.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

pub fn of_kind(timeline: &Value, kind: &str) -> Vec<Value> {
    timeline.as_array().unwrap().iter().filter(|row| row["kind"] == kind).cloned().collect()
}

/// One field of each row.
pub fn column(rows: &[Value], field: &str) -> Value {
    rows.iter().map(|row| row[field].clone()).collect()
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in: {text:.3000}");
}

#[track_caller]
pub fn assert_lacks(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(!text.contains(part), "{part:?} is in: {text:.3000}");
}

/// How many processes have `word` in their command line.
pub fn processes_with(word: &str) -> usize {
    let listing = std::process::Command::new("ps").args(["-A", "-ww", "-o", "args="]).output().unwrap().stdout;
    String::from_utf8_lossy(&listing).lines().filter(|line| line.contains(word)).count()
}

/// A long, harmless sleep that no other test has, to look for among the processes.
pub fn unique_sleep() -> String {
    format!("sleep 600.{}", uuid::Uuid::new_v4().as_u128() % 1_000_000_000)
}
