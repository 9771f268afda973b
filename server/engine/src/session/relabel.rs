//! Gives a session another folder or another id.

use std::io::{BufWriter, Write};
use std::path::Path;

use belay_model::{OrProblem, Result};
use gix::bstr::ByteSlice;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::lines::{Lines, unreadable};
use crate::claude::{file_of, session_files};

const COPY: &str = "copy the session";

/// The default changes nothing.
#[derive(Clone, Default)]
pub struct Relabel(Vec<(String, String)>);

impl Relabel {
    /// Folders inside `from` move with it.
    pub fn folder(from: &str, to: &str) -> Self {
        Self::field("cwd", from, to)
    }

    pub fn session(from: &str, to: &str) -> Self {
        Self::field("sessionId", from, to)
    }

    fn field(name: &str, from: &str, to: &str) -> Self {
        // In a message's text the quotes would be escaped, so this matches fields alone.
        let start = |value: &str| {
            let mut field = format!("\"{name}\":{}", Value::from(value));
            field.pop();
            field
        };
        Self(Vec::from_iter((from != to).then(|| (start(from), start(to)))))
    }

    /// Also takes these values out, wherever they stand.
    pub fn hiding(mut self, values: &[String]) -> Self {
        let quoted = values.iter().map(|value| Value::from(value.as_str()).to_string());
        self.0.extend(quoted.map(|quoted| (quoted[1..quoted.len() - 1].to_owned(), "[redacted]".to_owned())));
        self
    }

    pub fn apply(&self, line: &[u8]) -> Vec<u8> {
        self.0.iter().fold(line.to_vec(), |line, (from, to)| line.replace(from, to))
    }

    /// Writes the session at `from`, with its folder, to `to`. The two may be the same.
    pub fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        for file in session_files(from).map_err(|error| unreadable(from, error))? {
            let target = file_of(to, &file.name);
            let (mut lines, mut copy) = (Lines::open(&file.path, 0).or_could_not(COPY)?, draft_of(&target)?);
            let mut writer = BufWriter::new(&mut copy);
            while let Some(line) = lines.next().or_could_not(COPY)? {
                writer.write_all(&self.apply(line)).or_could_not(COPY)?;
            }
            writer.into_inner().map(drop).or_could_not(COPY)?;
            copy.persist(target).or_could_not(COPY)?;
        }
        Ok(())
    }

    /// Like [`Self::copy`], and the original goes.
    pub fn relocate(&self, from: &Path, to: &Path) -> Result<()> {
        self.copy(from, to)?;
        if from == to { Ok(()) } else { Self::remove(from) }
    }

    pub fn remove(transcript: &Path) -> Result<()> {
        drop(std::fs::remove_dir_all(transcript.with_extension("")));
        std::fs::remove_file(transcript).or_could_not("remove the session's old copy")
    }
}

/// A private file that can take the place of `target` in one step.
pub fn draft_of(target: &Path) -> Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    crate::create_private_dir(folder)?;
    NamedTempFile::new_in(folder).or_could_not(&format!("write to {}", folder.display()))
}
