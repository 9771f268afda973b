//! Wildcard patterns for commands, file names and hosts. A match costs at most pattern × text.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wildcard(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Literal(char),
    Star,
    /// One character in the ranges or, when negated, in none of them.
    Class {
        negated: bool,
        ranges: Vec<(char, char)>,
    },
}

const ANY_CHARACTER: Piece = Piece::Class { negated: true, ranges: Vec::new() };
const MAX_CLASS_BYTES: usize = 128;

impl Wildcard {
    /// Only `*` is special. `\*` is a star and `\\` a backslash.
    pub fn stars(pattern: &str) -> Self {
        let mut chars = pattern.chars().peekable();
        let mut pieces = Vec::new();
        while let Some(char) = chars.next() {
            pieces.push(match char {
                '*' => Piece::Star,
                '\\' => Piece::Literal(chars.next_if(|next| matches!(next, '*' | '\\')).unwrap_or('\\')),
                _ => Piece::Literal(char),
            });
        }
        Self(pieces)
    }

    /// One component of a glob: `*`, `?`, `[a-z]`, and a backslash before any character.
    pub fn file_name(pattern: &str) -> Self {
        let mut chars = pattern.chars();
        let mut pieces = Vec::new();
        while let Some(char) = chars.next() {
            pieces.push(match char {
                '*' => Piece::Star,
                '?' => ANY_CHARACTER,
                '\\' => Piece::Literal(chars.next().unwrap_or('\\')),
                '[' => class(chars.as_str()).map_or(Piece::Literal('['), |(class, rest)| {
                    chars = rest.chars();
                    class
                }),
                _ => Piece::Literal(char),
            });
        }
        Self(pieces)
    }

    /// The only text that matches, if there is no wildcard.
    pub fn literal(&self) -> Option<String> {
        self.0.iter().map(|piece| if let Piece::Literal(char) = piece { Some(*char) } else { None }).collect()
    }

    pub fn matches(&self, text: &str) -> bool {
        let chars: Vec<char> = text.chars().collect();
        matches_sequence(
            &self.0,
            &chars,
            |piece| *piece == Piece::Star,
            |piece, char| match piece {
                Piece::Literal(literal) => literal == char,
                Piece::Class { negated, ranges } => {
                    ranges.iter().any(|(low, high)| (low..=high).contains(&char)) != *negated
                }
                Piece::Star => true,
            },
        )
    }
}

/// Reads what follows a `[`, and returns the class with the text after it.
fn class(text: &str) -> Option<(Piece, &str)> {
    let (negated, body) = text.strip_prefix(['!', '^']).map_or((false, text), |body| (true, body));
    let end = body.bytes().take(MAX_CLASS_BYTES).skip(1).position(|byte| byte == b']')? + 1;
    let members: Vec<char> = body[..end].chars().collect();
    let mut rest = members.as_slice();
    let mut ranges = Vec::new();
    while let [low, '-', high, after @ ..] | [low @ high, after @ ..] = rest {
        ranges.push((*low, *high));
        rest = after;
    }
    Some((Piece::Class { negated, ranges }, &body[end + 1..]))
}

/// Whether `pattern` matches all of `items`. A star stands for any run of items; any other piece must fit one.
pub fn matches_sequence<P, T>(
    pattern: &[P],
    items: &[T],
    is_star: impl Fn(&P) -> bool,
    fits: impl Fn(&P, &T) -> bool,
) -> bool {
    let (mut piece, mut item) = (0, 0);
    let mut last_star = None;
    while item < items.len() {
        match (pattern.get(piece), last_star) {
            (Some(star), _) if is_star(star) => {
                piece += 1;
                last_star = Some((piece, item));
            }
            (Some(single), _) if fits(single, &items[item]) => (piece, item) = (piece + 1, item + 1),
            (_, Some((after_star, start))) => {
                (piece, item) = (after_star, start + 1);
                last_star = Some((piece, item));
            }
            (_, None) => return false,
        }
    }
    pattern[piece..].iter().all(is_star)
}

/// Puts a backslash before each backslash and each of `special`.
pub fn escape(text: &str, special: &str) -> String {
    text.chars()
        .flat_map(|char| (char == '\\' || special.contains(char)).then_some('\\').into_iter().chain([char]))
        .collect()
}

/// Whether `name` is in `list`, whose entries are separated by spaces.
pub fn listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == name)
}
