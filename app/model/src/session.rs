//! `claude`'s own sessions, and runs as files: listing, import, export and search.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{RunId, Seq, StepNumber, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Session {
    pub session_id: String,
    pub cwd: Option<String>,
    pub title: String,
    pub updated_at: Timestamp,
    pub bytes: u64,
    /// The run that made it, or that it was imported as.
    pub run_id: Option<RunId>,
}

/// A row that has every word of a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hit {
    pub run_id: RunId,
    pub seq: Seq,
    /// In a sub-agent's thread: the row of the step that started it.
    pub parent: Option<Seq>,
    pub at: Timestamp,
    pub title: String,
    pub cwd: String,
    pub kind: String,
    /// The step's number, if the row is one.
    pub step: Option<StepNumber>,
    pub snippet: String,
    /// Byte ranges in the snippet, in order and apart.
    pub matches: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ImportSource {
    /// A session's id, or a unique prefix of one.
    Session(String),
    /// The full path of a transcript, an export, or a folder of them.
    Path(String),
    /// Every session, but for those whose run was deleted.
    All,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ImportStats {
    /// The runs that hold what was asked for, skipped ones included.
    pub runs: Vec<RunId>,
    pub imported: usize,
    /// Unchanged since the last import, or recorded by Belay itself.
    pub skipped: usize,
    /// Lines that are not JSON. The rest of their file was read.
    pub torn_lines: usize,
    /// Why each file that could not be imported was left out.
    pub failed: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ExportFormat {
    /// For people
    #[default]
    Markdown,
    /// For `belay import`
    Jsonl,
}

impl ExportFormat {
    pub fn extension(self) -> &'static str {
        if self == Self::Markdown { "md" } else { "jsonl" }
    }
}
