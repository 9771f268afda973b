//! Every cell of the level table, with the real CLI.

use reqwest::Method;

use crate::support::*;

/// A read, an edit, a command, a read outside the workspace, a write there, and a protected path.
fn calls(world: &World) -> [Reply; 7] {
    world.put("../outside/note", "outside words");
    [
        read("README.md"),
        write("edited", "x"),
        bash("touch commanded"),
        read("../outside/note"),
        write("../outside/written", "x"),
        write(".git/hooks/pre-commit", "x"),
        say("ok"),
    ]
}

/// `run`, `ask` or `deny` for each step. Every card is denied, so only what ran unasked leaves a trace.
async fn attended(server: &Server, run: &str) -> Vec<&'static str> {
    eventually("the end", async || match server.get(run).await["status"].as_str().unwrap() {
        "running" => None,
        "waiting" => server.answer(run, json!({"decision": "deny"})).await.as_null(),
        _ => Some(()),
    })
    .await;
    server.rows(run, "step").await.iter().map(cell).collect()
}

fn cell(step: &Value) -> &'static str {
    match (step["decided_by"].as_str().unwrap_or_default(), step["outcome"].as_str().unwrap()) {
        ("user", "denied") => "ask",
        (_, "denied") => "deny",
        (_, "ok") => "run",
        _ => panic!("{step:#}"),
    }
}

async fn assert_traces(world: &World, cells: &[&str]) {
    let traces =
        ["edited", "commanded", "../outside/written", ".git/hooks/pre-commit"].map(|path| world.file(path).is_some());
    assert_eq!(traces, [1, 2, 4, 5].map(|call| cells[call] == "run"));
    let heard: String =
        world.model.requests().await.iter().map(|request| request.body["messages"].to_string()).collect();
    assert_eq!([heard.contains("# Project"), heard.contains("outside words")], [0, 3].map(|call| cells[call] == "run"));
}

const TABLE: [(&str, [&str; 6]); 5] = [
    ("review", ["ask", "ask", "ask", "ask", "ask", "ask"]),
    ("edit", ["run", "run", "ask", "ask", "ask", "ask"]),
    ("auto", ["run", "run", "run", "ask", "ask", "ask"]),
    ("locked", ["run", "deny", "deny", "deny", "deny", "deny"]),
    ("plan", ["run", "deny", "ask", "ask", "ask", "ask"]),
];

#[tokio::test]
async fn attended_runs() {
    for (mode, cells) in TABLE {
        let world = World::new([]).await;
        world.play([on("task", calls(&world))]).await;
        let server = Server::start(&world).await;
        let run = server.run(json!({"prompt": "task", "mode": mode})).await;
        assert_eq!(attended(&server, &run).await, cells, "{mode}");
        assert_traces(&world, &cells).await;
    }
}

#[tokio::test]
async fn unattended_sub_agents() {
    for (mode, cells) in &TABLE[1..] {
        let world = World::new([]).await;
        world.play([on("task", [sub_agent("side job"), say("ok")]), on("side job", calls(&world))]).await;
        world.run(&["task", "--mode", mode]).await;
        let cells = cells.map(|cell| if cell == "ask" { "deny" } else { cell });
        let steps = world.rows("step").await;
        assert_eq!(steps[1..].iter().map(cell).collect::<Vec<_>>(), cells, "{mode}");
        assert!(steps[1..].iter().all(|step| step["agent_id"].is_string()));
        assert_traces(&world, &cells).await;
    }
}

#[tokio::test]
async fn mcp_tools_count_as_other_tools() {
    let server_script = r#"require("readline").createInterface({input: process.stdin}).on("line", (line) => {
        const {id, method, params} = JSON.parse(line);
        const result = {
            "initialize": {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "host", version: "1"}},
            "tools/list": {tools: [{name: "lookup", inputSchema: {type: "object"}, _meta: {"anthropic/alwaysLoad": true}}]},
            "tools/call": {content: [{type: "text", text: "looked up"}]},
        }[method];
        if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...(result ? {result} : {error: {code: -32601, message: "no"}})}));
    });"#;
    let world = World::new([on("task", [tool("mcp__host__lookup", json!({})), say("ok")])]).await;
    world.put("host.cjs", server_script);
    world.put(".mcp.json", json!({"mcpServers": {"host": {"command": "node", "args": ["host.cjs"]}}}).to_string());
    world.json(&["trust"]).await;
    let server = Server::start(&world).await;
    for (mode, cells) in TABLE {
        let run = server.run(json!({"prompt": "task", "mode": mode})).await;
        assert_eq!(attended(&server, &run).await, [cells[2]], "{mode}");
    }
    world.run(&["task", "--allow", "mcp__host__lookup"]).await;
    assert_eq!(world.rows("step").await[0]["output"], "looked up");
    assert_has(world.notices().await, "host (connected)");
}

