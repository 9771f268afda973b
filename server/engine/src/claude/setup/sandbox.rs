//! Draws the sandbox's boundary: where commands write, what they cannot read, and which hosts they reach.

use std::fs::Permissions;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use belay_model::{OrProblem, Problem, Result, Sandbox};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::SetupOptions;
use super::environment::Secrets;
use super::litter::Litter;
use super::repository::Repository;
use super::rules::WriteGrant;
use super::settings_file::{SettingsFiles, line_of};
use crate::claude::locate::path_folders;

const REGISTRIES: &[&str] = &[
    "crates.io",
    "index.crates.io",
    "static.crates.io",
    "registry.npmjs.org",
    "registry.yarnpkg.com",
    "pypi.org",
    "files.pythonhosted.org",
    "proxy.golang.org",
    "sum.golang.org",
];

/// The sandbox's proxy runs outside it, so a card or a rule for one of these would lead to Belay's own port.
const LOOPBACK: &[&str] = &["localhost", "*.localhost", "127.0.0.1", "0.0.0.0", "[::1]"];

pub(super) struct Boundary<'a> {
    options: &'a SetupOptions<'a>,
    /// The workspace and the added folders.
    pub roots: Vec<PathBuf>,
    /// The download caches of this repository. Sharing the user's would let a command plant code for other projects.
    pub cache_dir: PathBuf,
    repository: Option<&'a Repository>,
    /// The repository's own folder, where the CLI would not open it by itself.
    git_dir: Option<PathBuf>,
    temp_dir: PathBuf,
    unreadable: Vec<PathBuf>,
}

impl<'a> Boundary<'a> {
    pub fn new(
        options: &'a SetupOptions,
        repository: Option<&'a Repository>,
        files: &SettingsFiles,
        temp_dir: &Path,
    ) -> Self {
        let project = repository.map_or(options.workspace, |repository| &repository.common_dir);
        let name = format!("{:.16x}", Sha256::digest(project.as_os_str().as_bytes()));
        Self {
            options,
            roots: std::iter::once(options.workspace.to_owned()).chain(options.added.iter().cloned()).collect(),
            cache_dir: options.host.work_dir.join("caches").join(name),
            repository,
            git_dir: repository.filter(|it| !it.is_found_from(options.workspace)).map(|it| it.common_dir.clone()),
            temp_dir: temp_dir.to_owned(),
            unreadable: options.hidden.iter().cloned().chain(files.holding_secrets().map(Path::to_owned)).collect(),
        }
    }

    /// The value of the `sandbox` setting. Every switch is spelled out, so that no other file's value counts.
    pub fn settings(&self, secrets: &Secrets, grants: &[WriteGrant]) -> Result<Value> {
        if self.options.sandbox != Sandbox::Os {
            return Ok(json!({"enabled": false}));
        }
        // The sandbox passes over a writable folder that does not exist.
        std::fs::create_dir_all(&self.cache_dir).or_could_not("create the sandbox's cache folder")?;
        let hosts: Vec<_> =
            REGISTRIES.iter().copied().chain(self.options.allowed_hosts.iter().map(String::as_str)).collect();
        let variables: Vec<_> = secrets.names.iter().map(|name| json!({"name": name, "mode": "deny"})).collect();
        Ok(json!({
            "enabled": true,
            "failIfUnavailable": true,
            "limits": "all",
            "autoAllowBashIfSandboxed": false,
            "allowAppleEvents": false,
            "allowNestedUserNamespaces": false,
            "allowNewRepositories": false,
            "enableWeakerNestedSandbox": false,
            "enableWeakerNetworkIsolation": false,
            "network": {
                "allowedDomains": hosts,
                "deniedDomains": LOOPBACK,
                "allowAllUnixSockets": false,
                "allowLocalBinding": false,
            },
            "filesystem": {
                "disabled": false,
                "allowWrite": texts(self.git_dir.iter().chain([&self.cache_dir])),
                "denyWrite": texts(self.read_only().iter().chain(self.revoked(grants)?)),
                "denyRead": texts(&self.unreadable),
            },
            "credentials": {"preset": "standard", "envVars": variables},
        }))
    }

