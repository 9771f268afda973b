//! Checkpoints on real folders, checked with real git.

mod attribution;
mod commits;
mod diffs;
mod limits;
mod markers;
mod property;
mod pruning;
mod rewinds;
mod worktrees;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use belay_model::{Result, RewindPlan, RunId, Skipped, Span, StepNumber};
use tempfile::TempDir;

use super::{Checkpoints, Limits, Rope, StepChanges};

const NOTHING: [&str; 0] = [];

/// A workspace, a data folder and one run.
struct Scene {
    scratch: TempDir,
    root: PathBuf,
    limits: Limits,
    rope: Rope,
    last_step: Cell<StepNumber>,
}

impl Scene {
    /// A plain folder in which `script` has run.
    fn folder(script: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("work");
        fs::create_dir(&root).unwrap();
        let rope = Checkpoints::new(scratch.path().join("data/checkpoints"), Limits::default()).rope(&run("a"), &root);
        let scene = Self { scratch, root, limits: Limits::default(), rope: rope.unwrap(), last_step: Cell::new(0) };
        scene.sh(script);
        scene
    }

    /// A repository whose one commit holds what `script` made.
    fn repository(script: &str) -> Self {
        Self::folder(&format!("git init -q -b main\n{script}\ngit add -A; git commit -q --allow-empty -m start"))
    }

    fn opened_at(mut self, folder: &str) -> Self {
        self.root = self.root.join(folder).canonicalize().unwrap();
        self.rope = self.rope_of("a");
        self
    }

    fn limited(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self.rope = self.rope_of("a");
        self
    }

    /// As another Belay process would have them: nothing is shared in memory.
    fn checkpoints(&self) -> Checkpoints {
        Checkpoints::new(self.scratch.path().join("data/checkpoints"), self.limits.clone())
    }

    fn rope_of(&self, name: &str) -> Rope {
        self.checkpoints().rope(&run(name), &self.root).unwrap()
    }

    fn env(&self) -> Vec<(OsString, OsString)> {
        let fixed = [
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_AUTHOR_NAME", "Ada"),
            ("GIT_AUTHOR_EMAIL", "ada@example.com"),
            ("GIT_COMMITTER_NAME", "Ada"),
            ("GIT_COMMITTER_EMAIL", "ada@example.com"),
        ];
        let own = [("PATH", std::env::var_os("PATH").unwrap()), ("HOME", self.scratch.path().into())];
        fixed
            .map(|(name, value)| (name, value.into()))
            .into_iter()
            .chain(own)
            .map(|(name, value)| (name.into(), value))
            .collect()
    }

    fn sh(&self, script: &str) -> String {
        self.sh_in(&self.root, script)
    }

    fn sh_in(&self, folder: &Path, script: &str) -> String {
        let mut sh = Command::new("sh");
        let output = sh.args(["-ec", script]).current_dir(folder).env_clear().envs(self.env()).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }

    fn next_step(&self) -> StepNumber {
        self.last_step.set(self.last_step.get() + 1);
        self.last_step.get()
    }

    fn step(&self, named: Option<&Path>, work: impl FnOnce()) -> StepChanges {
        let step = self.next_step();
        self.rope.begin(step, named).unwrap();
        work();
        self.rope.end(step).unwrap()
    }

    fn command(&self, script: &str) -> StepChanges {
        self.step(None, || drop(self.sh(script)))
    }

    fn edit(&self, path: &str, script: &str) -> StepChanges {
        self.step(Some(&self.root.join(path)), || drop(self.sh(script)))
    }

    fn rewind(&self, to: StepNumber) -> Result<RewindPlan> {
        self.rope.rewind(to, self.next_step())
    }

    fn patch(&self, span: Span) -> String {
        String::from_utf8_lossy(&self.rope.patch(span).unwrap()).into()
    }

    fn tree(&self) -> Tree {
        tree(&self.root)
    }
}

/// Every path but `.git`, with its type and mode bits and its bytes.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn tree(root: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|it| !it.ends_with(".git"))
        {
            let metadata = path.symlink_metadata().unwrap();
            let bytes = if metadata.is_dir() {
                folders.push(path.clone());
                Vec::new()
            } else if metadata.is_symlink() {
                fs::read_link(&path).unwrap().into_os_string().into_vec()
            } else {
                fs::read(&path).unwrap()
            };
            tree.insert(path.strip_prefix(root).unwrap().into(), (metadata.mode(), bytes));
        }
    }
    tree
}

fn run(name: &str) -> RunId {
    name.to_owned().try_into().unwrap()
}

fn paths(skipped: &[Skipped]) -> Vec<&str> {
    skipped.iter().map(|skipped| skipped.path.as_str()).collect()
}

/// Lets the files grow old enough for their stamps to be trusted, as most are outside tests.
fn let_stamps_settle() {
    std::thread::sleep(Duration::from_millis(70));
}
