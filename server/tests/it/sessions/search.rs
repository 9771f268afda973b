//! Search, over live runs and imported sessions.

use super::transcript::Transcript;
use super::*;

#[tokio::test]
async fn any_part_of_any_script_is_found_and_marked() {
    let world = World::new([]).await;
    let mut session = Transcript::new("/src");
    session.prompt("Sửa lỗi đăng nhập").reply("数据库连接失败。データベース 한국어");
    session.bash("cat src/http/user_profile.rs", "fn fetchUserProfile() => ПРИВЕТ").import(&world).await;
    for (query, seq, marked) in [
        ("DANG nhap", 1, "đăng nhập"),
        ("\"lo\u{302}\u{303}i đăng\"", 1, "lỗi đăng"),
        ("连接", 2, "连接"),
        ("败", 2, "败"),
        ("ベース", 2, "ベース"),
        ("국어", 2, "국어"),
        ("userprof", 3, "UserProf"),
        ("ttp/user_pro", 3, "ttp/user_pro"),
        ("=>", 3, "=>"),
        ("привет", 3, "ПРИВЕТ"),
        ("fetch*", 3, "fetch"),
    ] {
        let hits = world.json(&["search", query]).await;
        assert_eq!(column(list(&hits), "seq"), json!([seq]), "{query}");
        let ranges: Vec<(usize, usize)> = serde_json::from_value(hits[0]["matches"].clone()).unwrap();
        let parts: Vec<_> = ranges.into_iter().map(|(start, end)| &text(&hits[0], "snippet")[start..end]).collect();
        assert_eq!(parts.join(" "), marked);
    }
    for query in ["", "\"", "zz AND (", "NEAR(a, b)", "terms:zz", "-zz", "' OR 1=1 --", "\"nhập đăng\"", "nhập 连接"]
    {
        assert_eq!(world.json(&["search", query]).await, json!([]), "{query}");
    }
}

#[tokio::test]
async fn a_runs_rows_are_found_to_the_end_of_their_output() {
    let script =
        [bash("seq 1 3000; echo late$((1+1)); touch made"), bash("seq 1 20000; echo saved$((1+2))"), say("all well")];
    let world = World::new([on("the task", script)]).await;
    let run = run_freely(&world, &["the task"]).await;
    for imported in [false, true] {
        for (query, kind) in
            [("he tas", "prompt"), ("touch made", "step"), ("late2", "step"), ("saved3", "step"), ("all well", "reply")]
        {
            let hits = world.json(&["search", &format!("\"{query}\"")]).await;
            assert_eq!(column(list(&hits), "kind"), json!([kind]), "{query}, imported: {imported}");
        }
        world.json(&["delete", "last"]).await;
        world.json(&["import", text(&run, "session_id")]).await;
    }
}

#[tokio::test]
async fn the_server_makes_sessions_searchable_by_itself() {
    let world = World::new([]).await;
    let mut session = Transcript::new("/src");
    session.prompt("find the wombat").save(&world);
    let server = Server::start(&world).await;
    let hit = eventually("a hit", async || server.get("/api/search?q=wombat").await.get(0).cloned()).await;
    assert_eq!(server.get("/api/sessions").await[0]["run_id"], hit["run_id"]);
    let folders = sqlx::query_scalar::<_, String>("SELECT path FROM workspaces");
    assert_eq!(folders.fetch_all(&mut database(&world).await).await.unwrap(), [world.workspace.to_str().unwrap()]);

    session.reply("a numbat").save(&world);
    assert_eq!(server.post("/api/import", json!({"session_id": session.id})).await["runs"], json!([hit["run_id"]]));
    assert_eq!(server.get("/api/search?q=mbat&limit=1").await[0]["snippet"], "a numbat");
    assert_eq!(server.call(reqwest::Method::POST, "/api/import", json!({})).await.0, 400);
}
