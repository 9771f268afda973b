//! The `belay` binary, with the real `claude`, the scripted model, SQLite and git. One program, so that it links once.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking too")]

mod bad_input;
mod cap;
mod cards;
#[cfg(target_os = "linux")]
mod containers;
mod cost;
mod docs;
mod files;
mod guard;
mod hidden;
mod inputs;
mod levels;
mod load;
mod loops;
mod mcp;
mod pin;
mod rest;
mod runs;
mod sandbox;
mod sealed;
mod sessions;
mod stop;
mod store;
mod support;
mod trust;
mod undo;
