//! Records one simple command, and follows it into the commands and scripts that it runs.

use super::lexer::Written;
use super::walk::{Reader, Simple, WORD_COST};
use super::{Certainty, Command, Flow, PIPE, Redirection, UNKNOWN, Word, joined};
use crate::gate::path::Access;
use crate::gate::programs::{Arguments, DOWNLOADERS, Inner, Wrapping};
use crate::gate::wildcard::listed;

/// They change how a program reports, never what it runs or writes.
const HARMLESS_VARIABLES: &str = "CARGO_TERM_COLOR CI COLUMNS FORCE_COLOR LANG LC_ALL LC_COLLATE NODE_ENV NO_COLOR \
    PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED RUST_BACKTRACE RUST_LOG TERM TZ";

impl Reader<'_> {
    pub fn simple(&mut self, simple: &Simple, input: &Flow) -> Flow {
        let count = simple.words.iter().take_while(|word| word.assigned_name().is_some()).count();
        let (assigned, written) = simple.words.split_at(count);
        self.script.unparsed |= written.first().is_some_and(|program| program.has_subscript());
        let words: Vec<Word> = written.iter().flat_map(|word| self.words(word, input)).collect();
        let mut assignments = Vec::new();
        for assignment in assigned {
            let word = self.single_word(assignment, input);
            let name = self.assign(&word);
            if !(listed(HARMLESS_VARIABLES, name) || (words.is_empty() && is_local(name))) {
                assignments.push(word);
            } else if word.certainty == Certainty::Inherited {
                self.script.indirect = true;
            }
        }
        let input = self.redirect(&simple.redirections, input);
        if words.is_empty() && assignments.is_empty() { Flow::default() } else { self.run(assignments, words, &input) }
    }

    /// Remembers `name=value`, and returns the name.
    fn assign<'w>(&mut self, word: &'w Word) -> &'w str {
        let Some((name, value)) = word.text.split_once('=') else { return "" };
        self.variables.insert(name.to_owned(), Flow::of(&[word.with_text(value)]));
        name
    }

    /// A loop's values are listed as a command `for`, so that the paths among them are judged.
    pub fn loop_over(&mut self, name: &str, values: Vec<Word>) {
        self.script.indirect |= !is_local(name);
        self.variables.insert(name.to_owned(), Flow::of(&values));
        let transparent = values.iter().all(|value| value.certainty != Certainty::Inherited);
        let words = [vec![Word::exact("for")], values].concat();
        let (assignments, own_words, folders) = (Vec::new(), words.len(), self.folders.clone());
        self.script.commands.push(Command { assignments, words, own_words, folders, transparent, runs_input: false });
    }

    /// Records the redirections, and returns what the command reads with them in place.
    pub fn redirect(&mut self, redirections: &[(&str, &Written)], piped: &Flow) -> Flow {
        let mut input = piped.clone();
        for (operator, written) in redirections {
            if *operator == "<<<" {
                let document = self.single_word(written, piped);
                self.script.indirect |= document.certainty == Certainty::Inherited;
                input.append(Flow::of(&[document]));
                continue;
            }
            for target in self.words(written, piped) {
                let is_descriptor = target.text == "-" || target.text.parse::<u16>().is_ok();
                self.script.indirect |= !target.is_literal() || !self.folders.complete;
                if target.text == PIPE {
                    input.append(self.variable(PIPE).0);
                } else if !(operator.ends_with('&') && is_descriptor) {
                    let access = if *operator == "<" { Access::Read } else { Access::Write };
                    self.script.redirections.push(Redirection { target, access, folders: self.folders.clone() });
                }
            }
        }
        input
    }

    fn run(&mut self, assignments: Vec<Word>, words: Vec<Word>, input: &Flow) -> Flow {
        let size = words.iter().map(|word| word.text.len()).sum::<usize>() + input.text.as_ref().map_or(0, String::len);
        if !self.spend(size + WORD_COST) {
            return Flow::default();
        }
        let wrapping = Wrapping::of(&words, input.text.as_deref());
        let mut command = Command {
            assignments,
            own_words: wrapping.own_words,
            words,
            folders: self.folders.clone(),
            transparent: false,
            runs_input: wrapping.inner.iter().any(|inner| matches!(inner, Inner::Input { .. })),
        };
        command.transparent = wrapping.transparent && command.is_standard();
        if let Some(program) = command.words.first() {
            self.script.runs_download |= program.downloaded && program.text == UNKNOWN;
            // A glob can spell any program, and so can braces that were not expanded.
            self.script.unparsed |= program.glob.is_some() && program.file_name().contains(['*', '?', '[']);
            self.script.unparsed |= !program.is_exact() && program.text.replace(UNKNOWN, "").contains('{');
        }
        self.script.commands.push(command.clone());

        let mut output = self.effect_on_line(&command, input);
        let outer = self.folders.clone();
        if let Some(folder) = &wrapping.folder {
            self.enter(folder);
        }
        for inner in wrapping.inner {
            output.append(self.deeper(|reader| reader.follow(inner, input)));
        }
        if listed("builtin command eval source . time", command.program()) {
            self.folders.include(&outer);
        } else {
            self.folders = outer;
        }
        output
    }

    fn enter(&mut self, folder: &Word) {
        if self.spend(self.folders.lookups_to_enter(folder) * WORD_COST) {
            self.folders = self.folders.entering(folder);
        }
    }

    fn follow(&mut self, inner: Inner, input: &Flow) -> Flow {
        match inner {
            Inner::Command(words) => self.run(Vec::new(), words, input),
            Inner::Guess(words) => {
                let first = self.script.commands.len();
                let output = self.run(Vec::new(), words, input);
                self.script.commands[first..].iter_mut().for_each(|command| command.transparent = true);
                output
            }
            Inner::Script { script, parameters } => {
                self.script.runs_download |= script.downloaded;
                for (position, parameter) in parameters.chunks(1).enumerate().take(10) {
                    self.variables.insert(position.to_string(), Flow::of(parameter));
                }
                if let Some(all) = parameters.get(1..) {
                    self.variables.insert("@".to_owned(), Flow::of(all));
                }
                self.line(&script.text, input)
            }
            Inner::Foreign(source) => {
                self.script.runs_download |= source.downloaded;
                Flow::default()
            }
            Inner::Input { from_pipe, is_shell } => {
                let source = if from_pipe { self.variable(PIPE).0 } else { input.clone() };
                self.script.runs_download |= source.downloaded;
                let script = source.text.filter(|_| is_shell);
                script.map(|script| self.line(&script, &Flow::default())).unwrap_or_default()
            }
        }
    }

    /// Applies what a command does to the folder and the variables, and returns a guess at its output.
    fn effect_on_line(&mut self, command: &Command, input: &Flow) -> Flow {
        let arguments = command.arguments();
        let (_, operands) = Arguments::leading(arguments, "");
        let mut text = None;
        match (command.program(), operands.first()) {
            ("cd", None) => self.enter(&Word::exact(&self.home.to_string_lossy())),
            ("cd" | "pushd", Some(target)) if target.text != "-" => self.enter(target),
            ("cd" | "pushd" | "popd", _) => self.folders.complete = false,
            ("export" | "declare" | "local" | "readonly" | "env", _) => operands.iter().for_each(|word| {
                self.assign(word);
            }),
            ("echo" | "which" | "command", _) => text = Some(joined(operands).replace("\\n", "\n")),
            ("printf", Some(format)) => {
                text = Some(format.text.replacen("%s", &joined(&operands[1..]), 1).replace("\\n", "\n"));
            }
            ("pwd", _) => text = Some(".".to_owned()),
            ("cat", None) | ("tee", _) => text.clone_from(&input.text),
            _ => {}
        }
        let downloaded = listed(DOWNLOADERS, command.program())
            || (input.downloaded && !listed("echo printf pwd which command", command.program()))
            || arguments.iter().any(|word| word.downloaded);
        Flow { text, downloaded }
    }
}

/// Programs read variables in upper case, proxies aside; zsh ties `path` and its like to them.
fn is_local(name: &str) -> bool {
    name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && !listed("path cdpath fpath manpath module_path", name)
        && !name.ends_with("_proxy")
        && !name.starts_with("npm_")
}
