//! Commits chosen files through the user's own `git`.

use std::collections::HashSet;
use std::path::Path;

use belay_model::{Problem, Result};

use super::git::{Env, Git, Pending};
use super::path::RelPath;

/// Commits `paths` as they are on disk and returns the commit's id. Whatever else was staged stays staged.
///
/// Paths that git ignores, or that do not differ from HEAD, are left out.
pub fn commit(workspace: &Path, paths: &[String], message: &str, env: &Env) -> Result<String> {
    let (git, prefix) = Git::around(workspace, env)?;
    let chosen: HashSet<RelPath> = paths.iter().map(|path| prefix.join(RelPath::parse(path).as_bytes())).collect();
    let mut pending = git.pending()?;
    pending.retain(|pending| chosen.contains(&pending.path));
    if pending.is_empty() {
        return Err(Problem::conflict(
            "there is nothing to commit in the chosen files",
            "choose a file that differs from HEAD and that git does not ignore",
        ));
    }
    check_message(message)?;
    commit_only(&git, &pending, message)?;
    git.line(&["rev-parse", "HEAD"])
}

pub fn check_message(message: &str) -> Result<()> {
    if message.trim().is_empty() {
        return Err(Problem::invalid("the commit message is empty", "say in a line what the change does"));
    }
    Ok(())
}

fn commit_only(git: &Git, pending: &[Pending], message: &str) -> Result<()> {
    // `--only` takes no path that git has never heard of.
    let untracked = || pending.iter().filter(|pending| pending.untracked).map(|pending| &pending.path);
    git.run_on(&["add", "--intent-to-add"], untracked())?;
    let committed =
        git.run_on(&["commit", "--quiet", "--only", "--message", message], pending.iter().map(|it| &it.path));
    if committed.is_err() {
        git.run_on(&["rm", "--quiet", "--cached", "--force"], untracked())?;
    }
    committed
}
