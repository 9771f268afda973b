//! Sees to it that no agent, and nothing that an agent started, outlives its run or Belay.
//!
//! Each agent has a watchdog: a process that holds a pipe from Belay, and ends the agent when the pipe closes.
//! Commands leave the agent's process group and lose their parent when it dies, so they are found by a variable
//! that they inherit.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::PipeWriter;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use belay_model::{OrProblem, Result};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, Signal, System, UpdateKind};
use tokio::process::{Child, Command};

use crate::Environment;

/// The hidden `belay` command that calls [`keep_watch`].
pub const COMMAND: &str = "watchdog";
const GRACE: Duration = Duration::from_millis(1200);
const POLL: Duration = Duration::from_millis(10);

/// Dropping it closes the pipe, as Belay's death does.
pub struct Watchdog {
    process: Child,
    pub(crate) folders: Vec<PathBuf>,
    engine: Option<PathBuf>,
}

impl Watchdog {
    /// `folders` are the agent's own, and are removed after it. The first has a name that no other agent's has.
    ///
    /// The watchdog keeps `agent_input` open: an agent that saw it close would deny its open call and spend on.
    /// `engine` is that of the agent's container, with the environment that it needs.
    pub fn start(
        program: &Path,
        folders: Vec<PathBuf>,
        engine: Option<(PathBuf, Environment)>,
        agent_input: PipeWriter,
    ) -> Result<Self> {
        let (engine, env) = engine.unzip();
        let mut command = Command::new(program);
        command.arg0("belay").arg(COMMAND).args(&folders).env_clear().current_dir("/").process_group(0);
        command.args(engine.iter().flat_map(|engine| [Path::new("--engine"), engine])).envs(env.unwrap_or_default());
        command.stdin(Stdio::piped()).stdout(agent_input).stderr(Stdio::null());
        Ok(Self { process: command.spawn().or_could_not("start the watchdog")?, folders, engine })
    }

    /// What to call the agent's container.
    pub fn name(&self) -> &OsStr {
        name(&self.folders)
    }

    /// The variable to set to 1 in the agent's environment.
    pub fn mark(&self) -> OsString {
        mark(&self.folders)
    }

    /// Returns when the agent and all that it started are gone.
    pub async fn end(&mut self) {
        // Waiting closes the pipe.
        if !self.process.wait().await.is_ok_and(|status| status.success()) {
            let (folders, engine) = (self.folders.clone(), self.engine.clone());
            drop(tokio::task::spawn_blocking(move || keep_watch(std::io::empty(), &folders, engine.as_deref())).await);
        }
    }
}

/// The watchdog's whole life: waits for `pipe` to close, then ends what is left.
pub fn keep_watch(mut pipe: impl std::io::Read, folders: &[PathBuf], engine: Option<&Path>) {
    drop(std::io::copy(&mut pipe, &mut std::io::sink()));
    let tell_engine = |args: [&str; 2]| {
        if let Some(engine) = engine.filter(|_| name(folders).as_bytes().starts_with(b"belay-")) {
            drop(std::process::Command::new(engine).args(args).arg(name(folders)).output());
        }
    };
    // The agent gets time to save its session. A client that was still creating the container is gone before `rm`.
    tell_engine(["stop", "-t=2"]);
    sweep(&mark(folders));
    tell_engine(["rm", "--force"]);
    // Anyone can type this command, so it removes only what is named like an agent's folder.
    let is_ours = |folder: &&PathBuf| folder.file_name().is_some_and(|name| name.as_bytes().starts_with(b"belay-"));
    folders.iter().filter(is_ours).for_each(|folder| drop(std::fs::remove_dir_all(folder)));
}

fn name(folders: &[PathBuf]) -> &OsStr {
    folders.first().and_then(|folder| folder.file_name()).unwrap_or_default()
}

fn mark(folders: &[PathBuf]) -> OsString {
    format!("BELAY_AGENT_{}", name(folders).to_string_lossy().trim_start_matches("belay-")).into()
}

fn sweep(mark: &OsStr) {
    let started = Instant::now();
    let mut system = System::new();
    let (mut marked, mut warned) = (HashSet::new(), HashSet::new());
    while started.elapsed() < 2 * GRACE {
        let environments = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, environments);
        let alive = || system.processes().values().filter(|it| it.status() != sysinfo::ProcessStatus::Zombie);
        // A child counts too, in case it cleared its environment.
        let is_ours = |it: &&sysinfo::Process| {
            it.environ().iter().any(|variable| variable.as_bytes().strip_prefix(mark.as_bytes()) == Some(b"=1"))
                || it.parent().is_some_and(|parent| marked.contains(&parent))
        };
        let found: Vec<_> = alive().filter(is_ours).map(sysinfo::Process::pid).collect();
        let known = marked.len();
        marked.extend(found);
        if marked.len() > known && started.elapsed() < GRACE / 4 {
            // No signal yet: a child must be found while its parent lives.
            continue;
        }
        marked.retain(|pid| alive().any(|it| it.pid() == *pid));
        if marked.is_empty() {
            return;
        }
        for process in marked.iter().filter_map(|pid| system.process(*pid)) {
            if started.elapsed() > GRACE {
                process.kill();
            } else if warned.insert(process.pid()) {
                process.kill_with(Signal::Term);
            }
        }
        // Most end at once, and whoever ends the run is waiting.
        std::thread::sleep(POLL.min(started.elapsed() / 4));
    }
}
