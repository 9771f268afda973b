//! One look at the workspace: walk it, keep within the limits, store what is new, and say what changed.

use std::time::SystemTime;

use belay_model::{OrProblem, Result};
use gix::objs::Kind;
use rayon::prelude::*;

use super::disk::Folder;
use super::objects::Id;
use super::path::RelPath;
use super::snapshot::{Entry, Snapshot, Update};
use super::version::{PathChange, Reason, Version};
use super::walk::{Finding, Walk};
use super::workspace::{Site, unread};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope<'a> {
    /// Everything, deciding afresh what is ignored and what fits.
    Marker,
    Everything,
    Path(&'a RelPath),
}

#[derive(Default)]
pub struct Scan {
    pub updates: Vec<Update>,
    pub changes: Vec<PathChange>,
}

pub fn scan(site: &Site, snapshot: &Snapshot, scope: Scope) -> Result<Scan> {
    let mut scan = Scan::default();
    if site.workspace.holds_home {
        return Ok(scan);
    }
    let scope = if snapshot.primed || scope == Scope::Marker { scope } else { Scope::Everything };
    let walk = Walk { site, snapshot, scope, started: SystemTime::now() };
    let mut findings = walk.run().or_could_not("list the workspace")?;
    fit(site, snapshot, &mut findings);
    // The marker's ref keeps borrowed objects from `git gc`. Nothing would keep those of a later look.
    let borrow = scope == Scope::Marker && !snapshot.primed;
    read(site, &mut findings, site.repository.as_ref().filter(|it| borrow && it.can_hold_marker()).map(|it| &it.git))?;
    for finding in findings {
        scan.add(snapshot, finding, snapshot.primed);
    }
    Ok(scan)
}

/// Gives up on the largest newcomers until the rest is within the limits. What is already held keeps its place.
fn fit(site: &Site, snapshot: &Snapshot, findings: &mut [Finding]) {
    let limits = &site.workspace.limits;
    let (mut entries, mut bytes) = (snapshot.entries, snapshot.held_bytes);
    for finding in findings.iter() {
        let stays_open = finding.entry.is_some_and(|entry| entry.version.is_open_folder());
        let inside = if stays_open { Vec::new() } else { snapshot.below(&finding.path) };
        for old in snapshot.get(&finding.path).into_iter().chain(inside.iter().map(|(_, entry)| entry)) {
            entries = entries.saturating_sub(1);
            bytes = bytes.saturating_sub(old.held_bytes());
        }
    }
    let was_held = |finding: &Finding| {
        let old = snapshot.version(&finding.path);
        old.blob().is_some() || old.is_open_folder()
    };
    findings.sort_by_cached_key(|finding| (!was_held(finding), unread_bytes(finding), finding.path.clone()));
    for finding in findings {
        let Some(entry) = finding.entry else { continue };
        let (more_entries, more_bytes) = (1 + finding.inside.len() as u64, unread_bytes(finding));
        let few_enough = was_held(finding) || entries + more_entries <= limits.max_files;
        if few_enough && (more_bytes == 0 || bytes + more_bytes <= limits.workspace_bytes()) {
            entries += more_entries;
            bytes += more_bytes;
        } else if entry.version.is_open_folder() {
            finding.entry = Some(Entry { version: Version::Closed { reason: Reason::NoRoom }, ..entry });
            finding.inside.clear();
        } else {
            finding.unread = None;
        }
    }
}

fn unread_bytes(finding: &Finding) -> u64 {
    finding.unread.map_or(0, |stat| stat.size) + finding.inside.iter().map(unread_bytes).sum::<u64>()
}

/// Reads the content that the walk left unread, and stores it unless `lender` has it.
fn read(site: &Site, findings: &mut [Finding], lender: Option<&gix::ThreadSafeRepository>) -> Result<()> {
    let start = || (lender.map(gix::ThreadSafeRepository::to_thread_local), None::<(RelPath, Folder)>);
    findings.par_iter_mut().try_for_each_init(start, |(local, last_folder), finding| {
        if let (Some(stat), Some(entry)) = (finding.unread, &mut finding.entry) {
            let lender = local.as_ref().filter(|_| !entry.private);
            let keep = |bytes: &[u8]| {
                let id = Id::of(site.hash, Kind::Blob, bytes)?;
                if !lender.is_some_and(|git| git.objects.exists_without_refresh(&id.0)) {
                    site.workspace.store.objects.write_as(id, Kind::Blob, bytes)?;
                }
                Ok(id)
            };
            // Reaching a folder costs more than reading a small file, and its files come in a row.
            let (parent, name) = finding.path.split();
            let folder = match last_folder.take().filter(|(path, _)| path.as_bytes() == parent) {
                Some(same) => Ok(same),
                None => site.root.parent_of(&finding.path).map(|folder| (RelPath::new(parent), folder)),
            };
            entry.version = match folder {
                Ok(folder) => site.read(&last_folder.insert(folder).1, name, &stat, keep)?,
                Err(error) => unread(&error, stat.stamp),
            };
        }
        if finding.inside.is_empty() { Ok(()) } else { read(site, &mut finding.inside, lender) }
    })
}

impl Scan {
    /// `watched` is false where the last look did not reach: what is there now may have been there all along.
    fn add(&mut self, snapshot: &Snapshot, Finding { path, entry, inside, .. }: Finding, watched: bool) {
        let old = snapshot.get(&path).copied();
        let version = |entry: Option<Entry>| entry.map_or(Version::Absent, |entry| entry.version);
        let (before, after) = (version(old), version(entry));
        if before.is_open_folder() && !after.is_open_folder() {
            for (path, old) in snapshot.below(&path) {
                // The files of a folder that is now closed are out of sight, not deleted.
                if !after.is_folder() && old.version != Version::Absent {
                    self.changes.push(PathChange::new(path.clone(), old.version, Version::Absent, old.private));
                }
                self.updates.push((path, None));
            }
        }
        let untouched = old.zip(entry).is_some_and(|(old, new)| old.stamp == new.stamp);
        let only_a_limit_moved = untouched && (before.is_unheld() || after.is_unheld());
        if watched && before != after && !only_a_limit_moved {
            let private = old.iter().chain(&entry).any(|entry| entry.private);
            self.changes.push(PathChange::new(path.clone(), before, after, private));
        }
        if old != entry {
            self.updates.push((path, entry));
        }
        for finding in inside {
            self.add(snapshot, finding, watched && !before.is_folder());
        }
    }
}
