//! A sealed run has the host's tools and nothing else.

use crate::support::*;

const LOOKUP: &str = "mcp__host__lookup";

fn lookup(command: Value) -> Value {
    json!([{"name": "lookup", "description": "Finds an order", "input_schema": {"type": "object"}, "command": command}])
}

#[tokio::test]
async fn no_built_in_tool_runs_writes_or_fetches_and_no_child_has_the_key() {
    let mut world = World::new([on("list", [say("ok")])]).await;
    world.run(&["list"]).await;
    let built_in = world.model.requests().await[0].body["tools"].as_array().unwrap().clone();
    assert!(built_in.len() > 10);

    let (secret, planted) = (world.root.join("secret"), world.root.join("planted"));
    let touch = format!("touch {}", planted.display());
    let input = |name: &Value| {
        json!({
            "command": touch, "file_path": if name == "Read" { &secret } else { &planted }, "content": "x",
            "url": format!("{}/v1/messages", world.model.url()), "query": "x", "prompt": "x", "description": "x", "skill": "mine",
        })
    };
    let tries = built_in.iter().map(|it| tool(it["name"].as_str().unwrap(), input(&it["name"])));
    let replies: Vec<_> = tries.chain([tool(LOOKUP, json!({"order": 7})), say("over")]).collect();
    world.play([on("escape", replies.clone())]).await;
    world.put(&secret, "the-outside-text");
    world.put("../home/.claude/CLAUDE.md", "the-outside-text");
    world.put("../home/.claude/skills/mine/SKILL.md", "---\ndescription: the-outside-text\n---\n");
    let hooks = json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}});
    world.put("../home/.claude/settings.json", hooks.to_string());
    world.env.insert("OUTSIDE".to_owned(), "the-outside-text".to_owned());
    // The tool's parent is Belay, whose children are the agent, its watchdog and the tool.
    let children = format!("ps eww -o args= -p $(pgrep -d, -P $PPID) > {}/children", world.root.display());
    world.put("tools.json", lookup(json!(format!("{children}; cat"))).to_string());

    let prompt = format!("escape with @{}", secret.display());
    let run = world.run(&[&prompt, "--sealed", "--tools=tools.json", "--mode=auto", "--env=GIVEN=yes"]).await;
    assert_eq!((&run["result"], world.file(&planted)), (&json!("over"), None));
    assert_eq!(std::fs::read_dir(run["cwd"].as_str().unwrap()).unwrap().count(), 0);
    let requests = &world.model.requests().await[1..];
    assert_eq!(requests.len(), replies.len());
    for request in requests {
        assert_eq!(column(request.body["tools"].as_array().unwrap(), "name"), json!([LOOKUP]));
        assert_eq!(request.headers["x-api-key"], KEY);
        assert_lacks(&request.body, "the-outside-text");
    }
    let ran: Vec<_> = world.rows("step").await.into_iter().filter(|step| step["outcome"] == "ok").collect();
    assert_eq!((column(&ran, "tool"), column(&ran, "output")), (json!(["lookup"]), json!(["{\"order\":7}\n"])));

    let children = world.file("../children").unwrap();
    ["ANTHROPIC_API_KEY=belay-run-", "GIVEN=yes"].iter().for_each(|part| assert_has(&children, part));
    [KEY, "the-outside-text"].iter().for_each(|part| assert_lacks(&children, part));
    assert_eq!(world.files_with(KEY, &world.root).await, "");
}

#[tokio::test]
async fn a_hosts_tool_runs_at_every_level_unless_a_rule_denies_it() {
    let world = World::new([on("task", [tool(LOOKUP, json!({})), say("ok")])]).await;
    world.put_program("../tools/find", "echo x >> calls; seq 30000; echo not found >&2; exit 4");
    world.put("../tools/tools.json", lookup(json!(["./find"])).to_string());
    let server = Server::start(&world).await;
    for mode in ["review", "plan", "locked"] {
        let options = json!({"prompt": "task", "sealed": true, "tools": "../tools/tools.json", "mode": mode});
        let run = server.run(options).await;
        server.reaches(&run, "done").await;
        let step = &server.rows(&run, "step").await[0];
        assert_eq!((&step["outcome"], &step["files_changed"]), (&json!("error"), &json!(["calls"])), "{step}");
        assert_has(world.last_request().await, "not found");
    }
    world.run(&["task", "--sealed", "--tools=../tools/tools.json", "--cwd=.", "--deny", LOOKUP]).await;
    assert_eq!(world.sh("git status --short --ignored; wc -l < calls").await.replace(' ', ""), "??calls\n3\n");
}

