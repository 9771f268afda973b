//! Hands tokens to brush-parser's grammar, within limits that keep its recursion and backtracking small.

use std::sync::Arc;

use brush_parser::{ParserOptions, SourcePosition, SourceSpan, ast};

use super::lexer::{Token, Written};
use crate::gate::wildcard::listed;

const MAX_NESTING: usize = 12;
/// The grammar reads the last branch of a `case` twice, so each level doubles its work.
const MAX_CASE_NESTING: usize = 3;
/// Words that make the grammar recurse and have no closing word.
const MAX_PREFIXES: usize = 64;

pub fn parse(tokens: &[Token]) -> Option<ast::Program> {
    if !is_shallow(tokens) || has_misread_pattern(tokens) {
        return None;
    }
    let mut converted = Vec::with_capacity(tokens.len());
    for (index, token) in tokens.iter().enumerate() {
        // A token's position is its index, doubled so that no two tokens look adjacent.
        let at = |index| Arc::new(SourcePosition { index, line: 1, column: 1 });
        let span = || SourceSpan { start: at(2 * index), end: at(2 * index + 1) };
        converted.push(match token {
            Token::Operator(operator) => brush_parser::Token::Operator((*operator).to_owned(), span()),
            Token::Word(word) => brush_parser::Token::Word(stand_in(word).to_owned(), span()),
        });
        // Without a line break between them, the grammar takes two subshells for arithmetic.
        if let [Token::Operator("("), Token::Operator("("), ..] = &tokens[index..] {
            converted.push(brush_parser::Token::Operator("\n".to_owned(), span()));
        }
    }
    brush_parser::parse_tokens(&converted, &ParserOptions::default()).ok()
}

/// The index of the token that a word of the tree came from.
pub fn token_index(word: &ast::Word) -> Option<usize> {
    word.loc.as_ref().map(|span| span.start.index / 2)
}

/// As much of a word as the grammar needs.
fn stand_in(word: &Written) -> &str {
    match word.as_bare() {
        _ if word.assigned_name().is_some() => "name=",
        Some(text) if text == "[[" || !text.contains('[') => text,
        _ => "_",
    }
}

/// In the parentheses of a pattern after `=~`, the lexer takes `#` for a comment and `<<` for a here-document.
/// The shell does not, and runs the text that they would hide. Either leaves a line break or a here-string there.
fn has_misread_pattern(tokens: &[Token]) -> bool {
    let mut open: Option<usize> = None;
    for token in tokens {
        open = match (text_of(token), open) {
            ("=~", None) => Some(0),
            ("(", Some(open)) => Some(open + 1),
            (")", Some(open)) => Some(open.saturating_sub(1)),
            ("]]" | ";" | "\n", Some(0)) => None,
            ("\n" | "<<<", Some(_)) => return true,
            _ => open,
        };
    }
    false
}

/// Empty for a word that cannot be a keyword.
fn text_of(token: &Token) -> &str {
    match token {
        Token::Operator(operator) => operator,
        Token::Word(word) => word.as_bare().unwrap_or_default(),
    }
}

/// Overestimates: an opening word counts wherever it stands, a closing word only where it surely closes.
fn is_shallow(tokens: &[Token]) -> bool {
    let mut awaited: Vec<&str> = Vec::new();
    let mut prefixes = 0;
    for (index, token) in tokens.iter().enumerate() {
        let text = text_of(token);
        let starts_command = matches!(tokens[..index].last(), Some(Token::Operator(";" | "\n" | "&" | ";;")));
        let is_pattern = text == "esac" && matches!(tokens.get(index + 1), Some(Token::Operator(")" | "|")));
        match text {
            "(" => awaited.push(")"),
            "{" => awaited.push("}"),
            "[[" => awaited.push("]]"),
            "if" => awaited.push("fi"),
            "case" => awaited.push("esac"),
            "for" | "while" | "until" => awaited.push("done"),
            "!" | "coproc" => prefixes += 1,
            "&&" | "||" if awaited.contains(&"]]") => prefixes += 1,
            _ if awaited.last() == Some(&text) && (listed(") ]]", text) || (starts_command && !is_pattern)) => {
                awaited.pop();
            }
            _ => {}
        }
        let cases = awaited.iter().filter(|closer| **closer == "esac").count();
        if awaited.len() > MAX_NESTING || cases > MAX_CASE_NESTING || prefixes > MAX_PREFIXES {
            return false;
        }
    }
    true
}
