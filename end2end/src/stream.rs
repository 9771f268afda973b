//! A reply in the Messages API's two forms: a stream of events, or one message.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{Block, Reply};

/// The events of a streamed reply, each with the wait that precedes it.
pub(crate) fn events(reply: &Reply, model: &Value) -> Vec<(Duration, Value)> {
    let now = |event| (Duration::ZERO, event);
    let mut start = message(reply, model);
    let stop_reason = start["stop_reason"].take();
    let usage = start["usage"].clone();
    let blocks = std::mem::replace(&mut start["content"], json!([]));
    start["usage"]["output_tokens"] = json!(1);

    let mut events = vec![now(json!({"type": "message_start", "message": start}))];
    for (index, block) in blocks.as_array().into_iter().flatten().enumerate() {
        let (empty, deltas) = split(block);
        let wait = Duration::from_millis(reply.word_delay_ms);
        events.push(now(json!({"type": "content_block_start", "index": index, "content_block": empty})));
        events.extend(
            deltas.iter().map(|delta| (wait, json!({"type": "content_block_delta", "index": index, "delta": delta}))),
        );
        events.push(now(json!({"type": "content_block_stop", "index": index})));
    }
    if reply.cut {
        events.truncate(3);
        return events;
    }
    events.push(now(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage})));
    events.push(now(json!({"type": "message_stop"})));
    events
}

pub(crate) fn message(reply: &Reply, model: &Value) -> Value {
    let calls_a_tool = reply.content.iter().any(|block| matches!(block, Block::Tool { .. }));
    json!({
        "id": fresh_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": reply.content.iter().map(whole).collect::<Vec<_>>(),
        "stop_reason": if calls_a_tool { "tool_use" } else { "end_turn" },
        "usage": {
            "input_tokens": reply.usage.input_tokens,
            "output_tokens": reply.usage.output_tokens,
            "cache_read_input_tokens": reply.usage.cache_read_input_tokens,
            "cache_creation_input_tokens": reply.usage.cache_creation_input_tokens,
            "server_tool_use": {"web_search_requests": reply.usage.web_searches},
        },
    })
}

fn whole(block: &Block) -> Value {
    match block {
        Block::Text { text } => json!({"type": "text", "text": text}),
        Block::Thinking { thinking } => json!({"type": "thinking", "thinking": thinking, "signature": "scripted"}),
        Block::Tool { tool, input } => {
            json!({"type": "tool_use", "id": fresh_id("toolu"), "name": tool, "input": input})
        }
    }
}

/// Splits a whole block into its empty start and the deltas that fill it.
fn split(block: &Value) -> (Value, Vec<Value>) {
    let mut empty = block.clone();
    let Some(field) = ["text", "thinking"].into_iter().find(|field| block["type"] == *field) else {
        empty["input"] = json!({});
        return (empty, vec![json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})]);
    };
    empty[field] = json!("");
    let words = block[field].as_str().unwrap_or_default().split_inclusive(' ');
    let mut deltas: Vec<_> = words.map(|word| json!({"type": format!("{field}_delta"), field: word})).collect();
    deltas.extend(block.get("signature").map(|signature| json!({"type": "signature_delta", "signature": signature})));
    (empty, deltas)
}

fn fresh_id(prefix: &str) -> String {
    format!("{prefix}_{}", uuid::Uuid::new_v4().simple())
}
