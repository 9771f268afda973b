//! Sessions on disk and in the store: listing, capture, import and export.

mod archive;
mod export;
mod glance;
mod import;
mod lines;
mod list;
mod markdown;
mod mirror;
mod reading;
mod relabel;
mod restore;
mod rows;
#[cfg(test)]
mod tests;
mod threads;
mod transcript;

pub use import::{Pace, Progress};
pub use lines::{Lines, unreadable};
pub use reading::Reading;
pub use relabel::Relabel;
pub use rows::Place;
