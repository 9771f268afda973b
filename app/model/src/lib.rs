//! The types that every side of Belay shares, and the traits that list what it can do. No I/O, no Leptos.

mod card;
mod changes;
mod decision;
mod health;
mod id;
mod level;
pub mod limits;
mod options;
mod problem;
mod row;
mod run;
mod spend;
mod team;
mod text;
mod time;
mod trust;
mod workbench;
mod workspace;

pub use card::*;
pub use changes::*;
pub use decision::*;
pub use health::*;
pub use id::*;
pub use level::*;
pub use options::*;
pub use problem::*;
pub use row::*;
pub use run::*;
pub use spend::*;
pub use team::*;
pub use text::*;
pub use time::*;
pub use trust::*;
pub use workbench::*;
pub use workspace::*;
