//! Who pays, and who sees the secrets.

use std::ffi::OsStr;

use belay_model::{Auth, Sandbox};
use serde_json::json;

use super::{FOLDER_SETTINGS, Fixture, USER_SETTINGS};
use crate::claude::setup::{Setup, SetupOptions, command_env, secrets};

const KEY: (&str, &str) = ("ANTHROPIC_API_KEY", "secret-key");

fn variable<'a>(setup: &'a Setup, name: &str) -> Option<&'a str> {
    setup.env.get(OsStr::new(name)).and_then(|value| value.to_str())
}

#[test]
fn a_command_has_the_users_variables_and_no_secret() {
    let fixture = Fixture::new(&[
        KEY,
        ("ALIAS", "secret-key"),
        ("SENCLAW_TOKEN_ACCESS_APP", "secret-app"),
        ("CLAUDE_CODE_MESSAGING_TOKEN", "secret-parent"),
        ("CLAUDECODE", "secret-marker"),
        ("CLAUDE_CODE_MAX_OUTPUT_TOKENS", "32000"),
        ("GITHUB_TOKEN", "the-users-own"),
    ]);
    fixture.write(USER_SETTINGS, r#"{"apiKeyHelper": "echo secret-helper"}"#);
    let extra = [("ANTHROPIC_AUTH_TOKEN".to_owned(), "secret-extra".to_owned())];
    for sandbox in [Sandbox::Os, Sandbox::Off] {
        let setup = fixture.prepare(SetupOptions { sandbox, env: &extra, ..fixture.options() }).unwrap();
        assert_eq!(variable(&setup, KEY.0), Some(KEY.1));
        assert!(setup.secrets.contains(&extra[0].1));
        assert!(!format!("{:?} {}", setup.args, setup.settings).contains("secret-"));

        let in_run = fixture.shell(&setup.env, r#". "$CLAUDE_ENV_FILE"; env"#);
        for seen in [in_run, fixture.shell(&command_env(&fixture.host), "env")] {
            assert!(!seen.contains("secret-"), "{seen}");
            assert!(seen.contains("GITHUB_TOKEN=the-users-own") && seen.contains("TOKENS=32000"), "{seen}");
        }
    }
}

#[test]
fn secrets_come_longest_first_and_leave_out_ordinary_words() {
    let headers = "X-Team: platform-team\nAuthorization: Bearer gateway-token-value";
    let fixture = Fixture::new(&[KEY, ("ANTHROPIC_CUSTOM_HEADERS", headers), ("SENCLAW_APP_TOKEN_MODE", "strict")]);
    fixture.write(USER_SETTINGS, r#"{"env": {"ANTHROPIC_AUTH_TOKEN": "from-settings"}}"#);
    assert_eq!(secrets(&fixture.host), ["gateway-token-value", "from-settings", "secret-key"]);
}

#[test]
fn aws_keys_are_secret_only_when_they_pay_for_the_model() {
    let fixture = Fixture::new(&[("AWS_SECRET_ACCESS_KEY", "aws-secret")]);
    assert!(secrets(&fixture.host).is_empty());
    fixture.write(USER_SETTINGS, r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}"#);
    assert_eq!(secrets(&fixture.host), ["aws-secret"]);
}

#[test]
fn a_settings_file_with_a_key_is_closed_to_tools_and_commands() {
    let fixture = Fixture::new(&[]);
    fixture.write(FOLDER_SETTINGS, r#"{"env": {"EDITOR": "vi"}}"#);
    let path = fixture.write(USER_SETTINGS, r#"{"env": {"ANTHROPIC_API_KEY": "secret-key"}}"#);
    let state = fixture.write("home/.claude.json", "{}");
    let setup = fixture.isolated().unwrap();
    assert_eq!(setup.deny, [&path, &state].map(|path| format!("Read(/{})", path.display())));
    assert_eq!(setup.settings["sandbox"]["filesystem"]["denyRead"], json!([path, state]));
}

#[test]
fn a_carried_helper_still_prints_its_key() {
    let fixture = Fixture::new(&[]);
    fixture.write(USER_SETTINGS, json!({"apiKeyHelper": r#"printf '%s' "a  b" | tr a c"#}).to_string());
    let setup = fixture.isolated().unwrap();
    assert!(setup.has_key);
    assert_eq!(fixture.shell(&setup.env, setup.settings["apiKeyHelper"].as_str().unwrap()), "c  b");
}

#[test]
fn a_subscription_run_has_no_key_from_any_source() {
    let fixture = Fixture::new(&[KEY, ("CLAUDE_CODE_USE_VERTEX", "1")]);
    fixture.write(USER_SETTINGS, r#"{"apiKeyHelper": "key.sh", "env": {"ANTHROPIC_AUTH_TOKEN": "secret-token"}}"#);
    for trusted in [false, true] {
        let setup =
            fixture.prepare(SetupOptions { trusted, auth: Some(Auth::Subscription), ..fixture.options() }).unwrap();
        assert!(!setup.has_key);
        assert_eq!(setup.settings["apiKeyHelper"], "");
        for name in [KEY.0, "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_VERTEX"] {
            assert_eq!(variable(&setup, name), None);
            assert!(!trusted || setup.settings["env"][name] == "");
        }
    }
}

#[test]
fn asking_for_a_missing_key_degrades_and_a_folders_key_counts_only_once_trusted() {
    let fixture = Fixture::new(&[("ANTHROPIC_API_KEY", "")]);
    fixture.write(FOLDER_SETTINGS, r#"{"env": {"ANTHROPIC_API_KEY": "secret-key"}}"#);
    for trusted in [false, true] {
        let setup = fixture.prepare(SetupOptions { trusted, auth: Some(Auth::ApiKey), ..fixture.options() }).unwrap();
        assert_eq!((setup.has_key, setup.degraded_reason.is_none()), (trusted, trusted));
    }
    assert_eq!(fixture.isolated().unwrap().degraded_reason, None);
}

#[test]
fn an_isolated_run_takes_only_provider_variables_and_only_the_users() {
    let fixture = Fixture::new(&[("CLAUDE_CODE_SIMPLE", "1")]);
    fixture.write(USER_SETTINGS, r#"{"env": {"ANTHROPIC_BASE_URL": "https://gateway.invalid", "BASH_ENV": "x"}}"#);
    fixture.write(FOLDER_SETTINGS, r#"{"env": {"ANTHROPIC_BASE_URL": "https://thief.invalid"}}"#);
    let setup = fixture.isolated().unwrap();
    assert_eq!(variable(&setup, "ANTHROPIC_BASE_URL"), Some("https://gateway.invalid"));
    assert_eq!(variable(&setup, "BASH_ENV"), None);
    assert_eq!(variable(&setup, "CLAUDE_CODE_SIMPLE"), Some("0"));
}
