//! The user's own terminals. Neither the gate nor the timeline covers them.

use async_trait::async_trait;
use futures::stream::BoxStream;
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TerminalKind {
    Shell,
    /// Interactive `claude`, with the user's own set-up.
    Claude,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Terminal {
    pub id: String,
    pub kind: TerminalKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TerminalSize {
    pub rows: u16,
    pub cols: u16,
}

#[async_trait]
pub trait Terminals: Send + Sync {
    /// The terminals that were opened in a folder, oldest first.
    fn terminals(&self, cwd: &str) -> Vec<Terminal>;
    async fn open_terminal(&self, cwd: &str, kind: TerminalKind) -> Result<Terminal>;
    /// What redraws the screen as it is, and then the output. A slow reader slows the program; a stuck one is dropped.
    fn watch_terminal(&self, id: &str) -> Result<BoxStream<'static, Vec<u8>>>;
    fn type_into(&self, id: &str, keys: Vec<u8>) -> Result<()>;
    fn resize_terminal(&self, id: &str, size: TerminalSize) -> Result<()>;
    fn close_terminal(&self, id: &str);
}
