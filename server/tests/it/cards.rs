//! Cards, over REST and on a terminal.

use reqwest::Method;
use scripted_model::Block;

use crate::support::*;

async fn waiting(replies: impl Into<Vec<Reply>>, mode: &str) -> (World, Server, String) {
    let world = World::new([on("task", replies)]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task", "mode": mode})).await;
    (world, server, run)
}

fn path_of(run: &str, card: &Value) -> String {
    format!("{run}/cards/{}", card["id"].as_str().unwrap())
}

#[tokio::test]
async fn the_edited_command_is_the_one_that_runs_and_the_timeline_holds_both() {
    let (world, server, run) = waiting([bash("touch asked"), say("ok")], "edit").await;
    let card = server.answer(&run, json!({"decision": "allow", "input": {"command": "touch edited"}})).await;
    assert_eq!((&card["kind"], &card["tool"]), (&json!("approval"), &json!("Bash")));
    server.reaches(&run, "done").await;

    assert!(world.workspace.join("edited").exists() && !world.workspace.join("asked").exists());
    let step = &server.rows(&run, "step").await[0];
    assert_eq!(
        (&step["input"]["command"], &step["requested_input"]["command"]),
        (&json!("touch edited"), &json!("touch asked"))
    );
    assert_eq!((&step["decided_by"], &step["files_changed"]), (&json!("user"), &json!(["edited"])));
    assert_has(world.last_request().await, "touch edited");
    assert_eq!(server.call(Method::POST, &path_of(&run, &card), json!({"decision": "deny"})).await.0, 409);
    assert_eq!(server.call(Method::POST, &format!("{run}/cards/none"), json!({"decision": "deny"})).await.0, 404);
}

#[tokio::test]
async fn an_edit_passes_the_deny_rules_again_and_a_denial_tells_the_model_why() {
    let world = World::new([on("task", [bash("touch asked"), say("ok")])]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task", "mode": "edit", "deny": ["Bash(mkdir *)"]})).await;
    let card = server.card(&run).await;
    let edit = json!({"decision": "allow", "input": {"command": "sh -c 'mkdir made'"}});
    assert_eq!(server.call(Method::POST, &path_of(&run, &card), edit).await.0, 403);

    assert_eq!(server.answer(&run, json!({"decision": "deny", "message": "use the Makefile"})).await, card);
    server.reaches(&run, "done").await;
    assert_eq!(world.sh("ls").await, "README.md\n");
    assert_has(world.last_request().await, "use the Makefile");
}

#[tokio::test]
async fn a_rule_that_is_saved_at_review_says_that_it_does_not_hold_there() {
    let (world, server, run) = waiting([bash("touch a"), bash("touch a"), say("ok")], "review").await;
    server.answer(&run, json!({"decision": "allow", "scope": "always"})).await;
    assert_eq!(server.card(&run).await["step"], 2);
    assert_has(world.notices().await, "Level `review` ignores saved rules");
}

#[tokio::test]
async fn once_asks_again_and_a_grant_lasts_for_its_run_or_its_workspace() {
    let (world, server, run) = waiting([bash("./make a"), bash("./make a"), bash("./make a"), say("ok")], "edit").await;
    world.put_program("make", "true");
    server.answer(&run, json!({"decision": "allow"})).await;
    server.answer(&run, json!({"decision": "allow", "scope": "run"})).await;
    server.reaches(&run, "done").await;
    assert_eq!(column(&server.rows(&run, "step").await, "decided_by"), json!(["user", "user", "rule"]));

    let next = server.run(json!({"prompt": "task", "mode": "edit"})).await;
    server.answer(&next, json!({"decision": "allow", "scope": "always"})).await;
    server.reaches(&next, "done").await;
    assert_eq!(world.run(&["task"]).await["denied"], 0);
    assert_eq!(world.sh("git status --porcelain --ignored").await, "?? make\n");
    assert_eq!(world.json(&["check", "Bash", "./make a", "--mode", "review"]).await["decision"], "ask");
    assert_eq!(world.json(&["check", "Bash", "./make a", "--cwd", "~"]).await["decision"], "deny");

    assert_eq!(world.belay(&["rules"]).await.ok().stdout, "Bash(./make a)\n");
    world.belay(&["rules", "--remove=Bash(other)"]).await.assert_refused(1, "is not saved");
    assert_eq!(world.json(&["rules", "--remove=Bash(./make a)"]).await, json!([]));
    assert_eq!(world.json(&["check", "Bash", "./make a"]).await["decision"], "deny");
}

#[tokio::test]
async fn an_edit_card_carries_its_diff() {
    let edit = tool("Edit", json!({"file_path": "README.md", "old_string": "Project", "new_string": "Belay"}));
    let (_world, server, run) = waiting([read("README.md"), edit], "review").await;
    server.answer(&run, json!({"decision": "allow"})).await;
    let lines = json!([{"side": "old", "text": "# Project"}, {"side": "new", "text": "# Belay"}]);
    assert_eq!(server.card(&run).await["diff"][0]["lines"], lines);
}

#[tokio::test]
async fn a_question_needs_an_answer_and_the_model_hears_it() {
    let options = json!([{"label": "Tabs", "description": "t"}, {"label": "Spaces", "description": "s"}]);
    let question =
        json!({"questions": [{"question": "Which?", "header": "Style", "multiSelect": false, "options": options}]});
    let (world, server, run) = waiting([tool("AskUserQuestion", question), say("ok")], "auto").await;
    let card = server.card(&run).await;
    assert_eq!(card["kind"], "question");
    assert_eq!(server.call(Method::POST, &path_of(&run, &card), json!({"decision": "allow"})).await.0, 400);

    server.answer(&run, json!({"decision": "allow", "answers": {"Which?": "Whatever is there"}})).await;
    server.reaches(&run, "done").await;
    assert_has(world.last_request().await, "Whatever is there");
}

#[tokio::test]
async fn a_plan_goes_back_with_comments_and_is_then_approved_into_a_level() {
    let (world, server, run) = waiting([say("Let me think.")], "plan").await;
    server.reaches(&run, "done").await;
    let request = world.last_request().await;
    let plans = world.home.join(".claude/plans").display().to_string();
    let plan_file = &request[request.find(&plans).unwrap()..];
    let plan_file = &plan_file[..plan_file.find(".md").unwrap() + 3];
    let propose = || tool("ExitPlanMode", json!({}));
    let replies =
        [write("early", "x"), write(plan_file, "1. Add a file"), propose(), propose(), write("late", "x"), say("ok")];
    world.play([on("go on", replies)]).await;
    server.post(&format!("{run}/message"), json!({"text": "go on"})).await;

    let card = server.answer(&run, json!({"decision": "deny", "message": "name the file"})).await;
    assert_eq!((&card["kind"], &card["input"]["plan"]), (&json!("plan"), &json!("1. Add a file")));
    server.answer(&run, json!({"decision": "allow", "mode": "edit"})).await;
    assert_eq!(server.reaches(&run, "done").await["mode"], "edit");
    assert_eq!(world.sh("ls").await, "README.md\nlate\n");
    assert_has(world.last_request().await, "name the file");
    assert_lacks(world.notices().await, "do not hold");
}

#[tokio::test]
async fn parallel_calls_each_get_a_card() {
    let both = ["a", "b"].map(|name| Block::Tool { tool: "Read".into(), input: json!({"file_path": name}) });
    let (world, server, run) =
        waiting([after(300, Reply { content: both.into(), ..say("") }), say("ok")], "review").await;
    world.put("a", "first file");
    world.put("b", "second file");
    let cards = eventually("two cards", async || {
        Some(server.get(&format!("{run}/cards")).await).filter(|it| it[1].is_object())
    })
    .await;
    let b = cards
        .as_array()
        .unwrap()
        .iter()
        .find(|card| card["input"]["file_path"].as_str().unwrap().ends_with('b'))
        .unwrap();
    assert_eq!(server.post(&path_of(&run, b), json!({"decision": "allow"})).await["status"], "waiting");
    server.answer(&run, json!({"decision": "deny"})).await;
    server.reaches(&run, "done").await;
    assert_has(world.last_request().await, "second file");
    assert_lacks(world.last_request().await, "first file");
}

#[tokio::test]
async fn a_terminal_asks_inline() {
    let world =
        World::new([on("task", [bash("touch a"), bash("touch b"), bash("touch c"), say("All three seen.")])]).await;
    let mut terminal = Terminal::start(&world, &["run", "task", "--mode", "edit"]);
    terminal.expect("touch a").await;
    terminal.reply("Allow?", "y\n").await;
    terminal.reply("Allow?", "e\n").await;
    terminal.reply("Run instead:", "touch other\n").await;
    terminal.reply("Allow?", "n\n").await;
    terminal.reply("why", "enough files\n").await;
    terminal.expect("done:").await;
    assert_eq!(terminal.exit_code().await, 0);

    assert_eq!(world.sh("ls").await, "README.md\na\nother\n");
    assert_eq!(terminal.screen().matches("All three seen.").count(), 1, "{}", terminal.screen());
    assert_has(world.last_request().await, "enough files");
}

#[tokio::test]
async fn a_terminals_card_can_be_answered_through_the_server() {
    let world = World::new([on("task", [bash("touch a"), say("ok")])]).await;
    let server = Server::start(&world).await;
    let mut terminal = Terminal::start(&world, &["run", "task", "--mode", "edit"]);
    terminal.expect("Allow?").await;
    server.answer("/api/run/last", json!({"decision": "allow"})).await;
    assert_eq!(terminal.exit_code().await, 0);
    assert!(world.workspace.join("a").exists());
}

#[tokio::test]
async fn nothing_prints_over_a_question_on_a_terminal() {
    let aside = [after(500, read("README.md")), say("ok")];
    let world = World::new([on("task", [sub_agent("aside"), bash("./make"), say("ok")]), on("aside", aside)]).await;
    let mut terminal = Terminal::start(&world, &["run", "task", "--mode=edit"]);
    terminal.expect("[n]o: ").await;
    let has_read = |step: &Value| step["tool"] == "Read" && step["outcome"] == "ok";
    eventually("the sub-agent's step", async || world.rows("step").await.into_iter().find(has_read)).await;
    assert!(terminal.screen().ends_with("[n]o: "), "{}", terminal.screen());
    terminal.reply("", "y\n").await;
    assert_eq!(terminal.exit_code().await, 0);
    assert_has(terminal.screen(), "README.md");
}
