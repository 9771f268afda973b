//! What the survey lists, and when its fingerprint changes.

use serde_json::json;

use super::{FOLDER_SETTINGS, Fixture, USER_SETTINGS};
use crate::claude::setup::survey;

fn hook(command: &str) -> String {
    json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}).to_string()
}

fn fingerprint(fixture: &Fixture) -> String {
    survey(&fixture.host, &fixture.workspace).unwrap().fingerprint
}

#[test]
fn lists_what_the_folder_and_the_machine_add_and_no_secret() {
    let fixture = Fixture::new(&[("ANTHROPIC_API_KEY", "secret-key")]);
    fixture.write("repo/CLAUDE.md", "Be brief.");
    fixture.write("repo/.claude/commands/git/push.md", "Push.");
    fixture.write("repo/.claude/skills/pdf/SKILL.md", "Read.");
    fixture
        .write("repo/.mcp.json", r#"{"mcpServers": {"db": {"url": "https://me:secret@db.invalid/secret?k=secret"}}}"#);
    fixture.write(FOLDER_SETTINGS, r#"{"env": {"MODE": "secret"}, "permissions": {"allow": ["Bash(ls)"]}}"#);
    fixture.write(USER_SETTINGS, hook("notify secret-key\u{1b}[2J"));
    fixture.write("home/.claude/commands/mine.md", "Works in an isolated run too.");
    let servers = |name: &str| json!({"mcpServers": {name: {"command": "serve", "args": ["-q"]}}});
    let projects = json!({fixture.workspace.to_str().unwrap(): servers("here"), "/elsewhere": servers("there")});
    fixture.write("home/.claude.json", json!({"projects": projects}).to_string());

    let additions = survey(&fixture.host, &fixture.workspace).unwrap().additions;
    let listed: Vec<_> = additions.iter().map(|addition| format!("{} {}", addition.kind, addition.name)).collect();
    let expected = [
        "instructions CLAUDE.md",
        "command git:push",
        "skill pdf",
        "MCP server db: db.invalid",
        "hook Stop: notify [redacted] [2J",
        "variable MODE",
        "allow rule Bash(ls)",
        "MCP server here: serve -q",
    ];
    assert_eq!(listed, expected);
}

#[test]
fn the_fingerprint_changes_with_each_thing_that_executes() {
    let fixture = Fixture::new(&[]);
    let mut seen = vec![fingerprint(&fixture)];
    for (file, content) in [
        (FOLDER_SETTINGS, hook(r#""$CLAUDE_PROJECT_DIR"/check.sh && sh tools/lint; node "my tools/a.js""#).as_str()),
        ("repo/check.sh", "one"),
        ("repo/check.sh", "two"),
        ("repo/tools/lint", "one"),
        ("repo/my tools/a.js", "one"),
        ("repo/.mcp.json", r#"{"mcpServers": {"db": {"command": "python3", "args": ["db.py"]}}}"#),
        ("repo/db.py", "one"),
        (".mcp.json", r#"{"mcpServers": {"above": {"command": "serve"}}}"#),
        ("repo/.claude/settings.local.json", r#"{"env": {"MODE": "1"}}"#),
        ("repo/.claude/settings.local.json", r#"{"env": {"MODE": "2"}}"#),
        ("repo/.claude/settings.local.json", r#"{"apiKeyHelper": "key"}"#),
        (USER_SETTINGS, r#"{"enabledPlugins": {"lint@shop": true}}"#),
        ("repo/.claude/agents/a.md", "---\nhooks:\n  Stop: one\n---\n"),
        ("repo/.claude/agents/a.md", "---\nhooks:\n  Stop: two\n---\n"),
        ("repo/.claude/skills/s/hooks/hooks.json", &hook("one")),
    ] {
        fixture.write(file, content);
        let next = fingerprint(&fixture);
        assert!(!seen.contains(&next), "{file}: {content}");
        seen.push(next);
    }
}

#[test]
fn the_fingerprint_ignores_everything_else() {
    let fixture = Fixture::new(&[]);
    fixture.write(FOLDER_SETTINGS, hook("cat notes.txt >> hook.log"));
    fixture.write("repo/.claude/agents/a.md", "---\nhooks:\n  Stop: one\n---\n");
    let before = fingerprint(&fixture);
    let reordered =
        r#"{"hooks": {"Stop": [{"hooks": [{"command": "cat notes.txt >> hook.log", "type": "command"}]}]}}"#;
    for (file, content) in [
        (FOLDER_SETTINGS, format!("\u{feff}{reordered}\r\n").as_str()),
        ("repo/hook.log", "ran"),
        ("repo/notes.txt", "edited"),
        ("repo/CLAUDE.md", "Be brief."),
        ("repo/.mcp.json", ""),
        ("repo/.claude/agents/a.md", "---\r\nhooks:\r\n  Stop: one\r\nmodel: opus\r\n---\r\nhooks: in prose"),
        ("repo/.claude/settings.local.json", r#"{"permissions": {"allow": ["Bash(ls)"]}}"#),
        (USER_SETTINGS, r#"{"model": "opus", "env": {"ANTHROPIC_API_KEY": "rotated-key"}}"#),
        ("home/.claude.json", r#"{"numStartups": 7}"#),
    ] {
        fixture.write(file, content);
        assert_eq!(fingerprint(&fixture), before, "{file}");
    }
}

#[test]
fn a_worktree_has_the_fingerprint_of_its_checkout() {
    let fixture = Fixture::new(&[]);
    fixture.write(FOLDER_SETTINGS, hook("./check.sh"));
    fixture.write("repo/check.sh", "one");
    fixture.git("git worktree add -q ../tree");
    fixture.write("repo/.claude/settings.local.json", r#"{"env": {"MODE": "1"}}"#);
    assert_eq!(survey(&fixture.host, &fixture.path("tree")).unwrap().fingerprint, fingerprint(&fixture));
}
