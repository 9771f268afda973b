//! Runs. Whatever changes a run is a [`Command`] to its one [`Task`](task::Task), in whichever process owns it.

mod activity;
mod answer;
mod cards;
mod command;
mod delegate;
mod events;
mod follow;
mod lease;
mod ledger;
mod log;
mod mentions;
mod owner;
mod policy;
mod preview;
mod recovery;
mod socket;
mod spare;
mod start;
mod state;
mod step_ends;
mod steps;
mod task;
mod task_list;
mod team;
mod turn;
mod undo;
mod worktree;

pub use activity::Receipts;
pub use command::Command;
pub use delegate::Delegate;
pub use owner::Owned;
pub use policy::{Policy, real_folder};
pub use spare::Spare;
