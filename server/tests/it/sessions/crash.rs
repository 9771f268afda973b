//! Belay, the agent or the store fails at the worst moment.

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

const KILLS: u64 = 30;
const SEED: u64 = 0x5EED;

fn freely(prompt: &str) -> Value {
    json!({"prompt": prompt, "mode": "auto", "sandbox": "off"})
}

/// An agent and its watchdog have the world's folder in their arguments.
async fn all_gone(world: &World, sleep: &str) {
    let count = || processes_with(world.root.to_str().unwrap()) + processes_with(sleep);
    eventually("every process to end", async || (count() == 0).then_some(())).await;
}

fn kill(pid: &str) {
    kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}

async fn assert_continues(server: &Server, run: &str) {
    server.post(&format!("{run}/message"), json!({"text": "go on"})).await;
    assert_eq!(server.reaches(run, "done").await["result"], "going on");
}

/// Each step leaves one file in `folder`, which a second go would lengthen.
fn effects(folder: &str, sleep: &str) -> [Conversation; 3] {
    let touch = |name: &str| format!("mkdir -p {folder}; echo once >> {folder}/{name}");
    let steps = [
        write(&format!("{folder}/a"), "once\n"),
        background(&format!("{}; {sleep}", touch("b"))),
        sub_agent("aside"),
        bash(&format!("{}; sleep 0.1", touch("c"))),
        bash(&format!("{}; {sleep}", touch("d"))),
    ];
    [
        on("the task", steps),
        on("aside", [bash(&touch("e")), say("ok")]),
        on("go on", [say("going on"), say("going on")]),
    ]
}

#[tokio::test]
async fn a_server_that_is_killed_at_any_moment_leaves_a_sound_record() {
    let (world, sleep) = (World::new([]).await, unique_sleep());
    let mut random = SEED;
    let mut below = |limit: u64| {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (random >> 33) % limit
    };
    let mut server = Server::start(&world).await;
    for round in 0..KILLS {
        let folder = format!("round{round}");
        world.play(effects(&folder, &sleep)).await;
        let requests = world.model.requests().await.len() + below(7) as usize;
        let run = server.run(freely("the task")).await;
        while world.model.requests().await.len() < requests {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        tokio::time::sleep(Duration::from_millis(below(120))).await;
        server.kill().await;
        all_gone(&world, &sleep).await;
        let check = sqlx::query_scalar::<_, String>("PRAGMA integrity_check");
        assert_eq!(check.fetch_all(&mut database(&world).await).await.unwrap(), ["ok"]);

        server = Server::start(&world).await;
        let changed = server.reaches(&run, "interrupted").await["files_changed"].clone();
        let steps = server.rows(&run, "step").await;
        assert!(steps.iter().all(|step| step["outcome"].is_string()), "{steps:#?}");
        assert_continues(&server, &run).await;
        assert_has(world.last_request().await, "the task");
        for name in ["a", "b", "c", "d", "e"].map(|name| format!("{folder}/{name}")) {
            let Some(content) = world.file(&name) else { continue };
            assert!("once\n".starts_with(&content), "{name}: {content}");
            let made_it = |step: &Value| step["decision"] == "allow" && step["input"].to_string().contains(&name);
            assert!(steps.iter().any(made_it), "{name} has no row: {steps:#?}");
            assert_has(&changed, &name);
        }
    }
}

#[tokio::test]
async fn a_question_that_was_open_is_closed_and_a_message_resumes() {
    let options = json!([{"label": "A", "description": "a"}, {"label": "B", "description": "b"}]);
    let question =
        json!({"questions": [{"question": "Which?", "header": "Pick", "options": options, "multiSelect": false}]});
    let world = World::new([on("task", [tool("AskUserQuestion", question)]), on("go on", [say("going on")])]).await;
    let server = Server::start(&world).await;
    let run = server.run(freely("task")).await;
    let card = server.card(&run).await;
    // Another process leaves a live run alone.
    assert_eq!(world.json(&["history"]).await[0]["status"], "waiting");
    server.kill().await;

    let server = Server::start(&world).await;
    server.reaches(&run, "interrupted").await;
    let path = format!("{run}/cards/{}", text(&card, "id"));
    let (status, late) = server.call(reqwest::Method::POST, &path, json!({"decision": "deny"})).await;
    assert_eq!((status, server.get(&format!("{run}/cards")).await), (409, json!([])));
    assert_has(late, "closed when the agent ended");
    assert_continues(&server, &run).await;
}

/// A run whose one command sleeps, and the id of its agent's process.
async fn asleep() -> (World, Server, String, String, String) {
    let sleep = unique_sleep();
    let world = World::new([on("task", [bash("echo $PPID > agent; ./nap")]), on("go on", [say("going on")])]).await;
    world.put_program("nap", &format!("exec {sleep}"));
    let server = Server::start(&world).await;
    let run = server.run(freely("task")).await;
    eventually("the command", async || (processes_with(&sleep) == 1).then_some(())).await;
    let agent = world.file("agent").unwrap();
    (world, server, run, sleep, agent)
}

#[tokio::test]
async fn an_agent_that_dies_takes_its_commands_along() {
    let (_world, server, run, sleep, agent) = asleep().await;
    kill(&agent);
    server.reaches(&run, "interrupted").await;
    assert_eq!((processes_with(&sleep), column(&server.rows(&run, "step").await, "outcome")), (0, json!(["unknown"])));
    assert_continues(&server, &run).await;
}

#[tokio::test]
async fn what_outlived_the_watchdog_too_ends_at_the_next_start() {
    let (world, server, _, sleep, _) = asleep().await;
    kill(&world.sh(&format!("pgrep -P {} -f 'belay watchdog'", server.process.id().unwrap())).await);
    server.kill().await;
    assert_eq!(world.json(&["history"]).await[0]["status"], "interrupted");
    assert_eq!(processes_with(&sleep), 0);
}

#[tokio::test]
async fn no_tool_runs_once_the_store_refuses_writes() {
    let wait = bash("touch waiting; until [ -e go ]; do sleep 0.05; done");
    let world = World::new([on("task", [wait, bash("touch never"), say("ok")])]).await;
    let owner = world.command(&[&["run", "task"], &FREELY[..]].concat()).spawn().unwrap();
    eventually("the first step", async || world.file("waiting")).await;
    let refuse = "CREATE TRIGGER no_rows BEFORE INSERT ON agent_events BEGIN SELECT raise(FAIL, 'disk full'); END;
                  CREATE TRIGGER no_runs BEFORE INSERT ON agent_runs BEGIN SELECT raise(FAIL, 'disk full'); END";
    sqlx::raw_sql(refuse).execute(&mut database(&world).await).await.unwrap();
    world.put("go", "");
    let output = Output::of(owner).await;
    assert_eq!((output.code, world.file("never")), (1, None));
    assert_has(output.stderr, "disk full");
}
