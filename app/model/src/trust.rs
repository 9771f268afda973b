//! What a folder would add to a run, and whether the user trusts it to.

use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FolderTrust {
    pub folder: String,
    pub state: TrustState,
    pub additions: Vec<Addition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrustState {
    Unasked,
    Isolated,
    Trusted,
    /// It was trusted, but what executes has changed since. It is isolated until it is trusted again.
    Changed,
}

/// Something that a trusted run loads and an isolated run does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addition {
    pub kind: AdditionKind,
    /// A name or a command; never a variable's value.
    pub name: String,
    /// The file that declares it.
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum AdditionKind {
    Instructions,
    Skill,
    Command,
    Agent,
    Hook,
    #[strum(serialize = "MCP server")]
    McpServer,
    Plugin,
    Variable,
    #[strum(serialize = "allow rule")]
    AllowRule,
    Setting,
}
