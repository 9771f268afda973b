//! The marker, diffs, rewinds and worktrees, through the binary.

use reqwest::Method;

use crate::support::*;

const AUTO: [&str; 2] = ["--mode", "auto"];
const GIT_STATE: &str = "git rev-parse HEAD; git stash list; git ls-files --stage; git branch";

async fn turn(world: &World, prompt: &str) -> Value {
    world.run(&[prompt, "--resume", "last"]).await
}

#[tokio::test]
async fn the_marker_holds_untracked_files_and_the_diff_applies_to_it() {
    let world = World::new([on(
        "task",
        [bash("echo more >> untracked; echo new > new; rm README.md; echo B > .env"), say("ok")],
    )])
    .await;
    world.put(".gitignore", ".env\n");
    world.put(".env", "A\n");
    world.put("untracked", "before\n");
    world.sh("echo staged > staged && git add staged").await;
    let before = world.sh(GIT_STATE).await;
    let run = world.run(&["task", AUTO[0], AUTO[1]]).await;
    let marker = run["marker"].as_str().unwrap();

    assert_eq!(world.sh(GIT_STATE).await, before);
    let held = world.sh(&format!("git gc -q --prune=now; git ls-tree --name-only {marker}")).await;
    assert_eq!(held, ".gitignore\nREADME.md\nstaged\nuntracked\n");
    let patch = world.belay(&["diff", "last"]).await.ok();
    assert_has(&patch.stderr, "Not shown: .env");
    world.put("../change.patch", patch.stdout);
    let applied = format!(
        "git worktree add -q ../copy {marker} && cd ../copy && git apply ../change.patch && ls && cat untracked"
    );
    assert_eq!(world.sh(&applied).await, "new\nstaged\nuntracked\nbefore\nmore\n");

    world.json(&["rewind", "last"]).await;
    assert_eq!(world.sh("ls; cat .env untracked").await, "README.md\nstaged\nuntracked\nA\nbefore\n");
}

#[tokio::test]
async fn failed_and_background_commands_get_checkpoints_and_the_users_edit_is_not_one() {
    let replies = [bash("touch failed; exit 3"), bash("./wait"), background("sleep 0.3; touch late"), say("ok")];
    let world = World::new([on("task", replies)]).await;
    world.put_program("wait", "true");
    let server = Server::start(&world).await;
    let run = server
        .run(json!({"prompt": "task", "mode": "edit", "allow": ["Bash(touch *)", "Bash(exit *)", "Bash(sleep *)"]}))
        .await;
    server.card(&run).await;
    world.put("mine", "the user's");
    server.answer(&run, json!({"decision": "allow"})).await;
    eventually("the background command", async || {
        (server.get(&run).await["files_changed"] == json!(["failed", "late"])).then_some(())
    })
    .await;

    let steps = server.rows(&run, "step").await;
    assert_eq!(column(&steps, "files_changed"), json!([["failed"], [], ["late"]]));
    assert_eq!(column(&steps, "outcome"), json!(["error", "ok", "ok"]));
    assert_eq!(server.post(&format!("{run}/rewind"), json!({"dry_run": true})).await["cannot_restore"], json!([]));
    let diff = server.get(&format!("{run}/diff?step=1")).await;
    assert_eq!(column(diff["files"].as_array().unwrap(), "path"), json!(["failed"]));
    assert_eq!(server.call(Method::GET, &format!("{run}/diff?step=9"), Value::Null).await.0, 404);
}

