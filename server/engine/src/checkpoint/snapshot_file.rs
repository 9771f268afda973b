//! The snapshot on disk: a log of updates, so that one process catches up with another by reading only the tail.
//!
//! The file is a random generation, then batches, each after its length and its checksum.
//! Use it only under the store's lock.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use belay_model::{OrProblem, Result};

use super::snapshot::{Snapshot, Update};
use super::store::if_exists;

/// A log is rewritten once it has this many more updates than twice the snapshot's entries.
const SLACK: u64 = 1000;

type Generation = [u8; 16];

#[derive(Default)]
pub struct SnapshotFile {
    pub snapshot: Snapshot,
    generation: Generation,
    offset: u64,
    updates: u64,
}

impl SnapshotFile {
    /// Reads what other processes have added. A missing or damaged file leaves the snapshot unprimed.
    pub fn catch_up(&mut self, path: &Path) -> Result<()> {
        self.read_tail(path).or_could_not("read the workspace's snapshot")
    }

    pub fn save(&mut self, path: &Path, updates: &[Update]) -> Result<()> {
        if updates.is_empty() && self.snapshot.primed {
            return Ok(());
        }
        let fresh = !self.snapshot.primed;
        self.snapshot.apply(updates);
        self.updates += updates.len() as u64;
        let saved = if fresh || self.updates > 2 * self.snapshot.entries + SLACK {
            self.rewrite(path)
        } else {
            File::options().append(true).open(path).and_then(|file| self.write_batch(file, updates))
        };
        // Memory must not run ahead of what other processes can read.
        saved.inspect_err(|_| *self = Self::default()).or_could_not("save the workspace's snapshot")
    }

    fn read_tail(&mut self, path: &Path) -> io::Result<()> {
        let mut generation = Generation::default();
        let file = if_exists(File::options().read(true).write(true).open(path))?;
        let Some(mut file) = file.and_then(|mut file| file.read_exact(&mut generation).ok().map(|()| file)) else {
            *self = Self::default();
            return Ok(());
        };
        if generation != self.generation {
            *self = Self { generation, offset: generation.len() as u64, ..Self::default() };
        }
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        file.read_to_end(&mut tail)?;
        let mut rest = tail.as_slice();
        while let Some((body, after)) = first_batch(rest)
            && self.apply_batch(body).is_ok()
        {
            self.offset += (rest.len() - after.len()) as u64;
            rest = after;
        }
        // What is left was torn by a crash.
        if rest.is_empty() { Ok(()) } else { file.set_len(self.offset) }
    }

    /// One update at a time, since the first batch is as large as the workspace.
    fn apply_batch(&mut self, body: &[u8]) -> postcard::Result<()> {
        let (count, mut rest) = postcard::take_from_bytes::<usize>(body)?;
        self.snapshot.primed = true;
        for _ in 0..count {
            let update;
            (update, rest) = postcard::take_from_bytes(rest)?;
            self.snapshot.apply(&[update]);
            self.updates += 1;
        }
        Ok(())
    }

    fn rewrite(&mut self, path: &Path) -> io::Result<()> {
        let updates: Vec<Update> =
            self.snapshot.select(|_| true).into_iter().map(|(path, entry)| (path, Some(entry))).collect();
        self.generation = uuid::Uuid::new_v4().into_bytes();
        self.offset = self.generation.len() as u64;
        self.updates = updates.len() as u64;
        let draft = path.with_extension("new");
        let mut file = File::create(&draft)?;
        file.write_all(&self.generation)?;
        self.write_batch(file, &updates)?;
        fs::rename(draft, path)
    }

    fn write_batch(&mut self, mut file: File, updates: &[Update]) -> io::Result<()> {
        let body = postcard::to_stdvec(updates).map_err(io::Error::other)?;
        let batch = [&(body.len() as u64).to_le_bytes(), &checksum(&body), body.as_slice()].concat();
        self.offset += batch.len() as u64;
        file.write_all(&batch)
    }
}

/// The first batch's body, and what follows it.
fn first_batch(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (sum, rest) = rest.split_first_chunk()?;
    rest.split_at_checked(usize::try_from(u64::from_le_bytes(*length)).ok()?).filter(|(body, _)| checksum(body) == *sum)
}

/// Should this change between builds, the workspace is merely read once more.
fn checksum(body: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    hasher.write(body);
    hasher.finish().to_le_bytes()
}
