//! What a search matches: any part of a row's text, whatever its case, accents or script.
//!
//! The index holds each row's distinct runs of three characters, without positions, which keeps it small and quick to
//! build. It names the rows that may match, and [`Query`] then looks at their text.

mod fold;
mod query;
#[cfg(test)]
mod tests;

use belay_model::Entry;
pub use query::Query;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;

/// The text of a row that is searched. `whole` is its output or text, if the row holds only the start.
pub fn text_of(entry: &Entry, whole: Option<&str>) -> String {
    match entry {
        Entry::Prompt { text, .. } | Entry::Reply { text } | Entry::Thinking { text } => {
            whole.unwrap_or(text).to_owned()
        }
        Entry::Step(step) => {
            let mut text = String::new();
            strings(&step.input, &mut text);
            text + whole.unwrap_or(&step.output)
        }
        Entry::Notice { .. } | Entry::Result(_) | Entry::Rewind(_) => String::new(),
    }
}

/// What the index holds for a text, with spaces between.
pub fn index_terms(text: &str) -> String {
    let (folded, mut terms) = (fold::fold(text), String::new());
    let set = |one_in: usize| FxHashSet::with_capacity_and_hasher((folded.len() / one_in).min(4096), FxBuildHasher);
    let (mut words, mut seen) = (set(8), set(3));
    for word in fold::words(&folded).filter(|word| words.insert(*word)) {
        for gram in fold::grams(word).filter(|gram| gram.len() > 1 && seen.insert(*gram)) {
            terms.extend([gram, " "]);
        }
    }
    terms.extend(fold::joints(&folded).filter(|joint| seen.insert(*joint)).flat_map(|joint| [joint, " "]));
    terms
}

fn strings(value: &Value, text: &mut String) {
    match value {
        Value::String(string) => text.extend([string, "\n"]),
        Value::Array(items) => items.iter().for_each(|item| strings(item, text)),
        Value::Object(fields) => fields.values().for_each(|field| strings(field, text)),
        _ => {}
    }
}