#[tokio::test]
async fn the_conversation_goes_back_with_the_files_and_the_rewind_can_be_undone() {
    let writes = |name: &str| on(&format!("make {name}"), [write(name, name), say(&format!("Made {name}."))]);
    let world = World::new([writes("one"), writes("two"), writes("three"), on("and now", [say("ok")])]).await;
    world.run(&["make one", "--mode", "edit"]).await;
    turn(&world, "make two").await;
    turn(&world, "make three").await;

    let plan = world.json(&["rewind", "last", "--to", "1", "--dry-run"]).await;
    assert_eq!((&plan["remove"], world.file("two").is_some()), (&json!(["three", "two"]), true));
    assert_has(world.belay(&["rewind", "last", "--to", "1"]).await.ok().stdout, "--to 3");
    assert_eq!(turn(&world, "and now").await["files_changed"], json!(["one"]));
    let heard = world.last_request().await;
    assert!(heard.contains("Made one.") && !heard.contains("make two") && !heard.contains("Made three."), "{heard}");

    world.json(&["rewind", "last", "--to", "3"]).await;
    turn(&world, "and now").await;
    assert_eq!(world.sh("ls").await, "README.md\none\nthree\ntwo\n");
    assert_has(world.last_request().await, "Made three.");

    world.json(&["rewind", "last"]).await;
    turn(&world, "and now").await;
    assert_lacks(world.last_request().await, "make one");
    assert_eq!(world.sh("ls").await, "README.md\n");
}

#[tokio::test]
async fn a_rewind_in_mid_turn_or_of_files_only() {
    let world = World::new([
        on("task", [write("kept", "x"), write("dropped", "x"), say("Both made.")]),
        on("and now", [say("ok")]),
    ])
    .await;
    world.run(&["task", "--mode", "edit"]).await;
    world.json(&["rewind", "last", "--to", "1", "--files-only"]).await;
    turn(&world, "and now").await;
    assert_has(world.last_request().await, "Both made.");
    assert_has(world.last_request().await, "before you rely on them: dropped");

    world.json(&["rewind", "last", "--to", "1"]).await;
    turn(&world, "and now").await;
    assert_has(world.last_request().await, "kept");
    assert_lacks(world.last_request().await, "dropped");
}

#[tokio::test]
async fn other_peoples_changes_survive_and_an_overlap_changes_nothing() {
    let world = World::new([
        on("run a", [bash("echo a > a; echo a > shared"), say("ok")]),
        on("run b", [write("b", "b"), say("ok")]),
    ])
    .await;
    let a = world.run(&["run a", AUTO[0], AUTO[1]]).await["id"].as_str().unwrap().to_owned();
    world.run(&["run b", AUTO[0], AUTO[1]]).await;
    world.put("note", "mine");
    world.put("shared", "mine\n");
    world.belay(&["rewind", &a[..6]]).await.assert_refused(1, "shared");
    assert!(world.file("a").is_some());

    world.put("shared", "a\n");
    let mut terminal = Terminal::start(&world, &["rewind", &a]);
    terminal.reply("Rewind?", "n\n").await;
    assert_eq!((terminal.exit_code().await, world.file("a").is_some()), (1, true));
    let server = Server::start(&world).await;
    server.post(&format!("/api/run/{a}/rewind"), json!({})).await;
    assert_eq!(world.sh("ls").await, "README.md\nb\nnote\n");
}

#[tokio::test]
async fn blame_leads_to_the_step_and_the_prompt() {
    let world = World::new([
        on("add one", [bash("echo one >> README.md"), say("ok")]),
        on("add two", [bash("echo two >> README.md"), say("ok")]),
    ])
    .await;
    world.run(&["add one", AUTO[0], AUTO[1]]).await;
    turn(&world, "add two").await;
    let lines = world.json(&["blame", "last", "README.md"]).await.as_array().unwrap().clone();
    assert_eq!(
        (column(&lines, "step"), column(&lines, "prompt")),
        (json!([null, 1, 2]), json!([null, "add one", "add two"]))
    );
}

#[tokio::test]
async fn a_worktree_keeps_the_work_apart_until_it_is_merged() {
    let world = World::new([on("task", [bash("cat .env prepared > made; rm prepared"), say("ok")])]).await;
    world.put(".gitignore", ".env\n");
    world.put(".worktreeinclude", ".env\n");
    world.sh("git add . && git commit -qm more && echo copied > .env").await;
    world.configure(&format!("[worktree.setup]\n{:?} = 'echo set up > prepared'", world.workspace));
    let run = world.run(&["task", AUTO[0], AUTO[1], "--worktree=feature"]).await;
    assert_eq!(
        (&run["cwd"], &run["worktree"]["branch"], world.file("made")),
        (&json!(world.workspace), &json!("feature"), None)
    );

    let server = Server::start(&world).await;
    assert_eq!(server.call(Method::DELETE, "/api/run/last", Value::Null).await.0, 409);
    assert_has(world.belay(&["merge", "last"]).await.ok().stdout, "Merged 1 file from feature");
    assert_eq!(world.file("made").unwrap(), "copied\nset up\n");
    assert_eq!(server.call(Method::DELETE, "/api/run/last", Value::Null).await.0, 204);
    assert_eq!(
        world.sh("git for-each-ref --format='%(refname)'; git worktree list | wc -l").await.replace(' ', ""),
        "refs/heads/main\n1\n"
    );
}

