//! The values of a run's variables are neither stored nor shown, wherever the agent puts them.

use reqwest::Method;

use crate::support::*;

const VALUE: &str = "open sesame 0123";

fn options(mode: &str) -> Value {
    json!({"prompt": "task", "mode": mode, "env": [format!("WORD={VALUE}")]})
}

/// The captured session is compressed, so it is searched in the export.
async fn assert_never_stored(world: &World) -> String {
    assert_lacks(world.files_with("sesame", &world.data).await, "coder.db");
    let export = world.belay(&["export", "last", "--format=jsonl"]).await.ok().stdout;
    assert_lacks(&export, "sesame");
    export
}

#[tokio::test]
async fn a_card_names_the_variable_and_its_call_runs_with_the_value() {
    let question = json!({"question": format!("Is it {VALUE}?"), "header": "Word", "multiSelect": false,
        "options": [{"label": VALUE, "description": "a"}, {"label": "No", "description": "b"}]});
    let replies = [
        write("written", VALUE),
        bash(&format!("touch '{VALUE}'.asked")),
        tool("AskUserQuestion", json!({"questions": [question]})),
        say("ok"),
    ];
    let world = World::new([on("task", replies)]).await;
    let server = Server::start(&world).await;
    let run = server.run(options("review")).await;

    let written = server.answer(&run, json!({"decision": "allow"})).await;
    assert_eq!(written["diff"][0]["lines"][0]["text"], "[redacted:WORD]");
    let edit = json!({"command": "echo '[redacted:WORD]' > edited"});
    let command = server.answer(&run, json!({"decision": "allow", "input": edit})).await;
    assert_eq!(command["input"]["command"], "touch '[redacted:WORD]'.asked");
    let answers = json!({"Is it [redacted:WORD]?": "[redacted:WORD]"});
    let asked = server.answer(&run, json!({"decision": "allow", "answers": answers})).await;
    server.reaches(&run, "done").await;

    assert_lacks(json!([written, command, asked]), "sesame");
    assert_eq!((world.file("written").unwrap(), world.file("edited").unwrap()), (VALUE.into(), format!("{VALUE}\n")));
    assert_has(world.last_request().await, &format!(r#"\"Is it {VALUE}?\"=\"{VALUE}\""#));
    assert!(server.rows(&run, "step").await[0]["requested_input"].is_null());
    assert_never_stored(&world).await;
}

#[tokio::test]
async fn no_part_shows_in_a_title_a_task_a_rule_or_the_queue() {
    let replies =
        [tool("TaskCreate", json!({"subject": VALUE, "description": VALUE})), bash(&format!("./'{VALUE}'")), say("ok")];
    let world = World::new([on("task", replies), on("queued", [say("the end")])]).await;
    let server = Server::start(&world).await;
    let mut options = options("edit");
    options["prompt"] = format!("task {} {VALUE}", "x".repeat(62)).into();
    let run = server.run(options).await;
    let mut events = server.request(Method::GET, &format!("{run}/events")).send().await.unwrap();
    server.card(&run).await;
    let queue = json!({"text": format!("queued {VALUE}"), "when": "queue"});
    let mut shown = server.post(&format!("{run}/message"), queue).await.to_string();
    server.answer(&run, json!({"decision": "deny"})).await;
    while !shown.contains("the end") {
        shown += &String::from_utf8_lossy(&events.chunk().await.unwrap().unwrap());
    }
    assert_has(&shown, r#""subject":"[redacted:WORD]""#);
    assert_lacks(shown, "sesame");
    server.reaches(&run, "done").await;
    assert_has(world.last_request().await, &format!("queued {VALUE}"));
    assert_never_stored(&world).await;
}

#[tokio::test]
async fn no_part_shows_while_a_reply_streams() {
    let reply = Reply { word_delay_ms: 100, ..say(&format!("It is {VALUE} as ever, open or shut.")) };
    let world = World::new([on("task", [reply])]).await;
    let mut terminal = Terminal::start(&world, &["run", "task", &format!("--env=WORD={VALUE}")]);
    terminal.expect("It is [redacted:WORD] as ever, open or shut.").await;
    assert_eq!(terminal.exit_code().await, 0);
    assert_lacks(terminal.screen(), "sesame");
}

#[tokio::test]
async fn a_process_that_was_never_given_the_value_hides_it_too() {
    let printing = [bash("until [ -e go ]; do sleep 0.05; done; echo $WORD"), after(60_000, say("too late"))];
    let world = World::new([on("task", printing), on("again", [say(&format!("It was {VALUE}."))])]).await;
    let server = Server::start(&world).await;
    server.run(options("auto")).await;
    world.put("go", "");
    // The kill comes before the next capture.
    while world.model.requests().await.len() < 2 {
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    }
    server.kill().await;

    assert_eq!(world.json(&["history"]).await[0]["status"], "interrupted");
    assert_has(assert_never_stored(&world).await, r#"\"stdout\":\"[redacted:WORD]\""#);
    assert_eq!(world.run(&["again", "--resume=last"]).await["result"], "It was [redacted:WORD].");
    assert_has(world.last_request().await, VALUE);
    assert_never_stored(&world).await;
}

#[tokio::test]
async fn a_value_that_waited_in_a_file_is_hidden_in_later_turns_forks_and_exports() {
    let reading = [bash("cat kept"), say(&format!("It is {VALUE}."))];
    let world = World::new([on("task", [bash("echo $WORD > kept"), say("ok")]), on("read", reading)]).await;
    world.run(&["task", "--mode=auto", &format!("--env=WORD={VALUE}")]).await;
    let first = world.json(&["history"]).await[0]["id"].as_str().unwrap().to_owned();
    assert_has(world.belay(&["export", &first]).await.ok().stdout, "+[redacted:WORD]");
    for more in ["--fork", "--mode=auto"] {
        assert_eq!(world.run(&["read", "--resume", &first, more]).await["result"], "It is [redacted:WORD].");
        assert_never_stored(&world).await;
    }
    assert_lacks(world.belay(&["export", &first, "--format=jsonl"]).await.ok().stdout, "sesame");
}
