//! Takes the permission rules out of `claude`'s settings, in a form that means the same outside their file.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::SetupOptions;
use super::settings_file::{SettingsFile, SettingsFiles};
use crate::gate::{EDITING_TOOLS, READING_TOOLS, escape, listed};

/// A place that a settings file would open to sandboxed commands.
pub(super) struct WriteGrant {
    pub path: PathBuf,
    pub file: PathBuf,
    pub key: &'static str,
}

/// A folder's deny rules hold even while it is isolated, since they can only take away.
pub(super) fn denied(files: &SettingsFiles) -> Vec<String> {
    let secret_files = files.holding_secrets().map(|path| format!("Read(/{})", escaped(path)));
    unique(rules_at(files, "/permissions/deny").chain(secret_files))
}

pub(super) fn allowed(files: &SettingsFiles) -> Vec<String> {
    unique(rules_at(files, "/permissions/allow"))
}

/// The CLI's own deny list. It also covers what the hook never sees, such as `@path` in a prompt.
pub(super) fn second_line(options: &SetupOptions, from_settings: &[String]) -> Vec<String> {
    // The CLI would take `/path` to start at the settings file that Belay writes.
    let own = options.deny.iter().map(|rule| anchored(rule, options.workspace));
    let hidden = options.hidden.iter().map(|path| format!("Read(/{}/**)", escaped(path)));
    unique(own.chain(from_settings.iter().cloned()).chain(hidden))
}

pub(super) fn write_grants(options: &SetupOptions, files: &SettingsFiles) -> Vec<WriteGrant> {
    let mut grants = Vec::new();
    for file in files.all() {
        let mut grant = |key, base: &Path, pattern: &str| {
            let path = fixed_part(pattern, base, &options.host.home);
            grants.push(WriteGrant { path, file: file.path.clone(), key });
        };
        for rule in file.strings("/permissions/allow").map(|rule| anchored(rule, &file.root)) {
            if let Some(pattern) = split(&rule).filter(|(tool, _)| listed(EDITING_TOOLS, tool)).map(|(_, it)| it) {
                grant("permissions.allow", options.workspace, pattern);
            }
        }
        for folder in file.strings("/permissions/additionalDirectories") {
            grant("permissions.additionalDirectories", options.workspace, folder);
        }
        for pattern in file.strings("/sandbox/filesystem/allowWrite") {
            grant("sandbox.filesystem.allowWrite", &file.root, pattern);
        }
        for pattern in allow_entries(file) {
            grant("sandbox.filesystem.allow", &file.root, pattern);
        }
    }
    grants
}

/// Each entry is a path, or an object whose `path` is one or several.
fn allow_entries(file: &SettingsFile) -> impl Iterator<Item = &str> {
    let entries = file.json["sandbox"]["filesystem"]["allow"].as_array().into_iter().flatten();
    let paths = entries.map(|entry| entry.get("path").unwrap_or(entry));
    paths.flat_map(|path| path.as_array().map_or(std::slice::from_ref(path), Vec::as_slice)).filter_map(Value::as_str)
}

fn rules_at<'a>(files: &'a SettingsFiles, pointer: &'a str) -> impl Iterator<Item = String> {
    files.all().flat_map(move |file| file.strings(pointer).map(|rule| anchored(rule, &file.root)))
}

/// Turns `Tool(/path)`, which starts at `root`, into `Tool(//root/path)`.
fn anchored(rule: &str, root: &Path) -> String {
    let takes_path = |tool| listed(EDITING_TOOLS, tool) || listed(READING_TOOLS, tool);
    match split(rule) {
        Some((tool, path)) if takes_path(tool) && path.starts_with('/') && !path.starts_with("//") => {
            format!("{tool}(/{}{path})", escaped(root).trim_end_matches('/'))
        }
        _ => rule.to_owned(),
    }
}

fn split(rule: &str) -> Option<(&str, &str)> {
    rule.trim().strip_suffix(')')?.split_once('(')
}

/// A path as a pattern that matches only itself.
pub(super) fn escaped(path: &Path) -> String {
    escape(&path.to_string_lossy(), "*?[]")
}

/// The real path of the part of `pattern` that comes before its first wildcard.
fn fixed_part(pattern: &str, base: &Path, home: &Path) -> PathBuf {
    let pattern = Path::new(pattern);
    let (mut path, rest) = pattern.strip_prefix("~").map_or((base.to_owned(), pattern), |rest| (home.to_owned(), rest));
    for part in rest.components().take_while(|part| !part.as_os_str().to_string_lossy().contains(['*', '?'])) {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            _ => path.push(part.as_os_str().to_string_lossy().replace('\\', "")),
        }
    }
    path.canonicalize().unwrap_or(path)
}

fn unique(rules: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    rules.filter(|rule| seen.insert(rule.clone())).collect()
}
