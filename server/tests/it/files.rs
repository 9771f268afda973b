//! A workspace's files over REST.

use std::os::unix::fs::symlink;

use reqwest::Method;

use crate::support::*;

fn route(world: &World, route: &str, path: &str) -> String {
    format!("/api/{route}?cwd={}&path={path}", world.workspace.display())
}

#[tokio::test]
async fn a_save_needs_the_version_on_disk() {
    let world = World::new([]).await;
    let server = Server::start(&world).await;
    world.put("real.txt", "\u{FEFF}a\r\n");
    symlink("real.txt", world.workspace.join("link.txt")).unwrap();
    let path = route(&world, "file", "link.txt");
    let read = server.get(&path).await;
    assert_eq!(read["text"], "a\r\n");

    let save = json!({"text": "a\nb\n", "version": read["version"]});
    assert_eq!(server.call(Method::PUT, &path, save.clone()).await, (200, server.get(&path).await));
    assert_eq!(server.call(Method::PUT, &path, save).await.0, 409);
    assert_eq!(server.call(Method::PUT, &path, json!({"text": "new"})).await.0, 409);
    assert_eq!(world.file("real.txt").unwrap(), "\u{FEFF}a\r\nb\r\n");
    assert!(world.workspace.join("link.txt").is_symlink());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_tree_leaves_out_the_sandboxs_stand_ins() {
    let world = World::new([on("task", [bash(&format!("touch .begun; {}", unique_sleep()))])]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task", "mode": "auto"})).await;
    eventually("the command", async || world.file(".begun")).await;
    assert_eq!(world.file(".bashrc").unwrap(), "");
    let mut entries = server.get(&route(&world, "files", "")).await.as_array().unwrap().clone();
    entries.retain(|entry| entry["is_folder"] == false);
    assert_eq!(column(&entries, "name"), json!([".begun", "README.md"]));
    server.post(&format!("{run}/stop"), json!({})).await;
}

#[tokio::test]
async fn no_path_leads_out_of_an_open_workspace() {
    let world = World::new([]).await;
    let server = Server::start(&world).await;
    world.put("../outside/note", "needle");
    symlink("../outside", world.workspace.join("door")).unwrap();
    symlink("../outside/new", world.workspace.join("dangling")).unwrap();
    let absolute = world.root.join("outside/note").display().to_string();
    for path in ["../outside/note", "door/note", "door/new", "dangling", "a/../../outside/note", &absolute] {
        for (method, name) in [(Method::GET, "file"), (Method::PUT, "file"), (Method::GET, "files")] {
            assert_eq!(server.call(method, &route(&world, name, path), json!({"text": "x"})).await.0, 403, "{path}");
        }
    }
    let unopened = format!("/api/file?cwd={}/outside&path=note", world.root.display());
    assert_eq!(server.call(Method::GET, &unopened, Value::Null).await.0, 403);
    assert_eq!(server.get(&(route(&world, "grep", "") + "&q=needle")).await, json!([]));
    assert_eq!(world.sh("ls ../outside; cat door/note").await, "note\nneedle");
}

#[tokio::test]
async fn an_open_home_folder_still_hides_credentials_and_belays_own_data() {
    let mut world = World::new([]).await;
    world.put("../home/.ssh/id_test", "needle");
    world.workspace = world.home.clone();
    let server = Server::start(&world).await;
    for path in [".ssh/id_test", ".senclaw/space-apps/claude-code/token"] {
        assert_eq!(server.call(Method::GET, &route(&world, "file", path), Value::Null).await.0, 403);
    }
    assert_eq!(server.get(&(route(&world, "grep", "") + "&q=needle")).await, json!([]));
}

#[tokio::test]
async fn what_an_editor_would_damage_is_neither_read_nor_written() {
    let world = World::new([]).await;
    let server = Server::start(&world).await;
    world.sh("mkfifo pipe").await;
    world.put("binary", b"a\0b");
    world.put("latin", b"caf\xe9");
    world.put("large", vec![b'a'; 9 << 20]);
    for (path, status, why) in
        [("binary", 400, "binary"), ("latin", 400, "UTF-8"), ("large", 413, "8 MB"), ("pipe", 400, "regular")]
    {
        for method in [Method::GET, Method::PUT] {
            let refusal = server.call(method, &route(&world, "file", path), json!({"text": "x"})).await;
            assert_eq!(refusal.0, status);
            assert_has(&refusal.1["error"]["message"], why);
        }
    }
}

#[tokio::test]
async fn what_the_user_saves_while_a_command_runs_outlives_a_rewind() {
    let command = "echo agent > theirs; until [ -e .git/go ]; do sleep 0.05; done; echo more >> theirs";
    let world = World::new([on("task", [bash(command), say("ok")])]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task", "mode": "auto", "sandbox": "off"})).await;
    eventually("the command", async || world.file("theirs")).await;
    for path in ["README.md", "new/notes"] {
        let path = route(&world, "file", path);
        let version = server.call(Method::GET, &path, Value::Null).await.1["version"].clone();
        assert_eq!(server.call(Method::PUT, &path, json!({"text": "mine\n", "version": version})).await.0, 200);
    }
    world.put(".git/go", "");
    assert_eq!(server.reaches(&run, "done").await["files_changed"], json!(["theirs"]));
    server.post(&format!("{run}/rewind"), json!({})).await;
    assert_eq!(world.sh("ls; cat README.md new/notes").await, "README.md\nnew\nmine\nmine\n");
}
