//! Nothing outlives a run that is stopped.

use crate::support::*;

/// A background command, a detached one and one in the foreground.
async fn busy_world() -> (World, String) {
    let sleep = unique_sleep();
    let world = World::new([on("task", [background("./nap"), bash("./detach; ./nap")])]).await;
    world.put_program("nap", &format!("exec {sleep}"));
    world.put_program("detach", "nohup ./nap >/dev/null 2>&1 &");
    (world, sleep)
}

async fn all_running(sleep: &str) {
    eventually("three commands", async || (processes_with(sleep) == 3).then_some(())).await;
}

#[tokio::test]
async fn the_server_stops_a_run_that_the_command_line_owns() {
    for sandbox in ["off", "os"] {
        let (world, sleep) = busy_world().await;
        let server = Server::start(&world).await;
        let owner = world.command(&["run", "task", "--mode", "auto", "--sandbox", sandbox, "--json"]).spawn().unwrap();
        all_running(&sleep).await;
        assert_eq!(server.get("/api/runs").await[0]["status"], "running");

        assert_eq!(server.post("/api/run/last/stop", json!({})).await["status"], "stopped");
        assert_eq!(processes_with(&sleep), 0);
        let output = Output::of(owner).await;
        assert_eq!((output.code, &output.json()["status"]), (1, &json!("stopped")));
        assert_eq!(column(&world.rows("step").await, "outcome"), json!(["unknown", "unknown"]));
    }
}

#[tokio::test]
async fn ctrl_c_stops_the_run_and_its_commands() {
    let (world, sleep) = busy_world().await;
    let mut terminal = Terminal::start(&world, &["run", "task", "--mode", "auto", "--sandbox", "off"]);
    all_running(&sleep).await;
    terminal.reply("./detach", "\x03").await;
    assert_eq!((terminal.exit_code().await, processes_with(&sleep)), (1, 0));
    assert_eq!(world.json(&["history"]).await[0]["status"], "stopped");
}

#[tokio::test]
async fn the_command_line_stops_a_run_that_waits_in_the_server() {
    let world = World::new([on("task", [bash("touch never")])]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task", "mode": "edit"})).await;
    server.card(&run).await;
    assert_eq!(world.json(&["stop", "last"]).await["status"], "stopped");
    assert_eq!(server.get(&format!("{run}/cards")).await, json!([]));
    assert_eq!((&server.rows(&run, "step").await[0]["outcome"], world.file("never")), (&json!("denied"), None));
}

#[tokio::test]
async fn a_prompt_that_was_stopped_at_once_is_kept() {
    let world = World::new([on("second", [say("ok")]), on("first words", [after(60_000, say("late"))])]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "first words"})).await;
    server.post(&format!("{run}/stop"), json!({})).await;
    server.post(&format!("{run}/message"), json!({"text": "second"})).await;
    assert_eq!(server.reaches(&run, "done").await["result"], "ok");
    assert_eq!(world.last_request().await.matches("first words").count(), 1);
    assert_has(world.notices().await, "starts afresh");
}

#[tokio::test]
async fn a_mistake_in_the_configuration_does_not_prevent_a_stop() {
    let (world, sleep) = busy_world().await;
    let owner = world.command(&["run", "task", "--mode", "auto"]).spawn().unwrap();
    all_running(&sleep).await;
    world.configure("[defaults");
    assert_eq!(world.json(&["stop", "last"]).await["status"], "stopped");
    assert_eq!((Output::of(owner).await.code, processes_with(&sleep)), (1, 0));
}

#[tokio::test]
async fn the_command_line_names_the_background_command_that_it_ends() {
    let sleep = unique_sleep();
    let world = World::new([on("task", [background(&sleep), say("ok")])]).await;
    let output = world.belay(&["run", "task", "--mode", "auto"]).await.ok();
    assert_has(output.stderr, &format!("Step 1 was still at work in the background, and ends here: {sleep}"));
    assert_eq!(processes_with(&sleep), 0);
}
