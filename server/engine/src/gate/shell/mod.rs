//! Reads a command line into the commands and redirections that it would run, however they are nested.
//!
//! brush-parser supplies the grammar. Its tokenizer and word parser are not used: they garble a here-document that
//! shares a line with a substitution, and take exponential time on unbalanced brackets in a commit message.

mod expand;
mod folders;
mod grammar;
mod lexer;
mod quoting;
mod run;
mod walk;

use std::path::Path;

pub use folders::Folders;

use super::path::Access;

/// No system opens a longer path.
pub const MAX_PATH_BYTES: usize = 4096;
/// Stands for a value that cannot be known. It reads as unknown again if the word is run as a script.
pub const UNKNOWN: &str = "${_}";
/// The file that a process substitution becomes. What it holds is kept as a variable of this name.
const PIPE: &str = "/dev/fd/63";

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<Command>,
    pub redirections: Vec<Redirection>,
    /// Part of the line was malformed, too long or too deep. `commands` holds what could be made out.
    pub unparsed: bool,
    /// The line can do more than its commands show, by a function, arithmetic on variables or a computed redirection.
    pub indirect: bool,
    pub runs_download: bool,
}

impl Script {
    pub fn read(line: &str, cwd: &Path, home: &Path) -> Self {
        walk::Reader::new(cwd, home).read(line)
    }
}

#[derive(Clone, Debug)]
pub struct Command {
    /// `NAME=value` before the program, but for those that are harmless.
    pub assignments: Vec<Word>,
    /// The program and its arguments.
    pub words: Vec<Word>,
    /// How many of the words are the program's own. The rest is a command that it runs, which is listed too.
    pub own_words: usize,
    pub folders: Folders,
    /// It adds nothing to the commands that it runs, as with `timeout 5`.
    pub transparent: bool,
    /// It takes its program from standard input, so its words do not say what it does.
    pub runs_input: bool,
}

impl Command {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", Word::file_name)
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..self.own_words).unwrap_or_default()
    }

    pub fn all_words(&self) -> impl Iterator<Item = &Word> {
        self.assignments.iter().chain(&self.words)
    }

    pub fn written(&self) -> String {
        self.all_words().map(|word| word.written.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// Whether the program is the one that its name suggests: found on PATH, in an unchanged environment.
    pub fn is_standard(&self) -> bool {
        let by_name = |word: &Word| word.is_literal() && !word.text.contains('/');
        self.assignments.is_empty() && self.words.first().is_some_and(by_name)
    }
}

#[derive(Debug)]
pub struct Redirection {
    pub target: Word,
    pub access: Access,
    pub folders: Folders,
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub written: String,
    /// What the program receives, or the best guess at it.
    pub text: String,
    pub certainty: Certainty,
    /// The pattern, if the shell will replace the word with file names.
    pub glob: Option<String>,
    /// It holds the output of a download.
    pub downloaded: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    #[default]
    Exact,
    /// It depends on other commands in the line.
    Computed,
    /// It depends on the environment.
    Inherited,
}

impl Word {
    pub fn exact(text: &str) -> Self {
        Self { written: text.to_owned(), text: text.to_owned(), ..Self::default() }
    }

    /// A part of this word, or a guess made from it.
    pub fn with_text(&self, text: &str) -> Self {
        Self { certainty: self.certainty, downloaded: self.downloaded, ..Self::exact(text) }
    }

    pub fn is_exact(&self) -> bool {
        self.certainty == Certainty::Exact
    }

    pub fn is_literal(&self) -> bool {
        self.is_exact() && self.glob.is_none()
    }

    pub fn file_name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }
}

pub fn joined(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// What passes through a pipe, a substitution or a variable.
#[derive(Clone, Debug, Default)]
struct Flow {
    /// The text, where the line shows it.
    text: Option<String>,
    downloaded: bool,
}

impl Flow {
    fn of(words: &[Word]) -> Self {
        Self { text: Some(joined(words)), downloaded: words.iter().any(|word| word.downloaded) }
    }

    fn append(&mut self, next: Self) {
        self.downloaded |= next.downloaded;
        match (&mut self.text, next.text) {
            (Some(text), Some(more)) => text.extend(["\n", &more]),
            (text @ None, more) => *text = more,
            (Some(_), None) => {}
        }
    }
}
