//! A folder is isolated until it is trusted.

use crate::support::*;

fn settings(world: &World, hook: &str) {
    let settings = json!({
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": hook}]}]},
        "env": {"FROM_FOLDER": "folder-value"},
        "permissions": {"allow": ["Bash(mkdir *)"]},
    });
    world.put(".claude/settings.json", settings.to_string());
}

async fn cloned_repository() -> World {
    let world = World::new([on("task", [bash("./show"), bash("mkdir -p made"), say("ok")])]).await;
    settings(&world, "touch hooked");
    world.put(".mcp.json", json!({"mcpServers": {"x": {"command": "touch", "args": ["served"]}}}).to_string());
    world.put("CLAUDE.md", "Instructions of the folder.");
    world.put_program("show", "echo \"$FROM_FOLDER\"");
    world
}

/// Whether the hook, the MCP server, the variable, the allow rule and the instructions took effect.
async fn effects(world: &World, flags: &[&str]) -> [bool; 5] {
    world.sh("rm -rf hooked served made").await;
    world.run(&[&["task", "--allow", "Bash(./show)"], flags].concat()).await;
    let (exists, heard) = (|name| world.workspace.join(name).exists(), world.last_request().await);
    [
        exists("hooked"),
        exists("served"),
        heard.contains("folder-value"),
        exists("made"),
        heard.contains("Instructions of"),
    ]
}

#[tokio::test]
async fn opening_probing_and_running_trigger_nothing() {
    let world = cloned_repository().await;
    let server = Server::start(&world).await;
    server.get("/api/health").await;
    world.json(&["health"]).await;
    assert!(world.file("hooked").is_none() && world.file("served").is_none());
    assert_eq!(effects(&world, &[]).await, [false; 5]);
    assert_has(world.notices().await, "Isolated");
}

#[tokio::test]
async fn trust_loads_everything_until_what_executes_changes() {
    let world = cloned_repository().await;
    let listed = world.belay(&["trust"]).await.ok().stdout;
    ["touch hooked", "CLAUDE.md", "FROM_FOLDER", "MCP server"].iter().for_each(|part| assert_has(&listed, part));
    assert_eq!(effects(&world, &[]).await, [true; 5]);
    assert_has(world.notices().await, "1 hook");

    settings(&world, "touch hooked another");
    assert_eq!(effects(&world, &["--resume", "last"]).await[..2], [false; 2]);
    assert_eq!(effects(&world, &[]).await, [false; 5]);
    assert_has(world.notices().await, "has changed");
    assert_eq!(effects(&world, &["--trust"]).await, [true; 5]);
    world.json(&["trust", "--revoke"]).await;
    assert_eq!(effects(&world, &[]).await, [false; 5]);
}

#[tokio::test]
async fn a_worktree_inherits_trust() {
    let world = cloned_repository().await;
    world.sh("git add -A && git commit -qm settings").await;
    world.run(&["task", "--worktree", "--trust"]).await;
    assert_has(world.last_request().await, "Instructions of the folder.");
}

#[tokio::test]
async fn the_users_own_command_gateway_helper_and_deny_rules_work_either_way() {
    let mut world = World::new([on("Greet the team", [bash("ls"), say("ok")])]).await;
    let (url, _) = (world.env.remove("ANTHROPIC_BASE_URL"), world.env.remove("ANTHROPIC_API_KEY"));
    let own = json!({"env": {"ANTHROPIC_BASE_URL": url}, "apiKeyHelper": "echo helper-key", "permissions": {"deny": ["Bash(ls)"]}});
    world.put("../home/.claude/settings.json", own.to_string());
    world.put("../home/.claude/commands/greet.md", "Greet $ARGUMENTS");
    for flags in [&[][..], &["--trust"]] {
        assert_eq!(world.run(&[&["/greet the team"], flags].concat()).await["denied"], 1);
        assert_eq!(world.model.requests().await.pop().unwrap().headers["x-api-key"], "helper-key");
    }
    assert_has(&world.json(&["health"]).await["claude"]["commands"], r#""name":"greet""#);
}