#[tokio::test]
async fn what_only_the_users_global_file_ignores_is_private_too() {
    for (file, set_up) in [(".config/git/ignore", "true"), ("mine", "git config --global core.excludesFile '~/mine'")] {
        let world = World::new([on("task", [bash("echo changed > .envrc"), say("ok")])]).await;
        world.put(world.home.join(file), ".envrc\n");
        world.put(".envrc", "secret\n");
        world.sh(set_up).await;
        let marker = world.run(&["task", AUTO[0], AUTO[1]]).await["marker"].as_str().unwrap().to_owned();
        assert_eq!(world.sh(&format!("git ls-tree --name-only {marker}")).await, "README.md\n");
        assert_eq!(world.belay(&["diff", "last"]).await.ok().stdout, "");
        world.json(&["rewind", "last"]).await;
        assert_eq!(world.file(".envrc").unwrap(), "secret\n");
    }
}

#[tokio::test]
async fn a_rewind_names_the_worktree_and_only_force_discards_it() {
    let world = World::new([on("task", [write("a.txt", "needle"), say("ok")])]).await;
    let run = world.run(&["task", "--mode", "edit", "--worktree="]).await;
    let worktree = run["worktree"]["path"].as_str().unwrap();
    assert_has(world.belay(&["search", "needle"]).await.ok().stdout, "step 1,");
    let plan = world.belay(&["rewind", "last", "--dry-run"]).await.ok().stdout;
    assert_has(&plan, &format!("in {worktree}: task\nThis changes the run's worktree"));

    world.belay(&["delete", "last"]).await.assert_refused(1, "--force");
    world.json(&["delete", "last", "--force"]).await;
    assert!(!std::path::Path::new(worktree).exists());
    assert_eq!(world.sh("git branch --format='%(refname:short)'").await, "main\n");
}

#[tokio::test]
async fn the_hint_for_a_merge_conflict_merges_the_runs_work() {
    let world = World::new([on("task", [bash("echo agent > README.md"), say("ok")])]).await;
    world.run(&["task", AUTO[0], AUTO[1], "--worktree"]).await;
    world.sh("echo mine > README.md; git commit -qam mine").await;
    let refusal = world.belay(&["merge", "last"]).await.stderr;
    let command = refusal.split('`').find(|part| part.starts_with("git merge")).unwrap();
    assert_has(world.sh(&format!("! {command}; cat README.md")).await, "mine\n=======\nagent");
}

#[tokio::test]
async fn changes_that_are_out_of_reach_never_pass_for_none() {
    let world = World::new([on("task", [write("made", "1"), say("ok")]), on("more", [say("ok")])]).await;
    world.put("docs/page", "");
    world.run(&["task", "--mode=edit"]).await;
    world.run(&["more", "--resume=last", "--cwd=docs"]).await;
    assert_has(world.belay(&["diff", "last"]).await.ok().stderr, "Not shown: the changes up to step 1");
    assert_has(world.belay(&["rewind", "last", "--dry-run"]).await.ok().stdout, "the changes up to step 1");

    world.run(&["more", "--resume=last", "--cwd=."]).await;
    let diff = world.json(&["diff", "last"]).await;
    assert_eq!((&diff["files"][0]["path"], &diff["skipped"]), (&json!("made"), &json!([])));

    world.configure("[checkpoints]\nkeep_days = 0");
    world.json(&["prune"]).await;
    for args in [&["diff", "last"][..], &["blame", "last", "made"]] {
        world.belay(args).await.assert_refused(1, "pruned");
    }
}
