//! The rows of a run's timeline.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, IntoStaticStr};

use crate::{DecidedBy, Seq, StepNumber, Timestamp, Usage, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Row {
    pub seq: Seq,
    /// The log's end when the row last changed. A step changes as it is decided, ends and is checkpointed.
    pub rev: Seq,
    pub at: Timestamp,
    /// In a sub-agent's thread: the row of the step that started it.
    pub parent: Option<Seq>,
    #[serde(flatten)]
    pub entry: Entry,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Entry {
    Prompt { text: String, images: usize },
    Reply { text: String },
    Thinking { text: String },
    Step(Box<Step>),
    Notice { tone: Tone, text: String },
    Result(TurnResult),
    Rewind(Rewind),
}

impl Entry {
    /// The number that the row has on the rope.
    pub fn step_number(&self) -> Option<StepNumber> {
        match self {
            Self::Step(step) => Some(step.step),
            Self::Rewind(rewind) => Some(rewind.step),
            _ => None,
        }
    }

    pub fn files_changed(&self) -> &[String] {
        match self {
            Self::Step(step) => &step.files_changed,
            Self::Rewind(rewind) => &rewind.files_changed,
            _ => &[],
        }
    }

    /// Whether the row has a thread of its own.
    pub fn starts_agent(&self) -> bool {
        matches!(self, Self::Step(step) if step.starts_agent())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Info,
    Warning,
    Error,
}

/// One tool call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Step {
    pub step: StepNumber,
    pub tool: String,
    /// What really ran.
    pub input: Value,
    /// What the model asked for, if a person edited it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requested_input: Option<Value>,
    /// Absent while a card is open, and if the CLI rejected the call before the gate saw it.
    pub decision: Option<Verdict>,
    pub decided_by: Option<DecidedBy>,
    pub decided_at: Option<Timestamp>,
    pub rule: Option<String>,
    pub reason: Option<String>,
    pub outcome: Option<Outcome>,
    pub duration_ms: Option<u64>,
    pub agent_id: Option<String>,
    pub files_changed: Vec<String>,
    /// Something else wrote to the workspace meanwhile, so some of the changes may not be this step's.
    pub overlapped: bool,
    /// The start of the output.
    pub output: String,
    /// The size of the whole output.
    pub output_bytes: usize,
}

impl Step {
    pub fn starts_agent(&self) -> bool {
        matches!(self.tool.as_str(), "Agent" | "Task" | "Workflow")
    }

    /// Such as `allowed by you` or `denied by Bash(rm *)`.
    pub fn decided(&self) -> String {
        let verdict = match (self.decision, self.outcome) {
            (Some(Verdict::Allow), _) => "allowed",
            (Some(_), _) => "denied",
            (None, None) => return "waiting".to_owned(),
            (None, Some(Outcome::Denied)) => return "not answered".to_owned(),
            (None, Some(Outcome::Unknown)) => return "not recorded".to_owned(),
            (None, Some(_)) => return "rejected by claude".to_owned(),
        };
        let by = match (self.decided_by, &self.rule) {
            (Some(DecidedBy::User), _) => "you",
            (Some(DecidedBy::Rule), rule) => rule.as_deref().unwrap_or("Belay"),
            (Some(DecidedBy::Level), _) => "the level",
            (None, _) => return format!("{verdict} outside Belay"),
        };
        format!("{}{verdict} by {by}", if self.requested_input.is_some() { "edited and " } else { "" })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Ok,
    Error,
    Denied,
    /// The run ended while the step was open.
    Unknown,
}

/// The end of a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TurnResult {
    pub is_error: bool,
    pub text: String,
    pub cost_usd: f64,
    pub usage: Usage,
    pub duration_ms: u64,
    /// The turn's first and last step, if it changed files.
    pub steps: Option<(StepNumber, StepNumber)>,
}

/// A person took changes back. It has a step number of its own, so that it can be undone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rewind {
    pub step: StepNumber,
    /// The last step that was kept. Absent if one file or hunk was reverted.
    pub to: Option<StepNumber>,
    /// If the conversation went back too: the last row that the model still knows, or 0.
    pub kept: Option<Seq>,
    /// The one step that was taken back, if it was only that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undid: Option<StepNumber>,
    pub files_changed: Vec<String>,
}

impl Rewind {
    pub fn summary(&self) -> String {
        let files_only = if self.kept.is_some() { "" } else { " the files" };
        let files = self.files_changed.join(", ");
        match (self.to, self.undid) {
            (Some(0), _) => format!("Rewound{files_only} to the marker"),
            (Some(to), _) => format!("Rewound{files_only} to step {to}"),
            (None, Some(step)) => format!("Undid step {step} in {files}"),
            (None, None) => format!("Reverted a change to {files}"),
        }
    }
}

/// The input field that says what a call is about: its command, path, pattern or address.
pub fn subject_field(input: &Value) -> Option<&'static str> {
    const FIELDS: [&str; 13] = [
        "command",
        "file_path",
        "notebook_path",
        "pattern",
        "url",
        "host",
        "query",
        "skill",
        "subject",
        "description",
        "path",
        "status",
        "task_id",
    ];
    FIELDS.into_iter().find(|field| input[field].is_string())
}

/// What a call is about, with paths in `folder` made relative.
pub fn subject<'a>(input: &'a Value, folder: &str) -> Cow<'a, str> {
    let Some(field) = subject_field(input) else {
        return input["questions"][0]["question"].as_str().unwrap_or_default().into();
    };
    let text = input[field].as_str().unwrap_or_default();
    if let ("status", Some(task)) = (field, input["taskId"].as_str()) {
        return format!("#{task} {}", text.replace('_', " ")).into();
    }
    let relative = text.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/'));
    relative.filter(|_| field.ends_with("path")).unwrap_or(text).into()
}
