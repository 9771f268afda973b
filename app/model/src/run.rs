//! A run: one conversation in a workspace.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{Card, Effort, Level, Message, Row, RunId, Sandbox, Seq, StepNumber, Timestamp, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Run {
    pub id: RunId,
    pub title: String,
    pub status: Status,
    /// The user's folder, even if the run works in a worktree.
    pub cwd: String,
    pub worktree: Option<RunWorktree>,
    pub mode: Level,
    pub sandbox: Sandbox,
    pub trusted: bool,
    pub sealed: bool,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    /// Who pays, in words.
    pub payer: Option<String>,
    #[serde(rename = "degradedReason")]
    pub degraded_reason: Option<String>,
    pub is_error: bool,
    /// The last turn's answer, or why it failed.
    pub result: Option<String>,
    /// The answer, if a JSON schema was given.
    pub structured_output: Option<serde_json::Value>,
    pub session_id: Option<String>,
    /// It came from a session or an export, and has not been continued here.
    #[serde(default)]
    pub imported: bool,
    pub total_cost_usd: f64,
    pub max_budget_usd: Option<f64>,
    pub usage: Usage,
    pub num_turns: u32,
    pub context: Context,
    pub subscription_limit: Option<SubscriptionLimit>,
    /// A commit id.
    pub marker: Option<String>,
    pub files_changed: Vec<String>,
    /// The number of the latest step.
    pub steps: StepNumber,
    pub denied: u32,
    /// Allow rules that would have let the calls run that nobody could be asked about.
    pub would_allow: Vec<String>,
    pub queue: Vec<Queued>,
    pub background: Vec<Background>,
    pub tasks: Vec<Task>,
    pub iterations: Vec<Iteration>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Run {
    /// What a rewind's plan does not show.
    pub fn rewind_caveat(&self) -> Option<&'static str> {
        self.worktree.as_ref().map(|_| "This changes the run's worktree. What was merged stays in your folder.")
    }

    /// A run in which nothing has happened yet.
    pub fn new(id: RunId, cwd: String, now: Timestamp) -> Self {
        Self {
            id,
            title: String::new(),
            status: Status::Done,
            cwd,
            worktree: None,
            mode: Level::Locked,
            sandbox: Sandbox::Os,
            trusted: false,
            sealed: false,
            model: None,
            effort: None,
            payer: None,
            degraded_reason: None,
            is_error: false,
            result: None,
            structured_output: None,
            session_id: None,
            imported: false,
            total_cost_usd: 0.0,
            max_budget_usd: None,
            usage: Usage::default(),
            num_turns: 0,
            context: Context::default(),
            subscription_limit: None,
            marker: None,
            files_changed: Vec::new(),
            steps: 0,
            denied: 0,
            would_allow: Vec::new(),
            queue: Vec::new(),
            background: Vec::new(),
            tasks: Vec::new(),
            iterations: Vec::new(),
            created_at: now,
            updated_at: now,
        }
    }

    /// Where the agent works.
    pub fn folder(&self) -> &str {
        self.worktree.as_ref().map_or(&self.cwd, |worktree| &worktree.cwd)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Running,
    /// A card is open.
    Waiting,
    Done,
    Failed,
    Stopped,
    /// Belay or the agent died.
    Interrupted,
}

impl Status {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Running | Self::Waiting)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunWorktree {
    pub path: String,
    /// The same subfolder as the user opened.
    pub cwd: String,
    pub branch: String,
    /// No turn has begun since its work was brought back.
    pub merged: bool,
}

/// How full the model's context is, in tokens. The window is 0 until the first turn ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Context {
    pub used: u64,
    pub window: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SubscriptionLimit {
    /// Such as `five_hour`.
    pub window: String,
    /// From 0 to 1.
    pub used: f64,
    pub resets_at: Option<Timestamp>,
}

/// A message that waits for the turn to end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Queued {
    pub id: String,
    pub message: Message,
}

/// A command or sub-agent that works on after its step returned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Background {
    pub id: String,
    pub step: StepNumber,
    pub description: String,
}

/// An item on the agent's own task list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Task {
    pub id: String,
    pub subject: String,
    /// `pending`, `in_progress` or `completed`.
    pub status: String,
    pub owner: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Iteration {
    pub session_id: Option<String>,
    pub session_file: Option<String>,
    pub usage: Usage,
}

/// A run, as a list shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: RunId,
    pub title: String,
    pub status: Status,
    pub cwd: String,
    pub updated_at: Timestamp,
}

/// What has changed in a run since the last update.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// New and changed rows, by `rev`.
    pub rows: Vec<Row>,
    pub run: Option<Run>,
    pub cards: Option<Vec<Card>>,
    /// The block that the model is writing now, whole.
    pub draft: Option<Draft>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    /// The log's end when the block began.
    pub after: Seq,
    pub thinking: bool,
    pub text: String,
}