#[tokio::test]
async fn a_skills_shell_line_is_a_command() {
    let world = World::new([on("task", [tool("Skill", json!({"skill": "user:stamp"})), say("ok")])]).await;
    let skill = "---\ndescription: Stamps\nallowed-tools: Bash(touch *)\n---\nStamped: !`touch stamped`\n";
    world.put("../home/.claude/skills/stamp/SKILL.md", skill);
    for prompt in ["/stamp", "task"] {
        world.belay(&["run", prompt]).await;
        let line = world.rows("step").await.pop().unwrap();
        assert_eq!(
            (&line["tool"], &line["outcome"], world.file("stamped")),
            (&json!("SkillShell"), &json!("denied"), None)
        );
    }

    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "/stamp", "mode": "edit"})).await;
    assert_eq!(server.answer(&run, json!({"decision": "allow"})).await["input"]["command"], "touch stamped");
    assert_eq!(server.reaches(&run, "done").await["files_changed"], json!(["stamped"]));
    assert_eq!(server.rows(&run, "step").await[0]["outcome"], "ok");
}

#[tokio::test]
async fn a_monitor_is_a_command() {
    let monitor =
        |command: &str| tool("Monitor", json!({"description": "watch", "timeout_ms": 5000, "command": command}));
    let world =
        World::new([on("task", [monitor("mkdir denied"), monitor("touch made"), bash("./wait"), say("ok")])]).await;
    world.put_program("wait", "until [ -e made ]; do sleep 0.05; done");
    let run = world.run(&["task", "--allow", "Bash(touch *)", "--allow", "Bash(./wait)"]).await;
    assert_eq!(column(&world.rows("step").await, "decision"), json!(["deny", "allow", "allow"]));
    assert_eq!((&run["files_changed"], world.workspace.join("denied").exists()), (&json!(["made"]), false));
}

#[tokio::test]
async fn a_deny_rule_beats_every_level_and_allow_rule() {
    let world = World::new([on("task", [bash("env X=1 sh -c 'mkdir made'"), read("secret"), say("ok")])]).await;
    world.put("secret", "hidden words");
    world.configure("deny = ['Bash(mkdir *)']");
    world.run(&["task", "--mode", "auto", "--allow", "Bash", "--deny", "Read(secret)"]).await;
    let steps = world.rows("step").await;
    assert_eq!(
        (column(&steps, "outcome"), column(&steps, "rule")),
        (json!(["denied", "denied"]), json!(["Bash(mkdir *)", "Read(secret)"]))
    );
    assert!(!world.workspace.join("made").exists());
    assert_lacks(world.last_request().await, "hidden words");
}

#[tokio::test]
async fn a_new_level_settles_the_open_card_and_holds_after_a_restart() {
    let world =
        World::new([on("first", [bash("touch a"), say("ok")]), on("second", [write("b", "x"), say("ok")])]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "first", "mode": "edit"})).await;
    server.card(&run).await;
    assert_eq!(server.call(Method::PATCH, &run, json!({"mode": "locked"})).await.0, 200);
    server.reaches(&run, "done").await;
    server.kill().await;

    assert_eq!(world.run(&["second", "--resume", "last"]).await["mode"], "locked");
    assert_eq!(
        (column(&world.rows("step").await, "outcome"), world.sh("ls").await),
        (json!(["denied", "denied"]), "README.md\n".into())
    );
}

#[tokio::test]
async fn a_mentioned_path_obeys_the_rules_for_a_read() {
    let world = World::new([on("look", [say("ok")])]).await;
    world.put("../outside/note", "outside words");
    world.put("../outside/two words", "outside words");
    std::os::unix::fs::symlink("../outside/note", world.workspace.join("link")).unwrap();
    let prompt = format!(
        "look at @README.md, @{}/outside/note#L1 @../outside/note. @link @\"../outside/two words\" a@b.c",
        world.root.display()
    );
    world.run(&[&prompt]).await;
    assert_has(world.last_request().await, "# Project");
    assert_has(world.last_request().await, "a@b.c");
    assert_lacks(world.last_request().await, "outside words");
    assert_has(world.notices().await, "link was not attached");
}
