//! The folders that a run has instead of the user's: a home when it is sealed or in a container, and a workspace.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use belay_model::{OrProblem, Result, Run, RunId, Sandbox};

use crate::Host;

fn root(host: &Host, run: &RunId) -> PathBuf {
    crate::gate::resolve(&host.work_dir, &host.work_dir.join("runs").join(run.as_str()))
}

pub fn home(host: &Host, run: &RunId) -> PathBuf {
    root(host, run).join("home")
}

/// An empty folder, for a sealed run that was given none.
pub fn create_workspace(host: &Host, run: &RunId) -> Result<String> {
    let folder = root(host, run).join("sealed");
    crate::create_private_dir(&folder)?;
    Ok(folder.display().to_string())
}

/// The folder in which a fork works. One of the parent's own goes with the parent, so the fork gets a copy.
pub fn for_fork(host: &Host, parent: &Run, fork: &RunId) -> Result<String> {
    const COPY: &str = "copy the run's folder";
    if !is_workspace(host, parent) || !Path::new(&parent.cwd).is_dir() {
        return Ok(parent.cwd.clone());
    }
    let folder = create_workspace(host, fork)?;
    let copied =
        Command::new("/bin/cp").args(["-a", &format!("{}/.", parent.cwd), &folder]).output().or_could_not(COPY)?;
    copied.status.success().then_some(folder).ok_or(String::from_utf8_lossy(&copied.stderr).trim()).or_could_not(COPY)
}

pub fn is_workspace(host: &Host, run: &Run) -> bool {
    root(host, &run.id).parent().is_some_and(|runs| Path::new(&run.cwd).starts_with(runs))
}

pub fn remove(host: &Host, run: &RunId) {
    drop(fs::remove_dir_all(root(host, run)));
}

/// A link that an agent left in its container would lead Belay's own writes to any file of the user's.
pub fn remove_links(path: &Path) -> Result<()> {
    const CLEAN: &str = "clean the run's home folder";
    match path.symlink_metadata() {
        Ok(found) if found.is_symlink() => fs::remove_file(path).or_could_not(CLEAN),
        Ok(found) if found.is_dir() => fs::read_dir(path)
            .or_could_not(CLEAN)?
            .try_for_each(|entry| remove_links(&entry.or_could_not(CLEAN)?.path())),
        _ => Ok(()),
    }
}

impl Host {
    /// Where the run's sessions stand while no agent has them. Only a sealed run's stay out of the user's folder.
    pub(crate) fn keeping(&self, run: &Run) -> Self {
        if run.sealed { self.seen_by(run) } else { self.clone() }
    }

    /// The machine as the run's agent knows it, which decides where its sessions are.
    pub(crate) fn seen_by(&self, run: &Run) -> Self {
        let mut host = self.clone();
        if run.sealed || run.sandbox == Sandbox::Container {
            host.claude_config_dir = home(self, &run.id).join(".claude");
        }
        host
    }
}
