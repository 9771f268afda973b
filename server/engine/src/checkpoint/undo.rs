//! Takes a run's changes back out of one path, leaving in it what other people changed.

use std::collections::{BTreeMap, HashSet};

use belay_model::{Result, Span};

use super::journal::History;
use super::lines;
use super::objects::Objects;
use super::path::RelPath;
use super::version::{PathChange, Reason, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undone {
    To(Version),
    /// Someone else changed the same lines, or the same binary file.
    Conflict,
    Impossible(Reason),
}

/// A span's changes to one path, oldest first. Between two links, someone else changed it.
pub struct Chain {
    earlier: Vec<PathChange>,
    last: PathChange,
}

pub fn chains(history: &History, span: Span) -> BTreeMap<RelPath, Chain> {
    let all = history.within(Span::Run).flat_map(|checkpoint| &checkpoint.changes);
    let private: HashSet<&RelPath> = all.filter(|change| change.private).map(|change| &change.path).collect();
    let mut chains = BTreeMap::<RelPath, Chain>::new();
    for change in history.within(span).flat_map(|checkpoint| &checkpoint.changes) {
        let change = PathChange { private: private.contains(&change.path), ..change.clone() };
        match chains.get_mut(&change.path) {
            Some(chain) => chain.push(change),
            None => drop(chains.insert(change.path.clone(), Chain::of(change))),
        }
    }
    chains
}

impl Chain {
    pub fn of(change: PathChange) -> Self {
        Self { earlier: Vec::new(), last: change }
    }

    fn push(&mut self, change: PathChange) {
        if change.before == self.last.after {
            self.last.after = change.after;
            self.last.contested |= change.contested;
        } else {
            self.earlier.push(std::mem::replace(&mut self.last, change));
        }
    }

    pub fn is_private(&self) -> bool {
        self.last.private
    }

    pub fn is_contested(&self) -> bool {
        self.links().any(|link| link.contested && link.before != link.after)
    }

    /// The chain as one change, which leaves out other people's lines where they can be told apart.
    pub fn net(&self, objects: &Objects) -> Result<PathChange> {
        let separable = if self.earlier.is_empty() { None } else { Some(self.undo(objects, self.last.after)?) };
        let before = match separable {
            Some(Undone::To(version)) => version,
            _ => self.origin(),
        };
        Ok(PathChange { before, ..self.last.clone() })
    }

    /// What the path would hold without these changes, given that it holds `current`.
    pub fn undo(&self, objects: &Objects, current: Version) -> Result<Undone> {
        let mut version = current;
        for link in self.links().rev() {
            match undo_link(objects, link, version)? {
                Undone::To(earlier) => version = earlier,
                _ if current == self.origin() => return Ok(Undone::To(current)),
                stuck => return Ok(stuck),
            }
        }
        // What is not held can be neither brought back nor, since a rewind can be undone, overwritten.
        Ok(match version.reason().or(current.reason()) {
            Some(reason) if version != current => Undone::Impossible(reason),
            _ => Undone::To(version),
        })
    }

    fn links(&self) -> impl DoubleEndedIterator<Item = &PathChange> {
        self.earlier.iter().chain([&self.last])
    }

    fn origin(&self) -> Version {
        self.earlier.first().unwrap_or(&self.last).before
    }
}

fn undo_link(objects: &Objects, link: &PathChange, now: Version) -> Result<Undone> {
    let PathChange { before, after, .. } = *link;
    let is_now = |version: Version| version == now || (matches!(version, Version::Closed { .. }) && now.is_folder());
    if before == after || is_now(before) {
        return Ok(Undone::To(now));
    }
    if is_now(after) {
        return Ok(Undone::To(before));
    }
    if let Some(reason) = [before, after].into_iter().filter(|side| side.is_unheld()).find_map(Version::reason) {
        return Ok(Undone::Impossible(reason));
    }
    // A folder has no content of its own to disagree about.
    if before.blob().is_none() && after.blob().is_none() {
        return Ok(Undone::To(now));
    }
    Ok(merge(objects, after, now, before)?.map_or(Undone::Conflict, Undone::To))
}

/// A file with both the change from `base` to `ours` and that from `base` to `theirs`.
fn merge(objects: &Objects, base: Version, ours: Version, theirs: Version) -> Result<Option<Version>> {
    let file = |version| if let Version::File { blob, mode } = version { Some((blob, mode)) } else { None };
    let (Some(base_file), Some(our_file), Some(their_file)) = (file(base), file(ours), file(theirs)) else {
        return Ok(None);
    };
    let Some(mode) = pick(base_file.1, our_file.1, their_file.1) else { return Ok(None) };
    if let Some(blob) = pick(base_file.0, our_file.0, their_file.0) {
        return Ok(Some(Version::File { blob, mode }));
    }
    let merged = lines::merge(&objects.content(base)?, &objects.content(ours)?, &objects.content(theirs)?);
    merged.map(|bytes| objects.rewrite(Version::File { blob: our_file.0, mode }, &bytes)).transpose()
}

/// The side that differs from `base`, unless both do and they disagree.
fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}
