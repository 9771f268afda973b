//! Plans a rewind: what each path must become, and what stands in the way.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use belay_model::{Problem, Result, RewindPlan, Skipped, Span, StepNumber};
use gix::bstr::ByteSlice;

use super::journal::History;
use super::path::{RelPath, name_some};
use super::rope::{Rope, once_each};
use super::scan::Scope;
use super::undo::{Chain, Undone, chains};
use super::version::{PathChange, Reason, Version};
use super::workspace::{Locked, Site};

/// The mode of a folder that has to be made again for a file in it.
const NEW_FOLDER: Version = Version::Folder { mode: 0o755 };

impl Rope {
    /// What [`rewind`](Self::rewind) would do now.
    pub fn plan_rewind(&self, to: StepNumber) -> Result<RewindPlan> {
        self.plan(&mut self.workspace.lock()?, to).map(|(_, summary)| summary)
    }

    /// Undoes every step after `to`. That is recorded as step `as_step`, so a rewind to the step before undoes it.
    pub fn rewind(&self, to: StepNumber, as_step: StepNumber) -> Result<RewindPlan> {
        let mut locked = self.workspace.lock()?;
        let (plan, summary) = self.plan(&mut locked, to)?;
        locked.restore(&self.run, as_step, plan.into_changes("rewind")?)?;
        Ok(summary)
    }

    /// The history, with what open steps have done so far.
    pub(super) fn history_until_now(&self, locked: &mut Locked) -> Result<History> {
        self.require_checkpoints()?;
        if locked.has_open_steps()? || !locked.seen.snapshot.primed {
            locked.look(Scope::Everything, None)?;
        }
        self.history()
    }

    fn plan(&self, locked: &mut Locked, to: StepNumber) -> Result<(Plan, RewindPlan)> {
        let history = self.history_until_now(locked)?;
        let undone = Span::Steps { first: to.saturating_add(1), last: StepNumber::MAX };
        let plan = Plan::to_undo(&locked.site, chains(&history, undone), Contested::Leave)?;

        let mut cannot_restore = plan.cannot_restore.clone();
        cannot_restore.extend(history.within(undone).flat_map(|checkpoint| checkpoint.skipped.clone()));
        let undoes_command = history.within(undone).any(|checkpoint| checkpoint.command);
        if undoes_command {
            let closed = locked.unheld().into_iter().filter(|(_, version)| version.is_folder());
            let reasons = closed.filter_map(|(path, version)| Some((path, version.reason()?)));
            cannot_restore.extend(reasons.filter(|(_, it)| *it != Reason::DataFolder).map(|(path, it)| it.at(&path)));
        }
        let kept = history.within(Span::Steps { first: 0, last: to }).max_by_key(|checkpoint| checkpoint.step);
        let head_then = kept.map_or(history.start.as_ref().and_then(|start| start.head), |checkpoint| checkpoint.head);
        let files = |stays: bool| {
            let changes = plan.changes.values().filter(|it| it.is_shown() && it.after.blob().is_some() == stays);
            changes.map(|change| change.path.to_string()).collect()
        };
        // Only a command can have staged anything.
        let repository = locked.site.repository.as_ref().filter(|_| undoes_command);
        let summary = RewindPlan {
            to,
            restore: files(true),
            remove: files(false),
            conflicts: plan.conflicts.iter().map(RelPath::to_string).collect(),
            cannot_restore: once_each(cannot_restore),
            head_moved: head_then != locked.site.head(),
            staged: repository.is_some_and(|repository| repository.has_staged(plan.changes.keys())),
        };
        Ok((plan, summary))
    }
}

/// What to do about a change that another run may have made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contested {
    Leave,
    Undo,
}

#[derive(Default)]
pub struct Plan {
    /// From what is there now to what will be.
    changes: BTreeMap<RelPath, PathChange>,
    conflicts: BTreeSet<RelPath>,
    pub cannot_restore: Vec<Skipped>,
}

