//! The folders in which a command may run, given the `cd`s before it.

use std::path::{Path, PathBuf};

use super::Word;
use crate::gate::path::{normalize, resolve};

const MAX_FOLDERS: usize = 8;

/// There can be several, because a `cd` that fails does not stop the line.
#[derive(Clone, Debug, PartialEq)]
pub struct Folders {
    /// The likeliest first.
    pub possible: Vec<PathBuf>,
    /// The command runs in one of `possible`, and nowhere else.
    pub complete: bool,
}

impl Folders {
    pub fn at(cwd: &Path) -> Self {
        Self { possible: vec![cwd.to_owned()], complete: true }
    }

    /// Where a successful `cd target` leads.
    pub fn entering(&self, target: &Word) -> Self {
        let mut entered = Self { possible: Vec::new(), complete: self.complete && target.is_literal() };
        for folder in &self.possible {
            // `cd` takes `..` by the letter, unless told not to or that fails.
            entered.add(normalize(&folder.join(&target.text)));
            entered.add(resolve(folder, Path::new(&target.text)));
        }
        entered
    }

    /// How many path components [`Self::entering`] looks up.
    pub fn lookups_to_enter(&self, target: &Word) -> usize {
        self.possible.iter().map(|folder| folder.iter().count() + target.text.split('/').count()).sum()
    }

    pub fn include(&mut self, other: &Self) {
        self.complete &= other.complete;
        for folder in &other.possible {
            self.add(folder.clone());
        }
    }

    fn add(&mut self, folder: PathBuf) {
        if self.possible.contains(&folder) {
            return;
        }
        if self.possible.len() < MAX_FOLDERS && folder.as_os_str().len() <= super::MAX_PATH_BYTES {
            self.possible.push(folder);
        } else {
            self.complete = false;
        }
    }
}
