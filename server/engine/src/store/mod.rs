//! SQLite. Any number of Belay processes share one file; each run has one writer.

mod batch;
mod cards;
mod columns;
mod open;
mod rows;
mod runs;
mod search;
mod session_files;
mod sessions;
mod spend;
mod workspaces;

use std::collections::BTreeSet;
use std::sync::Arc;

use belay_model::{OrProblem, Result};
use parking_lot::RwLock;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::SqlitePool;

pub use batch::Batch;
pub use rows::{Extras, RowFilter};
pub use session_files::{Chunk, Cursor, FileKey};
pub use sessions::Claim;

const READ: &str = "read the store";
const WRITE: &str = "write to the store";
/// Anything shorter would match ordinary text.
const SHORTEST_SECRET: usize = 12;

#[derive(Clone)]
pub struct Store {
    /// One connection, so that this process's writers queue here and not on SQLite's lock.
    writer: SqlitePool,
    readers: SqlitePool,
    secrets: Arc<RwLock<BTreeSet<String>>>,
}

impl Store {
    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    /// From now on these are never stored.
    pub fn keep_out(&self, secrets: &[String]) {
        self.secrets.write().extend(secrets.iter().filter(|secret| secret.len() >= SHORTEST_SECRET).cloned());
    }

    /// Whatever is stored passes through here.
    pub fn redact(&self, mut text: String) -> String {
        for secret in self.secrets.read().iter() {
            if text.contains(secret.as_str()) {
                text = text.replace(secret.as_str(), "[redacted]");
            }
        }
        text
    }

    fn encode(&self, value: &impl Serialize) -> Result<String> {
        Ok(self.redact(serde_json::to_string(value).or_could_not(WRITE)?))
    }
}

fn decode<T: DeserializeOwned>(json: impl AsRef<str>) -> Result<T> {
    serde_json::from_str(json.as_ref()).or_could_not(READ)
}
