//! Decides the flags, settings and environment with which `claude` is launched.

mod confine;
mod environment;
mod fingerprint;
mod litter;
mod mounts;
mod own_commands;
mod prelude;
mod provider;
mod repository;
mod rules;
mod sandbox;
mod sandbox_check;
mod settings_file;
mod survey;
#[cfg(test)]
mod tests;
mod verify;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use belay_model::{Auth, OrProblem, Result, Sandbox};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use self::environment::{Secrets, launch_env, pinned_variables};
pub use self::environment::{command_env, interactive_env, secrets};
use self::litter::Litter;
pub(super) use self::mounts::Mount;
use self::own_commands::OwnCommands;
pub(super) use self::prelude::quoted;
use self::provider::Provider;
use self::repository::Repository;
use self::sandbox::Boundary;
pub use self::sandbox_check::check_sandbox;
use self::settings_file::SettingsFiles;
pub use self::survey::survey;
use super::Bounds;
use crate::proxy::{Door, Upstream};
use crate::{Environment, Host};

pub(super) struct SetupOptions<'a> {
    pub host: &'a Host,
    /// Absolute, with symlinks resolved, as is each of `added`.
    pub workspace: &'a Path,
    pub added: &'a [PathBuf],
    /// An empty private folder that lasts as long as the process. Nothing secret is written to it.
    pub own_dir: &'a Path,
    pub sandbox: Sandbox,
    pub trusted: bool,
    pub auth: Option<Auth>,
    /// The user's extra variables.
    pub env: &'a [(String, String)],
    /// Files and folders that no command may read.
    pub hidden: &'a [PathBuf],
    /// Belay's deny rules, which the CLI enforces a second time.
    pub deny: &'a [String],
    /// Hosts that sandboxed commands reach unasked, beside the package registries.
    pub allowed_hosts: &'a [String],
    pub bounds: &'a Bounds,
    /// The proxy, if the agent is to use it when a key pays.
    pub door: Option<&'a Door>,
}

/// How to launch one process. Keep it until the process has ended: it owns the temporary folder.
pub struct Setup {
    pub args: Vec<OsString>,
    /// The whole environment.
    pub env: Environment,
    /// The run's own folders, which the gate does not count as outside.
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Deny rules from `claude`'s settings, and one for each of its files that holds a secret.
    pub deny: Vec<String>,
    /// Allow rules from `claude`'s settings. An isolated run has none.
    pub allow: Vec<String>,
    /// A key, a helper or a cloud provider pays, rather than a login.
    pub has_key: bool,
    pub degraded_reason: Option<String>,
    /// Values to redact: those of [`secrets`], and any that this run's variables or folder add.
    pub secrets: Vec<String>,
    /// The variables that hold them.
    pub secret_names: BTreeSet<String>,
    /// Present if the agent is pointed at the proxy, which must then serve this.
    pub upstream: Option<Upstream>,
    /// What a container sees.
    pub mounts: Vec<Mount>,
    settings: Value,
    files: SettingsFiles,
    own_commands: Option<OwnCommands>,
    temp_dir: TempDir,
    litter: Option<Litter>,
    absent_redirects: Vec<PathBuf>,
}

impl Setup {
    /// Reads the settings files and fills `own_dir`. Starts no process.
    pub(super) fn prepare(options: &SetupOptions) -> Result<Self> {
        let repository = Repository::around(options.workspace);
        let files = SettingsFiles::read(options.host, options.workspace, repository.as_ref())?;
        let mut env = launch_env(options, &files);
        let secrets = Secrets::of_run(options, &files);
        let mut provider = Provider::choose(options, &files, &mut env)?;

        let grants = if options.trusted { rules::write_grants(options, &files) } else { Vec::new() };
        let temp_dir = sandbox::create_temp_dir(&grants)?;
        let home =
            options.bounds.is_private().then(|| options.bounds.home.clone().unwrap_or(temp_dir.path().join("home")));
        let own = (temp_dir.path(), home.as_deref());
        let upstream = confine::apply(options, &files, &secrets, own, &mut provider, &mut env)?;
        let mounts = match &home {
            Some(home) if options.sandbox == Sandbox::Container => mounts::choose(options, [home, temp_dir.path()])?,
            _ => Vec::new(),
        };
        let config_dir = home.as_ref().map_or(options.host.claude_config_dir.clone(), |home| home.join(".claude"));
        let boundary = Boundary::new(options, repository.as_ref(), &files, temp_dir.path());
        let pinned = pinned_variables(&prelude::write(options, &secrets, &boundary)?, temp_dir.path());
        env.extend(pinned.iter().map(|(name, value)| (name.into(), value.into())));

        let deny = rules::denied(&files);
        let mut settings = provider.settings;
        settings.insert("sandbox".into(), boundary.settings(&secrets, &grants)?);
        settings.insert("permissions".into(), json!({"deny": rules::second_line(options, &deny)}));
        // Or plan mode would put some calls to a classifier, instead of to Belay.
        settings.insert("useAutoModeDuringPlan".into(), false.into());
        if options.trusted {
            // A settings file's `env` beats the process's, and only this one beats the others.
            let variables = pinned.into_iter().chain(provider.fixed).map(|(name, value)| (name, value.into()));
            settings.insert("env".into(), Map::from_iter(variables).into());
        } else {
            // Reaches the hooks in the front matter of the user's skills, and spares Belay's callbacks.
            settings.insert("disableAllHooks".into(), true.into());
        }
        let settings = Value::Object(settings);
        let own_commands = if options.trusted || home.is_some() { None } else { OwnCommands::mount(options)? };

        Ok(Self {
            args: arguments(options, &settings, own_commands.as_ref())?,
            env,
            readable: readable(options, temp_dir.path(), own_commands.as_ref()),
            writable: vec![sandbox::scratch_dir(temp_dir.path()), config_dir.join("plans")],
            deny,
            allow: if options.trusted { rules::allowed(&files) } else { Vec::new() },
            has_key: upstream.is_some() || (provider.has_key && home.is_none()),
            degraded_reason: provider.degraded_reason,
            secrets: secrets.values.into_iter().chain(options.door.map(|door| door.key.clone())).collect(),
            secret_names: secrets.names,
            upstream,
            absent_redirects: mounts::absent_redirects(&mounts),
            mounts,
            settings,
            files,
            own_commands,
            litter: boundary.litter()?,
            temp_dir,
        })
    }

