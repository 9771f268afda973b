//! Text as people read it.

use std::borrow::Cow;

/// Spells out the characters that could hide or reorder what is shown: controls, and the bidirectional overrides.
pub fn visible(text: &str) -> Cow<'_, str> {
    let hides = |it: char| {
        (it.is_control() && !matches!(it, '\n' | '\t'))
            || matches!(it, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(hides) {
        return text.into();
    }
    let shown = |it: char| if hides(it) { it.escape_default().to_string() } else { it.to_string() };
    text.replace("\r\n", "\n").chars().map(shown).collect()
}

/// Such as `1 file` or `3 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The last part of a path.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path)
}