    /// Where the sandbox leaves a `.claude` folder behind.
    pub fn litter(&self) -> Result<Option<Litter>> {
        let tops = self.repository.iter().flat_map(|repository| [&repository.top, repository.main_checkout()]);
        let folders = self.roots.iter().map(PathBuf::as_path).chain(tops);
        let litter = || Litter::new(folders.map(Path::to_owned).collect(), &self.cache_dir.with_extension("lock"));
        (self.options.sandbox == Sandbox::Os).then(litter).transpose()
    }

    /// What lies in a writable folder and would make code run outside the sandbox.
    fn read_only(&self) -> Vec<PathBuf> {
        let host = self.options.host;
        let mut paths = vec![self.options.own_dir.to_owned()];
        if self.roots.iter().any(|root| host.home.starts_with(root)) {
            paths.extend([".cargo", ".config", ".local/bin", ".npmrc", ".rustup"].map(|name| host.home.join(name)));
            paths.extend(path_folders(host));
        }
        paths.retain(|path| path.exists() && self.roots.iter().any(|root| path.starts_with(root) && path != root));
        // The CLI guards these in a plain checkout, but not in submodules or from a worktree's subfolder.
        paths.extend(self.repository.iter().flat_map(|repository| repository.controls()));
        paths
    }

    /// Lists of writable paths add up across settings files, and only a denial takes an entry back.
    fn revoked<'g>(&self, grants: &'g [WriteGrant]) -> Result<Vec<&'g PathBuf>> {
        let writable = || self.roots.iter().chain(&self.git_dir).chain([&self.cache_dir, &self.temp_dir]);
        let outside = grants.iter().filter(|grant| !writable().any(|folder| grant.path.starts_with(folder)));
        outside
            .map(|grant| match writable().find(|folder| folder.starts_with(&grant.path)) {
                Some(_) => Err(too_wide(grant)),
                None => Ok(&grant.path),
            })
            .collect()
    }
}

/// Settings that count only as an administrator's. They void other files' `excludedCommands` and `allowRead`.
pub(super) fn locks() -> Value {
    json!({"sandbox": {"allowManagedExcludedCommandsOnly": true, "filesystem": {"allowManagedReadPathsOnly": true}}})
}

/// The path must be short: given a long one, the CLI lets commands write to a folder that all its sessions share.
pub(super) fn create_temp_dir(grants: &[WriteGrant]) -> Result<TempDir> {
    let mut parents: Vec<_> =
        ["/tmp", "/var/tmp"].iter().filter_map(|path| Path::new(path).canonicalize().ok()).collect();
    // A grant can be revoked only if the run needs nothing beneath it.
    parents.sort_by_key(|parent| grants.iter().any(|grant| parent.starts_with(&grant.path)));
    let mut builder = tempfile::Builder::new();
    builder.prefix("belay-").permissions(Permissions::from_mode(0o700));
    let created = parents.iter().find_map(|parent| builder.tempdir_in(parent).ok());
    created.ok_or_else(|| Problem::failed("create a temporary folder", "neither /tmp nor /var/tmp is writable"))
}

/// The part of the temporary folder that commands know as `$TMPDIR`.
pub(super) fn scratch_dir(temp_dir: &Path) -> PathBuf {
    temp_dir.join(format!("claude-{}", rustix::process::getuid().as_raw()))
}

fn too_wide(grant: &WriteGrant) -> Problem {
    let (file, line) = (grant.file.display(), line_of(&grant.file, grant.key));
    Problem::conflict(
        format!(
            "{file}, line {line}: {} would let sandboxed commands write anywhere in {}",
            grant.key,
            grant.path.display()
        ),
        "narrow or remove that entry, open that folder to the run with --add-dir, or leave the workspace isolated",
    )
}

fn texts<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| path.to_string_lossy().into_owned()).collect()
}
