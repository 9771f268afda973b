//! What the workspace held at the last look, with the stamps that spare the next look from reading it again.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::path::RelPath;
use super::version::{Reason, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// `Absent` for a name that is on disk but does not count, such as the sandbox's placeholders.
    pub version: Version,
    pub stamp: u64,
    /// The stamp was old enough when it was taken that any later write must alter it.
    pub settled: bool,
    pub size: u64,
    pub private: bool,
}

impl Entry {
    pub fn held_bytes(&self) -> u64 {
        self.version.blob().map_or(0, |_| self.size)
    }
}

/// A path's new entry, or its removal.
pub type Update = (RelPath, Option<Entry>);

type Listing = BTreeMap<Box<[u8]>, Entry>;

#[derive(Default)]
pub struct Snapshot {
    folders: FxHashMap<RelPath, Listing>,
    /// False until the first scan, for which nothing counts as a change.
    pub primed: bool,
    pub entries: u64,
    pub held_bytes: u64,
}

impl Snapshot {
    pub fn listing(&self, folder: &RelPath) -> &Listing {
        static EMPTY: Listing = Listing::new();
        self.folders.get(folder).unwrap_or(&EMPTY)
    }

    pub fn get(&self, path: &RelPath) -> Option<&Entry> {
        let (folder, name) = path.split();
        self.folders.get(folder)?.get(name)
    }

    pub fn version(&self, path: &RelPath) -> Version {
        self.get(path).map_or(Version::Absent, |entry| entry.version)
    }

    /// Everything inside `folder`, at any depth.
    pub fn below(&self, folder: &RelPath) -> Vec<(RelPath, Entry)> {
        let mut found = Vec::new();
        self.gather(folder, &|_| true, &mut found);
        found
    }

    pub fn select(&self, wanted: impl Fn(&Entry) -> bool) -> Vec<(RelPath, Entry)> {
        let mut found = Vec::new();
        self.gather(&RelPath::default(), &wanted, &mut found);
        found
    }

    fn gather(&self, folder: &RelPath, wanted: &impl Fn(&Entry) -> bool, found: &mut Vec<(RelPath, Entry)>) {
        for (name, entry) in self.listing(folder) {
            if wanted(entry) {
                found.push((folder.join(name), *entry));
            }
            if entry.version.is_open_folder() {
                self.gather(&folder.join(name), wanted, found);
            }
        }
    }

    /// Why scans do not reach `path`, if it lies in a closed folder.
    pub fn closed_above(&self, path: &RelPath) -> Option<Reason> {
        path.folders()
            .map(|folder| self.version(&folder))
            .filter(|version| version.is_folder())
            .find_map(Version::reason)
    }

    pub fn apply(&mut self, updates: &[Update]) {
        self.primed = true;
        for (path, entry) in updates {
            let (folder, name) = path.split();
            let listing = self.folders.entry(RelPath::new(folder)).or_default();
            let old = match entry {
                Some(entry) => listing.insert(name.into(), *entry),
                None => listing.remove(name),
            };
            if listing.is_empty() {
                self.folders.remove(folder);
            }
            self.entries = self.entries + u64::from(entry.is_some()) - u64::from(old.is_some());
            let bytes = |entry: Option<Entry>| entry.map_or(0, |entry| entry.held_bytes());
            self.held_bytes = self.held_bytes + bytes(*entry) - bytes(old);
        }
    }
}
