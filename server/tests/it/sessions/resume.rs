//! Conversations pass between a terminal and Belay, and branch.

use super::*;

async fn talk() -> World {
    let edit = on("second words", [write("b.txt", "b"), say("two")]);
    World::new([on("first words", [read("README.md"), say("one")]), edit, on("words", [say("more")])]).await
}

#[tokio::test]
async fn a_session_from_a_terminal_continues_in_belay() {
    let world = talk().await;
    let session = in_claude(&world, &["first words"]).await;
    let run = run_freely(&world, &["second words", "--resume", text(&session, "session_id")]).await;
    assert_has(world.last_request().await, "first words");
    assert_eq!(json!([run["session_id"], run["imported"], run["steps"]]), json!([session["session_id"], false, 2]));
    assert_eq!((&run["usage"]["input_tokens"], &run["files_changed"]), (&json!(4000), &json!(["b.txt"])));
    assert_eq!(world.json(&["import", "--all"]).await["imported"], 0);

    // The marker is where Belay took over.
    world.json(&["rewind", "last"]).await;
    world.run(&["last words", "--resume", "last"]).await;
    let request = world.last_request().await;
    assert_eq!(
        (request.contains("first words"), request.contains("second words"), world.file("b.txt")),
        (true, false, None)
    );
}

#[tokio::test]
async fn a_message_continues_an_imported_run_whose_file_is_gone() {
    let world = talk().await;
    in_claude(&world, &["first words"]).await;
    world.sh("cp ../home/.claude/projects/*/*.jsonl ../copy.jsonl").await;
    lose_config_folder(&world);
    world.json(&["import", "../copy.jsonl"]).await;
    let server = Server::start(&world).await;
    server.post("/api/run/last/message", json!({"text": "last words"})).await;
    assert_eq!(server.reaches("/api/run/last", "done").await["mode"], "locked");
    assert_has(world.last_request().await, "first words");
}

#[tokio::test]
async fn turns_taken_in_a_terminal_join_belays_own_run() {
    let world = talk().await;
    let run = world.run(&["first words"]).await;
    let recorded = story(&world, "last").await;
    in_claude(&world, &["--resume", text(&run, "session_id"), "terminal words"]).await;
    for _ in 0..2 {
        world.json(&["import", "--all"]).await;
    }
    assert_eq!(story(&world, "last").await, [recorded, vec!["terminal words".to_owned(), "more".to_owned()]].concat());
    assert_eq!(world.json(&["history"]).await[0]["usage"]["input_tokens"], 3000);

    // This time Belay's agent is still there.
    let server = Server::start(&world).await;
    server.post("/api/run/last/message", json!({"text": "web words"})).await;
    server.reaches("/api/run/last", "done").await;
    in_claude(&world, &["--resume", text(&run, "session_id"), "again words"]).await;
    world.run(&["last words", "--resume", "last"]).await;
    let prompts = json!(["first words", "terminal words", "web words", "again words", "last words"]);
    assert_eq!(column(&world.rows("prompt").await, "text"), prompts);
    assert_eq!(world.last_request().await.matches(" words").count(), 5);
}

#[tokio::test]
async fn a_fork_and_its_parent_go_their_own_ways() {
    let world = talk().await;
    let parent = world.run(&["first words"]).await;
    let resume = ["--resume", text(&parent, "id")];
    let refused = world.belay(&[&["run", "words", "--fork", "--allow", "Bash("], &resume[..]].concat()).await;
    assert_eq!((refused.code, list(&world.json(&["sessions"]).await).len()), (2, 1));

    let fork = world.run(&[&["forked words", "--fork"], &resume[..]].concat()).await;
    assert!(fork["id"] != parent["id"] && fork["session_id"] != parent["session_id"]);
    assert_eq!(fork["usage"]["input_tokens"], 1000);
    assert_eq!(column(&world.rows("prompt").await, "text"), json!(["first words", "forked words"]));
    world.run(&[&["parent words"], &resume[..]].concat()).await;
    assert_lacks(world.last_request().await, "forked words");

    world.json(&["delete", text(&parent, "id")]).await;
    assert_eq!(list(&world.json(&["history"]).await).len(), 1);
    lose_config_folder(&world);
    world.run(&["last words", "--resume", "last"]).await;
    let request = world.last_request().await;
    assert_eq!(["first words", "forked words", "parent words"].map(|it| request.contains(it)), [true, true, false]);
}

#[tokio::test]
async fn an_idle_agent_is_released_and_comes_back_on_demand() {
    let world = talk().await;
    world.configure("[server]\nidle_secs = 0");
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "first words"})).await;
    server.reaches(&run, "done").await;
    eventually("the release", async || (processes_with(world.root.to_str().unwrap()) == 0).then_some(())).await;
    server.post(&format!("{run}/message"), json!({"text": "last words"})).await;
    assert_eq!(server.reaches(&run, "done").await["result"], "more");
    assert_has(world.last_request().await, "first words");
}
