//! Takes from an agent what its bounds deny it: the real key, the user's environment and their home folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use belay_model::{Problem, Result};

use super::SetupOptions;
use super::environment::{Secrets, command_env, matches};
use super::provider::{Effective, Provider};
use super::settings_file::SettingsFiles;
use crate::Environment;
use crate::proxy::{self, Credential, Door, Upstream};

const PROVIDER_URL: &str = "https://api.anthropic.com";
const LOGIN_TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";
const LOGIN_TOKEN_START: &str = "sk-ant-oat";

const KEPT_WHEN_SEALED: &[&str] = &["PATH", "LANG", "TZ"];
/// The image has its own PATH. The user's choice of model still holds.
const KEPT_IN_A_CONTAINER: &[&str] =
    &["LANG", "TZ", "ANTHROPIC_BASE_URL", "ANTHROPIC_*MODEL", "CLAUDE_CODE_MAX_*", "CLAUDE_CODE_SUBAGENT_MODEL"];

const SET_WHEN_PRIVATE: &[(&str, &str)] =
    &[("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"), ("DISABLE_AUTOUPDATER", "1")];
const SET_WHEN_SEALED: &[(&str, &str)] = &[
    ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
    ("CLAUDE_CODE_DISABLE_CRON", "1"),
    ("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS", "1"),
    ("ENABLE_TOOL_SEARCH", "false"),
    ("MAX_MCP_OUTPUT_TOKENS", "400000"),
];

/// `home` is present if the agent has one of its own. Returns what the proxy must serve, if it is to be used.
pub(super) fn apply(
    options: &SetupOptions,
    files: &SettingsFiles,
    secrets: &Secrets,
    (temp_dir, home): (&Path, Option<&Path>),
    provider: &mut Provider,
    env: &mut Environment,
) -> Result<Option<Upstream>> {
    let Some(door) = options.door else { return Ok(None) };
    let upstream = if provider.has_key { upstream(options, files, env)? } else { None };
    if upstream.is_none() {
        check_payer(options)?;
    }
    if let Some(home) = home {
        crate::create_private_dir(&home.join(".claude"))?;
        make_private(options, home, env);
    }
    if options.bounds.seal.is_some() {
        provider.settings.clear();
    }
    if upstream.is_some() {
        env.retain(|name, _| !secrets.names.contains(name.to_string_lossy().as_ref()));
        point_at(door, options, temp_dir, provider, env);
    }
    Ok(upstream)
}

/// The provider as the proxy should reach it. `None` if no key pays, or one that the proxy cannot stand in for.
fn upstream(options: &SetupOptions, files: &SettingsFiles, env: &Environment) -> Result<Option<Upstream>> {
    let effective = Effective { trusted: options.trusted, files, env };
    let value = |name: &str| effective.variable(name);
    let (key, bearer) = (value("ANTHROPIC_API_KEY"), value("ANTHROPIC_AUTH_TOKEN"));
    if effective.uses_cloud() || key.iter().chain(&bearer).any(|it| it.starts_with(LOGIN_TOKEN_START)) {
        return Ok(None);
    }
    let credential = match effective.helper() {
        _ if key.is_some() || bearer.is_some() => Credential::Fixed { key, bearer },
        Some(command) => {
            let (folder, env) = (options.workspace.to_owned(), command_env(options.host));
            Credential::Helper { command: command.to_owned(), folder, env, last: Default::default() }
        }
        None => return Ok(None),
    };
    let url = value("ANTHROPIC_BASE_URL").unwrap_or(PROVIDER_URL.to_owned()).parse::<reqwest::Url>().ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Problem::unavailable("ANTHROPIC_BASE_URL is not an http or https address", "correct it, or unset it")
    })?;
    let either_case = |name: &str| value(name).or_else(|| value(&name.to_uppercase()));
    let via = either_case("https_proxy").or_else(|| either_case("http_proxy"));
    Ok(Some(Upstream {
        url,
        credential,
        custom_headers: value("ANTHROPIC_CUSTOM_HEADERS").unwrap_or_default(),
        via: via.map(|via| (via, format!("localhost,127.0.0.1,{}", either_case("no_proxy").unwrap_or_default()))),
        extra_certificates: value("NODE_EXTRA_CA_CERTS").map(PathBuf::from),
    }))
}

/// A login stays in the user's home folder, so an agent that is kept from there needs something else to pay.
fn check_payer(options: &SetupOptions) -> Result<()> {
    let has_token = options.env.iter().any(|(name, value)| name == LOGIN_TOKEN && !value.is_empty());
    if options.bounds.seal.is_some() {
        let hint = "set ANTHROPIC_API_KEY or apiKeyHelper; a login or a cloud account cannot pay for one";
        Err(Problem::unavailable("a sealed run needs an API key", hint))
    } else if options.bounds.container.is_some() && !has_token {
        let hint = format!("set ANTHROPIC_API_KEY, or pass a token of your own as {LOGIN_TOKEN} with --env-file");
        Err(Problem::unavailable("a run in a container needs an API key or a token", hint))
    } else {
        Ok(())
    }
}

fn make_private(options: &SetupOptions, home: &Path, env: &mut Environment) {
    let sealed = options.bounds.seal.is_some();
    let kept = if sealed { KEPT_WHEN_SEALED } else { KEPT_IN_A_CONTAINER };
    let is_given = |name: &str| options.env.iter().any(|(given, _)| given == name);
    env.retain(|name, _| name.to_str().is_some_and(|name| matches(kept, name) || is_given(name)));
    env.extend([("HOME".into(), home.into()), ("CLAUDE_CONFIG_DIR".into(), home.join(".claude").into())]);
    let set = SET_WHEN_PRIVATE.iter().chain(SET_WHEN_SEALED.iter().filter(|_| sealed));
    env.extend(set.map(|(name, value)| (name.into(), value.into())));
}

/// Leaves the agent no credential but the run's own key, and no provider but the proxy.
fn point_at(door: &Door, options: &SetupOptions, temp_dir: &Path, provider: &mut Provider, env: &mut Environment) {
    let (host, socket) = match options.bounds.container {
        None => ("127.0.0.1", None),
        Some(_) if cfg!(target_os = "linux") => ("localhost", Some(temp_dir.join(proxy::SOCKET))),
        // Elsewhere the engine is a virtual machine, which a socket does not cross. Podman knows this name too.
        Some(_) => ("host.docker.internal", None),
    };
    let mut variables = vec![
        ("ANTHROPIC_API_KEY", door.key.clone()),
        ("ANTHROPIC_BASE_URL", format!("http://{host}:{}", door.port)),
        ("ANTHROPIC_UNIX_SOCKET", socket.map(|socket| socket.display().to_string()).unwrap_or_default()),
    ];
    variables
        .extend(["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", LOGIN_TOKEN].map(|name| (name, String::new())));
    let exempt = ["no_proxy", "NO_PROXY"].iter().find_map(|name| env.get(OsStr::new(name))?.to_str());
    let exempt = match exempt {
        Some("*") => "*".to_owned(),
        exempt => exempt.into_iter().chain([host]).collect::<Vec<_>>().join(","),
    };
    variables.extend(["no_proxy", "NO_PROXY"].map(|name| (name, exempt.clone())));

    for (name, value) in variables {
        match value.as_str() {
            "" => env.remove(OsStr::new(name)),
            value => env.insert(name.into(), value.into()),
        };
        provider.fixed.push((name.to_owned(), value));
    }
    provider.settings.insert("apiKeyHelper".into(), "".into());
}
