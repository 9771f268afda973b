//! Keeps every path inside its workspace. It resolves paths as the gate does, and hides what the gate hides.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use belay_model::{Code, Problem, Result};

use crate::Engine;
use crate::gate::{credential_stores, lies_in, resolve};
use crate::run::real_folder;

pub struct Root {
    pub path: PathBuf,
    hidden: Vec<PathBuf>,
}

/// A path that has passed the guard.
pub struct Place {
    pub real: PathBuf,
    /// As it was asked for.
    pub name: String,
}

impl Engine {
    pub(crate) async fn root(&self, cwd: &str) -> Result<Root> {
        let (host, path) = (&self.host, PathBuf::from(real_folder(&self.host, cwd)?));
        let is_open = self.store.workspaces().await?.iter().any(|it| it.open && path.starts_with(&it.path));
        let is_worktree = path.parent().is_some_and(|it| it.starts_with(resolve(&host.work_dir, "worktrees".as_ref())));
        if !is_open && !is_worktree {
            return Err(Problem::new(
                Code::Forbidden,
                format!("{cwd:?} is not an open workspace"),
                "open the folder first",
            ));
        }
        let hidden = credential_stores(&host.home, &host.claude_config_dir).into_iter().chain([host.data_dir.clone()]);
        let hidden: Vec<_> = hidden.map(|it| resolve(&path, &it)).collect();
        Ok(Root::new(path, hidden))
    }
}

impl Root {
    fn new(path: PathBuf, mut hidden: Vec<PathBuf>) -> Self {
        // A search asks about every file, and most workspaces hold none of these.
        hidden.retain(|it| lies_in(it, &path) || lies_in(&path, it));
        Self { path, hidden }
    }

    /// Where a path leads.
    pub fn follow(&self, path: &str) -> Result<Place> {
        self.admit(resolve(&self.path, path.as_ref()), path)
    }

    /// The entry that a path names, which may be a link. It is never the workspace itself.
    pub fn entry(&self, path: &str) -> Result<Place> {
        let (parent, name) = Path::new(path).parent().zip(Path::new(path).file_name()).ok_or_else(|| outside(path))?;
        let place = self.admit(resolve(&self.path, parent).join(name), path)?;
        let holds_more =
            place.real == self.path || self.hidden.iter().any(|it| lies_in(it, &place.real) && it.exists());
        if holds_more { Err(outside(path)) } else { Ok(place) }
    }

    pub fn hides(&self, real: &Path) -> bool {
        self.hidden.iter().any(|hidden| lies_in(real, hidden))
    }

    fn admit(&self, real: PathBuf, name: &str) -> Result<Place> {
        if real.starts_with(&self.path) && !self.hides(&real) {
            Ok(Place { real, name: name.to_owned() })
        } else {
            Err(outside(name))
        }
    }
}

impl Place {
    pub fn problem(&self, error: &io::Error) -> Problem {
        let name = &self.name;
        match error.kind() {
            ErrorKind::NotFound => {
                Problem::not_found(format!("{name} does not exist"), "it may have been moved or deleted")
            }
            ErrorKind::AlreadyExists => Problem::conflict(format!("{name} exists already"), "choose another name"),
            ErrorKind::PermissionDenied => {
                Problem::new(Code::Forbidden, format!("{name}: {error}"), "check its mode and owner")
            }
            ErrorKind::NotADirectory
            | ErrorKind::IsADirectory
            | ErrorKind::InvalidInput
            | ErrorKind::InvalidFilename => Problem::invalid(format!("{name:?}: {error}"), "check the path"),
            _ => Problem::failed(&format!("use {name}"), error),
        }
    }
}

fn outside(path: &str) -> Problem {
    Problem::new(
        Code::Forbidden,
        format!("{path:?} leads outside the workspace, or to credentials"),
        "open the folder that holds it",
    )
}

#[cfg(test)]
mod tests {
    use super::Root;

    #[test]
    fn credentials_are_hidden_in_any_case_and_from_inside() {
        let admits = |root: &str, path| Root::new(root.into(), vec!["/nowhere/.ssh".into()]).follow(path).is_ok();
        assert!(admits("/nowhere", ".sshfs") && admits("/nowhere/app", ".ssh"));
        assert!(!admits("/nowhere", ".SSH/id") && !admits("/nowhere/.ssh/old", "id"));
    }
}
