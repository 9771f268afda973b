//! Something that waits for a person, and the answer to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Hunk, Level, StepNumber};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Card {
    pub id: String,
    pub kind: CardKind,
    pub step: StepNumber,
    pub tool: String,
    pub input: Value,
    /// Why the gate asks.
    pub reason: String,
    /// The rules that a scope wider than `once` adds.
    pub rules: Vec<String>,
    pub agent_id: Option<String>,
    pub editable: bool,
    /// It is a command that would run in the sandbox, and may be allowed outside it.
    pub sandboxed: bool,
    /// What an edit would do to its file.
    pub diff: Vec<Hunk>,
}

impl Card {
    pub fn questions(&self) -> Vec<Question> {
        Deserialize::deserialize(&self.input["questions"]).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum CardKind {
    Approval,
    Question,
    Plan,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Question {
    pub question: String,
    pub options: Vec<Choice>,
    pub multi_select: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub label: String,
    pub description: String,
    pub preview: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub decision: Consent,
    /// Runs instead of the card's input.
    pub input: Option<Value>,
    #[serde(default)]
    pub scope: Scope,
    /// Replaces the card's rules.
    pub rules: Option<Vec<String>>,
    /// With a denial: what the model is told.
    pub message: Option<String>,
    #[serde(default)]
    pub outside_sandbox: bool,
    /// For a question card: the answer to each question, by its text.
    #[serde(default)]
    pub answers: BTreeMap<String, String>,
    /// For a plan card: the level at which the plan is carried out. Without it, `edit`.
    pub mode: Option<Level>,
}

impl From<Consent> for Answer {
    fn from(decision: Consent) -> Self {
        Self {
            decision,
            input: None,
            scope: Scope::Once,
            rules: None,
            message: None,
            outside_sandbox: false,
            answers: BTreeMap::new(),
            mode: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Consent {
    Allow,
    Deny,
}

/// How long an approval holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    #[default]
    Once,
    Run,
    /// Always, in this workspace.
    #[serde(alias = "workspace")]
    Always,
}
