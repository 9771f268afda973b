//! The agent in a container, with real Podman and a store that is the tests' own.

use std::os::unix::fs::MetadataExt;

use crate::support::*;

const SUPPORT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/support");

/// Points the world at the tests' Podman. Returns the image, which is made once for each `claude` and recipe.
async fn image(world: &mut World) -> String {
    // Not in the target folder: Podman takes only a short path.
    let store = format!("/tmp/podman-for-belay-tests-{}", rustix::process::getuid().as_raw());
    let storage = format!(
        "[storage]\ndriver = 'overlay'\ngraphroot = '{store}/images'\nrootless_storage_path = '{store}/images'\n\
         runroot = '{store}/run'\n[storage.options.overlay]\nskip_mount_home = 'true'\n"
    );
    world.put("../storage.conf", storage);
    world.env.extend([
        ("CONTAINERS_CONF".to_owned(), format!("{SUPPORT}/containers.conf")),
        ("CONTAINERS_STORAGE_CONF".to_owned(), world.root.join("storage.conf").display().to_string()),
    ]);
    world.env.extend(std::env::vars().filter(|(name, _)| name == "XDG_RUNTIME_DIR"));
    world.configure("[container]\nengine = 'podman'");
    let sizes = (claude().metadata().unwrap().len(), include_str!("support/image.sh").len());
    let image = format!("localhost/belay-tests:{}-{}", sizes.0, sizes.1);
    let make = format!("bash '{SUPPORT}/image.sh' {image} '{}'", claude().display());
    let made = world.program("flock").args(["-o", &format!("{store}.lock"), "-c", &make]).output().await.unwrap();
    assert!(made.status.success(), "no image; ./dev setup installs Podman: {made:?}");
    image
}

/// A container's command names a file in the world's home folder.
async fn has_container(world: &World) -> bool {
    world.sh("podman ps --all --no-trunc --format '{{.Command}}'").await.contains(world.home.to_str().unwrap())
}

#[tokio::test]
async fn the_agent_sees_the_workspace_alone_and_its_work_is_recorded_as_ever() {
    let mut world = World::new([]).await;
    let image = image(&mut world).await;
    world.put("../outside", "the-outside-text");
    world.put_program(
        "probe",
        "cat ../outside; echo x >> .git/config; touch .git/hooks/pre-commit; mv .git moved\n\
         cat /proc/1/environ > seen; echo $GIVEN > given; git add README.md given && echo . > .git/commondir",
    );
    let task = [bash("cat /etc/marker > made"), bash("./probe"), bash("touch .mcp.json"), say("ok")];
    world.play([on("task", task), on("more", [say("ok")])]).await;
    let config = world.file(".git/config");

    let verify = "cat /etc/marker; env > verify-env";
    let contained = ["--sandbox=container", "--image", &image, "--mode=auto", "--env=GIVEN=a b", "--verify", verify];
    let run = world.run(&[&["task"], &contained[..]].concat()).await;
    let steps = world.rows("step").await;
    assert_eq!(column(&steps, "outcome"), json!(["ok", "ok", "denied", "ok"]), "{steps:#?}");
    assert_eq!((&steps[0]["files_changed"], &steps[3]["output"]), (&json!(["made"]), &json!("from the image\n")));
    assert_eq!(
        (world.file("made").unwrap(), world.file("given").unwrap()),
        ("from the image\n".into(), "a b\n".into())
    );
    assert_eq!(world.workspace.join("made").metadata().unwrap().uid(), rustix::process::getuid().as_raw());
    assert_eq!((world.file(".git/config"), world.file(".git/hooks/pre-commit")), (config, None));
    assert_eq!(world.file(".git/commondir"), None);
    assert_lacks(world.last_request().await, "the-outside-text");
    assert_has(world.file("seen").unwrap(), "belay-run-");
    assert_lacks(world.file("verify-env").unwrap(), "belay-run-");
    assert_eq!(world.files_with(KEY, &world.root).await, "");
    assert_eq!(world.model.requests().await[0].headers["x-api-key"], KEY);
    assert_has(world.file(run["iterations"][0]["session_file"].as_str().unwrap()).unwrap(), "./probe");
    assert!(!has_container(&world).await);

    // The session comes back from the store, and not through a link that the agent may have left.
    let session = std::path::PathBuf::from(run["iterations"][0]["session_file"].as_str().unwrap());
    assert!(session.starts_with(world.home.join(".claude/projects")));
    std::fs::remove_file(&session).unwrap();
    let own_home = world.home.join(".local/state/belay/runs").join(run["id"].as_str().unwrap()).join("home");
    let project = own_home.join(session.parent().unwrap().strip_prefix(&world.home).unwrap());
    let project = project.display();
    world.sh(&format!("mkdir ../elsewhere && rm -r '{project}' && ln -s $PWD/../elsewhere '{project}'")).await;
    world.run(&["more", "--resume=last"]).await;
    assert_eq!(world.sh("ls ../elsewhere").await, "");
    assert_has(world.last_request().await, "./probe");
    world.belay(&["rewind", "last"]).await.ok();
    assert_eq!(world.file("made"), None);
}

