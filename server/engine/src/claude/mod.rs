//! The only code that knows the `claude` CLI.

pub mod setup;
