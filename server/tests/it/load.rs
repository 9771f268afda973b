//! Many runs, processes and readers on one database.

use futures::future::join_all;
use reqwest::Method;

use crate::support::*;

const STEPS: usize = 4;

/// The ids of a run's events, to its end.
async fn event_ids(server: &Server, run: &str) -> Vec<i64> {
    let text = server.request(Method::GET, &format!("{run}/events")).send().await.unwrap().text().await.unwrap();
    text.lines().filter_map(|line| line.strip_prefix("id: ")?.parse().ok()).collect()
}

#[tokio::test]
async fn sixteen_runs_of_five_processes_lose_double_and_reorder_nothing() {
    let steps = (0..STEPS).map(|step| bash(&format!("echo {step} >> $PPID.log")));
    let world = World::new([on("task", Vec::from_iter(steps.chain([say("ok")])))]).await;
    let server = Server::start(&world).await;
    let options = json!({"prompt": "task", "mode": "auto", "sandbox": "off"});
    let served = join_all((0..12).map(async |_| {
        let run = server.run(options.clone()).await;
        // This reader never takes anything.
        let _stuck = server.request(Method::GET, &format!("{run}/events")).send().await.unwrap();
        (event_ids(&server, &run).await, run)
    }));
    let own = join_all((0..4).map(|_| world.run(&["task", "--mode", "auto", "--sandbox", "off"])));
    let (served, _) = futures::join!(served, own);

    for (ids, run) in served {
        let timeline = server.get(&format!("{run}/timeline")).await;
        assert!(ids.is_sorted_by(|a, b| a < b));
        assert!(timeline.as_array().unwrap().iter().all(|row| ids.contains(&row["rev"].as_i64().unwrap())));
    }
    let runs = server.get("/api/runs").await.as_array().unwrap().clone();
    assert_eq!(column(&runs, "status"), json!(vec!["done"; 16]));
    for run in runs {
        let steps = server.rows(&format!("/api/run/{}", run["id"].as_str().unwrap()), "step").await;
        assert_eq!(
            (column(&steps, "step"), column(&steps, "outcome")),
            (json!([1, 2, 3, 4]), json!(vec!["ok"; STEPS]))
        );
    }
    assert_eq!(world.sh("cat *.log").await, "0\n1\n2\n3\n".repeat(16));
}

#[tokio::test]
async fn runs_in_a_row_leave_no_process_descriptor_or_file_behind() {
    let world = World::new([on("task", [bash("touch a"), say("ok")])]).await;
    world.configure("[server]\nidle_secs = 0\nimport_sessions = false");
    let server = Server::start(&world).await;
    let pid = server.process.id().unwrap();
    // SQLite's readers open as they are needed, up to a fixed number, so they are not counted.
    let count = format!("ls -l /proc/{pid}/fd | grep -vc coder.db; ps -o pid= --ppid {pid} | wc -l");
    let leftovers = format!("find {}/live ~/.local/state/belay/agents -mindepth 1", world.data.display());
    let run_and_rest = async || {
        let run = server.run(json!({"prompt": "task", "mode": "auto", "sandbox": "off"})).await;
        server.reaches(&run, "done").await;
        eventually("the agent's end", async || world.sh(&leftovers).await.is_empty().then_some(())).await;
    };
    run_and_rest().await;
    let held = async || world.sh(&count).await.split_whitespace().map(|it| it.parse().unwrap()).collect::<Vec<u32>>();
    let first = held().await;
    for _ in 0..8 {
        run_and_rest().await;
    }
    eventually("as few as after one run", async || Some(held().await).filter(|now| now[0] <= first[0] && now[1] == 0))
        .await;
}

/// Belay's data and `claude`'s are on a small file system of their own, which the first step fills.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_stops_the_run_and_it_continues_once_there_is_room() {
    let task = on("task", [bash("./fill"), bash("touch never"), say("ok")]);
    let world = World::new([task, on("go on", [say("went on")])]).await;
    world.put_program("fill", "touch first; cat /dev/zero > ~/filler");
    let story = r#"
        "$0" run task --mode auto --sandbox off 2> ../complaint; echo $? > ../code
        rm ~/filler
        "$0" run "go on" --resume last > /dev/null && "$0" timeline last --json"#;
    let mut small_home = world.program("bwrap");
    small_home.args(["--dev-bind", "/", "/", "--size", "33554432", "--tmpfs"]).arg(&world.home);
    let output = Output::of(small_home.args(["sh", "-c", story, env!("CARGO_BIN_EXE_belay")]).spawn().unwrap()).await;

    assert_eq!((world.file("../code").unwrap().as_str(), world.file("never")), ("1\n", None));
    let complaint = world.file("../complaint").unwrap();
    assert!(complaint.contains("disk is full") || complaint.contains("No space left"), "{complaint}");
    let timeline = output.ok().json();
    assert_eq!(column(&of_kind(&timeline, "step"), "files_changed"), json!([["first"]]));
    assert_eq!(column(&of_kind(&timeline, "reply"), "text"), json!(["went on"]));
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[tokio::test]
async fn the_memory_that_a_large_answer_took_is_given_back() {
    const FILE_KIB: usize = 7000;
    let world = World::new([]).await;
    let server = Server::start(&world).await;
    let held_kib = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id().unwrap())).unwrap();
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<usize>().unwrap()
    };
    let read = async |name| server.get(&format!("/api/file?cwd={}&path={name}", world.workspace.display())).await;
    world.put("large.txt", ("x".repeat(1023) + "\n").repeat(FILE_KIB));
    read("README.md").await;
    let before = held_kib();
    for _ in 0..4 {
        assert_eq!(read("large.txt").await["text"].as_str().unwrap().len(), FILE_KIB << 10);
    }
    eventually("the memory to go back", async || (held_kib() < before + FILE_KIB).then_some(())).await;
}
