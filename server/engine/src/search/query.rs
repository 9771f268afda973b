//! What the user typed: words that must all occur, and phrases in double quotes. There is no other syntax.

use super::fold::{GRAM, fold, grams, joints, unfold, words};

/// More would not narrow the rows further.
const MOST_GRAMS: usize = 32;
const MOST_TERMS: usize = 64;
/// For each term. Only a snippet around a very long term has more.
const MOST_MARKS: usize = 200;
const BEFORE_BYTES: usize = 50;
const AFTER_BYTES: usize = 130;

#[derive(PartialEq)]
pub struct Query {
    terms: Vec<String>,
}

impl Query {
    pub fn new(typed: &str) -> Self {
        let folded = fold(typed);
        let parts = folded.split('"').enumerate();
        let terms =
            parts.flat_map(|(index, part)| if index % 2 == 1 { vec![part.trim()] } else { part.split(' ').collect() });
        Self::of(terms)
    }

    /// The same words without their punctuation, for someone who typed `parse*` or `(cache)`.
    pub fn loosened(&self) -> Self {
        Self::of(self.terms.iter().map(|it| it.trim_matches(|it: char| it.is_ascii_punctuation())))
    }

    fn of<'a>(terms: impl Iterator<Item = &'a str>) -> Self {
        Self { terms: terms.filter(|term| !term.is_empty()).take(MOST_TERMS).map(str::to_owned).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The FTS5 expression that every matching row satisfies. `None` if the index cannot tell.
    pub fn expression(&self) -> Option<String> {
        let mut parts = Vec::new();
        for word in self.terms.iter().flat_map(|term| words(term)).filter(|word| word.len() > 1) {
            match word.chars().count() {
                ..GRAM => parts.push(format!("\"{word}\"*")),
                length => parts.extend(grams(word).take(length + 1 - GRAM).map(|gram| format!("\"{gram}\""))),
            }
        }
        parts.extend(self.terms.iter().flat_map(|term| joints(term)).map(|joint| format!("\"{joint}\"")));
        parts.sort();
        parts.dedup();
        parts.truncate(MOST_GRAMS);
        (!parts.is_empty()).then(|| parts.join(" "))
    }

    /// If `text` matches: a line from around the longest term, and where the terms are in it.
    pub fn snippet(&self, text: &str) -> Option<(String, Vec<(usize, usize)>)> {
        let folded = fold(text);
        let find =
            |term: &String| memchr::memmem::find(folded.as_bytes(), term.as_bytes()).map(|at| (at, at + term.len()));
        let places = self.terms.iter().map(find);
        let longest = places.collect::<Option<Vec<_>>>()?.into_iter().rev().max_by_key(|(start, end)| end - start)?;
        let (start, end) = unfold(text, longest);
        let (start, end) =
            (text.floor_char_boundary(start.saturating_sub(BEFORE_BYTES)), text.ceil_char_boundary(end + AFTER_BYTES));
        let parts = text[start..end].split(|it: char| it.is_whitespace() || it.is_control());
        let line = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
        let snippet = format!("{}{line}{}", if start > 0 { "…" } else { "" }, if end < text.len() { "…" } else { "" });
        let matches = self.places_in(&snippet);
        Some((snippet, matches))
    }

    fn places_in(&self, snippet: &str) -> Vec<(usize, usize)> {
        let folded = fold(snippet);
        let found = self.terms.iter().flat_map(|term| folded.match_indices(term.as_str()).take(MOST_MARKS));
        let mut places: Vec<_> = found.map(|(at, term)| unfold(snippet, (at, at + term.len()))).collect();
        places.sort_unstable();
        places.dedup_by(|next, last| {
            let overlaps = next.0 <= last.1;
            last.1 = if overlaps { last.1.max(next.1) } else { last.1 };
            overlaps
        });
        places
    }
}
