//! Transcripts of unusual shapes, through import and export.

use std::fs;
use std::path::Path;

use belay_model::{ExportFormat, ImportSource, Run, Sessions, limits};
use futures::TryStreamExt;
use serde_json::{Value, json};

use crate::{Engine, Host};

async fn import(home: &Path, transcript: &str) -> (Engine, Run) {
    let host = Host::new([("HOME".into(), home.into())].into(), home).unwrap();
    let engine = Engine::open(host).await.unwrap();
    fs::write(home.join("s.jsonl"), transcript).unwrap();
    let stats = engine.import(ImportSource::Path("~/s.jsonl".into())).await.unwrap();
    let run = engine.store.run(&stats.runs[0]).await.unwrap();
    (engine, run)
}

fn reply(blocks: Value) -> String {
    json!({"type": "assistant", "message": {"content": blocks}}).to_string()
}

#[tokio::test]
async fn long_thinking_is_exported_whole_and_a_nested_input_is_cut() {
    let (home, long) = (tempfile::tempdir().unwrap(), "a".repeat(limits::IMPORTED_TEXT_BYTES));
    let blocks = json!([
        {"type": "thinking", "thinking": format!("{long} the end")},
        {"type": "tool_use", "id": "1", "name": "MultiEdit", "input": {"edits": [{"new_string": format!("{long}xyz")}]}},
    ]);
    let (engine, run) = import(home.path(), &reply(blocks)).await;
    let markdown: String = engine.export_run(&run.id, ExportFormat::Markdown).try_collect().await.unwrap();
    assert!(markdown.contains("a the end"));
    assert!(markdown.contains("(3 more bytes)"));
}

#[tokio::test]
async fn sub_agents_that_nest_without_end_are_all_read() {
    const AGENTS: u32 = 300;
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("s/subagents");
    fs::create_dir_all(&folder).unwrap();
    let start = |agent: u32| {
        let call = reply(json!([{"type": "tool_use", "id": agent.to_string(), "name": "Agent"}]));
        let content = json!([{"type": "tool_result", "tool_use_id": agent.to_string()}]);
        let started = json!({"agentId": agent.to_string()});
        format!("{call}\n{}", json!({"type": "user", "message": {"content": content}, "toolUseResult": started}))
    };
    for agent in 0..AGENTS {
        fs::write(folder.join(format!("agent-{agent}.jsonl")), start(agent + 1)).unwrap();
    }
    assert_eq!(import(home.path(), &start(0)).await.1.steps, AGENTS + 1);
}
