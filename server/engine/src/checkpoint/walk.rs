//! The parallel walk that compares the workspace's stamps with the snapshot. It reads no file's content.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use rayon::prelude::*;
use rustix::fs::FileType;

use super::disk::{Folder, Stat, is_gone, is_placeholder};
use super::ignore::{GITIGNORE, Rules};
use super::path::RelPath;
use super::repository::Tracked;
use super::scan::Scope;
use super::snapshot::{Entry, Snapshot};
use super::version::{Reason, Version};
use super::workspace::Site;

/// Fewer names than this are not worth another thread.
const NAMES_PER_TASK: usize = 16;
/// Each level takes stack and a file handle, and a runaway copy can nest thousands.
const MAX_DEPTH: usize = 64;

/// A path whose entry is out of date.
pub struct Finding {
    pub path: RelPath,
    /// `None` if the path is gone.
    pub entry: Option<Entry>,
    /// A file or link whose content is still to be read. Until then its version says that there was no room.
    pub unread: Option<Stat>,
    /// Everything in a folder that the snapshot had not looked into. It is held, or skipped, as a whole.
    pub inside: Vec<Finding>,
}

impl Finding {
    fn new(path: RelPath, entry: Option<Entry>) -> Self {
        Self { path, entry, unread: None, inside: Vec::new() }
    }
}

pub struct Walk<'a> {
    pub site: &'a Site<'a>,
    pub snapshot: &'a Snapshot,
    pub scope: Scope<'a>,
    pub started: SystemTime,
}

/// The folder that the walk is in.
struct Place<'a> {
    path: &'a RelPath,
    folder: &'a Folder,
    rules: Rules,
    /// Inside a new folder: how many entries it has so far.
    arrivals: Option<&'a AtomicU64>,
}

