//! Copies a session's files into the store as they grow.
//!
//! A transcript only ever gains lines in the store. If the file no longer starts with what was read, because it was
//! cut, rewritten or made anew, the lines that the store lacks are added.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::FileExt;
use std::path::Path;

use belay_model::{Result, RunId};
use futures::TryStreamExt;

use super::Relabel;
use super::lines::{Lines, unreadable};
use crate::Engine;
use crate::claude::{SessionFile, parse_json, session_files};
use crate::store::{Chunk, Cursor, FileKey, Store};

const CHUNK_BYTES: usize = 512 << 10;
const TAIL_BYTES: usize = 256;

/// Reads what is new in one file.
struct Reader {
    lines: Lines,
    cursor: Cursor,
    is_transcript: bool,
    relabel: Relabel,
    store: Store,
    /// The lines that the store has, if the file is read again from its start.
    stored: HashSet<u64>,
    /// Those of them that have not turned up in the file.
    missing: HashSet<u64>,
    done: bool,
}

impl Engine {
    pub(crate) async fn mirror(&self, run: &RunId, session: &str, transcript: &Path, relabel: &Relabel) -> Result<()> {
        let (path, mut cursors) = (transcript.to_owned(), self.store.cursors(session).await?);
        for file in crate::blocking(move || session_files(&path).map_err(|error| unreadable(&path, error))).await? {
            let cursor = cursors.remove(&file.name);
            if cursor.as_ref().is_none_or(|cursor| cursor.stamp != file.stamp) {
                self.mirror_file(FileKey { run, session, name: &file.name }, &file, cursor, relabel.clone()).await?;
            }
        }
        Ok(())
    }

    async fn mirror_file(
        &self,
        key: FileKey<'_>,
        file: &SessionFile,
        old: Option<Cursor>,
        relabel: Relabel,
    ) -> Result<()> {
        let is_transcript = file.name.is_empty() || file.name.ends_with(".jsonl");
        let mut stored = HashSet::new();
        let mut cursor = Cursor::default();
        match old {
            Some(_) if !is_transcript => self.store.drop_file(key).await?,
            Some(old) if still_fits(&old, &file.path) => cursor = old,
            Some(_) => {
                let mut chunks = self.store.file_text(key.session, key.name);
                while let Some(text) = chunks.try_next().await? {
                    stored.extend(text.lines().map(|line| hash(line.as_bytes())));
                }
            }
            None => {}
        }
        let lines = Lines::open(&file.path, cursor.read).map_err(|error| unreadable(&file.path, error))?;
        let (store, missing) = (self.store.clone(), stored.clone());
        let mut reader = Reader { lines, cursor, is_transcript, relabel, store, stored, missing, done: false };
        while !reader.done {
            let (path, chunk);
            path = file.path.clone();
            (chunk, reader) =
                crate::blocking(move || Ok((reader.chunk().map_err(|error| unreadable(&path, error))?, reader)))
                    .await?;
            // A pass that compares lines cannot be taken up halfway, so until it ends it leaves no cursor.
            let cursor = match reader.done {
                true => Cursor { stamp: file.stamp.clone(), ..reader.cursor.clone() },
                false if reader.stored.is_empty() => reader.cursor.clone(),
                false => Cursor::default(),
            };
            self.store.append_text(key, chunk, &cursor).await?;
        }
        Ok(())
    }
}

impl Reader {
    fn chunk(&mut self) -> std::io::Result<Chunk> {
        let mut text = String::new();
        while text.len() < CHUNK_BYTES {
            // The CLI may be in the middle of writing the last line.
            let is_whole = |line: &&[u8]| line.ends_with(b"\n") || !self.is_transcript || parse_json(line).is_ok();
            let Some(line) = self.lines.next()?.filter(is_whole) else {
                self.cursor.partial |= !self.missing.is_empty();
                self.done = true;
                break;
            };
            let tail = &line[line.len().saturating_sub(TAIL_BYTES)..];
            (self.cursor.read, self.cursor.tail) = (self.cursor.read + line.len() as u64, (tail.len(), hash(tail)));
            self.relabel.hidden.learn(line).map_err(std::io::Error::other)?;
            let line = String::from_utf8(self.relabel.apply(line));
            let line = self.store.redact(line.unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into_owned()));
            let record = line.trim();
            if !self.is_transcript {
                text.push_str(&line);
            } else if !self.stored.is_empty() && self.stored.contains(&hash(record.as_bytes())) {
                self.missing.remove(&hash(record.as_bytes()));
            } else if !record.is_empty() {
                text.extend([record, "\n"]);
            }
        }
        Ok(Chunk::of(&text))
    }
}

fn still_fits(cursor: &Cursor, path: &Path) -> bool {
    let mut tail = vec![0; cursor.tail.0];
    let start = cursor.read.saturating_sub(tail.len() as u64);
    let read = File::open(path).and_then(|file| file.read_exact_at(&mut tail, start));
    cursor.read > 0 && read.is_ok() && hash(&tail) == cursor.tail.1
}

/// Should this change between builds, a file is merely compared line by line once more.
pub(super) fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}