    pub(super) fn temp_dir(&self) -> &Path {
        self.temp_dir.path()
    }

    /// Call it before the temporary folder goes.
    pub(super) fn note_litter(&mut self) {
        self.litter.iter_mut().for_each(|litter| litter.note_visits(&sandbox::scratch_dir(self.temp_dir.path())));
    }

    /// Checks the answer to `get_settings`. The CLI drops a whole file over one bad value, and does not say so.
    pub(super) fn verify(&self, get_settings_response: &Value) -> Result<()> {
        verify::loaded(&self.settings, &self.files, get_settings_response)
    }

    /// What the CLI calls the command that the user knows as `name`. Neither has the slash.
    pub fn command_name(&self, name: &str) -> String {
        self.own_commands.as_ref().and_then(|own| own.cli_name(name)).unwrap_or_else(|| name.to_owned())
    }

    /// The reverse of [`Self::command_name`].
    pub(super) fn shown_name<'a>(&self, cli_name: &'a str) -> &'a str {
        self.own_commands.as_ref().and_then(|_| OwnCommands::shown_name(cli_name)).unwrap_or(cli_name)
    }
}

impl Drop for Setup {
    /// Takes back what a container redirected git to, and the empty folders that the sandbox leaves in the workspace.
    fn drop(&mut self) {
        self.absent_redirects.iter().for_each(|file| drop(fs::remove_file(file)));
        self.litter.iter().for_each(Litter::sweep);
    }
}

fn arguments(options: &SetupOptions, settings: &Value, own_commands: Option<&OwnCommands>) -> Result<Vec<OsString>> {
    let settings_path = options.own_dir.join("settings.json");
    fs::write(&settings_path, settings.to_string()).or_could_not("write the settings for claude")?;

    let mut args = Vec::<OsString>::new();
    // `--add-dir` takes every word up to the next flag, so it must not come last.
    for folder in options.added {
        args.extend(["--add-dir".into(), folder.into()]);
    }
    if !options.trusted {
        args.extend(["--setting-sources", "", "--strict-mcp-config"].map(OsString::from));
    } else if options.sandbox == Sandbox::Os {
        args.extend(["--managed-settings".into(), sandbox::locks().to_string().into()]);
    }
    if let Some(own_commands) = own_commands {
        args.extend(["--plugin-dir".into(), own_commands.plugin_dir.clone().into()]);
    }
    args.extend(["--settings".into(), settings_path.into()]);
    Ok(args)
}

fn readable(options: &SetupOptions, temp_dir: &Path, own_commands: Option<&OwnCommands>) -> Vec<PathBuf> {
    let loaded: &[&str] = if options.trusted { &["skills", "commands", "plugins"] } else { &["skills", "commands"] };
    let mut folders: Vec<_> = loaded.iter().map(|name| options.host.claude_config_dir.join(name)).collect();
    // Skills are often links into a repository of dotfiles, and the gate judges where a path leads.
    let skills = fs::read_dir(options.host.claude_config_dir.join("skills")).into_iter().flatten().flatten();
    let links = skills.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    folders.extend(links.filter_map(|entry| entry.path().canonicalize().ok()));
    folders.extend(own_commands.map(|own| own.plugin_dir.clone()));
    folders.push(temp_dir.to_owned());
    folders
}
