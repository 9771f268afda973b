//! The MCP tools and their bounds. The standard transports are tested with the protocol's own client, in end2end/.

use reqwest::Method;

use crate::support::*;

/// The tool's structured result, or the text of its failure.
async fn call(server: &Server, name: &str, arguments: Value) -> Result<Value, String> {
    let params = json!({"name": name, "arguments": arguments});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let reply = server.post("/api/mcp/message", request).await;
    assert!(reply["result"]["content"][0]["text"].as_str().is_some_and(|text| text.len() < 25_000), "{reply:.500}");
    match &reply["result"] {
        result if result["isError"] == true => Err(result["content"][0]["text"].as_str().unwrap().to_owned()),
        result => Ok(result["structuredContent"].clone()),
    }
}

async fn finish(server: &Server, task: Value) -> Value {
    let run = call(server, "coder_run", task).await.unwrap();
    assert_eq!(run["status"], "running");
    let status = json!({"run_id": run["id"], "wait_secs": 50});
    eventually("the end", async || {
        call(server, "coder_status", status.clone()).await.ok().filter(|it| it["status"] != "running")
    })
    .await
}

/// Every page of a tool's result. `next` is the field that says where to go on, as the argument `from`.
async fn pages(server: &Server, name: &str, mut arguments: Value, (next, from): (&str, &str)) -> Vec<Value> {
    let mut pages = Vec::new();
    loop {
        let page = call(server, name, arguments.clone()).await.unwrap();
        arguments[from] = page[next].clone();
        pages.push(page);
        if arguments[from].is_null() {
            return pages;
        }
    }
}

#[tokio::test]
async fn a_run_is_locked_and_unattended_until_it_is_allowed_more() {
    let world = World::new([on("add", [write("a.txt", "a\n"), bash("touch b.txt"), say("Tried.")])]).await;
    let server = Server::start(&world).await;
    let run = finish(&server, json!({"prompt": "add", "cwd": world.workspace})).await;
    assert_eq!((&run["mode"], &run["denied"], world.file("a.txt")), (&json!("locked"), &json!(2), None));

    let run = finish(&server, json!({"prompt": "add", "resume": run["id"], "mode": "edit"})).await;
    assert_eq!((&run["status"], &run["files_changed"]), (&json!("done"), &json!(["a.txt"])));
    let run = finish(&server, json!({"prompt": "add", "resume": run["id"], "allow": run["would_allow"]})).await;
    assert_eq!(run["files_changed"], json!(["a.txt", "b.txt"]));
}

#[tokio::test]
async fn a_task_cannot_widen_its_own_bounds() {
    let world = World::new([on("go", [say("Gone.")])]).await;
    world.put("../project-2/secret.txt", "x");
    world.sh("ln -s ../project-2 link").await;
    let (server, other) = (Server::start(&world).await, world.root.join("project-2"));
    let refusals = [
        (json!({"cwd": other}), "open workspace"),
        (json!({"cwd": world.workspace.join("link")}), "open workspace"),
        (json!({"cwd": world.workspace.join("../missing")}), "open workspace"),
        (json!({"add_dir": [other]}), "open workspace"),
        (json!({"mode": "auto"}), "allow_auto"),
        (json!({"mode": "review"}), "nobody to ask"),
        (json!({"allow": ["Unsandboxed(ls)"]}), "may reach"),
        (json!({"allow": ["WebFetch(domain:localhost)"]}), "may reach"),
        (json!({"allow": ["Read(//etc/**)"]}), "may reach"),
        (json!({"allow": ["Edit(src/../../**)"]}), "may reach"),
        (json!({"allow": ["Edit(**/.git/hooks/*)"]}), "may reach"),
    ];
    let withheld =
        ["env", "verify", "tools", "image", "trust", "sandbox"].map(|it| (json!({it: "off"}), "unknown field"));
    for (mut task, why) in refusals.into_iter().chain(withheld) {
        task["prompt"] = "go".into();
        task.as_object_mut().unwrap().entry("cwd").or_insert(json!(world.workspace));
        assert_has(call(&server, "coder_run", task).await.unwrap_err(), why);
    }
    assert_eq!(server.get("/api/runs").await, json!([]));

    world.configure(&format!("[mcp]\nallow_auto = true\nworkspaces = [{other:?}]\n[defaults]\nsandbox = 'off'"));
    assert_eq!(finish(&server, json!({"prompt": "go", "cwd": other, "mode": "auto"})).await["result"], "Gone.");
    assert_eq!(server.get("/api/run/last").await["sandbox"], "os");
}

