//! Belay's engine. It never prints, and is handed its paths and its environment.

pub mod checkpoint;
pub mod gate;
