//! Finds the user's `claude`.

use std::path::{Path, PathBuf};

use belay_model::{Problem, Result};

use crate::Host;

/// A launcher's PATH often lacks these. Relative ones are in the home folder.
const USUAL_PLACES: &[&str] = &[
    ".local/bin",
    ".claude/local",
    ".npm-global/bin",
    ".bun/bin",
    ".volta/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/home/linuxbrew/.linuxbrew/bin",
];

pub fn locate(host: &Host) -> Result<PathBuf> {
    let named = host.var("BELAY_CLAUDE");
    let name = Path::new(named.unwrap_or("claude".as_ref()));
    find(host, name).ok_or_else(|| match named {
        Some(_) => Problem::unavailable(
            format!("BELAY_CLAUDE names {}, which is not a program", name.display()),
            "set it to the path of `claude`, or unset it",
        ),
        None => Problem::unavailable(
            "`claude` is not installed",
            "install it with `npm install -g @anthropic-ai/claude-code`, or set BELAY_CLAUDE to its path",
        ),
    })
}

/// The program of this name or path.
pub(super) fn find(host: &Host, name: &Path) -> Option<PathBuf> {
    let folders = path_folders(host).chain(USUAL_PLACES.iter().map(|place| host.home.join(place)));
    if name.components().count() > 1 {
        std::path::absolute(name).ok().filter(|path| is_program(path))
    } else {
        folders.map(|folder| folder.join(name)).find(|path| is_program(path))
    }
}

/// The folders on PATH. A relative one is left out, since it would let a workspace bring its own program.
pub(super) fn path_folders(host: &Host) -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(host.var("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute())
}

pub(super) fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}
