//! Belay's web app.
//!
//! The server renders whatever holds text from a model, a tool or a file, as a [`fragment`], and changes things
//! through [`forms`], so most of the app works before the WASM loads. The components that hydrate are those that
//! must react in the page: the conversation, the composer, review, the editor, the terminal and the palette.

#![recursion_limit = "256"]

mod address;
mod api;
mod browser;
mod changes;
mod composer;
mod conversation;
mod files;
pub mod forms;
mod fragment;
mod frame;
pub mod live;
#[cfg(feature = "ssr")]
mod pages;
mod panel;
#[cfg(feature = "ssr")]
mod render;
mod run;
#[cfg(feature = "ssr")]
mod shell;
mod start;
pub mod terminal;
mod widgets;

#[cfg(feature = "ssr")]
pub use api::Backend;
pub use frame::App;
#[cfg(feature = "ssr")]
pub use render::local_time;
#[cfg(feature = "ssr")]
pub use shell::{problem_page, shell};
