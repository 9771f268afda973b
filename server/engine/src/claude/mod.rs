//! The only code that knows the `claude` CLI: how to find it, launch it and talk to it.

mod agent;
mod beside;
mod bounds;
mod container;
pub mod host_tools;
mod incoming;
mod launch;
mod locate;
mod message;
mod outgoing;
mod pin;
mod record;
mod session;
pub mod setup;
pub mod team;

pub use agent::Agent;
pub use bounds::Bounds;
pub use incoming::{Call, Event, Outcome, Request};
pub use launch::{Anchor, Launch};
pub use locate::locate;
pub use message::{Piece, Said, parse_json};
pub use outgoing::{Control, Response};
pub use pin::Pin;
pub use record::{Body, Naming, Record};
pub use session::{
    SessionFile, all_transcripts, file_of, is_file_name, is_session_id, saved_output, session_file, session_files,
    session_place, transcripts_in,
};
