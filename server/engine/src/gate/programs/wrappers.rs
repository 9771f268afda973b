//! Programs that run other commands: wrappers, shells and interpreters.

use super::{Arguments, find};
use crate::gate::shell::{Certainty, UNKNOWN, Word, joined};
use crate::gate::wildcard::listed;

const SHELLS: &str = "sh bash dash zsh ksh ash fish csh tcsh";
const INTERPRETERS: &str = "python node perl ruby php";
/// With `run` or `exec`, they start a command in a project's environment.
const PROJECT_RUNNERS: &str = "uv poetry pipenv pdm bundle";

struct Wrapper {
    names: &'static str,
    valued: &'static str,
    /// Operands that come before the command, such as a duration.
    skips: usize,
    /// The flags with which it stays transparent, if it ever is.
    harmless: Option<&'static str>,
}

const fn wrapper(names: &'static str, valued: &'static str, skips: usize, harmless: Option<&'static str>) -> Wrapper {
    Wrapper { names, valued, skips, harmless }
}

const WRAPPERS: &[Wrapper] = &[
    wrapper("timeout gtimeout", "-s -k --signal --kill-after", 1, Some("-s -k --signal --kill-after --foreground")),
    wrapper("nice", "-n --adjustment", 0, Some("-n --adjustment")),
    wrapper("stdbuf", "-i -o -e --input --output --error", 0, Some("-i -o -e")),
    wrapper("time", "-f -o --format --output", 0, Some("-p -v")),
    wrapper("nohup command builtin", "", 0, Some("")),
    wrapper("exec", "-a", 0, Some("")),
    wrapper("env", "-u -C -S --unset --chdir --split-string", 0, Some("")),
    wrapper(
        "xargs",
        "-I -n -P -L -d -E -s -a --max-args --max-procs --delimiter --arg-file",
        0,
        Some("-0 -r -I -n -P -L -d"),
    ),
    wrapper("setsid busybox toybox unbuffer caffeinate chronic noglob npx bunx xvfb-run", "", 0, None),
    wrapper("ionice", "-c -n --class --classdata", 0, None),
    wrapper("strace ltrace", "-e -o -p -s -E", 0, None),
    wrapper("taskset chrt chroot", "", 1, None),
    wrapper("flock", "-w -E --timeout", 1, None),
    wrapper("watch parallel", "-n -j --interval --jobs", 0, None),
];

pub enum Inner {
    Command(Vec<Word>),
    /// A command that may run, and that only deny rules need to see.
    Guess(Vec<Word>),
    Script {
        script: Word,
        parameters: Vec<Word>,
    },
    /// Source in a language other than the shell's.
    Foreign(Word),
    /// A program read from standard input or from a process substitution.
    Input {
        from_pipe: bool,
        is_shell: bool,
    },
}

pub struct Wrapping {
    pub inner: Vec<Inner>,
    pub own_words: usize,
    pub transparent: bool,
    /// Where the inner commands run, if not where the wrapper does.
    pub folder: Option<Word>,
}

impl Wrapping {
    /// `input` is the command's standard input, where the line shows it.
    pub fn of(words: &[Word], input: Option<&str>) -> Self {
        let mut wrapping = Self { inner: Vec::new(), own_words: words.len(), transparent: false, folder: None };
        let [program, arguments @ ..] = words else { return wrapping };
        let name = program.file_name();
        let unversioned = name.trim_end_matches(|char: char| char.is_ascii_digit() || char == '.');
        match (name, arguments) {
            // As in `$SUDO make install`, a variable may expand to nothing.
            _ if program.text.is_empty() || program.text.contains(UNKNOWN) => {
                let known =
                    Some(program.with_text(&program.text.replace(UNKNOWN, ""))).filter(|word| !word.text.is_empty());
                wrapping.inner.push(Inner::Guess(known.into_iter().chain(arguments.iter().cloned()).collect()));
            }
            // What may follow the keyword `time`, where the grammar has taken it for a program.
            _ if listed("-- ! -p", name) || program.text.split_once('=').is_some_and(|(key, _)| !key.contains('/')) => {
                wrapping.inner.push(Inner::Guess(arguments.to_vec()))
            }
            ("eval", _) => wrapping.script(arguments),
            ("trap", _) => wrapping.script(Arguments::leading(arguments, "").1.get(..1).unwrap_or_default()),
            ("source" | ".", _) => wrapping.program_file(arguments.first(), true),
            ("find", _) => wrapping.inner.extend(find::commands(arguments).into_iter().map(Inner::Command)),
            ("fd" | "fdfind", _) => wrapping.command_after(arguments, "-x -X --exec --exec-batch"),
            ("git", _) => wrapping.inner.extend(super::git::scripts(arguments).iter().map(|word| as_script(word, &[]))),
            ("script", _) => {
                let flags = Arguments::parse(arguments, "-c --command");
                wrapping.inner.extend(flags.values("-c --command").map(|word| as_script(word, &[])));
            }
            _ if listed(SHELLS, name) => wrapping.shell(name, arguments),
            _ if listed(INTERPRETERS, unversioned) => wrapping.interpreter(arguments),
            (_, [verb, command @ ..]) if listed(PROJECT_RUNNERS, name) && listed("run exec", &verb.text) => {
                wrapping.inner.push(Inner::Guess(Arguments::leading(command, "--with --python").1.to_vec()));
            }
            _ => {
                if let Some(wrapper) = WRAPPERS.iter().find(|wrapper| listed(wrapper.names, name)) {
                    wrapping.wrapper(wrapper, name, arguments, input);
                }
            }
        }
        wrapping.transparent &= words[..wrapping.own_words].iter().all(Word::is_literal);
        wrapping
    }

