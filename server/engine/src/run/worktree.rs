//! A run's own branch and worktree.

use belay_model::{Problem, Result, RunWorktree, Tone, base_name, counted};

use super::task::Task;
use crate::Config;
use crate::checkpoint::Worktree;

impl Task {
    /// An empty `branch` is named after the run.
    pub(super) async fn create_worktree(&mut self, branch: String) -> Result<()> {
        if self.stored.is_some() {
            return Err(Problem::invalid("a run that has begun cannot move to a worktree", "start a new run with one"));
        }
        let (host, run) = (&self.engine.host, &self.run);
        // To git, `belay/<run>` means the marker.
        let branch = if branch.is_empty() { format!("belay/run-{}", run.id) } else { branch };
        let parent = host.work_dir.join("worktrees");
        crate::create_private_dir(&parent)?;
        let at = crate::gate::resolve(&parent, format!("{}-{}", base_name(&run.cwd), run.id).as_ref());
        let is_this = |folder: &String| super::real_folder(host, folder).is_ok_and(|folder| folder == run.cwd);
        let setup = Config::load(host)?.worktree.setup.into_iter().find(|(folder, _)| is_this(folder));

        let (cwd, env) = (run.cwd.clone(), self.engine.command_env());
        let worktree = crate::blocking(move || Worktree::create(cwd.as_ref(), &at, &branch, &env)).await?;
        let (path, cwd) = (worktree.path.display().to_string(), worktree.cwd.display().to_string());
        self.run.worktree = Some(RunWorktree { path, cwd, branch: worktree.branch.clone(), merged: false });
        self.state.worktree = Some(worktree.clone());

        let Some((_, command)) = setup else { return Ok(()) };
        let env = self.engine.command_env();
        crate::blocking(move || worktree.set_up(&command, &env)).await
    }

    /// The worktree stays, so that the run can go on and be merged again. Deleting the run removes it.
    pub(super) async fn merge(&mut self) -> Result<()> {
        self.require_rest("merge it")?;
        let worktree = self.state.worktree.clone().ok_or_else(|| {
            Problem::conflict(
                "the run has no worktree",
                "its changes are in your folder already; `--worktree` gives a run one",
            )
        })?;
        let (message, env, branch) = (self.run.title.clone(), self.engine.command_env(), worktree.branch.clone());
        let merged = crate::blocking(move || worktree.merge(&message, &env)).await?;
        let text = match merged.files.len() {
            0 => format!("{branch} had nothing new to merge."),
            files => format!("Merged {} from {branch} as {:.10}.", counted(files, "file"), merged.commit),
        };
        self.run.worktree.iter_mut().for_each(|worktree| worktree.merged = true);
        self.log.notice(Tone::Info, text).await
    }

    pub(super) async fn remove_worktree(&mut self, force: bool) -> Result<()> {
        if let Some(worktree) = self.state.worktree.clone() {
            let env = self.engine.command_env();
            crate::blocking(move || worktree.remove(force, &env)).await?;
            (self.state.worktree, self.run.worktree) = (None, None);
        }
        Ok(())
    }
}
