//! The `session_files` and `session_text` tables: the captured copy of each session.

use std::collections::BTreeMap;

use belay_model::{OrProblem, Result, RunId};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use serde::{Deserialize, Serialize};

use super::{READ, Store, WRITE, decode};

#[derive(Clone, Copy)]
pub struct FileKey<'a> {
    pub run: &'a RunId,
    pub session: &'a str,
    pub name: &'a str,
}

/// How far the file on disk has been read. The default says that nothing is known of it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cursor {
    pub stamp: String,
    pub read: u64,
    /// The length and the hash of the last bytes that were read.
    pub tail: (usize, u64),
    /// The store has lines that the file lacks.
    pub partial: bool,
}

/// Compressed text, from which the secrets have been taken.
pub struct Chunk(Option<Vec<u8>>);

impl Chunk {
    pub fn of(redacted: &str) -> Self {
        Self((!redacted.is_empty()).then(|| lz4_flex::compress_prepend_size(redacted.as_bytes())))
    }
}

impl Store {
    /// A session's files, by name.
    pub async fn cursors(&self, session: &str) -> Result<BTreeMap<String, Cursor>> {
        let files = sqlx::query_as("SELECT name, cursor FROM session_files WHERE session = ?").bind(session);
        let files: Vec<(String, String)> = files.fetch_all(&self.readers).await.or_could_not(READ)?;
        files.into_iter().map(|(name, cursor)| Ok((name, decode(cursor)?))).collect()
    }

    pub async fn append_text(&self, key: FileKey<'_>, chunk: Chunk, cursor: &Cursor) -> Result<()> {
        let mut write = self.writer.begin_with("BEGIN IMMEDIATE").await.or_could_not(WRITE)?;
        let file = sqlx::query_scalar(
            "INSERT INTO session_files VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET cursor = ?4 RETURNING id",
        );
        let file = file.bind(key.run.as_str()).bind(key.session).bind(key.name).bind(self.encode(cursor)?);
        let file: i64 = file.fetch_one(&mut *write).await.or_could_not(WRITE)?;
        if let Some(bytes) = chunk.0 {
            let insert = sqlx::query("INSERT INTO session_text VALUES (NULL, ?, ?)").bind(file).bind(bytes);
            insert.execute(&mut *write).await.or_could_not(WRITE)?;
        }
        write.commit().await.or_could_not(WRITE)
    }

    pub async fn reset_cursor(&self, session: &str, name: &str) -> Result<()> {
        let reset = sqlx::query("UPDATE session_files SET cursor = ? WHERE session = ? AND name = ?");
        let reset = reset.bind(self.encode(&Cursor::default())?).bind(session).bind(name);
        reset.execute(&self.writer).await.map(drop).or_could_not(WRITE)
    }

    pub async fn drop_file(&self, key: FileKey<'_>) -> Result<()> {
        let delete = sqlx::query("DELETE FROM session_files WHERE session = ? AND name = ?");
        delete.bind(key.session).bind(key.name).execute(&self.writer).await.map(drop).or_could_not(WRITE)
    }

    /// A file's text, in pieces that end with a line.
    pub fn file_text(&self, session: &str, name: &str) -> BoxStream<'static, Result<String>> {
        let next = async |(store, session, name, after): (Self, String, String, i64)| {
            let chunk = sqlx::query_as(
                "SELECT id, lz4 FROM session_text
                 WHERE file = (SELECT id FROM session_files WHERE session = ? AND name = ?) AND id > ? ORDER BY id LIMIT 1",
            );
            let chunk = chunk.bind(&session).bind(&name).bind(after).fetch_optional(&store.readers);
            let Some((id, bytes)): Option<(i64, Vec<u8>)> = chunk.await.or_could_not(READ)? else { return Ok(None) };
            let text = String::from_utf8(lz4_flex::decompress_size_prepended(&bytes).or_could_not(READ)?);
            Ok(Some((text.or_could_not(READ)?, (store, session, name, id))))
        };
        stream::try_unfold((self.clone(), session.to_owned(), name.to_owned(), 0), next).boxed()
    }
}
