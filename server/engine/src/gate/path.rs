//! Where a path really leads, and what a call does there.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// More links than Linux or macOS follows, so a path that exceeds it cannot be opened.
const MAX_LINKS: u32 = 64;

/// The absolute path that `path` leads to from `base`, with `..` and symlinks resolved, dangling ones too.
/// The path need not exist.
pub fn resolve(base: &Path, path: &Path) -> PathBuf {
    let (mut resolved, mut links_left) = (PathBuf::from("/"), MAX_LINKS);
    follow(&mut resolved, &base.join(path), base, &mut links_left);
    resolved
}

/// Like [`resolve`], for a `base` that is already resolved.
pub fn resolve_below(base: &Path, path: &Path) -> PathBuf {
    let (mut resolved, mut links_left) = (base.to_owned(), MAX_LINKS);
    follow(&mut resolved, path, base, &mut links_left);
    resolved
}

/// Removes `.` and `..` without a look at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::from("/");
    follow(&mut normal, path, Path::new("/"), &mut 0);
    normal
}

fn follow(resolved: &mut PathBuf, path: &Path, cwd: &Path, links_left: &mut u32) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            Component::RootDir | Component::Prefix(_) => resolved.push(component),
            Component::Normal(name) => {
                resolved.push(name);
                if *links_left > 0
                    && let Some(target) = link_target(resolved, cwd)
                {
                    *links_left -= 1;
                    resolved.pop();
                    follow(resolved, &target, cwd, links_left);
                }
            }
        }
    }
}

/// `/proc/self/cwd` is the folder of whoever opens it, which is not Belay's.
fn link_target(path: &Path, cwd: &Path) -> Option<PathBuf> {
    let target = fs::read_link(path).ok()?;
    let is_own_folder = path.ends_with("cwd") && path.starts_with(format!("/proc/{}", std::process::id()));
    Some(if is_own_folder { cwd.to_owned() } else { target })
}

/// Replaces a leading `~`.
pub fn expand_home(text: &str, home: &Path) -> PathBuf {
    Path::new(text).strip_prefix("~").map_or_else(|_| text.into(), |below| home.join(below))
}

/// Like [`Path::starts_with`], but blind to case, as macOS is. Only for what the gate refuses.
pub fn lies_in(path: &Path, folder: &Path) -> bool {
    let (path, folder) = (path.as_os_str().as_encoded_bytes(), folder.as_os_str().as_encoded_bytes());
    path.split_at_checked(folder.len()).is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(folder) && (folder.ends_with(b"/") || matches!(rest.first(), None | Some(b'/')))
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// An argument of a program that the gate does not know. It may be no path at all.
    Mention,
    Read,
    /// Reads every file below a folder, hidden ones too.
    Sweep,
    Write,
    Remove,
}

impl Access {
    pub fn changes(self) -> bool {
        matches!(self, Self::Write | Self::Remove)
    }
}

/// A path that a call names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    /// Absolute, with its symlinks left in place.
    pub named: PathBuf,
    pub resolved: PathBuf,
    pub access: Access,
    /// It was seen in a folder's listing.
    pub is_listed: bool,
}

impl Touch {
    pub fn new(base: &Path, path: &Path, access: Access) -> Self {
        let joined = base.join(path);
        let text = joined.as_os_str().as_encoded_bytes();
        let enters_folder = text.ends_with(b"/") || text.ends_with(b"/.");
        let resolved = match (joined.parent(), joined.file_name()) {
            // Removing a symlink leaves its target alone.
            (Some(parent), Some(name)) if access == Access::Remove && !enters_folder => {
                resolve(base, parent).join(name)
            }
            _ => resolve(base, path),
        };
        Self { named: normalize(&joined), resolved, access, is_listed: false }
    }

    /// An entry of this folder that is known to be no symlink, and so needs no look at the disk.
    pub fn entry(&self, name: &OsStr, access: Access) -> Self {
        Self { named: self.named.join(name), resolved: self.resolved.join(name), access, is_listed: true }
    }
}
