//! Gives a session another folder or another id.

use std::borrow::Cow;
use std::io::{BufWriter, Write};
use std::path::Path;

use belay_model::{OrProblem, Result};
use gix::bstr::ByteSlice;
use tempfile::NamedTempFile;

use super::lines::{Lines, unreadable};
use crate::claude::{file_of, session_files};
use crate::hidden::{Hidden, escaped};

const COPY: &str = "copy the session";

/// The default changes nothing.
#[derive(Clone, Default)]
pub struct Relabel {
    /// A field as it is and as it will be, up to its closing quote.
    field: Option<(String, String)>,
    pub(super) hidden: Hidden,
}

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
        let start = |value| format!("\"{name}\":\"{}", escaped(value));
        Self { field: (from != to).then(|| (start(from), start(to))), hidden: Hidden::default() }
    }

    /// Also takes these values out, wherever they stand.
    pub fn hiding(self, hidden: &Hidden) -> Self {
        Self { hidden: hidden.clone(), ..self }
    }

    pub(super) fn apply(&self, line: &[u8]) -> Vec<u8> {
        let (mut relabelled, mut copied) = (Vec::with_capacity(line.len()), 0);
        if let Some((from, to)) = &self.field {
            for at in line.find_iter(from).filter(|at| matches!(line.get(at + from.len()), Some(b'"' | b'/'))) {
                relabelled.extend(&line[copied..at]);
                relabelled.extend(to.as_bytes());
                copied = at + from.len();
            }
        }
        relabelled.extend(&line[copied..]);
        match self.hidden.in_bytes(&relabelled) {
            Cow::Owned(hidden) => hidden,
            Cow::Borrowed(_) => relabelled,
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_moves_with_what_is_in_it_and_without_its_namesakes() {
        let moved = Relabel::folder("/w/app", "/w").apply(br#""cwd":"/w/app" "cwd":"/w/app/app" "cwd":"/w/app2""#);
        assert_eq!(moved.as_bstr(), r#""cwd":"/w" "cwd":"/w/app" "cwd":"/w/app2""#);
    }
}
