//! The pages and dialogs that the server renders whole.

mod dialog;
mod find;
mod picker;
mod sessions;
mod settings;
mod usage;

pub use dialog::dialog;
pub use find::find;
pub use picker::picker;
pub use sessions::sessions;
pub use settings::{health, settings};
pub use usage::usage;
