//! The narrowest sensible allow rules that would let a call run.

use super::Case;
use super::call::Request;
use super::line::Examined;
use super::need::{Need, Subject};
use super::rule::{PathPattern, Rule};
use super::shell::Word;
use super::wildcard::{escape, listed};

/// More would not be read before they were accepted.
const MAX_RULES: usize = 16;

/// Programs whose arguments do not change what kind of thing they do.
const SINGLE_PURPOSE: &str =
    "cat echo eslint grep head jest ls mkdir mypy prettier pytest ruff tail touch tsc vitest wc";

/// The same, for a program with its subcommand.
const EVERYDAY_SUBCOMMANDS: [(&str, &str); 6] = [
    ("cargo", "add bench build check clippy doc fetch fmt nextest run test tree update"),
    ("git", "add blame commit diff log merge show status switch"),
    ("go", "build fmt get mod test vet"),
    ("npm pnpm yarn bun", "build ci install lint test"),
    ("pip pip3 uv poetry", "install list sync"),
    ("make just gradle mvn dotnet", "build check lint test"),
];

impl Case<'_> {
    /// Empty if any of the needs is past all rules. Each rule is tried before it is offered.
    pub fn suggest(&self, needs: &[&Need]) -> Vec<String> {
        let mut rules: Vec<Rule> = Vec::new();
        for need in needs {
            if rules.iter().any(|rule| self.covers(rule, need)) {
                continue;
            }
            let mut candidates = self.candidates(need).into_iter().flatten().filter_map(|text| text.parse().ok());
            match candidates.find(|rule| self.covers(rule, need)) {
                Some(rule) if rules.len() < MAX_RULES => rules.push(rule),
                _ => return Vec::new(),
            }
        }
        rules.iter().map(Rule::to_string).collect()
    }

    /// The best first.
    fn candidates(&self, need: &Need) -> [Option<String>; 2] {
        let tool = if self.leaves_sandbox() { "Unsandboxed" } else { "Bash" };
        let exactly = |text: &str| format!("{tool}({})", escape(text, "*"));
        let line = || if let Request::Shell(line) = &self.request { Some(exactly(&line.text)) } else { None };
        // The words alone would allow too much when some are computed, or when the program comes from elsewhere.
        let command = |Examined { command, .. }: &Examined| {
            let says_all = !command.runs_input && command.all_words().all(Word::is_exact);
            if says_all { Some(exactly(&command.written())) } else { line() }
        };
        match &need.subject {
            Subject::Unparsed => [None, None],
            Subject::Line => [line(), None],
            Subject::Command(examined) => {
                [family(examined).map(|prefix| format!("{tool}({prefix} *)")), command(examined)]
            }
            Subject::Path { path, access, by } => {
                let tool = if access.changes() { "Edit" } else { "Read" };
                [by.and_then(command), Some(format!("{tool}({})", PathPattern::naming(path, &self.places)))]
            }
            Subject::Host(host) => [Some(format!("WebFetch(domain:{host})")), None],
            Subject::Tool => {
                let tool = &self.call.tool;
                [self.call.name().map(|name| format!("{tool}({})", escape(name, "*"))), Some(tool.clone())]
            }
        }
    }
}

/// The words that this command shares with others that deserve the same trust.
fn family(Examined { command, .. }: &Examined) -> Option<String> {
    let words: Vec<&str> = command.words.iter().take(3).map(|word| word.text.as_str()).collect();
    let is_everyday = |program, verb| {
        EVERYDAY_SUBCOMMANDS.iter().any(|(programs, verbs)| listed(programs, program) && listed(verbs, verb))
    };
    let length = match words[..] {
        _ if !command.is_standard() => return None,
        [program, ..] if listed(SINGLE_PURPOSE, program) => 1,
        [program, verb, ..] if is_everyday(program, verb) => 2,
        ["npm" | "pnpm" | "yarn", "run", script] if !script.starts_with('-') => 3,
        ["python" | "python3", "-m", "pytest" | "unittest"] => 3,
        _ => return None,
    };
    Some(escape(&words[..length].join(" "), "*"))
}
