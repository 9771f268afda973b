//! What a caller asks of a run. One type feeds the flags, the request body and the form.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Auth, Effort, Level, Sandbox, Seq, StepNumber};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct RunOptions {
    /// The task
    #[cfg_attr(feature = "cli", arg(skip))]
    pub prompt: String,
    #[cfg_attr(feature = "cli", arg(skip))]
    pub images: Vec<Image>,
    /// The workspace
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub cwd: Option<String>,
    /// Another folder that counts as part of the workspace
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub add_dir: Vec<String>,
    /// The trust level [default: locked]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LEVEL"))]
    pub mode: Option<Level>,
    /// Let calls that match run unasked, such as 'Bash(cargo test *)'
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE"))]
    pub allow: Vec<String>,
    /// Deny calls that match, whatever else allows them
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE"))]
    pub deny: Vec<String>,
    /// Where commands execute [default: os, where it works]
    #[cfg_attr(feature = "cli", arg(long, value_name = "KIND"))]
    pub sandbox: Option<Sandbox>,
    /// Trust the folder, as `belay trust` does: load its hooks, MCP servers and instructions
    #[cfg_attr(feature = "cli", arg(long))]
    pub trust: bool,
    /// A model's name or alias
    #[cfg_attr(feature = "cli", arg(long))]
    pub model: Option<String>,
    /// How hard the model thinks
    #[cfg_attr(feature = "cli", arg(long))]
    pub effort: Option<Effort>,
    /// Who pays
    #[cfg_attr(feature = "cli", arg(long))]
    pub auth: Option<Auth>,
    /// Let the agent lead a team of named sub-agents
    #[cfg_attr(feature = "cli", arg(long))]
    pub teams: bool,
    /// Fail a turn that takes more requests than this
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_turns: Option<std::num::NonZeroU32>,
    /// Continue a run, or one of claude's own sessions
    #[cfg_attr(feature = "cli", arg(long, value_name = "RUN|SESSION"))]
    pub resume: Option<String>,
    /// With `resume`: continue in a new run, and leave the old one as it is
    #[cfg_attr(feature = "cli", arg(long, requires = "resume"))]
    pub fork: bool,
    /// Keep no copy of the session in the store
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_capture: bool,
    /// Work on a branch and worktree of the run's own. An empty name picks one
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "BRANCH", num_args = 0..=1, require_equals = true, default_missing_value = "")
    )]
    pub worktree: Option<String>,
    /// Read the task from a file, in which each {{KEY}} stands for an argument
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub prompt_file: Option<String>,
    /// An argument of the prompt file
    #[cfg_attr(feature = "cli", arg(long, value_name = "KEY=VALUE"))]
    pub arg: Vec<String>,
    /// A variable for the agent and its commands. Its value is never stored
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=VALUE"))]
    pub env: Vec<String>,
    /// A file of such variables
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub env_file: Option<String>,
    /// Fail if the agent is silent for this many seconds
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECS"))]
    pub idle_timeout: Option<std::num::NonZeroU32>,
    /// The JSON schema that the answer must fit. In a request, its file or the schema itself
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE", value_parser = file_name))]
    pub json_schema: Option<Value>,
    /// Run up to this many fresh sessions on the prompt
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_iterations: Option<std::num::NonZeroU32>,
    /// Stop iterating when the agent's answer holds this text
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXT", allow_hyphen_values = true))]
    pub until: Option<String>,
    /// Stop iterating when this command of yours exits 0. It runs outside the gate
    #[cfg_attr(feature = "cli", arg(long, value_name = "COMMAND"))]
    pub verify: Option<String>,
    /// The most that the whole run may spend, in dollars
    #[cfg_attr(feature = "cli", arg(long, value_name = "USD"))]
    pub max_budget_usd: Option<f64>,
    /// Refuse any other claude than this one, as `belay health` prints it
    #[cfg_attr(feature = "cli", arg(long, value_name = "VERSION[:SHA256]"))]
    pub pin: Option<String>,
    /// The image for the container sandbox
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub image: Option<String>,
    /// Give the agent no tools but the host's, and nothing of this machine
    #[cfg_attr(feature = "cli", arg(long))]
    pub sealed: bool,
    /// The host's tools, for a sealed run. In a request, their file or the list itself
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE", value_parser = file_name))]
    pub tools: Option<Value>,
    /// Let a sealed run search the web
    #[cfg_attr(feature = "cli", arg(long))]
    pub web_search: bool,
    /// The input tokens to reserve for each web search's results, under a cap
    #[cfg_attr(feature = "cli", arg(long, value_name = "TOKENS"))]
    pub web_search_allowance: Option<u32>,
}

#[cfg(feature = "cli")]
fn file_name(name: &str) -> Result<Value, std::convert::Infallible> {
    Ok(name.into())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub media_type: String,
    /// Base64.
    pub data: String,
}

/// A follow-up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub text: String,
    #[serde(default)]
    pub images: Vec<Image>,
    #[serde(default)]
    pub when: When,
}

/// When a working agent hears a message. An idle one hears it at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum When {
    /// After the step in progress.
    #[default]
    Steer,
    /// After the turn.
    Queue,
}

/// A change to a run that exists. What is left out stays.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Adjustment {
    pub title: Option<String>,
    pub mode: Option<Level>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct RewindOptions {
    /// The last step to keep. Without it, the marker.
    pub to: Option<StepNumber>,
    /// Instead of `to`: go back to just before this row, such as a prompt.
    pub before: Option<Seq>,
    pub dry_run: bool,
    /// Keep the conversation, and tell the model that the files went back.
    pub files_only: bool,
}

/// Which rows to read. They come in order. With `after` a page is the first that match, else the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RowQuery {
    pub before: Option<Seq>,
    pub after: Option<Seq>,
    pub limit: Option<u32>,
}

/// Which runs to list: Belay's own, newest first, and then the imported ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunQuery {
    pub cwd: Option<String>,
    /// The id of the last run on the page before.
    pub cursor: Option<String>,
    pub limit: Option<u32>,
}
