//! Decides who pays, and carries the user's provider and model into an isolated run.

use std::ffi::OsStr;

use belay_model::{Auth, Result};
use serde_json::{Map, Value};

use super::SetupOptions;
use super::environment::{is_on, matches};
use super::settings_file::{SettingsFiles, entries, mistake};
use crate::Environment;

/// Settings that name a command which prints or refreshes a credential.
pub(super) const HELPERS: &[&str] =
    &["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "proxyAuthHelper"];

type Shape = (fn(&Value) -> bool, &'static str);
const FLAG: Shape = (Value::is_boolean, "expected true or false");
const LIST: Shape = (Value::is_array, "expected a list");
const NUMBER: Shape = (Value::is_u64, "expected a whole number");
const OBJECT: Shape = (Value::is_object, "expected an object");
const TEXT: Shape = (Value::is_string, "expected a string");
const VARIOUS: Shape = (|_| true, "");

/// The user's other settings that an isolated run keeps. None of them runs anything.
const CARRIED: &[(&str, Shape)] = &[
    ("alwaysThinkingEnabled", FLAG),
    ("attribution", VARIOUS),
    ("availableModels", LIST),
    // Left at its default, the CLI would delete sessions that the user chose to keep.
    ("cleanupPeriodDays", NUMBER),
    ("effortLevel", TEXT),
    ("forceLoginMethod", TEXT),
    ("forceLoginOrgUUID", VARIOUS),
    ("includeCoAuthoredBy", FLAG),
    ("language", TEXT),
    ("maxEffortLevel", TEXT),
    ("model", TEXT),
    ("modelOverrides", OBJECT),
    ("modelSettings", OBJECT),
    ("skipWebFetchPreflight", FLAG),
];

/// What an isolated run keeps of the user's `env` block: how to reach the model, and what not to send.
const PROVIDER_VARIABLES: &[&str] = &[
    "ANTHROPIC_*",
    "API_TIMEOUT_MS",
    "AWS_*",
    "AZURE_*",
    "CLAUDE_CODE_API_KEY_HELPER_TTL_MS",
    "CLAUDE_CODE_CERT_STORE",
    "CLAUDE_CODE_CLIENT_*",
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_EFFORT_LEVEL",
    "CLAUDE_CODE_MAX_*",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_SKIP_*_AUTH",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    "CLOUD_ML_REGION",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_PROMPT_CACHING*",
    "DISABLE_TELEMETRY",
    "GCLOUD_PROJECT",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CLOUD_*",
    "MAX_THINKING_TOKENS",
    "NODE_EXTRA_CA_CERTS",
    "VERTEX_REGION_*",
    "*_PROXY",
    "*_proxy",
];

const KEYS: &[&str] = &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];

const CLOUD_SWITCHES: &[&str] = &[
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];

pub(super) struct Provider {
    pub settings: Map<String, Value>,
    /// Variables that a loaded settings file must not change. An empty one is unset.
    pub fixed: Vec<(String, String)>,
    pub has_key: bool,
    pub degraded_reason: Option<String>,
}

impl Provider {
    /// Leaves in `env` only the credentials that should pay.
    pub fn choose(options: &SetupOptions, files: &SettingsFiles, env: &mut Environment) -> Result<Self> {
        let subscription = options.auth == Some(Auth::Subscription);
        let mut settings = if options.trusted { Map::new() } else { carry(files, env)? };
        let mut fixed = Vec::new();
        if subscription {
            settings.insert("apiKeyHelper".into(), "".into());
            env.remove(OsStr::new(&helper_variable("apiKeyHelper")));
            for name in KEYS.iter().chain(CLOUD_SWITCHES) {
                env.remove(OsStr::new(name));
                fixed.push(((*name).to_owned(), String::new()));
            }
        }
        let has_key = !subscription && Effective { trusted: options.trusted, files, env }.has_key();
        let degraded_reason = (options.auth == Some(Auth::ApiKey) && !has_key).then(|| {
            "an API key was asked for, but neither ANTHROPIC_API_KEY nor apiKeyHelper is set, so your login pays".into()
        });
        Ok(Self { settings, fixed, has_key, degraded_reason })
    }
}

pub(super) fn is_provider_variable(name: &str) -> bool {
    matches(PROVIDER_VARIABLES, name) || CLOUD_SWITCHES.contains(&name)
}

/// Whether an isolated run keeps this setting of the user's.
pub(super) fn is_carried(key: &str) -> bool {
    shape_of(key).is_some()
}

fn shape_of(key: &str) -> Option<Shape> {
    let carried = CARRIED.iter().find(|(name, _)| *name == key).map(|(_, shape)| *shape);
    carried.or(HELPERS.contains(&key).then_some(TEXT))
}

pub(super) fn helper_variables() -> impl Iterator<Item = String> {
    HELPERS.iter().map(|key| helper_variable(key))
}

fn helper_variable(key: &str) -> String {
    format!("BELAY_HELPER_{}", key.to_uppercase())
}

fn carry(files: &SettingsFiles, env: &mut Environment) -> Result<Map<String, Value>> {
    let mut settings = Map::new();
    for (key, value) in entries(&files.user.json) {
        let Some((fits, expected)) = shape_of(key) else { continue };
        // The CLI would refuse to start, and blame Belay's file.
        if !fits(value) {
            return Err(mistake(&files.user.path, key, expected));
        }
        let value = match value.as_str() {
            // A helper's text may hold a key, so it travels in the environment and stays out of the file.
            Some(command) if HELPERS.contains(&key) && !command.is_empty() => {
                env.insert(helper_variable(key).into(), command.into());
                format!("eval \"${}\"", helper_variable(key)).into()
            }
            _ => value.clone(),
        };
        settings.insert(key.to_owned(), value);
    }
    Ok(settings)
}

/// The variables and the helper that the CLI would end up with.
pub(super) struct Effective<'a> {
    pub trusted: bool,
    pub files: &'a SettingsFiles,
    pub env: &'a Environment,
}

impl Effective<'_> {
    /// `None` if it is unset or blank.
    pub fn variable(&self, name: &str) -> Option<String> {
        // An isolated run's `env` already holds what it takes from the settings.
        let files = self.files.all().filter(|_| self.trusted);
        let configured = files.flat_map(|file| file.variables()).filter(|(it, _)| *it == name);
        let inherited = self.env.get(OsStr::new(name)).map(|value| value.to_string_lossy().into_owned());
        configured.last().map(|(_, value)| value).or(inherited).filter(|value| !value.trim().is_empty())
    }

    pub fn helper(&self) -> Option<&str> {
        let helpers = self.files.loaded(self.trusted).filter_map(|file| file.json["apiKeyHelper"].as_str());
        helpers.last().filter(|helper| !helper.is_empty())
    }

    pub fn uses_cloud(&self) -> bool {
        CLOUD_SWITCHES.iter().any(|name| self.variable(name).is_some_and(|value| is_on(&value)))
    }

    fn has_key(&self) -> bool {
        self.helper().is_some() || KEYS.iter().any(|name| self.variable(name).is_some()) || self.uses_cloud()
    }
}
