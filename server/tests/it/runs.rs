//! A run from its prompt to its end.

use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn an_allowed_call_runs_and_a_denied_one_does_not() {
    let world = World::new([on("task", [bash("touch allowed"), bash("mkdir denied"), say("All done.")])]).await;
    let output = world.belay(&["run", "task", "--allow", "Bash(touch *)", "--json"]).await.ok();
    let run = output.json();

    assert!(world.workspace.join("allowed").exists() && !world.workspace.join("denied").exists());
    let told =
        ["status", "mode", "is_error", "result", "denied", "files_changed", "num_turns", "degradedReason", "payer"];
    let expected = json!(["done", "locked", false, "All done.", 1, ["allowed"], 3, null, "your API key"]);
    assert_eq!(Value::from_iter(told.map(|field| run[field].clone())), expected);
    assert_eq!(run["iterations"][0]["session_id"], run["session_id"]);
    assert_has(world.file(run["iterations"][0]["session_file"].as_str().unwrap()).unwrap(), "All done.");
    assert_has(output.stderr, "--allow 'Bash(mkdir ");

    let steps = world.rows("step").await;
    assert_eq!(column(&steps, "step"), json!([1, 2]));
    assert_eq!(column(&steps, "decision"), json!(["allow", "deny"]));
    assert_eq!(column(&steps, "decided_by"), json!(["rule", "level"]));
    assert_eq!(column(&steps, "rule"), json!(["Bash(touch *)", null]));
    assert_eq!(column(&steps, "outcome"), json!(["ok", "denied"]));
    assert_eq!(column(&steps, "files_changed"), json!([["allowed"], []]));
    assert_has(world.last_request().await, "would let it run");
}

#[tokio::test]
async fn the_decision_is_in_the_store_before_the_tool_runs() {
    let world = World::new([on("task", [bash("./peek"), say("ok")])]).await;
    world.put_program("peek", &format!("{} timeline last --json > seen.json", env!("CARGO_BIN_EXE_belay")));
    world.run(&["task", "--mode", "auto", "--sandbox", "off"]).await;

    let seen = of_kind(&serde_json::from_str(&world.file("seen.json").unwrap()).unwrap(), "step");
    assert_eq!((&seen[0]["decision"], &seen[0]["outcome"]), (&json!("allow"), &Value::Null));
}

#[tokio::test]
async fn the_answer_goes_to_standard_output_once_and_cannot_drive_the_terminal() {
    let world = World::new([on("task", [say("Fixed.\u{1b}[2J")])]).await;
    let output = world.belay(&["run", "task"]).await.ok();
    assert_eq!(output.stdout, "Fixed.\\u{1b}[2J\n");
    assert_lacks(&output.stderr, "Fixed.");
    assert_has(&output.stderr, "Paid by your API key");
}

#[tokio::test]
async fn a_stream_is_rows_and_then_the_run() {
    let world = World::new([on("piped task", [bash("ls"), say("ok")])]).await;
    let printed = world.sh(&format!("echo piped task | {} run - --stream", env!("CARGO_BIN_EXE_belay"))).await;
    let lines: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((&lines[0]["kind"], &lines[0]["text"]), (&json!("prompt"), &json!("piped task\n")));
    assert!(lines.iter().any(|row| row["tool"] == "Bash" && row["outcome"] == "ok"));
    assert_eq!((&lines[lines.len() - 1]["kind"], &lines[lines.len() - 1]["status"]), (&json!("run"), &json!("done")));
}

#[tokio::test]
async fn an_api_error_fails_the_run_and_the_model_does_not_change() {
    let world = World::new([on("task", [failing(400, None, say("never"))])]).await;
    let output = world.belay(&["run", "task", "--json"]).await;
    let run = output.json();
    assert_eq!((output.code, &run["status"], &run["is_error"]), (1, &json!("failed"), &json!(true)));
    assert_has(&run["result"], "scripted failure");
    assert_has(output.stderr, "scripted failure");
    let requests = world.model.requests().await;
    assert!(requests.iter().all(|request| request.body["model"] == requests[0].body["model"]));
}

#[tokio::test]
async fn a_retry_shows_in_the_timeline() {
    let world = World::new([on("task", [failing(500, Some(1), say("Second time."))])]).await;
    assert_eq!(world.run(&["task"]).await["result"], "Second time.");
    assert_has(world.notices().await, "The API answered 500. Retry 1 of");
}

#[tokio::test]
async fn the_run_goes_on_while_a_sub_agent_works_and_its_card_appears() {
    let world = World::new([
        on("main task", [sub_agent("side job"), say("Started it.")]),
        on("side job", [after(1000, bash("touch late")), say("Side done.")]),
    ])
    .await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "main task", "mode": "edit"})).await;
    let card = server.answer(&run, json!({"decision": "allow"})).await;
    assert!(card["agent_id"].is_string());
    server.reaches(&run, "done").await;

    assert!(world.workspace.join("late").exists());
    let steps = server.rows(&run, "step").await;
    assert_eq!((&steps[1]["parent"], &steps[1]["agent_id"]), (&steps[0]["seq"], &card["agent_id"]));
    assert_eq!((column(&steps, "outcome"), &steps[0]["output"]), (json!(["ok", "ok"]), &json!("Side done.")));
}

