//! The messages of a conversation. The live stream and a session's transcript carry them in the same shape.

use belay_model::{Entry, Tone, Usage};
use serde::Deserialize;
use serde_json::Value;

/// A `user` or `assistant` record.
#[derive(Debug)]
pub struct Said {
    /// Its id in the session.
    pub uuid: Option<String>,
    /// In a sub-agent's thread: the call that started it.
    pub parent_call: Option<String>,
    pub pieces: Vec<Piece>,
    /// For a reply that was paid for: the message's id, its model and its usage so far.
    pub paid: Option<(String, String, Usage)>,
}

#[derive(Debug)]
pub enum Piece {
    Prompt {
        text: String,
        images: usize,
    },
    Reply(String),
    Thinking(String),
    /// The CLI speaks, not the model: an API error, or a slash command's output.
    Aside {
        text: String,
        is_error: bool,
    },
    ToolUse {
        id: String,
        tool: String,
        input: Value,
    },
    ToolResult {
        id: String,
        output: String,
        is_error: bool,
    },
}

impl Said {
    pub(super) fn new(mut record: Value) -> Self {
        let from_model = record["type"] == "assistant";
        let synthetic = record["message"]["model"] == "<synthetic>";
        let failed = !record["error"].is_null() || record["local_command_outcome"]["kind"] == "failed";
        let paid = match (text(&record["message"]["id"]), text(&record["message"]["model"])) {
            (Some(id), Some(model)) if from_model && !synthetic => {
                Some((id, model, usage(&record["message"]["usage"])))
            }
            _ => None,
        };
        let blocks = blocks(record.pointer_mut("/message/content").map(Value::take).unwrap_or_default());
        let images = blocks.iter().filter(|block| block["type"] == "image").count();
        let mut pieces: Vec<_> = blocks.into_iter().filter_map(piece).collect();
        if synthetic || !from_model {
            let texts = pieces.extract_if(.., |piece| matches!(piece, Piece::Reply(_)));
            let text = texts.filter_map(Piece::into_reply).collect::<Vec<_>>().join("\n\n");
            if !text.is_empty() || images > 0 {
                pieces.push(if synthetic {
                    Piece::Aside { text, is_error: failed }
                } else {
                    Piece::Prompt { text, images }
                });
            }
        }
        Self { uuid: text(&record["uuid"]), parent_call: text(&record["parent_tool_use_id"]), pieces, paid }
    }
}

impl Piece {
    /// The row that it makes by itself. A call and its result make a step together.
    pub fn into_entry(self) -> Option<Entry> {
        Some(match self {
            Self::Prompt { text, images } => Entry::Prompt { text, images },
            Self::Reply(text) | Self::Aside { text, is_error: false } => Entry::Reply { text },
            Self::Thinking(text) => Entry::Thinking { text },
            Self::Aside { text, is_error: true } => Entry::Notice { tone: Tone::Error, text },
            Self::ToolUse { .. } | Self::ToolResult { .. } => return None,
        })
    }

    fn into_reply(self) -> Option<String> {
        if let Self::Reply(text) = self { Some(text) } else { None }
    }
}

fn piece(mut block: Value) -> Option<Piece> {
    let words = |value: &Value| text(value).filter(|text| !text.trim().is_empty());
    Some(match block["type"].as_str()? {
        "text" => Piece::Reply(words(&block["text"])?),
        "thinking" => Piece::Thinking(words(&block["thinking"])?),
        "tool_use" => {
            Piece::ToolUse { id: text(&block["id"])?, tool: text(&block["name"])?, input: block["input"].take() }
        }
        "tool_result" => Piece::ToolResult {
            id: text(&block["tool_use_id"])?,
            is_error: block["is_error"] == true,
            output: blocks(block["content"].take()).into_iter().map(output).collect::<Vec<_>>().join("\n"),
        },
        _ => return None,
    })
}

fn output(mut block: Value) -> String {
    match block.get_mut("text").map(Value::take) {
        Some(Value::String(text)) => text,
        _ => format!("[{}]", block["type"].as_str().unwrap_or("content")),
    }
}

/// Content is a list of blocks, or a string that stands for one text block.
fn blocks(content: Value) -> Vec<Value> {
    match content {
        Value::Array(blocks) => blocks,
        Value::String(_) => vec![Value::from_iter([("type", "text".into()), ("text", content)])],
        _ => Vec::new(),
    }
}

pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

pub(super) fn usage(value: &Value) -> Usage {
    let count = |field| u64::deserialize(&value[field]).unwrap_or_default();
    Usage {
        input_tokens: count("input_tokens"),
        output_tokens: count("output_tokens"),
        cache_read_input_tokens: count("cache_read_input_tokens"),
        cache_creation_input_tokens: count("cache_creation_input_tokens"),
    }
}

/// Parses a line that JavaScript wrote. Its strings may hold half a surrogate pair, which becomes U+FFFD.
pub fn parse_json(line: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(line).or_else(|_| serde_json::from_str(&whole_surrogates(&String::from_utf8_lossy(line))))
}

fn whole_surrogates(json: &str) -> String {
    let unit = |escape: &str| u16::from_str_radix(escape.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find('\\') {
        mended.push_str(&rest[..start]);
        rest = &rest[start..];
        let (length, is_half) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (12, false),
            (Some(0xD800..0xE000), _) => (6, true),
            _ => (rest.ceil_char_boundary(2), false),
        };
        mended.push_str(if is_half { "\u{FFFD}" } else { &rest[..length] });
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_replaced_and_a_whole_one_is_kept() {
        let parsed = parse_json(br#"["a\ud83d", "\ude00\ud83d\ude00", "\\ud83d"]"#).unwrap();
        assert_eq!(parsed, serde_json::json!(["a\u{FFFD}", "\u{FFFD}😀", "\\ud83d"]));
        assert!(parse_json(br#"{"torn": "\"#).is_err());
    }
}
