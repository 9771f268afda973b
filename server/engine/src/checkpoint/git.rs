//! Runs the user's own `git`, for the things that should obey their config and hooks.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use belay_model::{Problem, Result};
use gix::bstr::ByteSlice;

use super::path::RelPath;

pub type Env = [(OsString, OsString)];

/// They would point git at another repository, as when Belay is started from a git hook.
const REDIRECTIONS: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// Git, at the top of one work tree. Paths are relative to that.
pub struct Git<'a> {
    pub top: PathBuf,
    env: &'a Env,
}

/// A path that differs from HEAD.
pub struct Pending {
    pub path: RelPath,
    pub untracked: bool,
}

impl<'a> Git<'a> {
    /// Git for the work tree that `folder` is in, and where in it the folder lies.
    pub fn around(folder: &Path, env: &'a Env) -> Result<(Self, RelPath)> {
        let real = folder.canonicalize().map_err(|error| {
            Problem::not_found(
                format!("cannot open {}: {error}", folder.display()),
                "check that the folder still exists",
            )
        })?;
        let output = Self { top: real.clone(), env }.output(&["rev-parse", "--show-toplevel"], &[])?;
        if !output.status.success() {
            let message = format!("git finds no repository at {}: {}", folder.display(), complaint(&output));
            return Err(Problem::invalid(message, "run `git init` there and make a first commit"));
        }
        let top = PathBuf::from(OsStr::from_bytes(output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout)));
        let prefix = RelPath::within(&top, &real).unwrap_or_default();
        Ok((Self { top, env }, prefix))
    }

    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        checked(args, self.output(args, &[])?)
    }

    pub fn line(&self, args: &[&str]) -> Result<String> {
        Ok(self.run(args)?.trim().to_str_lossy().into_owned())
    }

    pub fn succeeds(&self, args: &[&str]) -> Result<bool> {
        Ok(self.output(args, &[])?.status.success())
    }

    /// Runs a command that prints paths with `-z`.
    pub fn paths(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<RelPath>> {
        Ok(records(&self.run(args)?).map(RelPath::new).collect())
    }

    /// Runs a command on exactly these paths, however many and however odd. With none it does nothing.
    pub fn run_on<'p>(&self, args: &[&str], paths: impl IntoIterator<Item = &'p RelPath>) -> Result<()> {
        let input: Vec<u8> =
            paths.into_iter().flat_map(|path| [b":(literal)", path.as_bytes(), b"\0"].concat()).collect();
        if input.is_empty() {
            return Ok(());
        }
        let args = [args, &["--pathspec-from-file=-", "--pathspec-file-nul"]].concat();
        checked(&args, self.output(&args, &input)?).map(drop)
    }

    pub fn pending(&self) -> Result<Vec<Pending>> {
        let status =
            self.run(&["--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"])?;
        let entries = records(&status).filter_map(|record| record.split_at_checked(3));
        Ok(entries.map(|(state, path)| Pending { path: RelPath::new(path), untracked: state == b"?? " }).collect())
    }

    pub fn output(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output> {
        let mut command = command("git", &self.top, self.env);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut run = || -> io::Result<Output> {
            let mut child = command.spawn()?;
            let stdin = child.stdin.take();
            std::thread::scope(|scope| {
                // If git stops reading, its exit status says why.
                scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
                child.wait_with_output()
            })
        };
        run()
            .map_err(|error| Problem::unavailable(format!("cannot run git: {error}"), "install git and put it on PATH"))
    }
}

/// A program that gets `env` and nothing else.
pub fn command(program: &str, folder: &Path, env: &Env) -> Command {
    let mut command = Command::new(program);
    let kept = env.iter().filter(|(name, _)| !REDIRECTIONS.iter().any(|redirection| name == redirection));
    command.current_dir(folder).env_clear().envs(kept.cloned());
    command
}

/// The parts of output that was asked for with `-z`.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// The end of what a failed program printed.
pub fn complaint(output: &Output) -> String {
    const LINES: usize = 20;
    let text = [output.stdout.as_slice(), &output.stderr].concat();
    let lines: Vec<_> = text.trim().lines().map(ByteSlice::to_str_lossy).collect();
    if lines.is_empty() { output.status.to_string() } else { lines[lines.len().saturating_sub(LINES)..].join("\n") }
}

fn checked(args: &[impl AsRef<OsStr>], output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let verb =
        args.iter().filter_map(|arg| arg.as_ref().to_str()).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    Err(Problem::conflict(format!("git {verb} failed: {}", complaint(&output)), "fix what git reports, then try again"))
}
