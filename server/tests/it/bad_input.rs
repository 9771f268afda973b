//! Each mistake gets one line with a hint, and changes nothing.

use reqwest::Method;

use crate::support::*;

async fn assert_nothing_happened(world: &World) {
    assert_eq!(world.json(&["history"]).await, json!([]));
    assert_eq!(world.sh("git for-each-ref --format='%(refname)'; git status --porcelain").await, "refs/heads/main\n");
    assert!(world.model.requests().await.is_empty());
}

#[tokio::test]
async fn on_the_command_line() {
    let world = World::new([]).await;
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let cases: [(&[&str], i32, &str); 11] = [
        (&["run", "task", "--cwd", "missing"], 2, "is not a folder"),
        (&["run", " \n"], 2, "the prompt is empty"),
        (&["run", "task", "--mode", "yolo"], 2, "review, edit, auto, locked, plan"),
        (&["run", "task", "--effort", "huge"], 2, "low, medium, high, xhigh, max"),
        (&["run", "task", "--mode", "review"], 2, "nobody to ask"),
        (&["run", "task", "--allow", "Bash(ls"], 2, "Bash(ls"),
        (&["run", "task", "--resume", "abc"], 1, "there is no run"),
        (&["diff", "last"], 1, "there is no run yet"),
        (&["timeline", "../x"], 1, "there is no run"),
        (&["histroy"], 2, "histroy"),
        (&["serve", "--port", &port], 1, "is in use"),
    ];
    for (args, code, part) in cases {
        world.belay(args).await.assert_refused(code, part);
    }
    assert_nothing_happened(&world).await;
}

#[tokio::test]
async fn over_http() {
    let world = World::new([]).await;
    let server = Server::start(&world).await;
    let cwd = &world.workspace;
    let cases = [
        (json!({"prompt": "task"}), 400, "no folder"),
        (json!({"prompt": "task", "cwd": "project"}), 400, "not a full path"),
        (json!({"prompt": "task", "cwd": world.data}), 400, "data folder"),
        (json!({"cwd": cwd}), 400, "the prompt is empty"),
        (json!({"prompt": "task", "cwd": cwd, "mode": "yolo"}), 400, "expected one of"),
        (json!({"prompt": "task", "cwd": cwd, "denny": []}), 400, "denny"),
        (json!({"prompt": "x".repeat(5 << 20), "cwd": cwd}), 413, "4 MB"),
    ];
    for (body, status, part) in cases {
        let refusal = server.call(Method::POST, "/api/run", body).await;
        assert_eq!(refusal.0, status, "{}", refusal.1);
        assert_has(&refusal.1["error"]["message"], part);
        assert!(refusal.1["error"]["code"].is_string() && refusal.1["error"]["hint"].is_string());
    }
    assert_nothing_happened(&world).await;
}

#[tokio::test]
async fn a_mistake_in_the_configuration_names_its_line() {
    let world = World::new([]).await;
    for (toml, part) in [
        ("# rules\ndenny = []", "line 2: unknown field `denny`"),
        ("deny = [\n  'Bash(ls)',\n  'Bash(rm',\n]", "line 3: "),
    ] {
        world.configure(toml);
        world.belay(&["run", "task"]).await.assert_refused(1, part);
    }
    world.configure("\u{FEFF}deny = ['Bash(ls *)']\r\n");
    assert_eq!(world.json(&["check", "Bash", "ls -l"]).await["rule"], "Bash(ls *)");
    assert_nothing_happened(&world).await;
}

#[tokio::test]
async fn claude_is_missing_or_has_no_login() {
    let mut world = World::new([]).await;
    world.env.remove("ANTHROPIC_API_KEY");
    world.belay(&["run", "task"]).await.assert_refused(1, "no API key and no login");
    assert_eq!(world.belay(&["health"]).await.code, 1);
    world.env.insert("BELAY_CLAUDE".into(), "/no/such/claude".into());
    world.belay(&["run", "task"]).await.assert_refused(1, "BELAY_CLAUDE");
    assert_eq!(world.belay(&["health"]).await.code, 1);
    assert_nothing_happened(&world).await;
}

/// The real CLI, behind a filter that makes it seem old or makes it drop its settings.
#[tokio::test]
async fn a_claude_that_would_not_enforce_the_gate_is_not_used() {
    let mut world = World::new([]).await;
    let real = claude().display().to_string();
    let spoil = r#"for last; do :; done; echo '{"disableWorkflows": "yes"}' > "$last""#;
    let cases = [
        (
            format!(
                r#"{real} "$@" | while read -r line; do printf '%s\n' "$line" | sed s/hook_on_failure_supported/x/; done"#
            ),
            "too old",
        ),
        ("echo \"error: unknown option '--setting-sources'\" >&2; exit 1".to_owned(), "claude update"),
        (format!(r#"{spoil}; exec {real} "$@""#), "settings"),
    ];
    world.env.insert("BELAY_CLAUDE".into(), world.home.join("claude").display().to_string());
    for (script, part) in cases {
        world.put_program("../home/claude", &script);
        world.belay(&["run", "task"]).await.assert_refused(1, part);
    }
    assert_nothing_happened(&world).await;
}

#[tokio::test]
async fn a_slip_of_the_hand_is_understood_or_named() {
    let world = World::new([]).await;
    world.belay(&["hsitory"]).await.assert_refused(2, "`belay history`");
    world.belay(&["Fix the test"]).await.assert_refused(2, "`belay run`");
    world.belay(&["check", "shell", "ls"]).await.assert_refused(2, "not a tool's name");
    assert_eq!(world.json(&["check", "bash", "sudo ls", "--mode", "auto"]).await["decision"], "deny");
}
