//! The sandbox: what it stops, what works inside it, and the way out.

use crate::support::*;

async fn outputs(world: &World) -> String {
    column(&world.rows("step").await, "output").to_string()
}

#[tokio::test]
async fn a_command_cannot_write_outside_read_secrets_or_reach_belay() {
    let world = World::new([on("task", [bash("./pry"), say("ok")])]).await;
    let server = Server::start(&world).await;
    world.put("../home/.ssh/id_test", "private words");
    let port = server.url.rsplit(':').next().unwrap();
    let connect = format!(
        r#"require("net").connect({port}, "127.0.0.1", () => console.log("reached")).on("error", () => console.log("cut off"))"#
    );
    let token = world.data.join("token");
    world.put_program(
        "pry",
        &format!("touch inside ../outside ~/in-home\ncat ~/.ssh/id_test {}\nnode -e '{connect}'", token.display()),
    );
    world.run(&["task", "--mode", "auto"]).await;

    assert_eq!(
        ["inside", "../outside", "../home/in-home"].map(|path| world.file(path).is_some()),
        [true, false, false]
    );
    assert_has(outputs(&world).await, "cut off");
    assert_lacks(world.last_request().await, "private words");
    assert_lacks(world.last_request().await, &server.token);
    assert_eq!(world.sh("ls -A").await, ".git\nREADME.md\ninside\npry\n");
    assert_eq!(world.rows("step").await[0]["files_changed"], json!(["inside"]));
}

#[tokio::test]
async fn everyday_work_needs_no_card() {
    let commands = [
        "cargo test --offline",
        "npm install --offline && npm test",
        "git add -A && git commit -m work",
        "touch new && git stash -u",
    ];
    let mut world = World::new([on("task", commands.map(bash))]).await;
    let sysroot = std::process::Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    let path = format!("{}/bin:{}", String::from_utf8(sysroot).unwrap().trim(), world.env["PATH"]);
    world.env.insert("PATH".into(), path);
    world.put(".gitignore", "target\nnode_modules\n");
    world.put("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\ndep = { path = 'dep' }\n");
    world.put("src/lib.rs", "#[test] fn works() { assert_eq!(dep::two(), 2) }");
    world.put("dep/Cargo.toml", "[package]\nname = 'dep'\nedition = '2021'\n");
    world.put("dep/src/lib.rs", "pub fn two() -> u8 { 2 }");
    world.put(
        "package.json",
        json!({"dependencies": {"dep": "file:dep"}, "scripts": {"test": "node -p \"require('dep')\""}}).to_string(),
    );
    world.put("dep/package.json", json!({"name": "dep", "version": "1.0.0"}).to_string());
    world.put("dep/index.js", "module.exports = 'from the dependency'");
    world.run(&["task", "--mode", "auto"]).await;

    assert_eq!(
        column(&world.rows("step").await, "outcome"),
        json!(["ok", "ok", "ok", "ok"]),
        "{}",
        outputs(&world).await
    );
    assert_has(outputs(&world).await, "1 passed");
    assert_has(outputs(&world).await, "from the dependency");
    assert_eq!(
        world.sh("git log -1 --format=%s; git status --porcelain; git ls-tree -r --name-only stash^3").await,
        "work\nnew\n"
    );
}

#[tokio::test]
async fn a_dev_server_works_after_one_card() {
    let start = json!({"command": "node server.cjs", "run_in_background": true, "dangerouslyDisableSandbox": true});
    let world = World::new([on("task", [tool("Bash", start), say("ok")])]).await;
    let listen = r#"const server = require("http").createServer((_, response) => response.end("served"));
        server.listen(0, "127.0.0.1", () => require("fs").writeFileSync("port", `${server.address().port}`));"#;
    world.put("server.cjs", listen);
    assert_eq!(world.run(&["task", "--mode", "auto", "--allow", "Bash"]).await["denied"], 1);

    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task", "mode": "auto"})).await;
    server.answer(&run, json!({"decision": "allow"})).await;
    assert_eq!(server.reaches(&run, "done").await["background"][0]["step"], 1);
    let port = eventually("the port", async || world.file("port").filter(|port| !port.is_empty())).await;
    let page = async || server.client.get(format!("http://127.0.0.1:{port}")).send().await?.text().await;
    assert_eq!(page().await.unwrap(), "served");
    server.post(&format!("{run}/stop"), json!({})).await;
    assert!(page().await.is_err());
}

