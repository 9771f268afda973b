//! What the tools take. The comments on the fields are what the calling model reads.

use std::num::NonZeroU32;

use belay_model::{Effort, Level, RunOptions, Seq, StepNumber, When};
use schemars::JsonSchema;
use serde::Deserialize;

pub fn page_size(limit: Option<u32>) -> u32 {
    limit.unwrap_or(30).clamp(1, 100)
}

/// The run options that cannot widen what the gate and the sandbox let through.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// The whole task, with how to tell that it is done. The agent sees nothing of your conversation.
    prompt: String,
    /// The full path of a folder in one of the workspaces that coder_history lists.
    cwd: Option<String>,
    /// The trust level: `locked` (the default) reads, `edit` also edits files. `auto` needs the user's setting.
    mode: Option<Level>,
    /// Calls to let through beyond the level, such as `Bash(cargo test *)`, `Edit(src/**)` or `WebFetch(domain:docs.rs)`.
    #[serde(default)]
    allow: Vec<String>,
    /// Calls to deny, whatever else allows them.
    #[serde(default)]
    deny: Vec<String>,
    /// More folders that count as the workspace.
    #[serde(default)]
    add_dir: Vec<String>,
    /// A model's name or alias.
    model: Option<String>,
    effort: Option<Effort>,
    /// Fail a turn that takes more requests than this.
    max_turns: Option<NonZeroU32>,
    /// The most that the whole run may spend, in dollars.
    max_budget_usd: Option<f64>,
    /// Fail if the agent is silent for this many seconds.
    idle_timeout: Option<NonZeroU32>,
    /// Run up to this many fresh sessions on the prompt.
    max_iterations: Option<NonZeroU32>,
    /// Stop iterating when the agent's answer holds this text.
    until: Option<String>,
    /// Work in a git worktree on this new branch, not in the user's folder. An empty name picks one.
    worktree: Option<String>,
    /// The id of a finished run to continue, with these options added to its own.
    resume: Option<String>,
}

impl From<Task> for RunOptions {
    fn from(task: Task) -> Self {
        Self {
            prompt: task.prompt,
            cwd: task.cwd,
            mode: task.mode,
            allow: task.allow,
            deny: task.deny,
            add_dir: task.add_dir,
            model: task.model,
            effort: task.effort,
            max_turns: task.max_turns,
            max_budget_usd: task.max_budget_usd,
            idle_timeout: task.idle_timeout,
            max_iterations: task.max_iterations,
            until: task.until,
            worktree: task.worktree,
            resume: task.resume,
            ..Self::default()
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub run_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Status {
    pub run_id: String,
    /// Wait this long for the run to end, 50 seconds at most. If it is still running, call again.
    #[serde(default)]
    pub wait_secs: u64,
    /// To read on in a long `result`: the last `next_offset`.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Timeline {
    pub run_id: String,
    /// For the next page: the last `next_after`.
    #[serde(default)]
    pub after: Seq,
    /// How many rows: 30 by default, 100 at most.
    pub limit: Option<u32>,
    /// Only this step, with its whole output.
    pub step: Option<StepNumber>,
    /// To read on in that output: the last `next_offset`.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// Only the runs in this folder.
    pub cwd: Option<String>,
    /// For the next page: the last `next_cursor`.
    pub cursor: Option<String>,
    /// How many runs: 30 by default, 100 at most.
    pub limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    pub run_id: String,
    /// Only this step's changes.
    pub step: Option<StepNumber>,
    /// To read on in a long patch: the last `next_offset`.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FollowUp {
    pub run_id: String,
    pub text: String,
    #[serde(default)]
    pub when: When,
}
