//! Takes away the differences that a search ignores, and cuts text into the index's terms.

use unicode_normalization::char::decompose_compatible;

pub const GRAM: usize = 3;
/// Text is folded in pieces of this size, so that one accent does not take a long text off the quick path.
const PIECE_BYTES: usize = 512;

pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    pieces(text).for_each(|piece| fold_piece(piece, &mut folded));
    folded
}

/// The range of `text` that became `start..end` of its folded form.
pub fn unfold(text: &str, (start, end): (usize, usize)) -> (usize, usize) {
    let (mut length, mut from, mut folded) = (0, 0, String::new());
    for piece in pieces(text) {
        folded.clear();
        fold_piece(piece, &mut folded);
        if length + folded.len() > start {
            break;
        }
        (length, from) = (length + folded.len(), from + piece.len());
    }
    let skipped = from;
    for (at, character) in text[skipped..].char_indices() {
        folded.clear();
        fold_into(character, &mut folded);
        // An accent folds to nothing, and stays with its letter.
        if length >= end && !folded.is_empty() {
            return (from, skipped + at);
        }
        if length <= start {
            from = skipped + at;
        }
        length += folded.len();
    }
    (from, text.len())
}

/// Everything outside ASCII counts as a letter, as it does for the index's tokenizer.
pub fn words(folded: &str) -> impl Iterator<Item = &str> {
    folded.split(|it: char| it.is_ascii() && !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// The three characters from each place in a word, and fewer at its end.
pub fn grams(word: &str) -> impl Iterator<Item = &str> {
    word.char_indices().map(|(at, _)| {
        let rest = &word[at..];
        rest.char_indices().nth(GRAM).map_or(rest, |(end, _)| &rest[..end])
    })
}

/// Where two words meet in a path or a name, such as `c/m` in `src/main`. Common words are rarer together.
pub fn joints(folded: &str) -> impl Iterator<Item = &str> {
    // The index's tokenizer is told of the same marks.
    let is_joint = |it: &[u8]| b"./_-".contains(&it[1]) && it[0].is_ascii_alphabetic() && it[2].is_ascii_alphabetic();
    folded
        .as_bytes()
        .windows(GRAM)
        .enumerate()
        .filter(move |(_, it)| is_joint(it))
        .map(|(at, _)| &folded[at..at + GRAM])
}

fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        (!piece.is_empty()).then_some(piece)
    })
}

fn fold_piece(piece: &str, folded: &mut String) {
    if piece.is_ascii() {
        let bytes = piece.bytes().map(|byte| if byte.is_ascii_graphic() { byte.to_ascii_lowercase() } else { b' ' });
        folded.push_str(&String::from_utf8(bytes.collect()).unwrap_or_default());
    } else {
        piece.chars().for_each(|character| fold_into(character, folded));
    }
}

#[inline]
fn fold_into(character: char, folded: &mut String) {
    if character.is_ascii_graphic() {
        return folded.push(character.to_ascii_lowercase());
    }
    if character.is_whitespace() || character.is_control() {
        return folded.push(' ');
    }
    decompose_compatible(character, |part| {
        folded.extend(part.to_lowercase().filter_map(|letter| match letter {
            // Only the accents of Latin, Greek and Cyrillic: in other scripts a mark is part of the spelling.
            '\u{300}'..='\u{36F}' => None,
            'đ' => Some('d'),
            'ı' => Some('i'),
            'ς' => Some('σ'),
            letter => Some(letter),
        }));
    });
}
