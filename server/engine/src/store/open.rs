//! Opens `coder.db`, and refuses one that this Belay must not touch.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use belay_model::{OrProblem, Problem, Result};
use sqlx::migrate::Migrator;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection};

use super::Store;

static MIGRATIONS: Migrator = sqlx::migrate!();

const OPEN: &str = "open the store";
/// SQLite keeps an application's mark at this place in the file's header.
const APPLICATION_ID: (usize, &[u8; 4]) = (68, b"Blay");

impl Store {
    pub async fn open(data_dir: &Path) -> Result<Self> {
        let file = data_dir.join("coder.db");
        let options = SqliteConnectOptions::new().filename(&file).busy_timeout(Duration::from_secs(60));

        // Several processes may start at once, and one of them must create and migrate the file.
        let lock = File::create(data_dir.join("coder.lock")).or_could_not(OPEN)?;
        let _lock = crate::blocking(move || lock.lock().map(|()| lock).or_could_not(OPEN)).await?;
        match header(&file)?.as_slice() {
            [] => create(&options).await?,
            header if header.get(APPLICATION_ID.0..).is_some_and(|rest| rest.starts_with(APPLICATION_ID.1)) => {}
            _ => {
                return Err(refusal(
                    &file,
                    "was not written by Belay",
                    "move it away, or set SENCLAW_DATA_DIR to another folder",
                ));
            }
        }

        let readers = SqlitePoolOptions::new().max_connections(4).test_before_acquire(false);
        // In KiB. The operating system has the pages too, and any write empties this cache.
        let readers = readers.connect_lazy_with(options.clone().read_only(true).pragma("cache_size", "-256"));
        let format = format(&readers).await?;
        let latest = MIGRATIONS.iter().map(|migration| migration.version).max().unwrap_or_default();
        if format > latest {
            readers.close().await;
            return Err(refusal(&file, "was written by a newer Belay", "upgrade Belay"));
        }

        let options = options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Normal);
        let writer = SqlitePoolOptions::new().max_connections(1).test_before_acquire(false).connect_lazy_with(options);
        if format < latest {
            MIGRATIONS.run(&writer).await.or_could_not("migrate the store")?;
        }
        Ok(Self { writer, readers, secrets: Default::default() })
    }
}

/// Read as bytes, since SQLite leaves files beside a database that it so much as looks at.
fn header(file: &Path) -> Result<Vec<u8>> {
    let mut header = Vec::new();
    if file.exists() {
        File::open(file).and_then(|file| file.take(100).read_to_end(&mut header)).or_could_not(OPEN)?;
    }
    Ok(header)
}

/// Marks the file before it turns to WAL, so that the mark is in the file itself.
async fn create(options: &SqliteConnectOptions) -> Result<()> {
    let id = i32::from_be_bytes(*APPLICATION_ID.1).to_string();
    let marked = options.clone().create_if_missing(true).pragma("application_id", id);
    let mut connection = marked.connect().await.or_could_not(OPEN)?;
    sqlx::query("PRAGMA journal_mode = WAL").execute(&mut connection).await.or_could_not(OPEN)?;
    connection.close().await.or_could_not(OPEN)
}

/// The last migration that was applied, or 0.
async fn format(readers: &sqlx::SqlitePool) -> Result<i64> {
    let migrated = sqlx::query("SELECT 1 FROM sqlite_schema WHERE name = 'meta'").fetch_optional(readers);
    if migrated.await.or_could_not(OPEN)?.is_none() {
        return Ok(0);
    }
    let format = "SELECT max(max(version), (SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'format')) FROM _sqlx_migrations";
    sqlx::query_scalar(format).fetch_one(readers).await.or_could_not(OPEN)
}

fn refusal(file: &Path, why: &str, hint: &str) -> Problem {
    Problem::unavailable(format!("{} {why}, and is left untouched", file.display()), hint)
}
