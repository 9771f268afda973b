//! Takes back a run's changes to one file: all of them, one hunk, or one step's.

use std::collections::BTreeMap;

use belay_model::{Portion, Problem, Result, Span, StepNumber};

use super::diff::texts;
use super::lines::LineDiff;
use super::path::RelPath;
use super::renames::FilePair;
use super::rewind::{Contested, Plan};
use super::rope::Rope;
use super::undo::{Chain, chains};
use super::version::PathChange;

impl Rope {
    /// Like a rewind, this is recorded as step `as_step`.
    pub fn revert(&self, path: &str, portion: Portion, as_step: StepNumber) -> Result<()> {
        let mut locked = self.workspace.lock()?;
        let history = self.history_until_now(&mut locked)?;
        let (span, hunk) = match portion {
            Portion::File => (Span::Run, None),
            Portion::Hunk(index) => (Span::Run, Some(index)),
            Portion::Step(step) => (Span::step(step), None),
        };
        let pair = self.file_pair(&history, span, &RelPath::parse(path))?;
        let part = hunk.map(|index| self.hunk_as_change(&pair, index)).transpose()?.flatten();
        let chains = match part {
            Some(change) => BTreeMap::from([(change.path.clone(), Chain::of(change))]),
            None => {
                let mut chains = chains(&history, span);
                chains.retain(|path, _| *path == pair.change.path || Some(path) == pair.from.as_ref());
                chains
            }
        };
        let plan = Plan::to_undo(&locked.site, chains, Contested::Undo)?;
        if let Some(skipped) = plan.cannot_restore.first() {
            let message = format!("cannot revert {}: {}", skipped.path, skipped.reason);
            return Err(Problem::conflict(message, "nothing was changed; restore the file by hand"));
        }
        match plan.into_changes("revert")? {
            changes if changes.is_empty() => {
                Err(Problem::conflict(format!("{path} is already without that change"), "nothing was changed"))
            }
            changes => locked.restore(&self.run, as_step, changes),
        }
    }

    /// The change that one hunk makes, or `None` if the hunk is the file's whole creation or deletion.
    fn hunk_as_change(&self, FilePair { change, .. }: &FilePair, index: usize) -> Result<Option<PathChange>> {
        let (old, new) = texts(self.objects(), change)?.unwrap_or_default();
        let diff = LineDiff::new(&old, &new);
        let hunks = diff.hunks();
        let hunk = hunks.get(index).ok_or_else(|| {
            Problem::not_found(
                format!("{} has no hunk {index}", change.path),
                "load the diff again: it may have changed",
            )
        })?;
        let same_kind = std::mem::discriminant(&change.before) == std::mem::discriminant(&change.after);
        if !same_kind {
            return Ok(None);
        }
        Ok(Some(PathChange { before: self.objects().rewrite(change.after, &diff.without(hunk))?, ..change.clone() }))
    }
}
