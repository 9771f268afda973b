//! Sorts variables into the user's own, secrets, and those that a parent Claude session left behind.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use super::SetupOptions;
use super::provider::{helper_variables, is_provider_variable};
use super::settings_file::{SettingsFile, SettingsFiles};
use crate::{Environment, Host};

/// Shorter values are placeholders, and redacting them would mangle ordinary text.
const MIN_SECRET_LENGTH: usize = 8;

/// What `claude` needs and its commands must not see. A `*` stands for any text.
const MODEL_CREDENTIALS: &[&str] = &[
    "ANTHROPIC_*KEY",
    "ANTHROPIC_*TOKEN",
    "ANTHROPIC_*SECRET",
    "ANTHROPIC_CUSTOM_HEADERS",
    "AWS_BEARER_TOKEN_BEDROCK",
    "CLAUDE_*_TOKEN",
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
    "BELAY_HELPER_*",
];

/// Model credentials only where Bedrock serves the model. Elsewhere they are the user's, for the user's tools.
const AWS_CREDENTIALS: &[&str] = &["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

const PARENT_SESSION: &[&str] = &[
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_AGENT_SDK_*",
    "CLAUDE_CODE_*_FILE_DESCRIPTOR",
    "CLAUDE_CODE_CHILD_*",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_HOST_*",
    "CLAUDE_CODE_MESSAGING_*",
    "CLAUDE_CODE_PERSONS_*",
    "CLAUDE_CODE_PLUGIN_DIRS",
    "CLAUDE_CODE_REMOTE*",
    "CLAUDE_CODE_RESUME_*",
    "CLAUDE_CODE_SANDBOXED",
    "CLAUDE_CODE_SDK_*",
    "CLAUDE_CODE_SESSION_*",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_*",
    "CLAUDE_CODE_TASK_LIST_ID",
    "CLAUDE_CODE_TMPDIR",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_JOB_DIR",
    "CLAUDE_PID",
    "CLAUDE_PLUGIN_*",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_SESSION_*",
    "CLAUDE_TMPDIR",
    "SANDBOX_RUNTIME",
];

/// The secrets in a set of variables.
pub(super) struct Secrets {
    /// Variables to keep from commands, including those that copy a secret under another name.
    pub names: BTreeSet<String>,
    /// Longest first, so that redacting one never leaves part of another.
    pub values: Vec<String>,
}

impl Secrets {
    pub fn of_run(options: &SetupOptions, files: &SettingsFiles) -> Self {
        let mut secrets = Self::among(options.host, files.loaded(options.trusted), options.env);
        // A shell's start-up files may export these although Belay never saw them.
        let usual = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
        secrets.names.extend(usual.map(str::to_owned));
        secrets.names.extend(helper_variables());
        // The names go into a script. A shell cannot unset any others, and most do not pass them on.
        secrets.names.retain(|name| is_shell_name(name));
        secrets
    }

    fn of_host(host: &Host) -> Self {
        // A broken settings file is reported when a run starts.
        Self::among(host, SettingsFile::of_user(host).iter(), &[])
    }

    pub fn among<'a>(host: &Host, files: impl Iterator<Item = &'a SettingsFile>, extra: &[(String, String)]) -> Self {
        let text = |text: &OsStr| text.to_string_lossy().into_owned();
        let variables: Vec<_> = (host.env.iter().map(|(name, value)| (text(name), text(value))))
            .chain(files.flat_map(SettingsFile::variables).map(|(name, value)| (name.to_owned(), value)))
            .chain(extra.iter().cloned())
            .collect();
        let on_aws = variables.iter().any(|(name, value)| name == "CLAUDE_CODE_USE_BEDROCK" && is_on(value));
        let is_secret = |name: &str| is_secret(name) || (on_aws && matches(AWS_CREDENTIALS, name));

        let mut values: Vec<_> = (variables.iter().filter(|(name, _)| is_secret(name)))
            .flat_map(|(name, value)| secret_parts(name, value))
            .filter(|value| value.len() >= MIN_SECRET_LENGTH)
            .map(str::to_owned)
            .collect();
        values.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        values.dedup();
        let copies_one = |value: &str| values.iter().any(|secret| value.trim_start_matches("Bearer ") == secret);
        let names = variables.iter().filter(|(name, value)| is_secret(name) || copies_one(value));
        Self { names: names.map(|(name, _)| name.clone()).collect(), values }
    }
}

