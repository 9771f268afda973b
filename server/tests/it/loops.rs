//! Iterations, the verify command, and the waits of a run that nobody watches.

use crate::support::*;

#[tokio::test]
async fn a_failed_verify_tells_a_fresh_session_what_it_printed() {
    let world =
        World::new([on("no-such-file", [write("fixed", "yes"), say("mended")]), on("mend it", [say("first attempt")])])
            .await;
    let verify = "env > ../verify-env; echo x >> log; test -e fixed || { echo no-such''-file >&2; exit 3; }";
    let run = world.run(&["mend it", "--mode=edit", "--max-iterations=5", "--verify", verify, "--env=GIVEN=1"]).await;

    let iterations = run["iterations"].as_array().unwrap();
    assert_eq!(iterations.iter().map(|it| &it["usage"]["output_tokens"]).collect::<Vec<_>>(), [100, 200]);
    assert_ne!(iterations[0]["session_id"], iterations[1]["session_id"]);
    assert_has(world.file(iterations[0]["session_file"].as_str().unwrap()).unwrap(), "first attempt");
    assert_has(world.file(iterations[1]["session_file"].as_str().unwrap()).unwrap(), "mended");
    assert_lacks(world.last_request().await, "first attempt");
    assert_has(world.notices().await, "Iteration 2 of 5.");

    let steps = world.rows("step").await;
    assert_eq!(column(&steps, "tool"), json!(["Verify", "Write", "Verify"]));
    assert_eq!(column(&steps, "outcome"), json!(["error", "ok", "ok"]));
    assert_eq!((&steps[0]["input"]["command"], &steps[0]["files_changed"]), (&json!(verify), &json!(["log"])));
    assert_has(world.file("../verify-env").unwrap(), "GIVEN=1");
    assert_lacks(world.file("../verify-env").unwrap(), KEY);
}

#[tokio::test]
async fn until_counts_only_in_an_answer_and_an_unmet_goal_fails() {
    let world = World::new([on("say", [bash("echo ALL-DONE"), say("not yet")])]).await;
    let args = ["say ALL-DONE", "--max-iterations=2", "--until=ALL-DONE"];
    let run = world.fail(&args).await;
    assert_has(&run["result"], "not met in 2 iterations");
    assert_eq!(run["iterations"].as_array().unwrap().len(), 2);

    world.play([on("say", [say("ALL-DONE.")])]).await;
    assert_eq!(world.run(&args).await["iterations"].as_array().unwrap().len(), 1);
    assert_eq!(world.run(&args[..2]).await["iterations"].as_array().unwrap().len(), 2);
    world.belay(&["run", "say", "--resume=last", "--max-iterations=2"]).await.assert_refused(2, "--resume");
}

#[tokio::test]
async fn a_stop_ends_the_verify_command_and_the_loop() {
    let world = World::new([on("task", [say("ok")])]).await;
    let (server, sleep) = (Server::start(&world).await, unique_sleep());
    let run = server.run(json!({"prompt": "task", "max_iterations": 3, "verify": sleep})).await;
    eventually("the command", async || (processes_with(&sleep) > 0).then_some(())).await;
    server.post(&format!("{run}/stop"), json!({})).await;
    server.reaches(&run, "stopped").await;
    assert_eq!(processes_with(&sleep), 0);

    server.post(&format!("{run}/message"), json!({"text": "task again"})).await;
    server.reaches(&run, "done").await;
    assert_eq!(column(&server.rows(&run, "step").await, "outcome"), json!(["unknown"]));
}

#[tokio::test]
async fn silence_fails_the_agent_or_the_verify_command() {
    let world = World::new([on("hang", [after(600_000, say("late"))]), on("task", [say("ok")])]).await;
    assert_has(&world.fail(&["hang", "--idle-timeout=1"]).await["result"], "idle for 1s");
    let sleep = unique_sleep();
    assert_has(&world.fail(&["task", "--idle-timeout=8", "--verify", &sleep]).await["result"], "without output");
    assert_eq!(processes_with(&sleep), 0);
}

#[tokio::test]
async fn a_usage_limit_is_waited_out_only_if_its_reset_is_known() {
    let error = HttpError { status: 429, message: "limit".to_owned(), times: Some(1), resets_in_secs: Some(3) };
    let limited = Reply { error: Some(error), ..say("FINISHED") };
    let mut world = World::new([on("task", [limited]), on("other", [failing(429, None, say("no"))])]).await;
    world.log_in();
    let run = world.run(&["task", "--until=FINISHED"]).await;
    assert_eq!(run["iterations"].as_array().unwrap().len(), 1);
    assert_has(world.notices().await, "Waiting until it resets at 20");
    world.fail(&["other"]).await;
}

#[tokio::test]
async fn a_mistyped_verify_command_says_so() {
    let world = World::new([on("task", [say("ok")])]).await;
    assert_has(world.belay(&["run", "task", "--verify", "carg-typo test"]).await.stderr, "not found");
}
