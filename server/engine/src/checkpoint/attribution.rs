//! Puts what a look finds down to the open steps that can have done it.

use std::collections::BTreeMap;

use belay_model::Result;

use super::journal::Checkpoint;
use super::open_step::{OpenStep, Reach};
use super::path::RelPath;
use super::scan::{Scan, Scope, scan};
use super::version::PathChange;
use super::workspace::Locked;

impl Locked<'_> {
    /// Brings the snapshot up to date. `ending` is the step whose end is the reason to look.
    pub fn look(&mut self, scope: Scope, ending: Option<&OpenStep>) -> Result<()> {
        let found = scan(&self.site, &self.seen.snapshot, scope)?;
        self.accept(found, ending)
    }

    /// Without one, whatever a look would find is nobody's, and can wait for the next.
    pub fn has_open_steps(&self) -> Result<bool> {
        Ok(!OpenStep::all(self.store)?.is_empty())
    }

    /// The journals are written first: a crash in between then repeats a change, and never drops one.
    pub fn accept(&mut self, found: Scan, ending: Option<&OpenStep>) -> Result<()> {
        if !found.changes.is_empty() {
            let mut open = OpenStep::all(self.store)?;
            // The likeliest author comes last.
            open.sort_by_key(|step| (Some(step) == ending, step.step));
            for (index, checkpoint) in attribute(&open, found.changes) {
                self.site.record(&open[index].run, checkpoint)?;
            }
        }
        self.seen.save(&self.store.snapshot_file(), &found.updates)
    }
}

/// A checkpoint for each step that is concerned, by its index in `open`.
///
/// A change goes to one step of each run that may have made it. Where there was a choice, all of them are overlapped.
fn attribute(open: &[OpenStep], changes: Vec<PathChange>) -> BTreeMap<usize, Checkpoint> {
    let orphans: Vec<bool> = open.iter().map(OpenStep::is_orphan).collect();
    let mut checkpoints = BTreeMap::new();
    for change in changes {
        let claim =
            |index: usize| claim(&open[index], &change.path, change.after.is_folder()).map(|it| (!orphans[index], it));
        let Some(strongest) = (0..open.len()).filter_map(claim).max() else { continue };
        let authors: Vec<usize> = (0..open.len()).filter(|&index| claim(index) == Some(strongest)).collect();
        for (place, &index) in authors.iter().enumerate() {
            let OpenStep { run, step, reach, .. } = &open[index];
            let blank = || Checkpoint { step: *step, command: *reach == Reach::Anywhere, ..Checkpoint::default() };
            let checkpoint = checkpoints.entry(index).or_insert_with(blank);
            // Anyone may have written between the death of a step's owner and this look.
            checkpoint.overlapped |= orphans[index] || (authors.len() > 1 && !change.after.is_folder());
            if !authors[place + 1..].iter().any(|&later| open[later].run == *run) {
                let contested = authors.iter().any(|&other| open[other].run != *run);
                checkpoint.changes.push(PathChange { contested, ..change.clone() });
            }
        }
    }
    checkpoints
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Possible,
    Named,
}

fn claim(step: &OpenStep, changed: &RelPath, is_folder: bool) -> Option<Claim> {
    match &step.reach {
        Reach::Anywhere => Some(Claim::Possible),
        // An edit also creates the folders that lead to its file.
        Reach::File { path, .. } if path == changed || (is_folder && path.starts_with(changed)) => Some(Claim::Named),
        _ => None,
    }
}
