//! Tries the operating system's sandbox, and says how to get it where it does not start.

use std::path::Path;
use std::process::{Command, Stdio};

use belay_model::{Problem, Result};

use super::command_env;
use crate::Host;
use crate::claude::locate::{is_program, path_folders};

const INSTALL_HINT: &str = "install bubblewrap and socat, as with `sudo apt install bubblewrap socat`";
const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// Runs an empty command in the kind of sandbox that the CLI builds. It takes some tens of milliseconds.
pub fn check_sandbox(host: &Host) -> Result<()> {
    match std::env::consts::OS {
        "linux" => check_bubblewrap(host),
        "macos" => {
            attempt(host, Path::new("/usr/bin/sandbox-exec"), &["-p", "(version 1)(allow default)(deny network*)"])
                .map_err(|cause| {
                    cannot_start(&cause, "Seatbelt cannot be nested: start Belay outside any other sandbox")
                })
        }
        other => Err(Problem::unavailable(format!("claude has no sandbox on {other}"), "set the sandbox to `off`")),
    }
}

fn check_bubblewrap(host: &Host) -> Result<()> {
    let find = |name| {
        path_folders(host).map(|folder| folder.join(name)).find(|path| is_program(path)).ok_or_else(|| {
            Problem::unavailable(format!("the sandbox needs {name}, which is not on PATH"), INSTALL_HINT)
        })
    };
    let bwrap = find("bwrap")?;
    find("socat")?;
    let args = "--die-with-parent --unshare-user --unshare-net --unshare-pid --ro-bind / / --dev /dev --proc /proc";
    attempt(host, &bwrap, &args.split(' ').collect::<Vec<_>>()).map_err(|cause| {
        let restricted = std::fs::read_to_string(APPARMOR_SWITCH).is_ok_and(|value| value.trim() == "1");
        cannot_start(&cause, namespace_hint(restricted))
    })
}

fn namespace_hint(apparmor_restricts: bool) -> &'static str {
    if apparmor_restricts {
        "AppArmor restricts user namespaces, as Ubuntu does since 24.04: give bwrap a profile with `userns,` \
         in /etc/apparmor.d/bwrap and run `sudo systemctl reload apparmor`; docs/sandbox.md has the profile"
    } else {
        "bubblewrap needs user namespaces: check `sysctl user.max_user_namespaces kernel.unprivileged_userns_clone`; \
         in a container that forbids them, set the sandbox to `off` and let the container be the boundary"
    }
}

/// On failure, gives the first line of the program's complaint.
fn attempt(host: &Host, program: &Path, args: &[&str]) -> Result<(), String> {
    let mut command = Command::new(program);
    command.args(args).args(["/bin/sh", "-c", ":"]).env_clear().envs(command_env(host)).current_dir("/");
    let output = command.stdin(Stdio::null()).output().map_err(|error| format!("{}: {error}", program.display()))?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&output.stderr).lines().next().map_or_else(|| output.status.to_string(), str::to_owned))
}

fn cannot_start(cause: &str, hint: &str) -> Problem {
    Problem::unavailable(format!("the sandbox cannot start: {cause}"), hint)
}
