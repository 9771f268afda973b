//! A branch and a work tree of its own for a run, and the merge that brings the work back.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{fs, io};

use belay_model::{OrProblem, Problem, Result};
use serde::{Deserialize, Serialize};

use super::commit::check_message;
use super::disk::is_placeholder_at;
use super::git::{self, Env, Git, Pending};
use super::path::{self, RelPath, name_some};

const INCLUDE_FILE: &str = ".worktreeinclude";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Worktree {
    /// The folder that the user opened.
    pub repository: PathBuf,
    /// The top of the worktree.
    pub path: PathBuf,
    /// The worktree's counterpart of `repository`.
    pub cwd: PathBuf,
    pub branch: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merged {
    /// The user's HEAD afterwards.
    pub commit: String,
    /// Relative to the top of the repository. Empty if there was nothing to bring back.
    pub files: Vec<String>,
}

impl Worktree {
    /// Checks out HEAD at `at`, on the new branch `branch`, and copies the files that `.worktreeinclude` names.
    pub fn create(workspace: &Path, at: &Path, branch: &str, env: &Env) -> Result<Self> {
        let (git, prefix) = Git::around(workspace, env)?;
        if !git.succeeds(&["rev-parse", "--verify", "--quiet", "HEAD"])? {
            return Err(Problem::invalid("a worktree needs a commit to start from", "make a first commit"));
        }
        if !git.line(&["check-ref-format", "--branch", branch]).is_ok_and(|checked| checked == branch) {
            return Err(Problem::invalid(format!("{branch:?} is not a branch name"), "use a name such as fix/login"));
        }
        let path = path::resolve(at);
        if fs::read_dir(&path).map_or(path.exists(), |mut entries| entries.next().is_some()) {
            return Err(Problem::conflict(format!("{} already exists", path.display()), "choose another folder"));
        }
        git.run(&[&["worktree", "add", "--quiet", "-b", branch].map(OsStr::new)[..], &[path.as_os_str()]].concat())?;

        let cwd = if prefix.is_root() { path.clone() } else { path.join(prefix.as_path()) };
        let worktree = Self { repository: workspace.into(), path, cwd, branch: branch.into() };
        if let Err(problem) = worktree.furnish(&git) {
            worktree.remove(true, env)?;
            return Err(problem);
        }
        Ok(worktree)
    }

    /// Runs the user's set-up command, such as `npm ci`, with `sh` in [`cwd`](Self::cwd).
    pub fn set_up(&self, command: &str, env: &Env) -> Result<()> {
        let output = git::command("sh", &self.cwd, env).args(["-c", command]).stdin(Stdio::null()).output();
        let output = output.or_could_not("run the worktree's set-up command")?;
        if output.status.success() {
            return Ok(());
        }
        let message = format!("the worktree's set-up command failed: {}", git::complaint(&output));
        Err(Problem::unavailable(message, format!("check that `{command}` works in a fresh checkout")))
    }

    /// Commits what is pending in the worktree and merges it into the branch that the user has checked out.
    ///
    /// A conflict, also with the user's uncommitted work, is a `Conflict` problem, and leaves their checkout as it was.
    pub fn merge(&self, message: &str, env: &Env) -> Result<Merged> {
        check_message(message)?;
        let ((home, _), (own, _)) = (Git::around(&self.repository, env)?, Git::around(&self.path, env)?);
        for git in [&home, &own] {
            if is_merging(git)? || !unmerged(git)?.is_empty() {
                let message = format!("a merge is in progress in {}", git.top.display());
                return Err(Problem::conflict(message, "finish or abort it first"));
            }
        }
        let work = uncommitted_work(&own, &home)?;
        own.run_on(&["add", "--all"], work.iter().filter(|it| it.untracked).map(|it| &it.path))?;
        own.run(&["add", "--update"])?;
        if !own.succeeds(&["diff", "--cached", "--quiet"])? {
            own.run(&["commit", "--quiet", "--message", message])?;
        }

        let tip = own.line(&["rev-parse", "HEAD"])?;
        let files = home.paths(&["diff", "--name-only", "-z", "--no-renames", &format!("HEAD...{tip}")])?;
        self.refuse_conflicts(&foreseen_conflicts(&home, &tip, &files)?)?;
        let merged =
            home.run(&["merge", "--quiet", "--ff", "--no-autostash", "--no-overwrite-ignore", "-m", message, &tip]);
        if merged.is_err() && is_merging(&home)? {
            let conflicts = unmerged(&home)?;
            home.run(&["merge", "--abort"])?;
            self.refuse_conflicts(&conflicts)?;
        }
        merged?;
        Ok(Merged { commit: home.line(&["rev-parse", "HEAD"])?, files: files.iter().map(RelPath::to_string).collect() })
    }

    /// Removes the worktree and its branch. Without `force`, work that the user's HEAD lacks is a `Conflict` problem.
    pub fn remove(&self, force: bool, env: &Env) -> Result<()> {
        let (home, _) = Git::around(&self.repository, env)?;
        let branch = format!("refs/heads/{}", self.branch);
        let has_branch = home.succeeds(&["rev-parse", "--verify", "--quiet", &branch])?;
        let is_merged = |commit: &str| home.succeeds(&["merge-base", "--is-ancestor", commit, "HEAD"]);
        if !force {
            let mut unmerged = has_branch && !is_merged(&branch)?;
            if self.path.exists() {
                let (own, _) = Git::around(&self.path, env)?;
                unmerged |=
                    !uncommitted_work(&own, &home)?.is_empty() || !is_merged(&own.line(&["rev-parse", "HEAD"])?)?;
            }
            if unmerged {
                let message = format!("the worktree of {} has work that is not merged", self.branch);
                return Err(Problem::conflict(
                    message,
                    "bring it back with `belay merge`, or discard it with `belay delete --force`",
                ));
            }
        }
        let removed = home.run(&[OsStr::new("worktree"), "remove".as_ref(), "--force".as_ref(), self.path.as_os_str()]);
        if self.path.exists() {
            removed?;
        }
        if has_branch {
            home.run(&["branch", "--quiet", "-D", &self.branch])?;
        }
        Ok(())
    }

    fn furnish(&self, home: &Git) -> Result<()> {
        for file in included(home, home)? {
            let copied = copy_new(&home.top.join(file.as_path()), &self.path.join(file.as_path()));
            copied.or_could_not(&format!("copy {file} to the worktree"))?;
        }
        // The folder that the user opened may hold no tracked file.
        fs::create_dir_all(&self.cwd).or_could_not("create the worktree's folder")
    }

    fn refuse_conflicts(&self, conflicts: &[RelPath]) -> Result<()> {
        if conflicts.is_empty() {
            return Ok(());
        }
        Err(Problem::conflict(
            format!("{} conflicts with your checkout in {}", self.branch, name_some(conflicts)),
            format!("both sides are intact; commit your own changes, then resolve it with `git merge {}`", self.branch),
        ))
    }
}

/// The untracked files of `git` that the `.worktreeinclude` of `home` names.
fn included(git: &Git, home: &Git) -> Result<Vec<RelPath>> {
    let list = home.top.join(INCLUDE_FILE);
    if !list.is_file() {
        return Ok(Vec::new());
    }
    git.paths(
        &[&["ls-files", "-z", "--others", "--ignored", "--exclude-from"].map(OsStr::new)[..], &[list.as_os_str()]]
            .concat(),
    )
}

/// What is pending in the worktree, but for the copied files and the sandbox's placeholders.
fn uncommitted_work(own: &Git, home: &Git) -> Result<Vec<Pending>> {
    let copied: HashSet<RelPath> = included(own, home)?.into_iter().collect();
    let placeholder = |path: &RelPath| is_placeholder_at(&own.top, &own.top.join(path.as_path()));
    let mut pending = own.pending()?;
    pending.retain(|it| !(it.untracked && (copied.contains(&it.path) || placeholder(&it.path))));
    Ok(pending)
}

/// Finds conflicts without touching the checkout. Git before 2.38 cannot try a merge, and finds them by making it.
fn foreseen_conflicts(home: &Git, tip: &str, files: &[RelPath]) -> Result<Vec<RelPath>> {
    let dirty: HashSet<RelPath> = home.pending()?.into_iter().map(|pending| pending.path).collect();
    let mut conflicts: Vec<RelPath> = files.iter().filter(|file| dirty.contains(*file)).cloned().collect();
    let trial = home.output(&["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "HEAD", tip], &[])?;
    if trial.status.code() == Some(1) {
        conflicts.extend(git::records(&trial.stdout).skip(1).map(RelPath::new));
    }
    conflicts.sort();
    conflicts.dedup();
    Ok(conflicts)
}

fn is_merging(git: &Git) -> Result<bool> {
    git.succeeds(&["rev-parse", "--verify", "--quiet", "MERGE_HEAD"])
}

fn unmerged(git: &Git) -> Result<Vec<RelPath>> {
    git.paths(&["diff", "--name-only", "-z", "--diff-filter=U"])
}

/// Copies a file or a symlink, unless something is at `to` or a symlink leads there.
fn copy_new(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() && !from.is_symlink() || path::resolve(to) != to || to.exists() {
        return Ok(());
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    match fs::read_link(from) {
        Ok(target) => std::os::unix::fs::symlink(target, to),
        Err(_) => fs::copy(from, to).map(drop),
    }
}
