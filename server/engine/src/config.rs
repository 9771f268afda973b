//! `config.toml`. It is read for each run, so an edit needs no restart.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use belay_model::{Defaults, OrProblem, Problem, Result};
use serde::Deserialize;

use crate::claude::Pin;
use crate::gate::Rule;
use crate::prices::Price;
use crate::{Host, checkpoint};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub pin: Option<Pin>,
    /// Variables for every run.
    pub env: BTreeMap<String, String>,
    pub defaults: Defaults,
    pub sandbox: SandboxConfig,
    pub container: ContainerConfig,
    pub checkpoints: checkpoint::Limits,
    pub worktree: WorktreeConfig,
    pub server: ServerConfig,
    pub mcp: McpConfig,
    pub space: SpaceConfig,
    pub prices: BTreeMap<String, Price>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxConfig {
    /// Hosts that commands reach without a card, beside the package registries.
    pub hosts: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContainerConfig {
    /// A program's name or path. Without it, `podman`, else `docker`.
    pub engine: Option<String>,
    pub image: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorktreeConfig {
    /// For each workspace, a command to run in its new worktrees.
    pub setup: BTreeMap<String, String>,
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    /// Names by which the server is reached, beside `localhost` and its addresses.
    pub hosts: Vec<String>,
    /// How long an agent with nothing to do is kept for a follow-up.
    pub idle_secs: u64,
    /// Whether the server imports `claude`'s own sessions, so that a search finds them.
    pub import_sessions: bool,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self { hosts: Vec::new(), idle_secs: 300, import_sessions: true }
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpConfig {
    /// Folders in which other agents may work, beside the open workspaces.
    pub workspaces: Vec<String>,
    /// Whether other agents may use the `auto` level.
    pub allow_auto: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpaceConfig {
    /// The time between two signs of life to the SenClaw daemon.
    pub keepalive_secs: Option<std::num::NonZeroU32>,
}

impl Config {
    pub fn path(host: &Host) -> PathBuf {
        host.data_dir.join("config.toml")
    }

    pub fn load(host: &Host) -> Result<Self> {
        let path = Self::path(host);
        parse(&path, &read(&path)?)
    }

    /// Rewrites the `[defaults]` table, and keeps the rest of the file as it was typed.
    pub fn save_defaults(host: &Host, defaults: &Defaults) -> Result<()> {
        const SAVE: &str = "save the settings";
        let path = Self::path(host);
        let text = read(&path)?;
        parse(&path, &text)?;
        let mut document: toml_edit::DocumentMut = text.parse().or_could_not(SAVE)?;
        let table = document.entry("defaults").or_insert_with(toml_edit::table).as_table_like_mut();
        if let (Some(table), Ok(serde_json::Value::Object(values))) = (table, serde_json::to_value(defaults)) {
            for (key, value) in values {
                match value.as_str() {
                    Some(value) => *table.entry(&key).or_insert(toml_edit::Item::None) = toml_edit::value(value),
                    None => drop(table.remove(&key)),
                }
            }
        }
        // The file may be a link to another file system, which a rename cannot cross.
        let target = crate::gate::resolve(&host.data_dir, &path);
        let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&host.data_dir)).or_could_not(SAVE)?;
        file.write_all(document.to_string().as_bytes()).or_could_not(SAVE)?;
        file.persist(target).map(drop).or_could_not(SAVE)
    }
}

fn read(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(text),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => {
            Err(Problem::unavailable(format!("{}: {error}", path.display()), "save it as UTF-8 text that you can read"))
        }
    }
}

fn parse(path: &Path, text: &str) -> Result<Config> {
    toml::from_str(text).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(start).filter(|byte| *byte == b'\n').count();
        let message = error.message().trim();
        let (message, hint) = match message.split_once(" (hint: ") {
            Some((message, hint)) => (message, hint.strip_suffix(')').unwrap_or(hint)),
            None => (message, "correct that line; docs/configuration.md lists the keys"),
        };
        Problem::unavailable(format!("{}, line {line}: {message}", path.display()), hint)
    })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn defaults_are_saved_through_a_link_to_another_file_system() {
        let (data, dotfiles) = (tempfile::tempdir().unwrap(), tempfile::tempdir_in("/dev/shm").unwrap());
        let env = ["HOME", "SENCLAW_DATA_DIR"].map(|name| (name.into(), data.path().into()));
        let (host, real) = (Host::new(env.into(), data.path()).unwrap(), dotfiles.path().join("belay.toml"));
        std::os::unix::fs::symlink(&real, Config::path(&host)).unwrap();
        Config::save_defaults(&host, &Defaults { model: Some("opus".to_owned()), ..Defaults::default() }).unwrap();
        assert_eq!(read(&real).unwrap(), "[defaults]\nmodel = \"opus\"\n");
    }
}
