//! Reads `claude`'s configuration files, as editors save them and as a stranger's repository may ship them.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use belay_model::{Problem, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::environment::holds_secret;
use super::repository::Repository;
use crate::Host;

const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    User,
    Project,
    Local,
}

/// A missing or blank file reads as one without settings.
pub(super) struct SettingsFile {
    pub scope: Scope,
    pub path: PathBuf,
    /// Where a rule's `/path` starts.
    pub root: PathBuf,
    pub json: Value,
}

/// The user's file, then the folder's, weakest first.
pub(super) struct SettingsFiles {
    pub user: SettingsFile,
    folder: Vec<SettingsFile>,
    /// Where `claude` keeps a login, or a key that it was given.
    login: Vec<PathBuf>,
}

impl SettingsFiles {
    pub fn read(host: &Host, workspace: &Path, repository: Option<&Repository>) -> Result<Self> {
        let user = SettingsFile::of_user(host)?;
        let mut places =
            vec![(Scope::Project, workspace, "settings.json"), (Scope::Local, workspace, "settings.local.json")];
        // Subfolders and worktrees also load the local file of the main checkout.
        let checkout = repository.map(Repository::main_checkout).filter(|checkout| *checkout != workspace);
        places.extend(checkout.map(|checkout| (Scope::Local, checkout, "settings.local.json")));
        let folder = places
            .into_iter()
            .map(|(scope, folder, name)| SettingsFile::read(scope, folder.join(".claude").join(name), workspace))
            .collect::<Result<_>>()?;
        let login = [
            state_file(host),
            host.claude_config_dir.join(".credentials.json"),
            host.claude_config_dir.join("backups"),
        ];
        Ok(Self { user, folder, login: login.into_iter().filter(|path| path.exists()).collect() })
    }

    pub fn all(&self) -> impl Iterator<Item = &SettingsFile> {
        self.loaded(true)
    }

    /// The files that may configure a run.
    pub fn loaded(&self, trusted: bool) -> impl Iterator<Item = &SettingsFile> {
        std::iter::once(&self.user).chain(self.folder.iter().filter(move |_| trusted))
    }

    pub fn holding_secrets(&self) -> impl Iterator<Item = &Path> {
        self.all().filter(|file| holds_secret(file)).map(|file| &file.path).chain(&self.login).map(PathBuf::as_path)
    }
}

impl SettingsFile {
    pub fn of_user(host: &Host) -> Result<Self> {
        Self::read(Scope::User, host.claude_config_dir.join("settings.json"), &host.claude_config_dir)
    }

    fn read(scope: Scope, path: PathBuf, root: &Path) -> Result<Self> {
        let json = Value::Object(read_json::<Map<_, _>>(&path)?);
        let file = Self { scope, path, root: root.to_owned(), json };
        // Passing over a misshapen deny list would let through what its author forbade.
        let deny = &file.json["permissions"]["deny"];
        if !deny.is_null() && !deny.as_array().is_some_and(|rules| rules.iter().all(Value::is_string)) {
            return Err(mistake(&file.path, "permissions.deny", "expected a list of rules"));
        }
        Ok(file)
    }

    /// The strings in the list at a JSON pointer.
    pub fn strings(&self, pointer: &str) -> impl Iterator<Item = &str> {
        self.json.pointer(pointer).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// The `env` block. The CLI also takes numbers and booleans there.
    pub fn variables(&self) -> impl Iterator<Item = (&str, String)> {
        entries(&self.json["env"])
            .map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
    }
}

/// The file in which `claude` keeps its own state, the user's MCP servers among it.
pub(super) fn state_file(host: &Host) -> PathBuf {
    if host.var("CLAUDE_CONFIG_DIR").is_some() { &host.claude_config_dir } else { &host.home }.join(".claude.json")
}

/// The members of an object, and nothing for any other value.
pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

pub(super) fn read_json<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let text = read_text(path)?;
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    serde_json::from_str(&text).map_err(|error| {
        // serde's own words for a wrong type quote the value, which may be a secret.
        let reason = if error.is_data() { "expected a JSON object".to_owned() } else { error.to_string() };
        broken(path, Some(error.line()), reason.split(" at line ").next().unwrap_or_default())
    })
}

/// The text without its byte-order mark, and with Unix line ends.
pub(super) fn read_text(path: &Path) -> Result<String> {
    let bytes = read_bytes(path)?;
    let text = match bytes.strip_prefix(b"\xff\xfe") {
        // What Windows PowerShell's `>` writes.
        Some(wide) => {
            let units: Vec<_> = wide.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
            String::from_utf16_lossy(&units)
        }
        None => String::from_utf8_lossy(&bytes).into_owned(),
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Anything but a regular file reads as empty: a pipe or a device might never end.
pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let bytes = match fs::metadata(path) {
        Ok(metadata) if metadata.len() > MAX_BYTES => return Err(broken(path, None, "the file is too large")),
        Ok(metadata) if !metadata.is_file() => Ok(Vec::new()),
        Ok(_) => fs::read(path),
        Err(error) => Err(error),
    };
    bytes.or_else(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(Vec::new()),
        _ => Err(broken(path, None, &error.to_string())),
    })
}

/// The lines between the two `---` that open a Markdown file.
pub(super) fn front_matter(text: &str) -> impl Iterator<Item = &str> {
    let mut lines = text.trim_start().lines().map(str::trim_end);
    let opens = lines.next() == Some("---");
    lines.take_while(move |line| opens && *line != "---")
}

/// A bad value at `key`, such as `permissions.deny`.
pub(super) fn mistake(path: &Path, key: &str, reason: &str) -> Problem {
    broken(path, Some(line_of(path, key)), &format!("{key}: {reason}"))
}

pub(super) fn line_of(path: &Path, key: &str) -> usize {
    let text = read_text(path).unwrap_or_default();
    let offset = key.split('.').fold(0, |from, part| from + text[from..].find(&format!("\"{part}\"")).unwrap_or(0));
    text[..offset].matches('\n').count() + 1
}

fn broken(path: &Path, line: Option<usize>, reason: &str) -> Problem {
    let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
    Problem::invalid(format!("{}{line}: {reason}", path.display()), "correct that file, or move it away")
}