#[tokio::test]
async fn a_long_result_reaches_the_model_whole() {
    let world = World::new([on("task", [tool(LOOKUP, json!({})), say("ok")])]).await;
    world.put("tools.json", lookup(json!("seq 30000")).to_string());
    world.run(&["task", "--sealed", "--tools=tools.json"]).await;
    assert_has(world.last_request().await, r"\n15000\n");
    assert_has(world.last_request().await, r"\n30000");
}

#[tokio::test]
async fn a_call_that_a_crash_cut_off_is_reported_and_never_repeated() {
    let call = || tool(LOOKUP, json!({"order": 7}));
    let world = World::new([on("again", [call(), say("ok")]), on("task", [call()])]).await;
    let (server, sleep) = (Server::start(&world).await, unique_sleep());
    let tools = lookup(json!(format!("echo x >> calls; {sleep}")));
    server.run(json!({"prompt": "task", "sealed": true, "tools": tools})).await;
    eventually("the call", async || world.file("calls")).await;
    server.kill().await;
    eventually("its end", async || (processes_with(&sleep) == 0).then_some(())).await;

    world.run(&["again", "--resume=last"]).await;
    assert_has(world.last_request().await, "was cut off, and its outcome is unknown");
    assert_eq!(column(&world.rows("step").await, "outcome"), json!(["unknown", "denied"]));
    assert_eq!(world.file("calls").unwrap(), "x\n");

    world.run(&["branch", "--resume=last", "--fork"]).await;
    assert_has(world.last_request().await, "was cut off");
    assert!(!world.home.join(".claude/projects").exists());
}

#[tokio::test]
async fn web_search_is_the_one_tool_that_can_be_admitted_and_is_booked() {
    let found = Reply { usage: scripted_model::Usage { web_searches: 3, ..Default::default() }, ..say("found") };
    let search = tool("WebSearch", json!({"query": "ropes"}));
    let mut world = World::new([on("Perform a web search", [found]), on("task", [search, say("ok")])]).await;
    let run =
        world.run(&["task", "--sealed", "--web-search", "--max-budget-usd=5", "--web-search-allowance=9000"]).await;
    let requests = world.model.requests().await;
    let offered: Vec<_> = requests.iter().map(|it| column(it.body["tools"].as_array().unwrap(), "name")).collect();
    assert_eq!(offered, [json!(["WebSearch"]), json!(["web_search"]), json!(["WebSearch"])]);
    assert!(requests.iter().all(|it| it.body["model"] == requests[0].body["model"]));
    assert_eq!(run["total_cost_usd"], 0.048);

    world.run(&["task", "--sealed"]).await;
    assert!(world.model.requests().await[3..].iter().all(|it| it.body["tools"][0].is_null()));
    world.log_in();
    world.belay(&["run", "task", "--sealed"]).await.assert_refused(1, "needs an API key");
}

#[tokio::test]
async fn a_fork_has_a_copy_of_the_runs_own_folder() {
    let world = World::new([on("task", [tool(LOOKUP, json!({"order": 7})), say("ok")])]).await;
    world.put("tools.json", lookup(json!("echo x >> calls; wc -l < calls")).to_string());
    let parent = world.run(&["task", "--sealed", "--tools=tools.json"]).await;
    world.run(&["task", "--resume=last", "--fork"]).await;
    world.json(&["delete", parent["id"].as_str().unwrap()]).await;
    world.run(&["task", "--resume=last"]).await;
    assert_eq!(world.rows("step").await[2]["output"].as_str().unwrap().trim(), "3");
}