#[tokio::test]
async fn commands_are_not_allowed_where_the_sandbox_cannot_start() {
    let mut world = World::new([]).await;
    world.put_program("../bin/bwrap", "echo 'no namespaces' >&2; exit 1");
    world.env.insert("PATH".into(), format!("{}/bin:{}", world.root.display(), world.env["PATH"]));
    let task = json!({"prompt": "go", "cwd": world.workspace, "allow": ["Bash(make *)"]});
    assert_has(call(&Server::start(&world).await, "coder_run", task).await.unwrap_err(), "commands need the sandbox");
}

#[tokio::test]
async fn a_message_does_not_borrow_the_powers_of_a_persons_run() {
    let world = World::new([on("go", [say("Gone.")]), on("ask", [bash("touch a"), say("Asked.")])]).await;
    let server = Server::start(&world).await;
    let follow_up = json!({"run_id": "last", "text": "go again"});
    let powers = [
        ["--mode", "auto"],
        ["--verify", "true"],
        ["--env", "DEPLOY_KEY=0123456789"],
        ["--sandbox", "off"],
        ["--add-dir", "../home"],
        ["--allow", "Unsandboxed(git push *)"],
    ];
    for flags in powers {
        world.run(&[&["go"][..], &flags].concat()).await;
        assert_has(call(&server, "coder_message", follow_up.clone()).await.unwrap_err(), "a run of your own");
        let resumed = call(&server, "coder_run", json!({"prompt": "go again", "resume": "last"})).await;
        assert_has(resumed.unwrap_err(), "a run of your own");
    }

    let run = server.run(json!({"prompt": "ask", "mode": "edit"})).await;
    server.card(&run).await;
    assert_has(call(&server, "coder_message", follow_up.clone()).await.unwrap_err(), "driven by a person");
    assert_eq!(call(&server, "coder_stop", json!({"run_id": "last"})).await.unwrap()["status"], "stopped");
    call(&server, "coder_message", follow_up).await.unwrap();
    assert_eq!(server.reaches(&run, "done").await["result"], "Gone.");
}

#[tokio::test]
async fn runs_outside_the_workspaces_do_not_exist() {
    let world = World::new([on("go", [say("Gone.")])]).await;
    let server = Server::start(&world).await;
    world.put("../other/a.txt", "a");
    let ours = [world.run(&["go"]).await, world.run(&["go"]).await];
    let theirs = world.run(&["go", "--cwd", "../other"]).await["id"].clone();
    let host =
        belay_engine::Host::new(world.env.iter().map(|(name, it)| (name.into(), it.into())).collect(), &world.root);
    let engine = belay_engine::Engine::open(host.unwrap()).await.unwrap();
    belay_model::Workspaces::close_workspace(&engine, world.root.join("other").to_str().unwrap()).await.unwrap();

    for name in ["coder_status", "coder_timeline", "coder_diff", "coder_stop"] {
        assert_has(call(&server, name, json!({"run_id": theirs})).await.unwrap_err(), "there is no run");
    }
    assert_has(call(&server, "coder_message", json!({"run_id": theirs, "text": "go"})).await.unwrap_err(), "no run");
    assert_eq!(call(&server, "coder_status", json!({"run_id": "last"})).await.unwrap()["id"], ours[1]["id"]);
    let history = pages(&server, "coder_history", json!({"limit": 1}), ("next_cursor", "cursor")).await;
    let listed: Vec<_> = history.iter().map(|page| &page["runs"][0]["id"]).collect();
    assert_eq!((listed, &history[0]["workspaces"]), (vec![&ours[1]["id"], &ours[0]["id"]], &json!([world.workspace])));
}