#[tokio::test]
async fn one_process_serves_follow_ups_and_a_restart_loses_nothing() {
    let turn = |prompt| on(prompt, [bash("echo $PPID >> agents"), say("ok")]);
    let world = World::new([turn("first"), turn("second"), turn("third")]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "first", "mode": "auto", "sandbox": "off"})).await;
    server.reaches(&run, "done").await;
    server.post(&format!("{run}/message"), json!({"text": "second"})).await;
    server.reaches(&run, "done").await;
    server.kill().await;

    let resumed = world.run(&["third", "--resume", "last"]).await;
    assert_eq!(format!("/api/run/{}", resumed["id"].as_str().unwrap()), run);
    let agents = world.file("agents").unwrap();
    let agents: Vec<_> = agents.lines().collect();
    assert!(agents[0] == agents[1] && agents[1] != agents[2], "{agents:?}");
    assert_has(world.last_request().await, "first");
    assert_eq!(column(&world.rows("step").await, "step"), json!([1, 2, 3]));
}

#[tokio::test]
async fn a_queued_message_waits_for_the_turn_and_a_steering_one_does_not() {
    let world = World::new([
        on("first", [bash("touch a"), bash("ls"), say("Turn one.")]),
        on("queued words", [say("Turn two.")]),
    ])
    .await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "first", "mode": "edit"})).await;
    server.card(&run).await;
    server.post(&format!("{run}/message"), json!({"text": "queued words", "when": "queue"})).await;
    server.post(&format!("{run}/message"), json!({"text": "steering words", "when": "steer"})).await;
    server.answer(&run, json!({"decision": "allow"})).await;
    assert_eq!(server.reaches(&run, "done").await["result"], "Turn two.");

    let requests: Vec<_> = world.model.requests().await.iter().map(|it| it.body["messages"].to_string()).collect();
    let first_with = |words: &str| requests.iter().position(|request| request.contains(words));
    assert_eq!((first_with("steering words"), first_with("queued words")), (Some(1), Some(3)));
}

#[tokio::test]
async fn events_resume_from_the_last_id() {
    let world = World::new([on("task", [after(300, bash("ls")), say("ok")])]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task"})).await;
    let ids = async |last: i64| -> Vec<i64> {
        let events = server.request(Method::GET, &format!("{run}/events")).header("last-event-id", last);
        let text = events.send().await.unwrap().text().await.unwrap();
        assert_has(&text, r#""status":"done""#);
        text.lines().filter_map(|line| line.strip_prefix("id: ")?.parse().ok()).collect()
    };
    let live = ids(0).await;
    assert!(live.is_sorted_by(|a, b| a < b), "{live:?}");

    let timeline = server.get(&format!("{run}/timeline")).await;
    let revs: Vec<_> = timeline.as_array().unwrap().iter().map(|row| row["rev"].as_i64().unwrap()).collect();
    assert!(revs.iter().all(|rev| live.contains(rev)));
    assert_eq!(ids(revs[1]).await, revs[2..]);
    let page = server.get(&format!("{run}/timeline?before={}&limit=2", timeline[3]["seq"])).await;
    assert_eq!(page, json!([timeline[1], timeline[2]]));
}

#[tokio::test]
async fn asking_for_an_api_key_without_one_falls_back_to_the_login_and_says_so() {
    let mut world = World::new([on("task", [say("ok")])]).await;
    world.env.insert("CLAUDE_CODE_OAUTH_TOKEN".into(), "dummy-login-token".into());
    let paid_with = async |world: &World| world.model.requests().await.pop().unwrap().headers;

    assert_eq!(world.run(&["task", "--auth", "subscription"]).await["payer"], "your claude login");
    assert!(!paid_with(&world).await.contains_key("x-api-key"));
    assert_eq!(world.run(&["task"]).await["payer"], "your API key");
    assert_eq!(paid_with(&world).await["x-api-key"], KEY);

    world.env.remove("ANTHROPIC_API_KEY");
    let run = world.run(&["task", "--auth", "api-key"]).await;
    assert!(run["payer"] == "your claude login" && run["degradedReason"].is_string(), "{run}");
}

#[tokio::test]
async fn health_spends_nothing_and_claude_is_found_off_the_path() {
    let mut world = World::new([]).await;
    std::fs::create_dir_all(world.home.join(".local/bin")).unwrap();
    std::os::unix::fs::symlink(claude(), world.home.join(".local/bin/claude")).unwrap();
    world.env.remove("BELAY_CLAUDE");
    world.env.insert("PATH".into(), world.root.join("nowhere").display().to_string());

    let health = world.json(&["health"]).await;
    assert_eq!(health["claude"]["path"], json!(world.home.join(".local/bin/claude")));
    assert_has(&health["sandbox_problem"]["hint"], "bubblewrap");
    assert!(world.model.requests().await.is_empty());
}

#[tokio::test]
async fn a_background_command_outlives_a_follow_up_and_its_end_with_a_new_model_is_explained() {
    let sleep = unique_sleep();
    let world = World::new([on("task", [background("./nap"), say("ok")]), on("more", [say("ok")])]).await;
    world.put_program("nap", &format!("exec {sleep}"));
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task", "mode": "auto"})).await;
    server.reaches(&run, "done").await;
    eventually("the command", async || (processes_with(&sleep) == 1).then_some(())).await;
    for (adjustment, left) in [(json!({"title": "renamed"}), 1), (json!({"model": "haiku"}), 0)] {
        assert_eq!(server.call(reqwest::Method::PATCH, &run, adjustment).await.0, 200);
        server.post(&format!("{run}/message"), json!({"text": "more"})).await;
        server.reaches(&run, "done").await;
        assert_eq!(processes_with(&sleep), left);
    }
    assert_eq!(world.notices().await.matches("its background work ends").count(), 1);
}

#[tokio::test]
async fn the_model_command_changes_the_runs_model_for_good() {
    let world = World::new([on("task", [say("ok")])]).await;
    world.run(&["task"]).await;
    assert_eq!(world.run(&["/model haiku", "--resume=last"]).await["model"], "haiku");
    world.run(&["task", "--resume=last"]).await;
    assert_has(&world.model.requests().await.last().unwrap().body["model"], "haiku");
}