/// The secret values in Belay's environment and in the user's `claude` settings, longest first.
pub fn secrets(host: &Host) -> Vec<String> {
    Secrets::of_host(host).values
}

/// The user's environment without secrets or a parent session's variables.
pub fn command_env(host: &Host) -> Environment {
    let secrets = Secrets::of_host(host);
    let mut env = interactive_env(host);
    env.retain(|name, _| !secrets.names.contains(name.to_string_lossy().as_ref()));
    env
}

/// The environment of `claude` itself, which still holds the model's credentials.
pub(super) fn launch_env(options: &SetupOptions, files: &SettingsFiles) -> Environment {
    let mut env = interactive_env(options.host);
    if !options.trusted {
        let provider = files.user.variables().filter(|(name, _)| is_provider_variable(name));
        env.extend(provider.map(|(name, value)| (name.into(), value.into())));
    }
    env.extend(options.env.iter().map(|(name, value)| (name.into(), value.into())));
    env
}

/// What Belay relies on, and so neither the user nor a folder can change.
pub(super) fn pinned_variables(prelude: &Path, temp_dir: &Path) -> Vec<(String, String)> {
    let variables = [
        ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
        // The transcript is on disk by the time that a turn ends.
        ("CLAUDE_CODE_EAGER_FLUSH", "1"),
        ("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1"),
        ("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1"),
        ("CLAUDE_CODE_NO_MODEL_FALLBACK", "1"),
        // The same as `--bare`, which skips the gate's hook.
        ("CLAUDE_CODE_SIMPLE", "0"),
        // It leaves empty files all over the workspace.
        ("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "0"),
        ("CLAUDE_CODE_TMPDIR", &temp_dir.to_string_lossy()),
        ("CLAUDE_ENV_FILE", &prelude.to_string_lossy()),
    ];
    variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

pub(super) fn holds_secret(file: &SettingsFile) -> bool {
    let is_secret = |name| is_secret(name) || matches(AWS_CREDENTIALS, name);
    // A helper can be as plain as `echo KEY`.
    file.variables().any(|(name, value)| is_secret(name) && !value.is_empty())
        || file.json["apiKeyHelper"]
            .as_str()
            .is_some_and(|helper| helper.contains("sk-") || helper.starts_with("echo "))
}

/// Whether the CLI reads `value` as true.
pub(super) fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].iter().any(|word| value.trim().eq_ignore_ascii_case(word))
}

pub(super) fn matches(patterns: &[&str], name: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == *pattern,
    })
}

/// The environment of the user's own interactive `claude`: theirs, with the model's credentials.
pub fn interactive_env(host: &Host) -> Environment {
    let mut env = host.env.clone();
    env.retain(|name, _| !name.to_str().is_some_and(|name| matches(PARENT_SESSION, name) || is_service_token(name)));
    // Under SenClaw, this is Belay's own port, which a dev server would try to take.
    if host.var("SENCLAW_SPACE_APP_ID").is_some() {
        env.remove(OsStr::new("PORT"));
    }
    // A relative folder would otherwise be looked for in the workspace.
    if host.var("CLAUDE_CONFIG_DIR").is_some() {
        env.insert("CLAUDE_CONFIG_DIR".into(), host.claude_config_dir.clone().into());
    }
    env
}

fn is_secret(name: &str) -> bool {
    matches(MODEL_CREDENTIALS, name) || is_service_token(name)
}

fn is_service_token(name: &str) -> bool {
    matches(&["BELAY_*", "SENCLAW_*"], name) && name.split('_').any(|word| ["KEY", "SECRET", "TOKEN"].contains(&word))
}

fn is_shell_name(name: &str) -> bool {
    let is_letter = |character: char| character.is_ascii_alphabetic() || character == '_';
    name.starts_with(is_letter) && name.chars().all(|character| is_letter(character) || character.is_ascii_digit())
}

fn secret_parts<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    if name != "ANTHROPIC_CUSTOM_HEADERS" {
        return vec![value.trim()];
    }
    // Other headers name a team or a project, words that also appear in the work itself.
    let is_credential =
        |header: &str| ["auth", "key", "secret", "token"].iter().any(|word| header.to_lowercase().contains(word));
    let headers = value.lines().filter_map(|line| line.split_once(':')).filter(|(header, _)| is_credential(header));
    headers.filter_map(|(_, value)| value.split_whitespace().last()).collect()
}
