//! The user's repository, opened without their git config: what it tracks and ignores, its HEAD and its objects.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustix::fs::Access;

use super::disk::{Folder, Stat};
use super::excludes::patterns_in;
use super::ignore::Rules;
use super::objects::Id;
use super::path::RelPath;

/// The index's paths inside the workspace.
#[derive(Default)]
pub struct Tracked {
    /// Sorted.
    paths: Vec<RelPath>,
    pub submodules: Vec<(RelPath, Id)>,
}

impl Tracked {
    pub fn has(&self, path: &RelPath) -> bool {
        self.paths.binary_search(path).is_ok()
    }

    pub fn has_inside(&self, folder: &RelPath) -> bool {
        let start = [folder.as_bytes(), b"/"].concat();
        let first = self.paths.partition_point(|path| path.as_bytes() < start.as_slice());
        self.paths.get(first).is_some_and(|path| path.starts_with(folder))
    }

    pub fn has_submodule(&self, path: &RelPath) -> bool {
        self.submodules.iter().any(|(submodule, _)| submodule == path)
    }
}

/// The index as it was last read, with its stamp.
pub type IndexCache = Arc<Mutex<Option<(u64, Arc<Tracked>)>>>;

pub struct Repository {
    pub git: gix::ThreadSafeRepository,
    /// Where the workspace lies in the repository.
    pub prefix: RelPath,
    /// What the workspace inherits.
    pub rules: Rules,
    tracked: OnceLock<Arc<Tracked>>,
    cache: IndexCache,
}

impl Repository {
    /// A folder that the repository around it wholly ignores is not part of it.
    pub fn around(root: &Path, home: Option<&super::Home>, cache: &IndexCache) -> Option<Self> {
        let git = gix::open::Options::isolated().discover(root).ok()?;
        let top = git.workdir()?.canonicalize().ok().filter(|top| root.starts_with(top))?;
        let prefix = RelPath::within(&top, root).unwrap_or_default();
        let excludes = patterns_in(&git.common_dir().join("info/exclude"));
        let global = home.map(|home| home.excludes(&git)).unwrap_or_default();
        let mut rules =
            Rules::default().with_patterns(&RelPath::default(), &global).with_patterns(&RelPath::default(), &excludes);
        if !prefix.is_root() {
            rules = rules.down_to(&Folder::open(&top).ok()?, &prefix).entering(&prefix).rooted_at(prefix.clone());
        }
        let found = Self { git: git.into_sync(), prefix, rules, tracked: OnceLock::new(), cache: Arc::clone(cache) };
        (!found.rules.ignore_everything() || !found.tracked().paths.is_empty()).then_some(found)
    }

    pub fn head(&self) -> Option<Id> {
        self.git.to_thread_local().head_id().ok().map(|id| Id(id.detach()))
    }

    /// Whether the index differs from HEAD at any of these paths.
    pub fn has_staged<'a>(&self, paths: impl Iterator<Item = &'a RelPath>) -> bool {
        let git = self.git.to_thread_local();
        let Ok(index) = git.open_index() else { return false };
        let head = git.head_tree().unwrap_or_else(|_| git.empty_tree());
        if index.tree().is_some_and(|cached| cached.num_entries.is_some() && cached.id == head.id) {
            return false;
        }
        paths.map(|path| self.prefix.join(path.as_bytes())).any(|path| {
            let committed = head.lookup_entry(path.as_bytes().split(|byte| *byte == b'/')).ok().flatten();
            let committed = committed.filter(|entry| !entry.mode().is_tree()).map(|entry| entry.object_id());
            index.entry_by_path(path.as_bytes().into()).map(|entry| entry.id) != committed
        })
    }

    /// False for a read-only repository, and for the reftable format, which gix cannot write.
    pub fn can_hold_marker(&self) -> bool {
        let git = self.git.to_thread_local();
        let writable = |name| rustix::fs::access(git.common_dir().join(name), Access::WRITE_OK).is_ok();
        writable("objects") && writable("refs") && !git.common_dir().join("reftable").exists()
    }

    /// The index is read only when it is asked about, and again only when it has changed.
    pub fn tracked(&self) -> &Tracked {
        self.tracked.get_or_init(|| {
            let git = self.git.to_thread_local();
            let Ok(stamp) = rustix::fs::stat(git.index_path()).map(|stat| Stat::from(stat).stamp) else {
                return Arc::default();
            };
            let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
            cache.take_if(|(cached, _)| *cached != stamp);
            Arc::clone(&cache.get_or_insert_with(|| (stamp, Arc::new(self.read_index(&git)))).1)
        })
    }

    fn read_index(&self, git: &gix::Repository) -> Tracked {
        let mut tracked = Tracked::default();
        let Ok(index) = git.open_index().inspect_err(|error| tracing::warn!(%error, "cannot read git's index")) else {
            return tracked;
        };
        let start = if self.prefix.is_root() { Vec::new() } else { [self.prefix.as_bytes(), b"/"].concat() };
        for entry in index.entries() {
            let Some(path) = entry.path(&index).strip_prefix(start.as_slice()).map(RelPath::new) else { continue };
            if entry.mode.is_submodule() && !tracked.has_submodule(&path) {
                tracked.submodules.push((path.clone(), Id(entry.id)));
            }
            tracked.paths.push(path);
        }
        tracked
    }
}
