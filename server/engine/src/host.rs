//! The machine that Belay runs on, as the engine is told of it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use belay_model::{OrProblem, Problem, Result};

pub type Environment = BTreeMap<OsString, OsString>;

#[derive(Clone)]
pub struct Host {
    pub env: Environment,
    pub home: PathBuf,
    /// Holds the store, the token and the checkpoints. No agent may read it.
    pub data_dir: PathBuf,
    /// Holds what agents must reach: worktrees, and each run's own files.
    pub work_dir: PathBuf,
    pub claude_config_dir: PathBuf,
    /// The `belay` binary, which also serves as the watchdog.
    pub program: PathBuf,
}

impl Host {
    /// Relative folders in `env` are taken from `cwd`.
    pub fn new(env: Environment, cwd: &std::path::Path) -> Result<Self> {
        let folder =
            |name: &str| env.get(OsStr::new(name)).filter(|value| !value.is_empty()).map(|value| cwd.join(value));
        let home =
            folder("HOME").ok_or_else(|| Problem::unavailable("HOME is not set", "set it to your home folder"))?;
        let data_dir = folder("SENCLAW_DATA_DIR").unwrap_or_else(|| home.join(".senclaw/space-apps/claude-code"));
        let work_dir = folder("XDG_STATE_HOME").unwrap_or_else(|| home.join(".local/state")).join("belay");
        let claude_config_dir = folder("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"));
        // This name holds even after an upgrade has replaced the file.
        let own = PathBuf::from("/proc/self/exe");
        let program = if own.is_symlink() { own } else { std::env::current_exe().or_could_not("find this program")? };
        Ok(Self { env, home, data_dir, work_dir, claude_config_dir, program })
    }

    /// A variable's value, unless it is unset or empty.
    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }
}
