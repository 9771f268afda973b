//! A Messages API server that plays a script, so that the real `claude` runs with no account.

mod script;
mod server;
mod stream;

pub use script::{Block, Conversation, HttpError, Reply, Script, Usage};
pub use server::{Request, ScriptedModel};
