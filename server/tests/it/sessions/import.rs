//! Listing and importing transcripts, whatever state they are in.

use super::transcript::Transcript;
use super::*;

#[tokio::test]
async fn a_sessions_folder_comes_from_its_records_and_its_title_from_its_user() {
    let mut world = World::new([]).await;
    for cwd in ["/src/data-discovery", "/src/a.b_c", "/src/a-b-c"] {
        let mut session = Transcript::new(cwd);
        session.record(json!({"type": "user", "isMeta": true, "cwd": null, "message": {"content": "Caveat"}}));
        session
            .prompt("<command-name>/clear</command-name>")
            .prompt(&format!("in {cwd}"))
            .reply(&"word ".repeat(30_000));
        if cwd.contains('_') {
            session.line(r#"{"type":"custom-title","customTitle":"Named"}"#);
        }
        session.save(&world);
    }
    Transcript::new("/src/empty").line(r#"{"type":"summary","summary":"of another"}"#).save(&world);
    std::fs::rename(world.home.join(".claude"), world.root.join("config")).unwrap();
    assert_eq!(world.json(&["sessions"]).await, json!([]));

    world.env.insert("CLAUDE_CONFIG_DIR".to_owned(), world.root.join("config").display().to_string());
    let mut sessions = list(&world.json(&["sessions"]).await).to_vec();
    sessions.sort_by_key(|session| session["cwd"].to_string());
    assert_eq!(column(&sessions, "cwd"), json!(["/src/a-b-c", "/src/a.b_c", "/src/data-discovery"]));
    assert_eq!(column(&sessions, "title"), json!(["in /src/a-b-c", "Named", "in /src/data-discovery"]));
    assert_eq!(world.json(&["import", "--all"]).await["imported"], 3);
}

#[tokio::test]
async fn what_cannot_be_read_is_counted_and_the_rest_is_kept() {
    let world = World::new([]).await;
    let mut session = Transcript::new("/src");
    session.prompt("one").line(r#"{"type":"from-the-future"}"#).line("[1]").line("").line(r#"{"type":"user","mess"#);
    session.line(r#"{"type":"assistant","message":{"content":"half \ud83d"}}"#);
    session
        .bash("cat big", &format!("{} haystack-end", "x".repeat(15 << 20)))
        .prompt(&"y".repeat(1 << 20))
        .reply("two");
    session.call("open", "Bash", json!({"command": "never answered"})).save(&world);

    assert_eq!(world.json(&["import", &session.id[..8]]).await["torn_lines"], 1);
    let told = story(&world, "last").await;
    assert_eq!([&told[..3], &told[4..]].concat(), ["one", "half \u{FFFD}", "Bash", "two", "Bash"]);
    assert!(told.concat().len() < 300_000);
    let steps = world.rows("step").await;
    assert_eq!(column(&steps, "outcome"), json!(["ok", "unknown"]));
    assert_eq!((text(&steps[0], "output").len(), &steps[0]["output_bytes"]), (4096, &json!((15 << 20) + 13)));
    assert_eq!(world.json(&["search", "haystack-end"]).await[0]["seq"], steps[0]["seq"]);
}

#[tokio::test]
async fn a_message_counts_once_wherever_it_is_repeated() {
    let world = World::new([]).await;
    let mut session = Transcript::new("/src");
    session.prompt("lead").block("msg_a", 1, json!({"type": "thinking", "thinking": "hm"}));
    session.block("msg_a", 40, json!({"type": "tool_use", "id": "call", "name": "Task", "input": {}}));
    let mut side = Transcript::new("/src");
    side.line(&session.lines[2]).prompt("side").reply("found");
    session.result("call", "found", json!({"agentId": "a1"})).line(&side.lines[2]);
    world.put(session.save(&world).with_extension("").join("subagents/agent-a1.jsonl"), side.text());

    let run = session.import(&world).await;
    let stored = &world.json(&["history"]).await[0];
    let counts = json!([stored["usage"]["input_tokens"], stored["usage"]["output_tokens"], stored["total_cost_usd"]]);
    assert_eq!(counts, json!([200, 50, 0.00135]));
    assert_eq!(story(&world, &run).await, ["lead", "hm", "Task", "found"]);
    assert_eq!(world.rows("reply").await[0]["parent"], world.rows("step").await[0]["seq"]);
}

#[tokio::test]
async fn a_real_session_reads_in_order_through_a_sub_agent_a_compaction_and_a_rewind() {
    let both = Reply { content: [read("README.md").content, read("other").content].concat(), ..Reply::default() };
    let world = World::new([
        on(
            "alpha",
            [
                both,
                tool("Agent", json!({"description": "d", "prompt": "aside", "run_in_background": false})),
                say("one"),
            ],
        ),
        on("aside", [read("README.md"), say("seen")]),
        on("beta", [say("two")]),
        on("wrong turn", [say("oops")]),
        on("gamma", [say("three")]),
    ])
    .await;
    let session = in_claude(&world, &["alpha"]).await["session_id"].as_str().unwrap().to_owned();
    for prompt in ["/compact", "beta", "wrong turn"] {
        in_claude(&world, &["--resume", &session, prompt]).await;
    }
    let two =
        world.sh(r#"grep -h '"type":"assistant"' ../home/.claude/projects/*/*.jsonl | grep '"text":"two"'"#).await;
    let two: Value = serde_json::from_str(two.lines().last().unwrap()).unwrap();
    in_claude(&world, &["--resume", &session, "--resume-session-at", text(&two, "uuid"), "gamma"]).await;

    assert_has(world.belay(&["replay", &session]).await.ok().stdout, "> wrong turn\noops\n↶ Rewound");
    let told = story(&world, "last").await;
    assert_eq!(told[..7], ["alpha", "Read", "Read", "Agent", "Read", "seen", "one"]);
    let (compaction, rest) = told[7..].split_at(told.len() - 14);
    assert_has(compaction.concat(), "The conversation was compacted");
    assert_eq!(rest, ["beta", "two", "wrong turn", "oops", "rewind", "gamma", "three"]);
    let steps = world.rows("step").await;
    assert_eq!(column(&steps, "outcome"), json!(["ok", "error", "ok", "ok"]));
    assert_eq!(steps[3]["parent"], steps[2]["seq"]);
}

#[tokio::test]
async fn importing_again_replaces_and_leaves_belays_own_runs_in_front() {
    let world = World::new([on("mine", [say("ok")])]).await;
    let own = world.run(&["mine"]).await;
    let recorded = story(&world, "last").await;
    let mut session = Transcript::new("/src");
    session.record(json!({"type": "user", "timestamp": "2999-01-01T07:00:00+07:00", "message": {"content": "theirs"}}));
    let run = session.import(&world).await;
    world.json(&["rename", &run, "My name"]).await;

    session.reply("grown").save(&world);
    let all = futures::future::join_all((0..3).map(|_| world.json(&["import", "--all"]))).await;
    assert_eq!(all.iter().map(|stats| stats["imported"].as_u64().unwrap()).sum::<u64>(), 1);
    assert_eq!(story(&world, &run).await, ["theirs", "grown"]);
    assert_eq!(list(&world.json(&["search", "theirs"]).await).len(), 1);
    let history = world.json(&["history"]).await;
    assert_eq!(column(list(&history), "title"), json!(["mine", "My name"]));
    assert_eq!(history[1]["created_at"], "2999-01-01T00:00:00.000Z");
    assert_eq!(world.json(&["import", text(&own, "session_id")]).await["runs"], json!([own["id"]]));
    assert_eq!(story(&world, "last").await, recorded);
}

#[tokio::test]
async fn a_deleted_run_leaves_nothing_and_comes_back_only_by_name() {
    let world = World::new([on("task", [write("a.txt", "needle"), say("ok")])]).await;
    let run = run_freely(&world, &["task"]).await;
    assert_ne!(world.sh("git for-each-ref refs/belay").await, "");
    world.json(&["delete", "last"]).await;
    assert_eq!(world.sh("git for-each-ref refs/belay").await, "");
    let left = "SELECT (SELECT count(*) FROM session_text) + (SELECT count(*) FROM search('nee'))";
    assert_eq!(sqlx::query_scalar::<_, i64>(left).fetch_one(&mut database(&world).await).await.unwrap(), 0);

    assert_eq!(world.json(&["import", "--all"]).await["runs"], json!([]));
    assert_eq!(world.json(&["import", text(&run, "session_id")]).await["imported"], 1);
}

#[tokio::test]
async fn a_transcript_is_read_as_any_editor_saves_it() {
    let world = World::new([]).await;
    let mut session = Transcript::new("/src");
    let plain = session.prompt("xin chào").reply("你好").text();
    let wide: Vec<u8> = format!("\u{FEFF}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{FEFF}{}", plain.replace('\n', "\r\n")).into_bytes(), plain.trim_end().into(), wide] {
        world.put("copy of it.txt", bytes);
        let stats = world.json(&["import", "copy of it.txt"]).await;
        assert_eq!((&stats["imported"], &stats["torn_lines"]), (&json!(1), &json!(0)));
        assert_eq!(story(&world, "last").await, ["xin chào", "你好"]);
    }
    assert_eq!(column(list(&world.json(&["history"]).await), "session_id"), json!([session.id]));
}

#[tokio::test]
async fn what_is_no_session_is_refused() {
    let world = World::new([]).await;
    world.belay(&["import", "README.md"]).await.assert_refused(1, "holds no conversation");
    world.belay(&["import", "/dev/null"]).await.assert_refused(1, "there is no file");
    world.belay(&["import", "0123"]).await.assert_refused(1, "there is no session");
    world.belay(&["import"]).await.assert_refused(2, "SESSION|PATH");
    world.belay(&["run", "task", "--resume", "0123"]).await.assert_refused(1, "there is no run or session");
    world.belay(&["run", "task", "--fork"]).await.assert_refused(2, "--resume");
    assert_eq!((world.json(&["history"]).await, world.model.requests().await.len()), (json!([]), 0));
}

#[tokio::test]
async fn a_long_timeline_is_printed_whole_wherever_its_pages_end() {
    let world = World::new([]).await;
    for rows in [999, 1000, 2001] {
        let (mut session, texts) = (Transcript::new("/src"), Vec::from_iter((0..rows).map(|row| format!("row {row}"))));
        texts.iter().for_each(|text| _ = session.prompt(text));
        let run = session.import(&world).await;
        assert_eq!(story(&world, &run).await, texts);
        assert_eq!(world.belay(&["timeline", &run]).await.ok().stdout.lines().count(), rows);
    }
}
