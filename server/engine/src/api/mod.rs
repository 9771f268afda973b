//! The model's traits, implemented: one file for each.

mod changes;
mod history;
mod machine;
mod runs;
mod sessions;
mod workspaces;

pub use machine::no_payer;
