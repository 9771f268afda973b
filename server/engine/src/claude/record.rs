//! One line of a transcript, in Belay's words. What has no meaning here is never an error.

use belay_model::{Entry, Timestamp, Tone};
use serde_json::Value;

use super::message::text;
use super::{Event, Piece, Said};

/// Text that the CLI puts in the user's mouth.
const NOT_TYPED: [&str; 5] =
    ["system-reminder", "task-notification", "local-command-caveat", "ide_opened_file", "ide_selection"];

pub struct Record {
    pub uuid: Option<String>,
    /// The record that this one follows.
    pub parent: Option<String>,
    pub at: Option<Timestamp>,
    pub cwd: Option<String>,
    pub session: Option<String>,
    /// It is a sub-agent's.
    pub in_thread: bool,
    /// For a tool's result: the sub-agent that the call started.
    pub started: Option<String>,
    /// For a tool's result: the call was refused.
    pub refused: bool,
    pub body: Body,
}

pub enum Body {
    Said(Said),
    Notice(Entry),
    Title(Naming, String),
    Other,
}

/// Where a title comes from, the weakest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    #[default]
    None,
    /// It may describe another session.
    Summary,
    Command,
    Prompt,
    Model,
    User,
}

impl Record {
    pub fn new(record: Value) -> Self {
        let at = record["timestamp"].as_str().and_then(|time| time.parse::<jiff::Timestamp>().ok());
        let refusal = record["toolUseResult"].as_str().is_some_and(|result| result.contains("rejected tool use"));
        Self {
            uuid: text(&record["uuid"]),
            parent: text(&record["parentUuid"]).or_else(|| text(&record["logicalParentUuid"])),
            at: at.map(|at| Timestamp(at.as_millisecond())),
            cwd: text(&record["cwd"]).filter(|cwd| !cwd.is_empty()),
            session: text(&record["sessionId"]),
            in_thread: record["isSidechain"] == true,
            started: text(&record["toolUseResult"]["agentId"]),
            refused: refusal
                || record["toolDenialKind"].is_string()
                || record["permissionDecision"]["decision"] == "reject",
            body: body(record).unwrap_or(Body::Other),
        }
    }
}

fn body(record: Value) -> Option<Body> {
    let title = |naming, field: &str| Some(Body::Title(naming, text(&record[field])?));
    let attached = &record["attachment"];
    match record["type"].as_str()? {
        "user" if record["isMeta"] == true || record["isCompactSummary"] == true => None,
        "user" | "assistant" => Some(said(record)),
        // A message that was typed while the agent worked.
        "attachment" if attached["type"] == "queued_command" && attached["isMeta"] != true => {
            Some(said(serde_json::json!({"type": "user", "message": {"content": attached["prompt"]}})))
        }
        "system" if record["subtype"] == "local_command" => {
            Some(said(serde_json::json!({"type": "user", "message": {"content": record["content"]}})))
        }
        "system" => match Event::new(record)? {
            Event::Notice { tone, text } => Some(Body::Notice(Entry::Notice { tone, text })),
            _ => None,
        },
        "custom-title" => title(Naming::User, "customTitle"),
        "ai-title" => title(Naming::Model, "aiTitle"),
        "summary" => title(Naming::Summary, "summary"),
        _ => None,
    }
}

fn said(record: Value) -> Body {
    let mut said = Said::new(record);
    let Some(Piece::Prompt { text, images }) = said.pieces.pop_if(|last| matches!(last, Piece::Prompt { .. })) else {
        return Body::Said(said);
    };
    let text = without_context(&text);
    let printed =
        ["local-command-stdout", "local-command-stderr", "bash-stdout"].iter().find_map(|tag| inside(text, tag));
    let notice = printed.or(text.starts_with("[Request interrupted by user").then_some("Stopped."));
    match notice {
        Some(text) if !text.is_empty() && said.pieces.is_empty() => {
            return Body::Notice(Entry::Notice { tone: Tone::Info, text: text.to_owned() });
        }
        None if !text.is_empty() || images > 0 => said.pieces.push(Piece::Prompt { text: as_typed(text), images }),
        _ => {}
    }
    Body::Said(said)
}

fn without_context(mut text: &str) -> &str {
    let after = |text: &str, tag: &str| {
        text.strip_prefix('<')?.strip_prefix(tag)?.strip_prefix('>')?;
        Some(text.find(&format!("</{tag}>"))? + tag.len() + 3)
    };
    while let Some(end) = NOT_TYPED.iter().find_map(|tag| after(text, tag)) {
        text = text[end..].trim_start();
    }
    text
}

/// A slash command or a shell line is recorded as tags.
fn as_typed(text: &str) -> String {
    match (inside(text, "command-name"), inside(text, "bash-input")) {
        (Some(name), _) => format!("{name} {}", inside(text, "command-args").unwrap_or_default()).trim().to_owned(),
        (None, Some(line)) => format!("!{line}"),
        (None, None) => text.to_owned(),
    }
}

/// What a tag holds, in a text that is made of tags.
fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let tagged = Some(text).filter(|text| text.starts_with('<'))?;
    Some(tagged.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}
