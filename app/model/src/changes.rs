//! What a run did to the workspace: diffs, blame and rewinds. Paths are relative to the workspace.

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::StepNumber;

/// The steps whose changes a diff shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Span {
    /// All that the run changed since the marker, without what other people changed meanwhile.
    #[default]
    Run,
    /// Both ends are included.
    Steps { first: StepNumber, last: StepNumber },
}

impl Span {
    pub fn step(step: StepNumber) -> Self {
        Self::Steps { first: step, last: step }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Diff {
    pub files: Vec<FileChange>,
    pub skipped: Vec<Skipped>,
}

/// A diff as programs get it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PatchedDiff {
    #[serde(flatten)]
    pub diff: Diff,
    /// Bytes that are not UTF-8 are replaced, so for such files ask for the patch alone.
    pub patch: String,
}

impl Diff {
    pub fn with_patch(self, patch: &[u8]) -> PatchedDiff {
        PatchedDiff { diff: self, patch: String::from_utf8_lossy(patch).into_owned() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileChange {
    pub path: String,
    /// Where a renamed file was.
    pub old_path: Option<String>,
    pub change: Change,
    /// Git's mode in octal, such as `100755`; absent on the side that lacks the file.
    pub old_mode: Option<String>,
    pub new_mode: Option<String>,
    pub content: Content,
    pub added: u32,
    pub removed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    Added,
    Modified,
    Deleted,
    Renamed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Text,
    Binary,
    /// An ignored file, such as `.env`: it can be restored but is never shown.
    Private,
}

/// A run of changed lines with three lines of context. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hunk {
    pub old_start: u32,
    pub new_start: u32,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Line {
    pub side: Side,
    /// Without its line end.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Both,
    Old,
    New,
}

/// A path that checkpoints do not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

/// A line of a file as the run left it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlamedLine {
    pub line: u32,
    pub text: String,
    /// The step that wrote it; absent if the run did not.
    pub step: Option<StepNumber>,
}

/// What a rewind does, or would do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RewindPlan {
    /// The last step that is kept; 0 is the marker.
    pub to: StepNumber,
    pub restore: Vec<String>,
    pub remove: Vec<String>,
    /// Paths where someone else's change overlaps the run's. While there is one, the rewind changes nothing.
    pub conflicts: Vec<String>,
    pub cannot_restore: Vec<Skipped>,
    /// HEAD is not where it was at that step. A rewind never moves it.
    pub head_moved: bool,
    /// Git's index holds changes to some of these paths. A rewind never touches it.
    pub staged: bool,
}

impl RewindPlan {
    /// What the rewind leaves as it is in git.
    pub fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let head = self.head_moved.then_some("HEAD has moved since. A rewind leaves commits as they are.");
        head.into_iter().chain(self.staged.then_some("Changes to these files stay staged. `git reset` unstages them."))
    }
}

/// Which of a run's changes to one file a revert takes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Portion {
    File,
    /// An index into the file's hunks for the whole run.
    Hunk(usize),
    /// What this step did, and no later one.
    Step(StepNumber),
}
