//! A run refuses a `claude` that its pin does not name.

use crate::support::*;

#[tokio::test]
async fn the_pin_that_health_prints_holds_and_no_other() {
    let world = World::new([on("task", [say("ok")])]).await;
    let pin = world.json(&["health"]).await["pin"].as_str().unwrap().to_owned();
    let (version, hash) = pin.split_once(':').unwrap();
    assert_has(world.sh(&format!("shasum -a 256 '{}'", claude().display())).await, hash);

    let other = format!("{version}:{}", "0".repeat(64));
    let found = format!("pin {other}: expected SHA-256 {}, found {hash}", "0".repeat(64));
    world.belay(&["run", "task", "--pin", &other]).await.assert_refused(1, &found);
    world.configure("pin = '1.0.0'");
    world.belay(&["run", "task"]).await.assert_refused(1, &format!("expected version 1.0.0, found {version}"));
    assert!(world.model.requests().await.is_empty());

    world.run(&["task", "--pin", &pin]).await;
    assert_has(world.notices().await, &pin);
}

#[tokio::test]
async fn a_hash_is_cached_until_the_file_changes_and_a_mismatch_is_never_executed() {
    let mut world = World::new([]).await;
    world.put_program("claude", "touch \"$0.ran\" # 1");
    world.env.insert("BELAY_CLAUDE".to_owned(), world.workspace.join("claude").display().to_string());
    let refusal = async || world.belay(&["run", "task", &format!("--pin=1:{}", "0".repeat(64))]).await.stderr;
    let cache = world.data.join("claude.sha256");
    let entry = eventually("the cache", async || refusal().await.contains("found").then(|| world.file(&cache))?).await;

    world.put(&cache, format!("{}\nfrom-the-cache", entry.lines().next().unwrap()));
    assert_has(refusal().await, "found from-the-cache");
    world.put_program("claude", "touch \"$0.ran\" # 2");
    assert_has(refusal().await, &format!("found {}", &world.sh("shasum -a 256 claude").await[..64]));
    assert_eq!(world.file("claude.ran"), None);
}