impl Plan {
    pub fn to_undo(site: &Site, chains: BTreeMap<RelPath, Chain>, contested: Contested) -> Result<Self> {
        let mut plan = Self::default();
        let mut spellings = HashMap::<Vec<u8>, usize>::new();
        for path in chains.keys() {
            *spellings.entry(path.as_bytes().to_lowercase()).or_default() += 1;
        }
        for (path, chain) in chains {
            // After a rename that only changed case, some file systems find the one file under both names.
            let is_alias = spellings[&path.as_bytes().to_lowercase()] > 1 && !is_spelled_so(site, &path);
            let current = if is_alias { Version::Absent } else { site.probe(&path)? };
            match chain.undo(&site.workspace.store.objects, current)? {
                Undone::To(version) if version == current => {}
                Undone::Impossible(reason) => plan.cannot_restore.push(reason.at(&path)),
                _ if contested == Contested::Leave && chain.is_contested() => {
                    plan.cannot_restore.push(Reason::OtherRun.at(&path));
                }
                Undone::To(version) => plan.set(PathChange::new(path, current, version, chain.is_private())),
                Undone::Conflict => drop(plan.conflicts.insert(path)),
            }
        }
        plan.keep_occupied_folders(site);
        plan.provide_folders(site)?;
        Ok(plan)
    }

    /// The changes in the order of their paths, unless there is a conflict. `verb` completes "cannot …".
    pub fn into_changes(self, verb: &str) -> Result<Vec<PathChange>> {
        if self.conflicts.is_empty() {
            return Ok(self.changes.into_values().collect());
        }
        let paths = name_some(&Vec::from_iter(self.conflicts));
        Err(Problem::conflict(
            format!("cannot {verb}: someone else's changes overlap the run's in {paths}"),
            "nothing was changed; take those later changes back, or undo the run's part of these paths by hand",
        ))
    }

    fn set(&mut self, change: PathChange) {
        self.changes.insert(change.path.clone(), change);
    }

    /// A folder goes only if everything in it goes.
    fn keep_occupied_folders(&mut self, site: &Site) {
        let going = self.changes.values().filter(|change| change.before.is_folder() && !change.after.is_folder());
        for PathChange { path, after, .. } in going.rev().cloned().collect::<Vec<_>>() {
            let names = site.root.parent_of(&path).and_then(|parent| parent.enter(path.name())?.names());
            let goes = |name: &[u8]| self.changes.get(&path.join(name)).is_some_and(|it| it.after == Version::Absent);
            if !names.is_ok_and(|names| names.iter().all(|name| goes(name))) {
                self.changes.remove(&path);
                if after != Version::Absent {
                    self.conflicts.insert(path);
                }
            }
        }
    }

    /// Everything that is restored needs real folders above it: a file or a symlink there is a conflict.
    fn provide_folders(&mut self, site: &Site) -> Result<()> {
        let restored = self.changes.values().filter(|change| change.after != Version::Absent);
        let needed: BTreeSet<RelPath> = restored.flat_map(|change| change.path.folders()).collect();
        for path in needed {
            let (now, planned) = match self.changes.get(&path) {
                Some(change) => (change.before, change.after),
                None => site.probe(&path).map(|now| (now, now))?,
            };
            match planned {
                Version::Folder { .. } => {}
                Version::Absent if now.is_folder() => drop(self.changes.remove(&path)),
                Version::Absent => self.set(PathChange::new(path, now, NEW_FOLDER, false)),
                _ => drop(self.conflicts.insert(path)),
            }
        }
        Ok(())
    }
}

fn is_spelled_so(site: &Site, path: &RelPath) -> bool {
    path.folders().chain([path.clone()]).all(|part| {
        let names = site.root.parent_of(&part).and_then(|parent| parent.names());
        names.is_ok_and(|names| names.iter().any(|name| **name == *part.name()))
    })
}
