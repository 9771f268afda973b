//! A run as Markdown, and on another machine.

use super::*;

async fn exported() -> (World, Value) {
    let steps = [bash("echo '```' > a.txt; cat a.txt; ./copy"), say("All done.")];
    let world = World::new([on("first words", steps)]).await;
    world.put(".gitignore", ".env\n");
    world.put_program("copy", "cp ../private .env; tee b.txt < ../key");
    world.put("../private", "hunter2");
    world.put("../key", KEY);
    let run = run_freely(&world, &["first words", "--allow", "Bash(touch *)", "--deny", "Bash(rm *)"]).await;
    world.belay(&["export", "last", "--output", "../run.jsonl"]).await.ok();
    (world, run)
}

#[tokio::test]
async fn an_export_holds_the_run_and_neither_secrets_nor_private_files() {
    let (world, run) = exported().await;
    assert_has(&run["files_changed"], ".env");
    let server = Server::start(&world).await;
    let download = server.request(reqwest::Method::GET, "/api/run/last/export").send().await.unwrap();
    assert_has(download.headers()["content-disposition"].to_str().unwrap(), "attachment");
    let markdown = download.text().await.unwrap();
    for part in ["# first words", "### Step 1: Bash", "````text\n```\n[redacted]\n````", "All done.", "+++ b/a.txt"] {
        assert_has(&markdown, part);
    }
    for export in [markdown, world.file("../run.jsonl").unwrap()] {
        assert_lacks(&export, KEY);
        assert_lacks(&export, "hunter2");
    }
}

#[tokio::test]
async fn a_run_continues_on_another_machine_with_nothing_granted() {
    let (world, run) = exported().await;
    let timeline = world.json(&["timeline", "last"]).await;
    assert_eq!(world.json(&["import", "../run.jsonl"]).await["imported"], 0);
    let other = World::new([on("go on", [bash("touch made"), say("ok")])]).await;
    other.put("../run.jsonl", world.file("../run.jsonl").unwrap());
    drop(world);

    for _ in 0..2 {
        assert_eq!(other.json(&["import", "../run.jsonl"]).await["runs"], json!([run["id"]]));
        assert_eq!(other.json(&["timeline", "last"]).await, timeline);
    }
    other.belay(&["run", "go on", "--resume", "last"]).await.assert_refused(1, "--cwd");
    let resumed = other.run(&["go on", "--resume", "last", "--cwd", "."]).await;
    assert_eq!((&resumed["mode"], other.file("made")), (&json!("locked"), None));
    assert_eq!(resumed["usage"]["input_tokens"], 4000);
    assert_has(other.last_request().await, "first words");
    assert_eq!(other.json(&["import", "../run.jsonl"]).await["imported"], 0);
}

#[tokio::test]
async fn a_damaged_export_changes_nothing() {
    let (world, _) = exported().await;
    let export = world.file("../run.jsonl").unwrap();
    let other = World::new([]).await;
    for (damaged, why) in [
        (export.replace("{\"type\":\"end\"}\n", ""), "stops short"),
        (export.replace("\"name\":\"\"", "\"name\":\"../../../settings.json\""), "does not belong"),
        (export.replace("\"format\":1", "\"format\":2"), "newer Belay"),
        (export.repeat(2), "does not belong"),
    ] {
        other.put("run.jsonl", damaged);
        other.belay(&["import", "run.jsonl"]).await.assert_refused(1, why);
    }
    assert_eq!(other.json(&["history"]).await, json!([]));
}
