//! Compares the settings that a launched `claude` reports with those that it was given.

use std::path::Path;

use belay_model::{Problem, Result};
use serde_json::Value;

use super::provider::is_carried;
use super::settings_file::{SettingsFiles, entries, mistake};

/// Openings in the sandbox that no stronger setting can close again, each with the lock that voids it.
const OPENINGS: &[(&str, Option<&str>)] = &[
    ("/sandbox/excludedCommands", Some("/sandbox/allowManagedExcludedCommandsOnly")),
    ("/sandbox/filesystem/allowRead", Some("/sandbox/filesystem/allowManagedReadPathsOnly")),
    ("/sandbox/network/httpProxyPort", None),
    ("/sandbox/network/socksProxyPort", None),
    #[cfg(target_os = "macos")]
    ("/sandbox/network/allowLocalPorts", None),
    #[cfg(target_os = "macos")]
    ("/sandbox/network/allowMachLookup", None),
    #[cfg(target_os = "macos")]
    ("/sandbox/network/allowUnixSockets", None),
];

pub(super) fn loaded(given: &Value, files: &SettingsFiles, response: &Value) -> Result<()> {
    let sources = || response["sources"].as_array().into_iter().flatten();
    let is_loaded = |name: &str| sources().any(|source| source["source"] == name);
    if !is_loaded("flagSettings") {
        return Err(rejection(files, response));
    }
    if let Some(key) =
        ["sandbox", "env"].iter().find_map(|key| difference(key, &given[key], &response["effective"][key]))
    {
        return Err(Problem::unavailable(
            format!("claude did not apply Belay's setting {key}"),
            "update claude; if an administrator manages its settings, ask them about that one",
        ));
    }
    if let Some(problem) = dropped_file(files, response) {
        return Err(problem);
    }
    if given["sandbox"]["enabled"] == true {
        // What an administrator opens is not Belay's to refuse.
        let mut theirs = sources().filter(|source| source["source"] != "policySettings");
        theirs.try_for_each(|source| leaves_closed(source, &response["effective"]))?;
    }
    Ok(())
}

/// The first key at which `effective` lacks what was given. Lists may have grown, and false may be left out.
fn difference(key: &str, given: &Value, effective: &Value) -> Option<String> {
    let holds = match given {
        Value::Object(_) => {
            return entries(given)
                .find_map(|(name, value)| difference(&format!("{key}.{name}"), value, &effective[name]));
        }
        Value::Array(items) => items.iter().all(|item| effective.as_array().is_some_and(|list| list.contains(item))),
        Value::Null => true,
        // A CLI from before these two keys has no weaker choice to offer.
        _ if effective.is_null() => *given == false || ["sandbox.limits", "sandbox.credentials.preset"].contains(&key),
        _ => given == effective,
    };
    (!holds).then(|| key.to_owned())
}

/// Why the CLI refused Belay's settings. A bad value there has usually been carried over from the user's.
fn rejection(files: &SettingsFiles, response: &Value) -> Problem {
    let carried = errors(response).find(|(_, key, _)| key.split('.').next().is_some_and(is_carried));
    if let Some((_, key, reason)) = carried {
        return mistake(&files.user.path, key, reason);
    }
    let cause = errors(response).next().map(|(_, key, reason)| format!(" ({key}: {reason})")).unwrap_or_default();
    Problem::unavailable(format!("claude did not load Belay's settings{cause}"), "correct that value, or update claude")
}

/// A trusted run that silently lacked a file would lack its hooks and its provider too.
fn dropped_file(files: &SettingsFiles, response: &Value) -> Option<Problem> {
    let mut theirs = errors(response).filter(|(path, ..)| files.all().any(|file| file.path == *path));
    theirs.next().map(|(path, key, reason)| mistake(path, key, reason))
}

fn leaves_closed(source: &Value, effective: &Value) -> Result<()> {
    for (pointer, lock) in OPENINGS {
        let is_set = source["settings"]
            .pointer(pointer)
            .is_some_and(|value| value.as_array().is_none_or(|list| !list.is_empty()));
        let is_void = lock.and_then(|lock| effective.pointer(lock)).is_some_and(|locked| *locked == true);
        if is_set && !is_void {
            let (key, source) = (pointer[1..].replace('/', "."), source["source"].as_str().unwrap_or("settings"));
            return Err(Problem::conflict(
                format!("{key} in claude's {source} would open the sandbox"),
                "remove that setting, or leave the workspace isolated",
            ));
        }
    }
    Ok(())
}

/// Each is a file, a key and a reason.
fn errors(response: &Value) -> impl Iterator<Item = (&Path, &str, &str)> {
    response["errors"].as_array().into_iter().flatten().map(|error| {
        let text = |name: &str| error[name].as_str().unwrap_or_default();
        (Path::new(text("file")), text("path"), text("message"))
    })
}
