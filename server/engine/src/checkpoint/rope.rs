//! A run's rope: its marker, and the checkpoint that each step leaves.

use std::path::Path;
use std::sync::Arc;

use belay_model::{Problem, Result, RunId, Skipped, Span, StepNumber};

use super::journal::{Checkpoint, History};
use super::marker::Marker;
use super::objects::Objects;
use super::open_step::{OpenStep, Reach};
use super::path::{self, RelPath};
use super::scan::Scope;
use super::undo::chains;
use super::version::{PathChange, Reason, Version};
use super::workspace::{Locked, Workspace};

/// A handle on one run's history, which is on disk. Reading it takes no lock.
#[derive(Clone)]
pub struct Rope {
    pub(super) run: RunId,
    pub(super) workspace: Arc<Workspace>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepChanges {
    pub files: Vec<String>,
    /// Another step was open when a change was found, so it may belong to either.
    pub overlapped: bool,
    /// What the step changed that checkpoints do not hold.
    pub skipped: Vec<Skipped>,
}

impl Rope {
    /// Makes the marker, or returns the one that the run has.
    pub fn mark(&self) -> Result<Marker> {
        let start = match self.workspace.store.journal(&self.run).start()? {
            Some(start) => start,
            None => self.workspace.lock()?.mark(&self.run)?,
        };
        Ok(Marker { commit: start.commit.0.to_string(), skipped: start.skipped })
    }

    /// Call just before a step is released. `path` is the file that an edit names; without it, everything is scanned.
    pub fn begin(&self, step: StepNumber, path: Option<&Path>) -> Result<()> {
        let mut locked = self.workspace.lock()?;
        locked.mark(&self.run)?;
        if OpenStep::find(locked.store, &self.run, step)?.is_some() {
            return Ok(());
        }
        let reach = match path {
            Some(path) => locked.begin_edit(path)?,
            None => locked.look(Scope::Everything, None).map(|()| Reach::Anywhere)?,
        };
        let journal_offset = locked.store.journal(&self.run).end();
        OpenStep { run: self.run.clone(), step, reach, owner: std::process::id(), journal_offset }.save(locked.store)
    }

    /// Takes the step's checkpoint. Any process may end a step; for one that is not open, it repeats what is recorded.
    pub fn end(&self, step: StepNumber) -> Result<StepChanges> {
        let mut locked = self.workspace.lock()?;
        let open = OpenStep::find(locked.store, &self.run, step)?;
        if let Some(open) = &open {
            locked.end_step(open)?;
        }
        let journal = locked.store.journal(&self.run);
        let checkpoints = journal.checkpoints_from(open.map_or(0, |open| open.journal_offset))?;
        drop(locked);

        let history = History { start: None, checkpoints };
        let span = Span::step(step);
        let changes = self.net_changes(&history, span)?;
        let overlapped = history.within(span).any(|checkpoint| checkpoint.overlapped);
        Ok(StepChanges { files: shown_paths(&changes), overlapped, skipped: skipped(&history, span, &changes) })
    }

    /// The files that differ because of the run. One that it changed and changed back is not among them.
    pub fn files_changed(&self) -> Result<Vec<String>> {
        Ok(shown_paths(&self.net_changes(&self.history()?, Span::Run)?))
    }

    pub fn require_checkpoints(&self) -> Result<()> {
        self.workspace.store.journal(&self.run).start()?.map(drop).ok_or_else(|| {
            Problem::not_found(
                format!("run {} has no checkpoints", self.run),
                "it was imported, it never began a step, or its checkpoints were pruned",
            )
        })
    }

    pub(super) fn history(&self) -> Result<History> {
        self.workspace.store.journal(&self.run).read()
    }

    pub(super) fn objects(&self) -> &Objects {
        &self.workspace.store.objects
    }

    /// One change for each path that the span touched, in the order of the paths.
    pub(super) fn net_changes(&self, history: &History, span: Span) -> Result<Vec<PathChange>> {
        chains(history, span).values().map(|chain| chain.net(self.objects())).collect()
    }
}

fn shown_paths(changes: &[PathChange]) -> Vec<String> {
    changes.iter().filter(|change| change.is_shown()).map(|change| change.path.to_string()).collect()
}

/// What a span changed that checkpoints do not hold.
pub fn skipped(history: &History, span: Span, changes: &[PathChange]) -> Vec<Skipped> {
    let beyond = history.within(span).flat_map(|checkpoint| checkpoint.skipped.iter().cloned());
    once_each(changes.iter().filter_map(PathChange::skipped).chain(beyond))
}

/// Sorts by path, and keeps the first reason for each.
pub fn once_each(skipped: impl IntoIterator<Item = Skipped>) -> Vec<Skipped> {
    let mut skipped: Vec<Skipped> = skipped.into_iter().collect();
    skipped.sort_by(|a, b| a.path.cmp(&b.path));
    skipped.dedup_by(|a, b| a.path == b.path);
    skipped
}

impl Locked<'_> {
    fn begin_edit(&mut self, named: &Path) -> Result<Reach> {
        let workspace = self.site.workspace;
        let real = path::resolve(&workspace.root.join(named));
        let Some(path) = RelPath::within(&workspace.root, &real) else {
            return Ok(Reach::Beyond(Reason::Outside.at(&real.display())));
        };
        if path.names().any(|name| name.eq_ignore_ascii_case(b".git")) {
            return Ok(Reach::Beyond(Reason::GitFolder.at(&path)));
        }
        if workspace.data_folder.as_ref().is_some_and(|folder| path.starts_with(folder)) {
            return Ok(Reach::Beyond(Reason::DataFolder.at(&path)));
        }
        self.look(Scope::Path(&path), None)?;
        let watched = self.watches(&path);
        let before = if watched { self.seen.snapshot.version(&path) } else { self.site.probe(&path)? };
        Ok(Reach::File { path, before, watched })
    }

    fn end_step(&mut self, open: &OpenStep) -> Result<()> {
        let mut last = Checkpoint { step: open.step, ..Checkpoint::default() };
        match &open.reach {
            Reach::Anywhere => {
                self.look(Scope::Everything, Some(open))?;
                last.command = true;
            }
            Reach::File { path, before, watched } => {
                self.look(Scope::Path(path), Some(open))?;
                if !(*watched && self.watches(path)) {
                    last.changes.extend(self.unwatched_change(path, *before)?);
                }
            }
            Reach::Beyond(skipped) => last.skipped.push(skipped.clone()),
        }
        self.site.record(&open.run, last)?;
        open.close(self.store)
    }

    fn watches(&self, path: &RelPath) -> bool {
        !self.site.workspace.holds_home && self.seen.snapshot.closed_above(path).is_none()
    }

    /// An edit names its file, so it can be undone even where scans do not go.
    fn unwatched_change(&self, path: &RelPath, before: Version) -> Result<Option<PathChange>> {
        let after = self.site.probe(path)?;
        let private = self.site.rules().down_to(&self.site.root, path).ignore_file(path);
        Ok((before != after).then(|| PathChange::new(path.clone(), before, after, private)))
    }
}
