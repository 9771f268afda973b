//! The store's copy of a session is enough to go on.

use super::*;

async fn talk() -> World {
    World::new([
        on("first words", [sub_agent("aside"), write("a.txt", "a"), say("one"), say("one")]),
        on("aside", [say("from the side")]),
        on("second words", [write("b.txt", "b"), say("two")]),
        on("third words", [say("three")]),
        on("last words", [say("four")]),
    ])
    .await
}

#[tokio::test]
async fn a_run_resumes_from_the_store_alone_and_in_another_folder() {
    let world = talk().await;
    let run = run_freely(&world, &["first words"]).await;
    lose_config_folder(&world);
    world.put("../elsewhere/file", "");
    let resumed = world.run(&["third words", "--resume", "last", "--cwd", "../elsewhere"]).await;
    assert_eq!((&resumed["id"], &resumed["session_id"]), (&run["id"], &run["session_id"]));
    assert_has(world.last_request().await, "first words");
    assert_has(world.sh("cat ../home/.claude/projects/*/*/subagents/agent-*.jsonl").await, "from the side");

    lose_config_folder(&world);
    world.run(&["last words", "--resume", "last"]).await;
    assert_eq!(world.last_request().await.matches(" words").count(), 3);
}

#[tokio::test]
async fn a_transcript_that_is_lost_under_a_live_agent_loses_nothing() {
    let world = talk().await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "second words", "mode": "edit"})).await;
    server.reaches(&run, "done").await;
    lose_config_folder(&world);
    server.post(&format!("{run}/message"), json!({"text": "third words"})).await;
    server.reaches(&run, "done").await;
    world.run(&["last words", "--resume", "last"]).await;
    assert_eq!(world.last_request().await.matches(" words").count(), 3);
}

#[tokio::test]
async fn the_transcript_is_captured_while_the_turn_goes_on() {
    let world = World::new([on("first words", [bash("touch a")]), on("go on", [say("ok")])]).await;
    let server = Server::start(&world).await;
    server.card(&server.run(json!({"prompt": "first words", "mode": "edit"})).await).await;
    let captured =
        async || world.belay(&["export", "last", "--format", "jsonl"]).await.stdout.contains(r#"\"touch a\""#);
    eventually("the capture", async || captured().await.then_some(())).await;
    server.kill().await;
    eventually("the agent's end", async || (processes_with(world.root.to_str().unwrap()) == 0).then_some(())).await;
    lose_config_folder(&world);
    world.run(&["go on", "--resume", "last"]).await;
    assert_has(world.last_request().await, "first words");
}

#[tokio::test]
async fn the_sessions_that_a_rewind_left_are_restored_too() {
    let world = talk().await;
    run_freely(&world, &["second words"]).await;
    world.run(&["third words", "--resume", "last"]).await;
    world.json(&["rewind", "last", "--to", "1"]).await;
    world.run(&["first words", "--resume", "last"]).await;
    world.json(&["rewind", "last", "--to", "1"]).await;
    world.belay(&["export", "last", "-o", "../run.jsonl"]).await.ok();
    lose_config_folder(&world);

    let other = talk().await;
    other.json(&["import", world.root.join("run.jsonl").to_str().unwrap()]).await;
    for world in [&world, &other] {
        world.run(&["last words", "--resume", "last", "--cwd", "."]).await;
        let request = world.last_request().await;
        assert_has(&request, "second words");
        assert_eq!(request.matches(" words").count(), 2);
    }
}

#[tokio::test]
async fn a_worktrees_session_stands_in_the_users_folder() {
    let mut world = talk().await;
    // Long enough for the CLI to cut the project's name, and with a character of two UTF-16 units.
    let long = world.root.join(format!("{0}/🧗 {0}", "x".repeat(110)));
    std::fs::create_dir_all(long.parent().unwrap()).unwrap();
    std::fs::rename(&world.workspace, &long).unwrap();
    world.workspace = long;
    run_freely(&world, &["second words", "--worktree"]).await;
    let run = world.run(&["third words", "--resume", "last"]).await;

    let transcript = std::fs::read_to_string(text(&run["iterations"][0], "session_file")).unwrap();
    let records: Vec<Value> = transcript.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(records.iter().all(|record| record["cwd"].is_null() || record["cwd"] == run["cwd"]));
    assert_eq!(column(list(&world.json(&["sessions"]).await), "cwd"), json!([run["cwd"]]));
    let beside = std::path::Path::new(text(&run["iterations"][0], "session_file")).parent().unwrap();
    assert!(beside.join(format!("{}.jsonl", text(&in_claude(&world, &["last words"]).await, "session_id"))).exists());
    in_claude(&world, &["--resume", text(&run, "session_id"), "last words"]).await;
    assert_eq!(world.last_request().await.matches(" words").count(), 3);
}

#[tokio::test]
async fn a_failed_capture_fails_the_run_unless_capture_is_off() {
    let world = talk().await;
    world.put("../home/.claude/projects", "a file where the folder should be");
    let failed = world.belay(&["run", "third words", "--json"]).await;
    assert_eq!((failed.code, &failed.json()["status"]), (1, &json!("failed")));
    assert_has(&failed.json()["result"], "could not be captured");
    assert_eq!(world.notices().await.matches("could not be captured").count(), 1);
    world.run(&["third words", "--no-capture"]).await;

    lose_config_folder(&world);
    world.run(&["third words", "--no-capture"]).await;
    assert_eq!(world.json(&["import", "--all"]).await["imported"], 0);
    lose_config_folder(&world);
    world.run(&["last words", "--resume", "last"]).await;
    assert_has(world.notices().await, "The session is gone");
}
