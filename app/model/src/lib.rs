//! The types that every side of Belay shares, and the traits that list what it can do. No I/O, no Leptos.

mod changes;
mod decision;
mod id;
mod level;
mod problem;
mod trust;

pub use changes::*;
pub use decision::*;
pub use id::*;
pub use level::*;
pub use problem::*;
pub use trust::*;