#[tokio::test]
async fn any_command_card_can_be_allowed_outside() {
    let world = World::new([on("task", [bash("./leave"), say("ok")])]).await;
    world.put_program("leave", "touch ../outside");
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task", "mode": "edit"})).await;
    assert_eq!(server.answer(&run, json!({"decision": "allow", "outside_sandbox": true})).await["sandboxed"], true);
    server.reaches(&run, "done").await;
    assert!(world.file("../outside").is_some());
    let step = &server.rows(&run, "step").await[0];
    assert_eq!((&step["input"]["dangerouslyDisableSandbox"], &step["requested_input"]), (&json!(true), &Value::Null));
}

#[tokio::test]
async fn a_new_host_raises_a_card_or_is_denied() {
    let world = World::new([on("task", [bash("git ls-remote http://new.invalid/repo"), say("ok")])]).await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "task", "mode": "auto"})).await;
    let card = server.answer(&run, json!({"decision": "deny"})).await;
    assert_eq!(
        (&card["input"]["host"], &card["rules"]),
        (&json!("new.invalid"), &json!(["WebFetch(domain:new.invalid)"]))
    );
    server.reaches(&run, "done").await;
    assert_eq!(column(&server.rows(&run, "step").await, "outcome"), json!(["error", "denied"]));
    assert_eq!(world.run(&["task", "--mode", "auto"]).await["would_allow"], card["rules"]);
}

#[tokio::test]
async fn secrets_reach_no_command_and_no_store() {
    let secrets = [KEY, "sca_0123456789abcdef0123456789abcdef"];
    for sandbox in ["os", "off"] {
        let mut world = World::new([on("task", [bash("./show"), say("ok")])]).await;
        let variables = [
            ("SENCLAW_TOKEN_ACCESS_APP", secrets[1]),
            ("CLAUDE_CODE_SESSION_ID", "parent-session"),
            ("MINE", "my own"),
        ];
        world.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
        world.put_program("show", "env > env.txt; cat leaked");
        world.put("leaked", secrets.join(" "));
        world.run(&[&format!("task {KEY}"), "--mode", "auto", "--sandbox", sandbox]).await;

        let env = world.file("env.txt").unwrap();
        assert_has(&env, "MINE=my own");
        assert_lacks(&env, "parent-session");
        assert_has(outputs(&world).await, "[redacted] [redacted]");
        let stored = world.sh(&format!("cat {}/coder.db*", world.data.display())).await;
        for secret in secrets {
            assert!(!env.contains(secret) && !stored.contains(secret), "{secret} leaked with sandbox {sandbox}");
        }
    }
}

#[tokio::test]
async fn without_a_sandbox_auto_is_refused_and_other_levels_say_so() {
    let mut world = World::new([on("task", [say("ok")])]).await;
    world.put_program("../bin/bwrap", "echo 'no permission to make a namespace' >&2; exit 1");
    world.env.insert("PATH".into(), format!("{}/bin:{}", world.root.display(), world.env["PATH"]));
    world.belay(&["run", "task", "--mode", "auto"]).await.assert_refused(1, "`auto` needs the sandbox");
    world.belay(&["run", "task", "--sandbox", "os"]).await.assert_refused(1, "namespace");
    assert_eq!(world.run(&["task", "--mode", "edit"]).await["sandbox"], "off");
    assert_has(world.notices().await, "No sandbox");
    world.run(&["task", "--mode", "auto", "--sandbox", "off"]).await;
}

#[tokio::test]
async fn it_leaves_nothing_where_commands_started() {
    let world = World::new([on("task", [bash("cd sub"), bash("touch made"), say("ok")])]).await;
    world.put("sub/kept", "");
    world.run(&["task", "--mode", "auto"]).await;
    assert_eq!(world.sh("ls -A . sub").await, ".:\n.git\nREADME.md\nsub\n\nsub:\nkept\nmade\n");
}
