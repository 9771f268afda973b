//! Sees to it that no agent, and nothing that an agent started, outlives its run or Belay.
//!
//! Commands leave the agent's process group and lose their parent when it dies, so they are found by
//! a variable that they inherit. A second process holds a pipe from Belay, and sweeps when it closes.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use belay_model::{OrProblem, Result};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, Signal, System, UpdateKind};
use tokio::process::{Child, Command};
use tokio::sync::Mutex;

/// The hidden `belay` command that calls [`keep_watch`].
pub const COMMAND: &str = "watchdog";
const GRACE: Duration = Duration::from_millis(1200);
const POLL: Duration = Duration::from_millis(15);

pub struct Watchdog {
    program: PathBuf,
    /// Holds each agent's own files. Its name is unique, and names the variable too.
    folder: PathBuf,
    process: Mutex<Option<Child>>,
    leashes: AtomicU64,
}

/// What ties one agent's processes and files to the watchdog.
#[derive(Clone)]
pub struct Leash {
    /// To be set in the agent's environment.
    pub variable: (OsString, OsString),
    pub folder: PathBuf,
}

impl Watchdog {
    pub fn new(program: PathBuf, work_dir: &Path) -> Self {
        let folder = work_dir.join("agents").join(crate::fresh_id());
        Self { program, folder, process: Mutex::default(), leashes: AtomicU64::default() }
    }

    pub async fn leash(&self) -> Result<Leash> {
        let mut process = self.process.lock().await;
        if !process.as_mut().is_some_and(|process| matches!(process.try_wait(), Ok(None))) {
            let mut command = Command::new(&self.program);
            command.arg0("belay").arg(COMMAND).arg(&self.folder).env_clear().current_dir("/").process_group(0);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            *process = Some(command.spawn().or_could_not("start the watchdog")?);
        }
        let number = self.leashes.fetch_add(1, Ordering::Relaxed).to_string();
        let folder = self.folder.join(&number);
        crate::create_private_dir(&folder)?;
        Ok(Leash { variable: (variable(&self.folder), number.into()), folder })
    }
}

impl Leash {
    /// Ends every process on the leash, and removes its files. Blocks until they are gone.
    pub fn end(&self) {
        let (name, value) = &self.variable;
        let entry = [name.as_bytes(), b"=", value.as_bytes()].concat();
        sweep(|variable| variable == entry);
        drop(std::fs::remove_dir_all(&self.folder));
    }
}

/// The watchdog's whole life: waits for `pipe` to close, then ends what Belay left behind.
pub fn keep_watch(mut pipe: impl std::io::Read, folder: &Path) {
    drop(std::io::copy(&mut pipe, &mut std::io::sink()));
    let name = variable(folder);
    sweep(|variable| variable.starts_with(name.as_bytes()));
    drop(std::fs::remove_dir_all(folder));
}

fn variable(folder: &Path) -> OsString {
    let mut name = OsString::from("BELAY_AGENT_");
    name.push(folder.file_name().unwrap_or_default());
    name
}

fn sweep(is_mark: impl Fn(&[u8]) -> bool) {
    let started = Instant::now();
    let mut system = System::new();
    let (mut marked, mut warned) = (HashSet::new(), HashSet::new());
    while started.elapsed() < 2 * GRACE {
        let environments = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, environments);
        let alive = || system.processes().values().filter(|it| it.status() != sysinfo::ProcessStatus::Zombie);
        // A child counts too, in case it cleared its environment.
        let is_ours = |it: &&sysinfo::Process| {
            it.environ().iter().any(|variable| is_mark(variable.as_bytes()))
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
        std::thread::sleep(POLL);
    }
}