    fn wrapper(&mut self, wrapper: &Wrapper, name: &str, arguments: &[Word], input: Option<&str>) {
        let (flags, rest) = Arguments::leading(arguments, wrapper.valued);
        if name == "command" && flags.has("-v -V") {
            return;
        }
        let is_setting = |word: &&Word| name == "env" && (word.text == "-" || word.text.contains('='));
        let settings = rest.iter().take_while(is_setting).count();
        let command = rest.get(wrapper.skips + settings..).unwrap_or_default();
        self.own_words -= command.len();
        self.folder = flags.values("-C --chdir").last().cloned();
        match (name, command) {
            ("env", _) if flags.has("-S --split-string") => {
                let split = flags.values("-S --split-string").chain(command).cloned().collect::<Vec<_>>();
                self.script(&split);
            }
            (_, []) => return,
            ("flock", [flag, script @ ..]) if flag.text == "-c" => self.script(script),
            ("watch" | "parallel", _) => self.script(command),
            ("xargs", _) => self.inner.push(Inner::Command(with_input(command, &flags, input))),
            ("npx" | "bunx", _) => self.inner.push(Inner::Guess(command.to_vec())),
            _ => self.inner.push(Inner::Command(command.to_vec())),
        }
        self.transparent = settings == 0 && wrapper.harmless.is_some_and(|harmless| flags.has_only(harmless));
    }

    fn shell(&mut self, name: &str, arguments: &[Word]) {
        // `+x` turns off what `-x` turns on.
        let turns_off = arguments.iter().any(|word| word.text.starts_with('+'));
        let dashed = |word: &Word| word.text.strip_prefix('+').map(|rest| word.with_text(&format!("-{rest}")));
        let arguments: Vec<Word> = arguments.iter().map(|word| dashed(word).unwrap_or_else(|| word.clone())).collect();
        let (flags, operands) = Arguments::leading(&arguments, "-o -O --rcfile --init-file");
        match operands {
            [script, parameters @ ..] if flags.has("-c") => {
                self.own_words -= operands.len();
                self.inner.push(as_script(script, parameters));
                // Other shells have syntax that would be misread.
                let is_plain = listed("sh bash", name) && flags.has_only("-c -e -u -x") && !script.text.contains("$'");
                self.transparent = is_plain && script.is_literal() && parameters.is_empty();
            }
            _ if flags.has("--version") || (flags.has("-n") && !turns_off) => {}
            _ => self.program_file(operands.first().filter(|_| !flags.has("-s")), true),
        }
    }

    fn interpreter(&mut self, arguments: &[Word]) {
        let inline = "-c -e -E -m -p -r --eval --print";
        let (flags, operands) = Arguments::leading(arguments, inline);
        if flags.has(inline) || flags.has("--version") {
            // A download is data when it is quoted inside a program, and code when it is the whole of one.
            let sources = flags.values(inline).filter(|source| source.text.trim() == UNKNOWN);
            self.inner.extend(sources.cloned().map(Inner::Foreign));
        } else {
            self.program_file(operands.first(), false);
        }
    }

    fn program_file(&mut self, file: Option<&Word>, is_shell: bool) {
        let file = file.map_or("-", |file| &file.text);
        let is_input = listed("- /dev/stdin /dev/fd/0", file);
        if is_input || file.starts_with("/dev/fd/") {
            self.inner.push(Inner::Input { from_pipe: !is_input, is_shell });
        }
    }

    fn script(&mut self, words: &[Word]) {
        let downloaded = words.iter().any(|word| word.downloaded);
        self.inner.push(as_script(&Word { downloaded, ..Word::exact(&joined(words)) }, &[]));
    }

    fn command_after(&mut self, arguments: &[Word], flags: &str) {
        let start = arguments.iter().position(|word| listed(flags, &word.text));
        self.inner.extend(start.map(|start| Inner::Command(arguments[start + 1..].to_vec())));
    }
}

fn as_script(script: &Word, parameters: &[Word]) -> Inner {
    Inner::Script { script: script.clone(), parameters: parameters.to_vec() }
}

/// The command that `xargs` builds.
fn with_input(command: &[Word], flags: &Arguments, input: Option<&str>) -> Vec<Word> {
    const MAX_GUESS_BYTES: usize = 1024;
    let input = input.map(str::trim).filter(|text| (1..MAX_GUESS_BYTES).contains(&text.len())).unwrap_or(UNKNOWN);
    let guess = |text: &str| Word { written: "{}".to_owned(), certainty: Certainty::Computed, ..Word::exact(text) };
    match flags.values("-I").last() {
        Some(marker) => command.iter().map(|word| find::filled(word, &marker.text, input)).collect(),
        None => command.iter().cloned().chain(input.split_whitespace().map(guess)).collect(),
    }
}
