//! The `belay` binary, with the real `claude`, the scripted model, SQLite and git. One program, so that it links once.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail by panicking too")]

mod bad_input;
mod cards;
mod cost;
mod guard;
mod levels;
mod mcp;
mod rest;
mod runs;
mod sandbox;
mod sessions;
mod stop;
mod store;
mod support;
mod trust;
mod undo;
