//! Splits a line into words and operators. It never fails: it marks the line as broken and reads on.

use std::mem;

use super::quoting::Context;
use crate::gate::wildcard::listed;

const MAX_DEPTH: usize = 16;
/// A command follows each of them directly.
pub const LEADING_KEYWORDS: &str = "! { if then elif else while until do";

/// Longest first.
const OPERATORS: [&str; 24] = [
    "<<<", "<<-", "&>>", ";;&", "&&", "||", ";;", ";&", "|&", "&>", "<<", ">>", "<&", ">&", "<>", ">|", "&", "|", ";",
    "(", ")", "<", ">", "\n",
];

#[derive(Debug)]
pub enum Token {
    Word(Written),
    Operator(&'static str),
}

#[derive(Debug, Default)]
pub struct Written {
    pub source: String,
    pub parts: Vec<Part>,
}

#[derive(Debug)]
pub enum Part {
    Bare(String),
    Quoted(String),
    Variable {
        name: String,
        quoted: bool,
    },
    /// `${name:-fallback}`.
    Fallback {
        name: String,
        fallback: Vec<Part>,
        quoted: bool,
    },
    /// `$(…)` or backquotes.
    Output {
        tokens: Vec<Token>,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Pipe(Vec<Token>),
    /// A value that is not worked out. If it `evaluates`, the contents of a variable can run as code.
    Computed {
        inner: Vec<Part>,
        evaluates: bool,
    },
}

impl Written {
    fn bare(text: &str) -> Self {
        Self { source: text.to_owned(), parts: vec![Part::Bare(text.to_owned())] }
    }

    /// The text, if nothing in it is quoted or expanded. Only such a word can be a keyword.
    pub fn as_bare(&self) -> Option<&str> {
        if let [Part::Bare(text)] = self.parts.as_slice() { Some(text) } else { None }
    }

    /// Whether it starts as `name[`. Before a command, the shell reads on to the `]`, past blanks.
    pub fn has_subscript(&self) -> bool {
        self.source.split_once('[').is_some_and(|(array, _)| is_name(array))
    }

    /// Whether it is `{name}` or `{name[…]}`. Before a redirection, that sets the variable to a new descriptor.
    fn names_descriptor(&self) -> bool {
        let inside = self.source.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        inside.and_then(|inside| inside.split('[').next()).is_some_and(is_name)
    }

