//! What the gate knows about particular programs.

mod arguments;
mod find;
mod git;
mod readers;
mod wrappers;
mod writers;

pub use arguments::Arguments;
pub use wrappers::{Inner, Wrapping};

use super::path::Access;
use super::shell::{Certainty, Command, Word};

pub const DOWNLOADERS: &str = "curl wget fetch http https xh aria2c nc ncat";

/// What a command does, going by its words.
#[derive(Debug, Default)]
pub struct Usage {
    pub read_only: bool,
    /// It does not look at the folder that it runs in.
    pub takes_text: bool,
    pub removes_trees: bool,
    /// What it does that no checkpoint can undo.
    pub irreversible: Option<&'static str>,
    /// Folders that it enters, in order, before it looks at its operands.
    pub folders: Vec<Word>,
    pub operands: Vec<(Word, Access)>,
}

impl Usage {
    pub fn of(command: &Command) -> Self {
        let (program, arguments) = (command.program(), command.arguments());
        let mut usage = match program {
            "git" => git::usage(arguments),
            "find" => find::usage(arguments),
            _ => readers::usage(program, arguments).unwrap_or_else(|| writers::usage(program, arguments)),
        };
        // An unknown word could be any flag or path. As text it is harmless, unless it shows the environment.
        let tolerated = if usage.takes_text { Certainty::Computed } else { Certainty::Exact };
        usage.read_only &= command.is_standard() && arguments.iter().all(|word| word.certainty <= tolerated);
        usage
    }

    fn add<'a>(&mut self, words: impl IntoIterator<Item = &'a Word>, access: Access) {
        self.operands.extend(words.into_iter().map(|word| (word.clone(), access)));
    }
}