#[tokio::test]
async fn long_results_come_in_pages_that_add_up() {
    let long = "naïve ☃ line of text\n".repeat(1000);
    let world = World::new([on("big", [write("big.txt", &long), bash("cat big.txt"), say(&long)])]).await;
    let server = Server::start(&world).await;
    let id = finish(&server, json!({"prompt": "big", "cwd": world.workspace, "mode": "edit"})).await["id"].clone();
    let text = async |name, arguments, pointer| {
        let pages = pages(&server, name, arguments, ("next_offset", "offset")).await;
        assert!(pages.len() > 1, "{name}");
        json!(pages.iter().map(|page| page.pointer(pointer).unwrap().as_str().unwrap()).collect::<String>())
    };
    assert_eq!(
        text("coder_status", json!({"run_id": id}), "/result").await,
        server.get("/api/run/last").await["result"]
    );
    assert_eq!(
        text("coder_diff", json!({"run_id": id}), "/patch").await,
        server.get("/api/run/last/diff").await["patch"]
    );
    let output = server.request(Method::GET, "/api/run/last/steps/2/output").send().await.unwrap().text().await;
    assert_eq!(text("coder_timeline", json!({"run_id": id, "step": 2}), "/rows/0/output").await, output.unwrap());

    let timeline = pages(&server, "coder_timeline", json!({"run_id": id, "limit": 2}), ("next_after", "after")).await;
    let rows: Vec<_> = timeline.iter().flat_map(|page| page["rows"].as_array().unwrap().clone()).collect();
    assert_eq!(column(&rows, "seq"), column(server.get("/api/run/last/timeline").await.as_array().unwrap(), "seq"));
    assert_has(&of_kind(&json!(rows), "step")[0]["input"]["content"], "more bytes]");
}

#[tokio::test]
async fn the_real_claude_hands_work_over_and_reads_the_timeline_back() {
    let coder = |name: &str, input| tool(&format!("mcp__claude-code-mcp__coder_{name}"), input);
    let lead = [
        coder("run", json!({"prompt": "greet", "mode": "edit"})),
        coder("status", json!({"run_id": "last", "wait_secs": 50})),
        coder("timeline", json!({"run_id": "last"})),
        say("Handed over."),
    ];
    let world = World::new([on("delegate", lead), on("greet", [write("hello.txt", "hi\n"), say("Greeted.")])]).await;
    let config = world.belay(&["mcp", "--print-config"]).await.ok().stdout;
    let mut claude = world.program(claude().to_str().unwrap());
    claude.args(["-p", "delegate", "--mcp-config", &config, "--allowedTools", "mcp__claude-code-mcp"]);
    assert_has(Output::of(claude.spawn().unwrap()).await.ok().stdout, "Handed over.");
    assert_eq!(world.file("hello.txt").as_deref(), Some("hi\n"));
    assert_has(world.last_request().await, r#"\"decided_by\":\"level\""#);
}

#[tokio::test]
async fn an_imported_session_is_hidden() {
    let world = World::new([]).await;
    let record = json!({"type": "user", "cwd": world.workspace, "message": {"content": "private"}});
    world.put("session.jsonl", record.to_string());
    let run = world.json(&["import", "session.jsonl"]).await["runs"][0].clone();
    let server = Server::start(&world).await;
    assert_lacks(call(&server, "coder_history", json!({})).await.unwrap(), "private");
    assert_has(call(&server, "coder_timeline", json!({"run_id": run})).await.unwrap_err(), "there is no run");
}
