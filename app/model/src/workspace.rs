//! Open folders, and the settings that apply in them.

use serde::{Deserialize, Serialize};

use crate::{Auth, Effort, Level, Sandbox};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    pub path: String,
    /// A closed workspace is a recent folder.
    pub open: bool,
    pub trusted: bool,
}

/// What a run uses where its options are silent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Defaults {
    /// In the web app only. Elsewhere a run is `locked` unless it says otherwise.
    pub mode: Option<Level>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub auth: Option<Auth>,
    pub sandbox: Option<Sandbox>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub config_file: String,
    pub defaults: Defaults,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub built_in: Vec<crate::Offer>,
    pub saved: Vec<SavedRule>,
}

/// An allow rule that a card made, for one workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedRule {
    pub workspace: String,
    pub rule: String,
}
