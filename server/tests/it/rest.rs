//! The OpenAPI document, and a run's team.

use std::collections::BTreeSet;

use crate::support::*;

#[tokio::test]
async fn the_document_describes_requests_answers_and_failures() {
    let world = World::new([]).await;
    let document = Server::start(&world).await.get("/api/openapi.json").await;
    let start = &document["paths"]["/api/run"]["post"];
    assert_has(&start["requestBody"], "#/components/schemas/RunOptions");
    assert_has(&start["responses"]["201"], "#/components/schemas/Run");
    assert_has(&start["responses"]["default"], "#/components/schemas/Failure");
    let timeline = document["paths"]["/api/run/{id}/timeline"]["get"]["parameters"].as_array().unwrap();
    assert_eq!(column(timeline, "name"), json!(["before", "after", "limit", "id"]));
    assert_eq!(document["components"]["schemas"]["Timestamp"]["type"], "string");
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer} leads nowhere");
    }
}

#[tokio::test]
async fn the_document_and_the_manual_list_the_same_routes() {
    let world = World::new([]).await;
    let document = Server::start(&world).await.get("/api/openapi.json").await;
    let mut described = BTreeSet::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        described.extend(item.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())));
    }
    let cells = include_str!("../../../docs/rest.md").split('`');
    let listed = cells.filter(|code| code.split_once(" /api/").is_some_and(|(method, _)| method.len() <= 6));
    assert_eq!(described, listed.map(str::to_owned).collect());
}

#[tokio::test]
async fn a_team_has_the_sub_agents_the_tasks_and_the_members() {
    let task = tool("TaskCreate", json!({"subject": "Read it", "description": "all of it"}));
    let world = World::new([
        on("lead", [task, sub_agent("look around"), say("Done."), say("Done.")]),
        on("look around", [read("README.md"), say("A project.")]),
    ])
    .await;
    let server = Server::start(&world).await;
    let run = server.run(json!({"prompt": "lead", "mode": "auto"})).await;
    let session = server.reaches(&run, "done").await["session_id"].clone();
    let team = server.get(&format!("{run}/team")).await;
    let agent = &team["agents"][0];
    let seen = json!([agent["step"], agent["description"], agent["outcome"], agent["steps"]]);
    assert_eq!(seen, json!([2, "a side task", "ok", 1]), "{team}");
    assert_eq!(team["tasks"], json!([{"id": "1", "subject": "Read it", "status": "pending", "owner": null}]));

    // The CLI writes these files only in an interactive session.
    let config = |lead: &Value, name: &str| json!({"leadSessionId": lead, "members": [{"name": name}]}).to_string();
    let done = json!({"id": "1", "subject": "Read it", "status": "completed", "owner": "ada"});
    world.put("../home/.claude/teams/ours/config.json", config(&session, "ada"));
    world.put("../home/.claude/teams/other/config.json", config(&json!("another"), "bob"));
    world.put("../home/.claude/tasks/ours/1.json", done.to_string());
    world.put("../home/.claude/tasks/ours/2.json", "{\"id\":");
    let team = server.get(&format!("{run}/team")).await;
    assert_eq!((&team["members"], &team["tasks"]), (&json!(["ada"]), &json!([done])));
}
