//! How much checkpoints may hold, and for how long.

use serde::Deserialize;

/// The `[checkpoints]` table of `config.toml`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub max_file_mb: u64,
    /// For files that git ignores, such as `.env`.
    pub max_ignored_file_kb: u64,
    pub max_workspace_mb: u64,
    /// Folders count too.
    pub max_files: u64,
    pub keep_days: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_file_mb: 20, max_ignored_file_kb: 1024, max_workspace_mb: 2048, max_files: 1_000_000, keep_days: 30 }
    }
}

impl Limits {
    pub(super) fn file_bytes(&self) -> u64 {
        self.max_file_mb.saturating_mul(1 << 20)
    }

    pub(super) fn ignored_file_bytes(&self) -> u64 {
        self.max_ignored_file_kb.saturating_mul(1 << 10)
    }

    pub(super) fn workspace_bytes(&self) -> u64 {
        self.max_workspace_mb.saturating_mul(1 << 20)
    }
}
