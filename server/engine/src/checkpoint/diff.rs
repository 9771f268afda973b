//! What a span of steps changed: the list of files, and one file's hunks.

use belay_model::{Change, Content, Diff, FileChange, Hunk, Line, Problem, Result, Span};
use rayon::prelude::*;

use super::journal::History;
use super::lines::{self, LineDiff};
use super::objects::Objects;
use super::path::RelPath;
use super::renames::{self, FilePair};
use super::rope::{self, Rope};
use super::version::PathChange;

impl Rope {
    pub fn diff(&self, span: Span) -> Result<Diff> {
        let history = self.history()?;
        let changes = self.net_changes(&history, span)?;
        let from_the_start = history.start.iter().filter(|_| span == Span::Run).flat_map(|start| start.skipped.clone());
        let skipped = rope::once_each(rope::skipped(&history, span, &changes).into_iter().chain(from_the_start));
        let pairs = renames::pair(self.objects(), changes)?;
        let files = pairs.par_iter().map(|pair| describe(self.objects(), pair)).collect::<Result<_>>()?;
        Ok(Diff { files, skipped })
    }

    /// A binary or private file has none.
    pub fn hunks(&self, span: Span, path: &str) -> Result<Vec<Hunk>> {
        let pair = self.file_pair(&self.history()?, span, &RelPath::parse(path))?;
        let Some((old, new)) = texts(self.objects(), &pair.change)? else { return Ok(Vec::new()) };
        Ok(hunks_between(&old, &new))
    }

    /// The file of the span's diff that has `path` on either side.
    pub(super) fn file_pair(&self, history: &History, span: Span, path: &RelPath) -> Result<FilePair> {
        let mut changes = self.net_changes(history, span)?;
        let stays = |change: &PathChange| change.before.blob().is_some() && change.after.blob().is_some();
        // Looking for renames reads files, and a file that is there on both sides is not one.
        if changes.iter().any(|change| change.path == *path && stays(change)) {
            changes.retain(|change| change.path == *path);
        }
        let mut pairs = renames::pair(self.objects(), changes)?.into_iter();
        pairs.find(|pair| pair.change.path == *path || pair.from.as_ref() == Some(path)).ok_or_else(|| unchanged(path))
    }
}

pub fn hunks_between(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let hunks = LineDiff::new(old, new).hunks().into_iter().map(|hunk| Hunk {
        old_start: count(hunk.old.start + 1),
        new_start: count(hunk.new.start + 1),
        lines: hunk.lines.into_iter().map(|(side, line)| Line { side, text: lines::text(line) }).collect(),
    });
    hunks.collect()
}

pub fn unchanged(path: &RelPath) -> Problem {
    Problem::not_found(format!("{path} is not among the changes"), "`belay diff` shows the changed files")
}

/// Both sides' bytes, unless the file is private or binary.
pub fn texts(objects: &Objects, change: &PathChange) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
    if change.private {
        return Ok(None);
    }
    let (old, new) = (objects.content(change.before)?, objects.content(change.after)?);
    Ok((!lines::is_binary(&old) && !lines::is_binary(&new)).then_some((old, new)))
}

pub fn count(lines: usize) -> u32 {
    u32::try_from(lines).unwrap_or(u32::MAX)
}

fn describe(objects: &Objects, FilePair { change, from }: &FilePair) -> Result<FileChange> {
    let (content, added, removed) = match texts(objects, change)? {
        Some((old, new)) => {
            let diff = LineDiff::new(&old, &new);
            let common = diff.common().count();
            (Content::Text, count(diff.new.len() - common), count(diff.old.len() - common))
        }
        None => (if change.private { Content::Private } else { Content::Binary }, 0, 0),
    };
    Ok(FileChange {
        path: change.path.to_string(),
        old_path: from.as_ref().map(RelPath::to_string),
        change: match (change.before.blob(), change.after.blob()) {
            _ if from.is_some() => Change::Renamed,
            (None, _) => Change::Added,
            (_, None) => Change::Deleted,
            _ => Change::Modified,
        },
        old_mode: change.before.git_mode().map(String::from),
        new_mode: change.after.git_mode().map(String::from),
        content,
        added,
        removed,
    })
}
