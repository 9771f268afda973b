//! Decides what of the machine a container sees, and which of that it can write.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use belay_model::{OrProblem, Problem, Result};

use super::SetupOptions;
use super::repository::Repository;

pub struct Mount {
    pub path: PathBuf,
    pub writable: bool,
}

/// `own` are the run's own writable folders. Outer folders come before what lies in them.
pub(super) fn choose(options: &SetupOptions, own: [&Path; 2]) -> Result<Vec<Mount>> {
    let roots = || options.added.iter().map(PathBuf::as_path).chain([options.workspace]);
    let mut writable: BTreeMap<_, _> = roots().chain(own).map(|path| (path.to_owned(), true)).collect();
    let mut guarded = vec![options.own_dir.to_owned()];
    for root in roots() {
        check_holds_no_secrets(root, options.hidden)?;
        let mut inside = vec![root.join(".claude"), root.join(".mcp.json")];
        if let Some(repository) = Repository::around(root).filter(|repository| repository.top == root) {
            // What does not exist cannot be made read-only.
            std::fs::create_dir_all(repository.common_dir.join("hooks")).or_could_not("guard git's hooks")?;
            // As a mount of its own it cannot be moved aside for a copy with other hooks.
            writable.insert(repository.common_dir.clone(), true);
            inside.extend(repository.controls());
            inside.extend(Some(root.join(".git")).filter(|link| link.is_file()));
        }
        // A link would bring in whatever it points to. Where it points inside, the target is what needs guarding.
        let real = inside.iter().filter_map(|path| path.canonicalize().ok());
        guarded.extend(real.filter(|path| writable.keys().any(|folder| path.starts_with(folder) && path != folder)));
    }
    writable.extend(guarded.into_iter().map(|path| (path, false)));
    Ok(writable.into_iter().map(|(path, writable)| Mount { path, writable }).collect())
}

/// A `commondir` file sends git to another folder's configuration and hooks. These are the places that have none.
pub(super) fn absent_redirects(mounts: &[Mount]) -> Vec<PathBuf> {
    let git_dirs = mounts
        .iter()
        .filter(|mount| !mount.writable && mount.path.ends_with("config"))
        .filter_map(|it| it.path.parent());
    git_dirs.map(|folder| folder.join("commondir")).filter(|file| file.symlink_metadata().is_err()).collect()
}

fn check_holds_no_secrets(root: &Path, hidden: &[PathBuf]) -> Result<()> {
    match hidden.iter().filter_map(|path| path.canonicalize().ok()).find(|path| path.starts_with(root)) {
        Some(path) => Err(Problem::invalid(
            format!("mounting {} would give the container {}", root.display(), path.display()),
            "choose a folder that holds only the project",
        )),
        None => Ok(()),
    }
}
