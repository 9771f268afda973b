//! The one WebSocket of a tab: the list of runs, and the run that is open.

mod client;
#[cfg(feature = "ssr")]
mod server;

use belay_model::{RunId, RunSummary, Seq, Timestamp, Workspace};
pub(crate) use client::{connect, follow, follow_again, unfollow};
use serde::{Deserialize, Serialize};
#[cfg(feature = "ssr")]
pub use server::{overview, pushes};

use crate::conversation::{CardView, RowView};
use crate::run::RunView;

pub const PATH: &str = "/ui/live";
/// The property of `window` that holds the socket which the page opens before the WASM has loaded.
pub const EARLY_SOCKET: &str = "earlySocket";

/// What every page shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// The open ones.
    pub workspaces: Vec<Workspace>,
    pub runs: Vec<RunSummary>,
    pub now: Timestamp,
    /// It differs once the server has been upgraded.
    pub assets: String,
}

/// All that a tab ever sends.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Follow(Option<(RunId, Seq)>);

#[derive(Debug, Serialize, Deserialize)]
enum Push {
    Overview(Overview),
    Run(RunId, Box<RunPush>),
}

/// What has changed in the open run, rendered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunPush {
    pub rows: Vec<RowView>,
    pub run: Option<RunView>,
    pub cards: Option<Vec<CardView>>,
    pub draft: String,
}
