//! `@path` in a prompt. The CLI attaches such a file with no hook, so the gate has to judge it first.

use std::path::Path;

use belay_model::Verdict;

use crate::gate::{Gate, ToolCall};

/// No path is longer, which bounds the work for each `@`.
const LONGEST_PATH: usize = 1024;

/// Drops the `@` before each path that may not be read unasked, and lists those paths.
/// The model still sees the path, and can ask to read it.
pub fn screen(text: &str, gate: &Gate) -> (String, Vec<String>) {
    let mut parts = text.split('@');
    let mut screened = parts.next().unwrap_or_default().to_owned();
    let mut withheld = Vec::new();
    let mut at = screened.len();
    for part in parts {
        let rest = &text[at + 1..];
        let starts_a_word = !screened.ends_with(|last: char| last.is_ascii_alphanumeric());
        let named = readings(&rest[..rest.floor_char_boundary(LONGEST_PATH)]);
        match named.into_iter().filter(|_| starts_a_word).find(|path| needs_asking(path, gate)) {
            Some(path) => withheld.push(path.to_owned()),
            None => screened.push('@'),
        }
        screened.push_str(part);
        at += 1 + part.len();
    }
    (screened, withheld)
}

/// Every path that the CLI might take the text after an `@` for: it drops punctuation and a `#L1` range.
fn readings(rest: &str) -> Vec<&str> {
    let word = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(char::is_whitespace).next(),
    };
    let word = word.unwrap_or_default();
    let cuts = word.char_indices().filter(|(_, it)| !it.is_ascii_alphanumeric() && *it != '/').map(|(cut, _)| cut);
    let is_whole_name = |cut: &usize| word[..*cut].ends_with(|last: char| last.is_alphanumeric() || last == '_');
    [word.len()]
        .into_iter()
        .chain(cuts.filter(is_whole_name))
        .map(|cut| &word[..cut])
        .filter(|it| !it.is_empty())
        .collect()
}

fn needs_asking(named: &str, gate: &Gate) -> bool {
    let places = &gate.places;
    let path =
        Path::new(named).strip_prefix("~").map_or_else(|_| places.workspace.join(named), |rest| places.home.join(rest));
    let call = || ToolCall::from_text("Read", &path.to_string_lossy(), places.workspace.clone());
    // The CLI takes a relative path from the agent's present folder, which a command may have changed.
    let may_exist = path.exists() || named.contains("..");
    may_exist && gate.decide(&call()).verdict != Verdict::Allow
}