#[tokio::test]
async fn a_card_works_and_no_container_outlives_a_stop_or_a_kill() {
    let sleep = unique_sleep();
    let mut world = World::new([on("task", [bash(&format!("touch began; {sleep}"))])]).await;
    let image = image(&mut world).await;
    let server = Server::start(&world).await;
    let begin = async || {
        let run = server.run(json!({"prompt": "task", "mode": "edit", "sandbox": "container", "image": image})).await;
        server.answer(&run, json!({"decision": "allow"})).await;
        eventually("the command", async || std::fs::remove_file(world.workspace.join("began")).ok()).await;
        assert!(has_container(&world).await);
        run
    };
    let done = server.run(json!({"prompt": "chat", "sandbox": "container", "image": image})).await;
    server.reaches(&done, "done").await;
    assert!(!has_container(&world).await);

    server.post(&format!("{}/stop", begin().await), json!({})).await;
    assert_eq!((has_container(&world).await, processes_with(&sleep)), (false, 0));

    begin().await;
    server.kill().await;
    eventually("the container's end", async || (!has_container(&world).await).then_some(())).await;
    assert_eq!(processes_with(&sleep), 0);
}

#[tokio::test]
async fn a_run_is_refused_without_its_image_its_pin_or_something_that_pays() {
    let mut world = World::new([on("task", [say("ok")])]).await;
    let image = format!("--image={}", image(&mut world).await);
    let run = async |world: &World, more: &[&str]| {
        world.belay(&[&["run", "task", "--sandbox=container"], more].concat()).await
    };
    run(&world, &["--image=localhost/absent"]).await.assert_refused(1, "localhost/absent");
    run(&world, &[&image, "--pin=1.0.0"]).await.assert_refused(1, "expected version 1.0.0, found 2.");
    run(&world, &[&image, "--cwd=~"]).await.assert_refused(2, "would give the container");
    let pin = format!("--pin={}", world.json(&["health"]).await["pin"].as_str().unwrap());
    world.log_in();
    run(&world, &[&image]).await.assert_refused(1, "needs an API key or a token");
    assert!(world.model.requests().await.is_empty());

    // A token goes round the proxy, so the container needs a network that has the scripted model on it.
    let conf = include_str!("support/containers.conf").replace(r#"netns = "none""#, r#"netns = "host""#);
    world.put("../containers.conf", conf);
    world.env.insert("CONTAINERS_CONF".to_owned(), world.root.join("containers.conf").display().to_string());
    run(&world, &[&image, &pin, "--env=CLAUDE_CODE_OAUTH_TOKEN=sk-ant-oat01-given"]).await.ok();
    assert_eq!(world.model.requests().await[0].headers["authorization"], "Bearer sk-ant-oat01-given");
}
