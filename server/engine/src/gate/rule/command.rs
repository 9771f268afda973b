//! The pattern in `Bash(…)`: read strictly to allow a command, and generously to deny one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Fault;
use crate::gate::line::Line;
use crate::gate::path::{expand_home, normalize};
use crate::gate::programs::Arguments;
use crate::gate::shell::{Command, Word, joined};
use crate::gate::wildcard::Wildcard;

/// Flags that mean the same in the programs that deny rules are usually about.
const SYNONYMS: [(&str, &str); 4] =
    [("--force", "-f"), ("--force-with-lease", "-f"), ("--recursive", "-r"), ("-R", "-r")];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandPattern {
    text: String,
    whole: Phrase,
    /// The commands in the pattern: two for `curl * | sh`.
    stages: Vec<Stage>,
}

/// A pattern whose final ` *` may also stand for nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Phrase {
    pattern: Wildcard,
    without_tail: Option<Wildcard>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Stage {
    program: Wildcard,
    flags: BTreeSet<String>,
    operands: Phrase,
    is_open_ended: bool,
}

impl CommandPattern {
    pub(super) fn parse(content: &str) -> Result<Self, Fault> {
        let text = match content.strip_suffix(":*") {
            Some("") => return Err(("has no command before :*", "write the command first, as in Bash(cargo test *)")),
            Some(prefix) if prefix.ends_with('/') => format!("{prefix}*"),
            Some(prefix) => format!("{} *", prefix.trim_end()),
            None => content.to_owned(),
        };
        let stages = text.split(['|', ';', '&']).filter_map(Stage::parse).collect();
        Ok(Self { whole: Phrase::new(&text), text, stages })
    }

    pub fn allows(&self, command: &Command) -> bool {
        let is_simple =
            |word: &Word| word.is_literal() && !word.text.is_empty() && !word.text.contains(char::is_whitespace);
        let can_unquote = command.assignments.is_empty() && command.words.iter().all(is_simple);
        self.whole.matches(&command.written()) || (can_unquote && self.whole.matches(&joined(&command.words)))
    }

    /// Whether the pattern is this very line, with no wildcard.
    pub fn spells(&self, line: &Line) -> bool {
        self.whole.pattern.literal().is_some_and(|text| text == line.text)
    }

    /// The paths among the pattern's arguments, each cut at its first wildcard.
    pub fn named_paths(&self, workspace: &Path, home: &Path) -> impl Iterator<Item = PathBuf> {
        self.text.split([' ', '=', '<', '>', ';']).skip(1).filter_map(move |word| {
            let path = word.split(['*', '\\']).next()?.replace(['"', '\''], "").replace("$HOME", "~");
            (!path.is_empty()).then(|| normalize(&workspace.join(expand_home(&path, home))))
        })
    }

    pub fn denies(&self, line: &Line) -> bool {
        let commands = || line.commands.iter().map(|examined| &examined.command);
        let mut later = commands();
        commands().any(|command| self.allows(command) || self.whole.matches(&joined(&command.words)))
            || (!self.stages.is_empty() && self.stages.iter().all(|stage| later.any(|command| stage.matches(command))))
            || (self.text.contains(['<', '>']) && !line.redirections.is_empty() && self.whole.matches(&line.text))
    }
}

impl Phrase {
    fn new(text: &str) -> Self {
        Self { pattern: Wildcard::stars(text), without_tail: text.strip_suffix(" *").map(Wildcard::stars) }
    }

    fn matches(&self, text: &str) -> bool {
        self.pattern.matches(text) || self.without_tail.as_ref().is_some_and(|pattern| pattern.matches(text))
    }
}

impl Stage {
    fn parse(text: &str) -> Option<Self> {
        let words: Vec<Word> =
            text.split_whitespace().map(|word| Word::exact(&word.replace(['"', '\''], ""))).collect();
        let (program, rest) = words.split_first()?;
        let arguments = Arguments::parse(rest, "");
        let mut operands: Vec<&str> = arguments.operands.iter().map(|word| word.text.as_str()).collect();
        let is_open_ended = text.trim_end().ends_with('*');
        if is_open_ended && rest.last().is_some_and(|last| last.text.starts_with('-')) {
            operands.push("*");
        }
        operands.dedup_by(|next, previous| *next == "*" && *previous == "*");
        let name = Some(program.file_name()).filter(|name| !name.contains('*')).unwrap_or(&program.text);
        let operands = Phrase::new(&operands.join(" "));
        Some(Self { program: Wildcard::stars(name), flags: flag_set(&arguments), operands, is_open_ended })
    }

    /// Ignores the program's folder, the order and spelling of flags, and options before a subcommand.
    fn matches(&self, command: &Command) -> bool {
        if !self.program.matches(command.program()) {
            return false;
        }
        let mut words = command.words.get(1..).unwrap_or_default();
        let flags = flag_set(&Arguments::parse(words, ""));
        if !(flags == self.flags || (self.is_open_ended && flags.is_superset(&self.flags))) {
            return false;
        }
        for _ in 0..16 {
            let operands: Vec<&str> = Arguments::parse(words, "").operands.iter().map(|word| &*word.text).collect();
            if self.operands.matches(&operands.join(" ")) {
                return true;
            }
            // The first operand may be the value of a flag before it, as in `git -C app push`, or stand for flags.
            words = match Arguments::leading(words, "") {
                (leading, [first, rest @ ..]) if !leading.flags.is_empty() || first.text.starts_with('+') => rest,
                (_, [first, rest @ ..]) if !first.is_exact() => rest,
                _ => break,
            };
        }
        false
    }
}

fn flag_set(arguments: &Arguments) -> BTreeSet<String> {
    let canonical =
        |name: &str| SYNONYMS.into_iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1).to_owned();
    (arguments.flags.iter())
        .flat_map(|flag| {
            let with_value = flag.value.as_ref().filter(|value| value.text != "*");
            let with_value = with_value.map(|value| format!("{}={}", flag.name, value.text));
            [canonical(flag.name.trim_end_matches('*'))].into_iter().chain(with_value)
        })
        .collect()
}