impl Walk<'_> {
    pub fn run(&self) -> io::Result<Vec<Finding>> {
        let root =
            Place { path: &RelPath::default(), folder: &self.site.root, rules: self.site.rules(), arrivals: None };
        self.list(root, false)
    }

    /// With `same_names`, the folder's stamp proves that no name came or went, which spares reading it.
    fn list(&self, mut place: Place, same_names: bool) -> io::Result<Vec<Finding>> {
        let listing = self.snapshot.listing(place.path);
        let only = self.only_name(&place);
        let on_disk = if same_names || only.is_some() { Vec::new() } else { place.folder.names()? };
        let new = on_disk.iter().filter(|name| !listing.contains_key(*name)).map(|name| (&**name, None));
        let names: Vec<(&[u8], Option<&Entry>)> = match only {
            Some(name) => vec![(name, listing.get(name))],
            None => listing.iter().map(|(name, entry)| (&**name, Some(entry))).chain(new).collect(),
        };
        let count = names.len() as u64;
        let so_far = place.arrivals.map_or(0, |arrivals| arrivals.fetch_add(count, Ordering::Relaxed) + count);
        if so_far > self.site.workspace.limits.max_files {
            return Ok(Vec::new());
        }
        if only.is_some() || names.iter().any(|(name, _)| *name == GITIGNORE) {
            place.rules = place.rules.with_gitignore(place.path, place.folder);
        }
        // Folders near the top are few and large, so each may take a thread.
        let per_task = if place.path.names().count() < 2 { 1 } else { NAMES_PER_TASK };
        Ok(names
            .par_iter()
            .with_min_len(per_task)
            .flat_map_iter(|(name, old)| self.visit(&place, name, *old))
            .collect())
    }

    /// The one name to look at here, on the way to an edit's path. A new folder is always looked at whole.
    fn only_name(&self, place: &Place) -> Option<&[u8]> {
        match self.scope {
            Scope::Path(path) if place.arrivals.is_none() => path.names().nth(place.path.names().count()),
            _ => None,
        }
    }

    fn visit(&self, place: &Place, name: &[u8], old: Option<&Entry>) -> Vec<Finding> {
        let path = || place.path.join(name);
        let is_git = name.eq_ignore_ascii_case(b".git");
        // The sandbox leaves this folder, and adds it to the user's global ignore file.
        let is_sandboxes = name == b".cc-writes" && place.path.name() == b".claude";
        if (is_git && place.path.is_root()) || is_sandboxes {
            return Vec::new();
        }
        let stat = match place.folder.stat(name) {
            Ok(stat) => stat,
            Err(error) if is_gone(&error) => return old.map(|_| Finding::new(path(), None)).into_iter().collect(),
            Err(_) => {
                let version = Version::Closed { reason: Reason::Unreadable };
                let entry = Entry { version, stamp: 0, settled: false, size: 0, private: false };
                return vec![Finding::new(path(), Some(entry))];
            }
        };
        let found = if is_git {
            vec![Finding::new(path(), Some(self.entry(&stat, Version::Closed { reason: Reason::GitFolder })))]
        } else if stat.kind == FileType::Directory {
            return self.visit_folder(place, path(), &stat, old);
        } else if trusted(old, &stat).is_some() && self.scope != Scope::Marker {
            Vec::new()
        } else {
            vec![self.visit_file(place, path(), &stat, old)]
        };
        found.into_iter().filter(|finding| finding.unread.is_some() || finding.entry.as_ref() != old).collect()
    }

    fn visit_file(&self, place: &Place, path: RelPath, stat: &Stat, old: Option<&Entry>) -> Finding {
        let limits = &self.site.workspace.limits;
        // A secret stays one for the rest of the run, even if a step removes its line from `.gitignore`.
        let was_private = self.scope != Scope::Marker && old.is_some_and(|old| old.private);
        let private = (was_private || place.rules.ignore_file(&path)) && !self.tracked(|tracked| tracked.has(&path));
        if let Some(known) = trusted(old, stat).filter(|it| it.private == private && it.version.blob().is_some()) {
            return Finding::new(path, Some(*known));
        }
        let unheld = |reason| Version::Unheld { reason, stamp: stat.stamp };
        let is_new = old.is_none_or(|old| old.version == Version::Absent);
        let (version, unread) = if is_new && is_placeholder(&path, stat) && !self.tracked(|tracked| tracked.has(&path))
        {
            (Version::Absent, None)
        } else if !matches!(stat.kind, FileType::RegularFile | FileType::Symlink) {
            (Version::Unheld { reason: Reason::Special, stamp: 0 }, None)
        } else if stat.size > limits.file_bytes() {
            (unheld(Reason::LargeFile), None)
        } else if private && stat.size > limits.ignored_file_bytes() {
            (unheld(Reason::LargeIgnoredFile), None)
        } else {
            (unheld(Reason::NoRoom), Some(*stat))
        };
        Finding { unread, ..Finding::new(path, Some(Entry { private, ..self.entry(stat, version) })) }
    }

    fn visit_folder(&self, place: &Place, path: RelPath, stat: &Stat, old: Option<&Entry>) -> Vec<Finding> {
        let rules = place.rules.entering(&path);
        let was_open = old.is_some_and(|old| old.version.is_open_folder());
        let same_names = was_open && trusted(old, stat).is_some();
        let count = AtomicU64::new(0);
        let arrivals = place.arrivals.or((!was_open).then_some(&count));
        let looked = self.reason_to_close(place, &path, &rules, old).map_or(Ok(()), Err).and_then(|()| {
            let folder = place.folder.enter(path.name()).map_err(|_| Reason::Unreadable)?;
            let inner = Place { path: &path, folder: &folder, rules, arrivals };
            let whole = self.only_name(&inner).is_none();
            let found = self.list(inner, same_names).map_err(|_| Reason::Unreadable)?;
            let fits = count.load(Ordering::Relaxed) <= self.site.workspace.limits.max_files;
            if fits { Ok((found, whole)) } else { Err(Reason::NoRoom) }
        });
        let (entry, mut found) = match looked {
            Ok((found, whole)) => {
                let entry = self.entry(stat, Version::Folder { mode: stat.mode });
                // Only a full listing lets the next walk rely on the stamp.
                (Entry { settled: entry.settled && (whole || same_names), ..entry }, found)
            }
            Err(reason) => (self.entry(stat, Version::Closed { reason }), Vec::new()),
        };
        let mut finding = Finding::new(path, Some(entry));
        if place.arrivals.is_none() && !was_open {
            finding.inside = std::mem::take(&mut found);
        }
        if old != Some(&entry) {
            found.push(finding);
        }
        found
    }

    fn reason_to_close(&self, place: &Place, path: &RelPath, rules: &Rules, old: Option<&Entry>) -> Option<Reason> {
        let had_no_room = old.is_some_and(|old| old.version == Version::Closed { reason: Reason::NoRoom });
        let had_entries = !self.snapshot.listing(path).is_empty();
        let has_git = || place.folder.stat(&[path.name(), b"/.git"].concat()).is_ok();
        if self.site.workspace.data_folder.as_ref() == Some(path) {
            Some(Reason::DataFolder)
        } else if path.names().count() > MAX_DEPTH {
            Some(Reason::TooDeep)
        } else if !had_entries && has_git() && self.tracked(|tracked| tracked.has_submodule(path)) {
            Some(Reason::Submodule)
        } else if rules.ignore_everything() && !self.tracked(|tracked| tracked.has_inside(path)) {
            Some(Reason::IgnoredFolder)
        } else {
            // Counting it again for every step would be slow, so only the next marker does.
            (had_no_room && self.scope != Scope::Marker).then_some(Reason::NoRoom)
        }
    }

    fn entry(&self, stat: &Stat, version: Version) -> Entry {
        let (stamp, settled, size) = match version {
            Version::Closed { .. } => (0, false, 0),
            _ => (stat.stamp, stat.is_settled(self.started), stat.size),
        };
        Entry { version, stamp, settled, size, private: false }
    }

    fn tracked(&self, ask: impl FnOnce(&Tracked) -> bool) -> bool {
        self.site.repository.as_ref().is_some_and(|repository| ask(repository.tracked()))
    }
}

/// The entry, if its stamp proves that the path has not changed.
fn trusted<'a>(old: Option<&'a Entry>, stat: &Stat) -> Option<&'a Entry> {
    old.filter(|old| old.settled && old.stamp == stat.stamp)
}
