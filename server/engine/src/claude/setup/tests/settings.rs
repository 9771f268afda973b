//! Reading the settings files, and checking what the CLI loaded.

use serde_json::{Value, json};

use super::{FOLDER_SETTINGS, Fixture, USER_SETTINGS, refusal};
use crate::claude::setup::{Setup, SetupOptions};

/// What `get_settings` answers when all went well.
fn response(setup: &Setup) -> Value {
    json!({"effective": setup.settings, "sources": [{"source": "flagSettings", "settings": setup.settings}]})
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let fixture = Fixture::new(&[]);
    let clean = "{\n\"model\": \"opus\",\n\"permissions\": {\"deny\": [\"Bash(make *)\"]}\n}\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for bytes in
        [clean.into(), windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        fixture.write(USER_SETTINGS, bytes);
        let setup = fixture.isolated().unwrap();
        assert_eq!(setup.settings["model"], "opus");
        assert_eq!(setup.deny, ["Bash(make *)"]);
    }
    for blank in ["", "\u{feff}", " \r\n"] {
        fixture.write(USER_SETTINGS, blank);
        assert!(fixture.isolated().unwrap().deny.is_empty());
    }
}

#[test]
fn a_mistake_names_its_file_and_line() {
    let fixture = Fixture::new(&[]);
    for (text, expected) in [
        ("{\r\n\"model\": \"opus\",\r\n}", "line 3: trailing comma"),
        ("\n\"secret-key\"", "line 2: expected a JSON object"),
        ("{\n\"model\": 5}", "line 2: model: expected a string"),
        (
            "{\"deny\": 1,\n\"permissions\": {\n\"deny\": \"Bash\"}}",
            "line 3: permissions.deny: expected a list of rules",
        ),
    ] {
        let path = fixture.write(USER_SETTINGS, text);
        assert_eq!(refusal(fixture.isolated()), format!("{}, {expected}", path.display()));
    }
}

#[test]
fn a_pipe_in_place_of_a_file_is_not_read() {
    let fixture = Fixture::new(&[]);
    fixture.shell(&fixture.host.env, "mkdir .claude; mkfifo .claude/settings.json");
    assert!(fixture.isolated().unwrap().deny.is_empty());
}

#[test]
fn rules_keep_their_meaning_outside_their_file() {
    let fixture = Fixture::new(&[]);
    fixture.write(USER_SETTINGS, r#"{"permissions": {"deny": ["Read(/a)", "Read(//b)", "Edit(~/c)", "Bash(/d *)"]}}"#);
    fixture.write(FOLDER_SETTINGS, r#"{"permissions": {"deny": ["Edit(/e/**)", "Read(./f)"], "allow": ["Bash(ls)"]}}"#);
    let own = ["Read(/g)".to_owned()];
    let setup = fixture.prepare(SetupOptions { deny: &own, ..fixture.options() }).unwrap();
    let short = |rules: Value| rules.to_string().replace(fixture.path("").to_str().unwrap(), "/root/");
    let expected =
        ["Read(//root/home/.claude/a)", "Read(//b)", "Edit(~/c)", "Bash(/d *)", "Edit(//root/repo/e/**)", "Read(./f)"];
    assert_eq!(short(json!(setup.deny)), json!(expected).to_string());
    assert_eq!(short(setup.settings["permissions"]["deny"][0].clone()), r#""Read(//root/repo/g)""#);
    assert!(setup.allow.is_empty());
    assert_eq!(fixture.trusted().unwrap().allow, ["Bash(ls)"]);
}

#[test]
fn the_users_commands_keep_their_names() {
    let fixture = Fixture::new(&[]);
    fixture.write("home/.claude/commands/git/push.md", "Push.");
    fixture.write("home/.claude/skills/pdf/SKILL.md", "\u{feff}---\r\nname: \"papers\"\r\n---\r\nname: compact\r\n");
    let (isolated, trusted) = (fixture.isolated().unwrap(), fixture.trusted().unwrap());
    for name in ["git:push", "pdf", "papers"] {
        assert_eq!(isolated.command_name(name), format!("user:{name}"));
        assert_eq!(isolated.shown_name(&isolated.command_name(name)), name);
        assert_eq!(trusted.command_name(name), name);
    }
    assert_eq!(isolated.command_name("compact"), "compact");
    assert_eq!(trusted.shown_name("user:pdf"), "user:pdf");
}

#[test]
fn verifying_fails_when_any_part_of_the_sandbox_is_missing() {
    let fixture = Fixture::new(&[]);
    let hidden = [fixture.host.data_dir.clone()];
    let setup = fixture.prepare(SetupOptions { trusted: true, hidden: &hidden, ..fixture.options() }).unwrap();
    assert_eq!(setup.verify(&response(&setup)), Ok(()));
    assert_eq!(refusal(setup.verify(&Value::Null)), "claude did not load Belay's settings");
    for (key, value) in [
        ("sandbox.enabled", Value::Null),
        ("sandbox.filesystem.disabled", json!(true)),
        ("sandbox.filesystem.denyRead", json!([])),
        ("env.CLAUDE_CODE_SIMPLE", json!("1")),
    ] {
        let mut response = response(&setup);
        *response["effective"].pointer_mut(&format!("/{}", key.replace('.', "/"))).unwrap() = value;
        assert_eq!(refusal(setup.verify(&response)), format!("claude did not apply Belay's setting {key}"));
    }
}

#[test]
fn verifying_refuses_an_opening_unless_it_is_void() {
    let fixture = Fixture::new(&[]);
    let setup = fixture.trusted().unwrap();
    let mut response = response(&setup);
    let folder = json!({"source": "projectSettings", "settings": {"sandbox": {"excludedCommands": ["make *"]}}});
    response["sources"].as_array_mut().unwrap().push(folder);
    assert!(refusal(setup.verify(&response)).starts_with("sandbox.excludedCommands in claude's projectSettings"));
    response["effective"]["sandbox"]["allowManagedExcludedCommandsOnly"] = true.into();
    assert_eq!(setup.verify(&response), Ok(()));
}

#[test]
fn verifying_reports_a_file_that_the_cli_dropped() {
    let fixture = Fixture::new(&[]);
    let path = fixture.write(FOLDER_SETTINGS, "{\n\"verbose\": \"yes\"}");
    let setup = fixture.trusted().unwrap();
    let mut response = response(&setup);
    response["errors"] = json!([{"file": path, "path": "verbose", "message": "Expected boolean"}]);
    assert_eq!(refusal(setup.verify(&response)), format!("{}, line 2: verbose: Expected boolean", path.display()));
}
