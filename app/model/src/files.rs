//! A workspace's files, for the tree, the editor and search. Paths are relative to the workspace.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileEntry {
    pub name: String,
    pub is_folder: bool,
    pub is_ignored: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TextFile {
    /// Without a byte order mark.
    pub text: String,
    /// Changes whenever the bytes on disk do. To create a file, leave it out.
    pub version: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineMatch {
    pub path: String,
    pub line: u64,
    /// The line, or the part of a long one that is around the match.
    pub text: String,
    /// The match's bytes in `text`.
    pub start: usize,
    pub end: usize,
}

/// A folder, as the picker shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Folder {
    pub path: String,
    pub is_repository: bool,
}

/// `cwd` is an open workspace, or a run's worktree. A path that leads out of it is refused.
#[async_trait]
pub trait Files: Send + Sync {
    /// Any folder, and the folders in it.
    async fn browse(&self, folder: &str) -> Result<(Folder, Vec<Folder>)>;
    /// Folders first.
    async fn list_files(&self, cwd: &str, path: &str) -> Result<Vec<FileEntry>>;
    async fn read_file(&self, cwd: &str, path: &str) -> Result<TextFile>;
    /// Saves atomically if the version is the one on disk, and keeps the line ends, byte order mark and mode.
    async fn write_file(&self, cwd: &str, path: &str, file: TextFile) -> Result<TextFile>;
    async fn create_folder(&self, cwd: &str, path: &str) -> Result<()>;
    async fn rename_file(&self, cwd: &str, path: &str, to: &str) -> Result<()>;
    async fn delete_file(&self, cwd: &str, path: &str) -> Result<()>;
    /// The paths that match best, fuzzily. Ignored files are left out.
    async fn find_files(&self, cwd: &str, query: &str, limit: usize) -> Result<Vec<String>>;
    /// Lines that hold `text`, whose case counts only if it has a capital. Ignored files are left out.
    async fn grep(&self, cwd: &str, text: &str, limit: usize) -> Result<Vec<LineMatch>>;
}
