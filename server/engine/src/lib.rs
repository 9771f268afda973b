//! Belay's engine. It never prints, and is handed its paths and its environment.

pub mod checkpoint;
pub mod claude;
pub mod gate;
mod host;

pub use host::{Environment, Host};