    /// The variable that this word sets, if it has the shape of an assignment.
    pub fn assigned_name(&self) -> Option<&str> {
        let name = self.source.split_once('=')?.0.trim_end_matches('+');
        let variable = name.strip_suffix(']').and_then(|name| name.split_once('[')).map_or(name, |(array, _)| array);
        is_name(variable).then_some(name)
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_name_part)
}

pub fn is_name_part(char: char) -> bool {
    char.is_ascii_alphanumeric() || char == '_'
}

/// `text` without the line continuations at its start.
pub fn continued(mut text: &str) -> &str {
    while let Some(rest) = text.strip_prefix("\\\n") {
        text = rest;
    }
    text
}

/// What follows `start` in `text`. A line continuation can stand anywhere, even inside an operator.
pub fn after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    start.chars().try_fold(text, |rest, char| continued(rest).strip_prefix(char))
}

/// Whether the next word stands where a keyword can.
fn expects_command(before: &[Token]) -> bool {
    match before.last() {
        None => true,
        Some(Token::Operator(operator)) => !operator.contains(['<', '>']),
        Some(Token::Word(word)) => listed(LEADING_KEYWORDS, &word.source),
    }
}

/// A here-document whose body starts on the next line.
struct Awaited {
    token: usize,
    end: String,
    strips_tabs: bool,
    expands: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    End,
    Parenthesis,
}

pub struct Lexer<'a> {
    pub rest: &'a str,
    pub broken: bool,
    depth: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line, broken: line.contains('\0'), depth: 0 }
    }

    /// A here-document comes out as a here-string, and the descriptor before a redirection is dropped.
    pub fn tokens(&mut self, until: Until) -> Vec<Token> {
        let (mut tokens, mut awaited, mut open) = (Vec::new(), Vec::new(), 0_usize);
        // The `)` after a pattern closes nothing.
        let mut open_cases = 0_usize;
        while self.skip_to_token() {
            if let Some(arithmetic) = self.arithmetic() {
                let in_loop = matches!(tokens.last(), Some(Token::Word(word)) if word.source == "for");
                let lead: &[&str] = if in_loop { &["_", "in"] } else { &["let"] };
                tokens.extend(lead.iter().map(|word| Token::Word(Written::bare(word))));
                tokens.push(Token::Word(Written { source: "((…))".to_owned(), parts: vec![arithmetic] }));
                continue;
            }
            match self.operator() {
                None => {
                    let word = self.word();
                    if self.is_descriptor(&word) {
                        continue;
                    }
                    match word.as_bare().filter(|_| expects_command(&tokens)) {
                        Some("case") => open_cases += 1,
                        Some("esac") => open_cases = open_cases.saturating_sub(1),
                        _ => {}
                    }
                    tokens.push(Token::Word(word));
                }
                Some(")") if open + open_cases == 0 && until == Until::Parenthesis => {
                    self.broken |= !awaited.is_empty();
                    return tokens;
                }
                Some(operator @ ("<<" | "<<-")) => {
                    awaited.push(self.document_head(tokens.len() + 1, operator));
                    tokens.extend([Token::Operator("<<<"), Token::Word(Written::default())]);
                }
                Some(operator @ ("<&" | ">&")) => {
                    tokens.push(Token::Operator(operator));
                    self.skip_blanks();
                    // This dash is a word by itself, whatever follows it.
                    tokens.extend(self.eat("-").then(|| Token::Word(Written::bare("-"))));
                }
                Some(operator) => {
                    match operator {
                        "(" => open += 1,
                        ")" => open = open.saturating_sub(1),
                        "\n" => {
                            for document in mem::take(&mut awaited) {
                                tokens[document.token] = Token::Word(self.document_body(&document, until));
                            }
                        }
                        _ => {}
                    }
                    tokens.push(Token::Operator(operator));
                }
            }
        }
        self.broken |= until == Until::Parenthesis || !awaited.is_empty();
        tokens
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") {}
    }

    /// Passes blanks and a comment. False at the end of the line.
    fn skip_to_token(&mut self) -> bool {
        self.skip_blanks();
        if self.rest.starts_with('#') {
            self.rest = self.rest.trim_start_matches(|char| char != '\n');
        }
        !self.rest.is_empty()
    }

    /// Whether the word that was just read belongs to the redirection after it.
    fn is_descriptor(&mut self, word: &Written) -> bool {
        if !self.rest.starts_with(['<', '>']) {
            return false;
        }
        let is_named = word.names_descriptor();
        self.broken |= is_named;
        let is_number = |text: &str| !text.starts_with(['+', '-']) && text.parse::<i32>().is_ok();
        word.as_bare().is_some_and(|text| is_named || is_number(text))
    }

    fn operator(&mut self) -> Option<&'static str> {
        if after(self.rest, "<(").or(after(self.rest, ">(")).is_some() {
            return None;
        }
        OPERATORS.into_iter().find(|operator| self.eat(operator))
    }

    fn word(&mut self) -> Written {
        let start = self.rest;
        let parts = self.parts(Context::Word);
        Written { source: start[..start.len() - self.rest.len()].replace("\\\n", ""), parts }
    }

    fn document_head(&mut self, token: usize, operator: &str) -> Awaited {
        self.skip_blanks();
        let word = self.word();
        self.broken |= word.source.is_empty();
        let mut end = String::new();
        for part in &word.parts {
            match part {
                Part::Bare(text) | Part::Quoted(text) => end.push_str(text),
                _ => self.broken = true,
            }
        }
        Awaited { token, end, strips_tabs: operator == "<<-", expands: !word.source.contains(['\'', '"', '\\']) }
    }

    fn document_body(&mut self, document: &Awaited, until: Until) -> Written {
        let mut body = String::new();
        loop {
            if document.strips_tabs {
                self.rest = self.rest.trim_start_matches('\t');
            }
            let start = self.rest;
            let line = self.document_line(document);
            // More tabs can follow a line continuation.
            let line = if document.strips_tabs { line.trim_start_matches('\t') } else { &line };
            let after_end = line.strip_prefix(&document.end);
            if after_end == Some("") {
                break;
            }
            // Inside a substitution, bash also ends the document at `EOF)`.
            if until == Until::Parenthesis && after_end.is_some_and(|after| after.contains(')')) {
                self.broken |= !after_end.is_some_and(|after| after.starts_with(')'));
                self.rest = start.strip_prefix(&document.end).unwrap_or(start);
                break;
            }
            body.extend([line, "\n"]);
            if self.rest.is_empty() {
                self.broken = true;
                break;
            }
        }
        let parts = if document.expands {
            self.aside(&body, |lexer| lexer.parts(Context::Document))
        } else {
            vec![Part::Quoted(body)]
        };
        Written { source: String::new(), parts }
    }

    fn document_line(&mut self, document: &Awaited) -> String {
        let mut line = String::new();
        loop {
            let (piece, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            self.rest = rest;
            line.push_str(piece);
            let backslashes = piece.len() - piece.trim_end_matches('\\').len();
            if !document.expands || backslashes % 2 == 0 {
                return line;
            }
            line.pop();
        }
    }

    /// Passes any line continuations, and takes `text` if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        self.rest = continued(self.rest);
        after(self.rest, text).inspect(|rest| self.rest = rest).is_some()
    }

    /// Reads one level deeper, or gives up on the rest of the line.
    pub fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_DEPTH {
            (self.rest, self.broken) = ("", true);
            return T::default();
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Reads a text that was cut out of the line.
    pub fn aside<T: Default>(&mut self, text: &str, read: impl FnOnce(&mut Lexer) -> T) -> T {
        let mut lexer = Lexer { rest: text, broken: false, depth: self.depth };
        let value = lexer.nested(read);
        self.broken |= lexer.broken;
        value
    }
}
