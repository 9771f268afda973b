//! Paths inside a workspace, which stay bytes until they are shown.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::{fmt, fs};

use gix::bstr::ByteSlice;
use gix::quote::ansi_c;
use serde::{Deserialize, Serialize};

/// A path relative to the workspace, with `/` between its names. The default is the workspace itself.
///
/// A folder sorts before everything in it. A path that is not plain UTF-8 is shown quoted, as git would.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct RelPath(Vec<u8>);

impl RelPath {
    pub fn new(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }

    /// The inverse of `to_string`.
    pub fn parse(shown: &str) -> Self {
        match ansi_c::undo(shown.into()) {
            Ok((bytes, length)) if length == shown.len() => Self::new(&bytes),
            _ => Self::new(shown.as_bytes()),
        }
    }

    /// `path` as seen from `root`, if it lies strictly inside.
    pub fn within(root: &Path, path: &Path) -> Option<Self> {
        let inner = path.strip_prefix(root).ok()?.as_os_str();
        (!inner.is_empty()).then(|| Self::new(inner.as_bytes()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn as_path(&self) -> &Path {
        Path::new(OsStr::from_bytes(if self.is_root() { b"." } else { &self.0 }))
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(&self, inner: &[u8]) -> Self {
        let slash: &[u8] = if self.is_root() || inner.is_empty() { b"" } else { b"/" };
        Self([&self.0, slash, inner].concat())
    }

    /// The folder and the name.
    pub fn split(&self) -> (&[u8], &[u8]) {
        self.0.rsplit_once_str("/").unwrap_or((b"", &self.0))
    }

    pub fn name(&self) -> &[u8] {
        self.split().1
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|&byte| byte == b'/').filter(|name| !name.is_empty())
    }

    /// The folders that lead here, outermost first, without the workspace itself.
    pub fn folders(&self) -> impl Iterator<Item = Self> {
        self.0.find_iter("/").map(|slash| Self::new(&self.0[..slash]))
    }

    /// Whether this is `folder` or lies inside it.
    pub fn starts_with(&self, folder: &Self) -> bool {
        let rest = self.0.strip_prefix(folder.as_bytes());
        folder.is_root() || rest.is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
    }
}

impl Borrow<[u8]> for RelPath {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match str::from_utf8(&self.0) {
            Ok(text) if !text.starts_with('"') && !text.contains(char::is_control) => f.write_str(text),
            _ => ansi_c::quote(self.0.as_bstr()).fmt(f),
        }
    }
}

impl From<String> for RelPath {
    fn from(shown: String) -> Self {
        Self::parse(&shown)
    }
}

impl From<RelPath> for String {
    fn from(path: RelPath) -> Self {
        path.to_string()
    }
}

/// Where a write to `path` lands, through any symlinks, whether or not the file exists.
pub fn resolve(path: &Path) -> PathBuf {
    const MAX_LINKS: u8 = 40;
    follow(&std::path::absolute(path).unwrap_or_else(|_| path.into()), &mut { MAX_LINKS })
}

fn follow(path: &Path, links_left: &mut u8) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
        return path.into();
    };
    let mut folder = follow(parent, links_left);
    if last == Component::ParentDir {
        folder.pop();
        return folder;
    }
    match fs::read_link(folder.join(last)) {
        Ok(target) if *links_left > 0 => {
            *links_left -= 1;
            follow(&folder.join(target), links_left)
        }
        _ => folder.join(last),
    }
}

/// Names the first few paths, for a message.
pub fn name_some(paths: &[impl ToString]) -> String {
    const NAMED: usize = 20;
    let named = paths.iter().take(NAMED).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match paths.len().saturating_sub(NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
