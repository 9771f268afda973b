//! What a path holds at one moment, and a change from one such version to the next.

use belay_model::Skipped;
use serde::{Deserialize, Serialize};

use super::objects::Id;
use super::path::RelPath;

/// A `mode` is all the permission bits, not only the one that git keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Version {
    Absent,
    File {
        blob: Id,
        mode: u32,
    },
    Link {
        blob: Id,
    },
    Folder {
        mode: u32,
    },
    /// A file whose content is not held. Its stamp still tells when it changes.
    Unheld {
        reason: Reason,
        stamp: u64,
    },
    /// A folder that is not looked into.
    Closed {
        reason: Reason,
    },
}

impl Version {
    pub fn blob(self) -> Option<Id> {
        match self {
            Self::File { blob, .. } | Self::Link { blob } => Some(blob),
            _ => None,
        }
    }

    /// The same file or link with other content.
    pub fn with_blob(self, blob: Id) -> Self {
        match self {
            Self::File { mode, .. } => Self::File { blob, mode },
            Self::Link { .. } => Self::Link { blob },
            other => other,
        }
    }

    pub fn git_mode(self) -> Option<&'static str> {
        match self {
            Self::File { mode, .. } => Some(if mode & 0o100 == 0 { "100644" } else { "100755" }),
            Self::Link { .. } => Some("120000"),
            _ => None,
        }
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Self::Folder { .. } | Self::Closed { .. })
    }

    pub fn is_open_folder(self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    pub fn is_unheld(self) -> bool {
        matches!(self, Self::Unheld { .. })
    }

    /// Why the content is not held.
    pub fn reason(self) -> Option<Reason> {
        match self {
            Self::Unheld { reason, .. } | Self::Closed { reason } => Some(reason),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    LargeFile,
    LargeIgnoredFile,
    NoRoom,
    TooDeep,
    Unreadable,
    Special,
    IgnoredFolder,
    Submodule,
    GitFolder,
    DataFolder,
    HomeFolder,
    Outside,
    Lost,
    OtherRun,
}

impl Reason {
    /// Nobody expects checkpoints to hold these, so only a rewind mentions them.
    pub fn is_expected(self) -> bool {
        matches!(self, Self::IgnoredFolder | Self::Submodule | Self::GitFolder | Self::DataFolder)
    }

    pub fn at(self, path: &impl ToString) -> Skipped {
        let reason = match self {
            Self::LargeFile => "too large (checkpoints.max_file_mb)",
            Self::LargeIgnoredFile => "ignored and too large (checkpoints.max_ignored_file_kb)",
            Self::NoRoom => "the workspace is too large (checkpoints.max_workspace_mb, checkpoints.max_files)",
            Self::TooDeep => "nested too deeply",
            Self::Unreadable => "it cannot be read",
            Self::Special => "a socket, pipe or device",
            Self::IgnoredFolder => "an ignored folder",
            Self::Submodule => "a submodule's contents",
            Self::GitFolder => "git's own files",
            Self::DataFolder => "Belay's data folder",
            Self::HomeFolder => "the home folder is not scanned: edits can be undone, commands cannot",
            Self::Outside => "outside the workspace",
            Self::Lost => "the repository no longer has its earlier content",
            Self::OtherRun => "another run may have made this change; revert the file to undo it anyway",
        };
        Skipped { path: path.to_string(), reason: reason.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathChange {
    pub path: RelPath,
    pub before: Version,
    pub after: Version,
    /// Git ignores the file, so its content is never shown.
    pub private: bool,
    /// A step of another run could equally have made it.
    pub contested: bool,
}

impl PathChange {
    pub fn new(path: RelPath, before: Version, after: Version, private: bool) -> Self {
        Self { path, before, after, private, contested: false }
    }

    /// Whether a diff lists it: a file or link differs, and both sides are held.
    pub fn is_shown(&self) -> bool {
        let sides = [self.before, self.after];
        self.before != self.after
            && sides.iter().any(|side| side.blob().is_some())
            && !sides.iter().any(|side| side.is_unheld())
    }

    pub fn skipped(&self) -> Option<Skipped> {
        let reason = self.after.reason().or(self.before.reason())?;
        (self.before != self.after && !reason.is_expected()).then(|| reason.at(&self.path))
    }
}
