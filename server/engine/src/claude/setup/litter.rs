//! Removes the empty `.claude` folder that the sandbox leaves wherever a command starts.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::settings_file::read_text;

/// The file in `$TMPDIR` to which `in_sandbox.sh` adds each command's folder.
const VISITED: &str = ".visited";

/// Sweeps `roots`, and the folders beneath them in which commands started.
pub(super) fn sweep(roots: &[PathBuf], scratch_dir: &Path) {
    // Commands can write to the list, so an entry counts only if it really leads into a root.
    let visited = read_text(&scratch_dir.join(VISITED)).unwrap_or_default();
    let real = BTreeSet::from_iter(visited.lines()).into_iter().filter_map(|line| Path::new(line).canonicalize().ok());
    let inside = real.filter(|folder| roots.iter().any(|root| folder.starts_with(root)));
    for folder in roots.iter().cloned().chain(inside).map(|folder| folder.join(".claude")) {
        // With anything else in it, the folder is the user's, or another run's command is using it.
        let is_bare = fs::read_dir(&folder).is_ok_and(|entries| entries.count() == 1);
        if is_bare && fs::remove_dir(folder.join(".cc-writes")).is_ok() {
            drop(fs::remove_dir(folder));
        }
    }
}
