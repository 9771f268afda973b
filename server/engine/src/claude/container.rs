//! Runs `claude` in Docker or Podman, through the engine's own command line.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use belay_model::{Problem, Result};
use tokio::process::Command;

use super::locate::find;
use super::setup::{Mount, Setup, command_env};
use crate::{Config, Host};

/// Variables that would steer the engine's client too, by their start. They travel as arguments instead.
const CLIENTS_OWN: &[&str] = &["CONTAINER", "DOCKER_", "HOME", "LD_", "PATH", "PODMAN_", "STORAGE_", "TMPDIR", "XDG_"];

#[derive(Clone, Debug, PartialEq)]
pub struct Container {
    pub engine: PathBuf,
    pub image: String,
}

impl Container {
    pub fn new(host: &Host, config: &Config, image: Option<&str>) -> Result<Self> {
        let image = image.or(config.container.image.as_deref()).ok_or_else(|| {
            Problem::invalid(
                "a container needs an image",
                "name one with --image; docs/containers.md shows how to build it",
            )
        })?;
        if !image.starts_with(|first: char| first.is_ascii_alphanumeric()) || image.contains(char::is_whitespace) {
            return Err(Problem::invalid(format!("{image:?} is not an image's name"), "give one such as belay-claude"));
        }
        let engines = config.container.engine.as_deref().map_or(vec!["podman", "docker"], |engine| vec![engine]);
        let engine = engines.iter().find_map(|name| find(host, name.as_ref())).ok_or_else(|| {
            let hint = "install Podman or Docker, or correct `container.engine` in config.toml";
            Problem::unavailable(format!("a container needs {}, which is not on PATH", engines.join(" or ")), hint)
        })?;
        Ok(Self { engine, image: image.to_owned() })
    }

    /// Says so if the engine does not work or lacks the image. Nothing is ever pulled.
    pub(super) async fn check(&self, host: &Host) -> Result<()> {
        self.ask(host, &["image", "inspect", "--format={{.Id}}", &self.image]).await.map(drop).map_err(|cause| {
            Problem::unavailable(
                format!("{} cannot use the image {}: {cause}", self.engine.display(), self.image),
                "check that the engine runs, and build or pull the image; see docs/containers.md",
            )
        })
    }

    /// The command that starts the agent. Its own arguments follow.
    pub(super) async fn run(&self, host: &Host, name: &OsStr, folder: &Path, setup: &Setup) -> Command {
        let mut command = self.client(host);
        command.args(["run", "--interactive", "--rm", "--pull=never", "--log-driver=none", "--name"]).arg(name);
        // Relabelling the workspace for SELinux would change the user's files.
        command.args(["--cap-drop=ALL", "--security-opt=no-new-privileges", "--security-opt=label=disable"]);
        command.args(self.user_flags(host).await).arg("--workdir").arg(folder);
        for mount in &setup.mounts {
            command.arg("--mount").arg(mount_flag(mount));
        }
        for (name, value) in &setup.env {
            // Anyone on the machine can read a process's arguments, so values go in its environment.
            if CLIENTS_OWN.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.arg("--env").arg(OsString::from_iter([name, OsStr::new("="), value]));
            } else {
                command.arg("--env").arg(name).env(name, value);
            }
        }
        command.args(["--entrypoint=claude", &self.image]);
        command
    }

    /// Runs a shell line in the agent's container, once the prelude has taken the secrets from its environment.
    pub(super) fn exec(&self, host: &Host, name: &OsStr, line: &str) -> Command {
        let mut command = self.client(host);
        command.arg("exec").arg(name).args(["sh", "-c", r#". "$CLAUDE_ENV_FILE" && exec sh -c "$1""#, "sh", line]);
        command
    }

    /// Runs a shell line in a container of its own, with nothing mounted.
    pub(super) fn once(&self, host: &Host, line: &str) -> Command {
        let mut command = self.client(host);
        command.args(["run", "--rm", "--pull=never", "--network=none", "--entrypoint=sh", &self.image, "-c", line]);
        command
    }

    /// What makes the files that the agent writes the user's.
    async fn user_flags(&self, host: &Host) -> Vec<String> {
        let (uid, gid) = (rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw());
        let user = format!("--user={uid}:{gid}");
        let says = async |args: &[&str], word| self.ask(host, args).await.is_ok_and(|answer| answer.contains(word));
        if uid == 0 {
            vec![user]
        } else if says(&["--version"], "podman").await {
            // Without subordinate ids Podman refuses keep-id. Its one id is the container's root, and that is the user.
            let one_id = says(&["info", "--format=ranges={{len .Host.IDMappings.UIDMap}}."], "ranges=1.").await;
            if one_id { vec!["--user=0:0".to_owned()] } else { vec![user, "--userns=keep-id".to_owned()] }
        } else if says(&["info", "--format={{.SecurityOptions}}"], "rootless").await {
            // There the user is the container's root.
            vec!["--user=0:0".to_owned()]
        } else {
            vec![user]
        }
    }

    /// An error is the last line of the engine's complaint.
    async fn ask(&self, host: &Host, args: &[&str]) -> Result<String, String> {
        let output = self.client(host).args(args).stdin(Stdio::null()).kill_on_drop(true).output().await;
        let output = output.map_err(|error| error.to_string())?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        Err(String::from_utf8_lossy(&output.stderr).trim().lines().last().unwrap_or("it failed").to_owned())
    }

    fn client(&self, host: &Host) -> Command {
        let mut command = Command::new(&self.engine);
        command.env_clear().envs(command_env(host)).current_dir("/");
        command
    }
}

/// Both engines read the flag as a line of CSV. A path is the same inside, so the gate judges what the agent means.
fn mount_flag(mount: &Mount) -> String {
    let path = mount.path.to_string_lossy().replace('"', "\"\"");
    format!(r#"type=bind,"source={path}","target={path}"{}"#, if mount.writable { "" } else { ",readonly" })
}
