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
pub fn text_of(entry: &Entry, whole: Option<String>) -> String {
    match entry {
        Entry::Prompt { text, .. } | Entry::Reply { text } | Entry::Thinking { text } => {
            whole.unwrap_or_else(|| text.clone())
        }
        Entry::Step(step) => {
            let (mut input, mut text) = (String::new(), whole.unwrap_or_else(|| step.output.clone()));
            strings(&step.input, &mut input);
            // In place, since an output can be many megabytes.
            text.reserve_exact(input.len());
            text.insert_str(0, &input);
            text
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
