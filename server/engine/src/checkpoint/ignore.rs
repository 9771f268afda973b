//! The ignore rules in force in one folder: `.gitignore` files, `info/exclude` and the user's global file.

use std::sync::Arc;

use gix::bstr::ByteSlice;
use gix::glob::pattern::Case;
use gix::glob::search::{Pattern, pattern::List};
use gix::ignore::search::{Ignore, pattern_matching_relative_path};

use super::disk::Folder;
use super::path::RelPath;

pub const GITIGNORE: &[u8] = b".gitignore";
const MAX_RULE_BYTES: u64 = 4 << 20;
/// Each one can double the time that a pattern takes to fail.
const MOST_DOUBLE_STARS: usize = 8;

#[derive(Clone, Default)]
pub struct Rules {
    /// Outermost first.
    lists: Vec<Arc<List<Ignore>>>,
    /// Where the paths that are asked about start, in the repository.
    prefix: RelPath,
    /// A folder above is ignored, and no rule can bring back what is in it.
    all_ignored: bool,
}

impl Rules {
    /// Adds a file of patterns that apply from the folder `at` down.
    pub fn with_patterns(mut self, at: &RelPath, bytes: &[u8]) -> Self {
        let at = self.prefix.join(at.as_bytes());
        let base = (!at.is_root()).then(|| [at.as_bytes(), b"/"].concat().into());
        let mut patterns = Ignore::default().bytes_to_patterns(bytes, at.as_path());
        patterns.retain(|it| it.pattern.text.find_iter("**").count() <= MOST_DOUBLE_STARS);
        self.lists.push(Arc::new(List { patterns, source: None, base }));
        self
    }

    /// Adds the `.gitignore` of `folder`, which lies at `at`, if it has one.
    pub fn with_gitignore(self, at: &RelPath, folder: &Folder) -> Self {
        match folder.read(GITIGNORE, MAX_RULE_BYTES) {
            Ok(bytes) => self.with_patterns(at, &bytes),
            Err(_) => self,
        }
    }

    /// The rules that a folder inherits.
    pub fn entering(&self, folder: &RelPath) -> Self {
        Self { all_ignored: self.matches(folder, true), ..self.clone() }
    }

    /// The rules that `path` inherits from `root` and the folders between them.
    pub fn down_to(self, root: &Folder, path: &RelPath) -> Self {
        path.folders().fold(self.with_gitignore(&RelPath::default(), root), |rules, folder| {
            let rules = rules.entering(&folder);
            match root.parent_of(&folder.join(GITIGNORE)) {
                Ok(open) => rules.with_gitignore(&folder, &open),
                Err(_) => rules,
            }
        })
    }

    /// The same rules, for paths that are relative to `prefix`.
    pub fn rooted_at(self, prefix: RelPath) -> Self {
        Self { prefix, ..self }
    }

    pub fn ignore_everything(&self) -> bool {
        self.all_ignored
    }

    pub fn ignore_file(&self, path: &RelPath) -> bool {
        self.matches(path, false)
    }

    fn matches(&self, path: &RelPath, is_folder: bool) -> bool {
        if self.all_ignored {
            return true;
        }
        let path = self.prefix.join(path.as_bytes());
        let path = path.as_bytes().as_bstr();
        let name = path.rfind_byte(b'/').map(|slash| slash + 1);
        let mut lists = self.lists.iter().rev();
        let found =
            lists.find_map(|list| pattern_matching_relative_path(list, path, name, Some(is_folder), Case::Sensitive));
        found.is_some_and(|found| !found.pattern.is_negative())
    }
}
