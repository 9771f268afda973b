//! A database that is not this Belay's to change.

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};

use crate::support::*;

async fn execute(world: &World, sql: &'static str) {
    std::fs::create_dir_all(&world.data).unwrap();
    let options = SqliteConnectOptions::new().filename(world.data.join("coder.db")).create_if_missing(true);
    let mut connection = options.connect().await.unwrap();
    sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
}

async fn assert_left_untouched(world: &World, why: &str) {
    let bytes = || std::fs::read(world.data.join("coder.db")).unwrap();
    let before = bytes();
    for command in [&["history"][..], &["run", "task"], &["serve", "--port", "0"]] {
        world.belay(command).await.assert_refused(1, why);
    }
    assert!(bytes() == before);
}

#[tokio::test]
async fn another_programs_database_is_refused() {
    let world = World::new([]).await;
    execute(&world, "PRAGMA journal_mode = WAL; CREATE TABLE agent_runs (id); CREATE TABLE meta (key, value)").await;
    assert_left_untouched(&world, "was not written by Belay").await;
    world.put(world.data.join("coder.db"), "not a database");
    assert_left_untouched(&world, "was not written by Belay").await;
}

#[tokio::test]
async fn a_newer_belays_database_is_refused() {
    let world = World::new([]).await;
    world.json(&["history"]).await;
    execute(&world, "UPDATE meta SET value = '999' WHERE key = 'format'").await;
    assert_left_untouched(&world, "newer Belay").await;
}

#[tokio::test]
async fn many_processes_can_create_it_at_once() {
    let world = World::new([]).await;
    let all = futures::future::join_all((0..8).map(|_| world.json(&["history"]))).await;
    assert_eq!(all, vec![json!([]); 8]);
}

/// The file holds a run with an allowed and a denied step, and an imported session. It never changes.
#[tokio::test]
async fn a_database_of_format_1_opens_whole() {
    let world = World::new([]).await;
    world.put(world.data.join("coder.db"), include_bytes!("support/format-1.db"));
    let runs = world.json(&["history"]).await.as_array().unwrap().clone();
    assert_eq!(column(&runs, "title"), json!(["Add a note", "Where do herons nest?"]));
    assert_eq!((&runs[0]["total_cost_usd"], &runs[0]["files_changed"]), (&json!(0.018), &json!(["note"])));
    let steps = world.rows("step").await;
    assert_eq!((column(&steps, "outcome"), &steps[0]["rule"]), (json!(["ok", "denied"]), &json!("Bash(touch *)")));
    assert_eq!(world.json(&["search", "tall trees"]).await[0]["run_id"], runs[1]["id"]);

    world.run(&["and in winter?", "--resume", runs[1]["id"].as_str().unwrap(), "--cwd", "."]).await;
    assert_has(world.last_request().await, "In tall trees.");
}
