//! Splits one word into its quoted, bare and expanded parts.

use super::lexer::{Lexer, Part, Until, after, continued, is_name_part};

const MAX_ARITHMETIC_DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Word,
    DoubleQuotes,
    /// After the name in `${name…}`.
    Braces,
    QuotedBraces,
    Document,
}

impl Lexer<'_> {
    pub fn parts(&mut self, context: Context) -> Vec<Part> {
        let quoted = !matches!(context, Context::Word | Context::Braces);
        let mut parts = Vec::new();
        loop {
            if !quoted && (self.eat("<(") || self.eat(">(")) {
                parts.push(Part::Pipe(self.nested(|lexer| lexer.tokens(Until::Parenthesis))));
                continue;
            }
            if context == Context::Word && self.rest.starts_with([' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>']) {
                return parts;
            }
            let Some(char) = self.next_char() else {
                self.broken |= !matches!(context, Context::Word | Context::Document);
                return parts;
            };
            match (char, context) {
                ('"', Context::DoubleQuotes) | ('}', Context::Braces | Context::QuotedBraces) => return parts,
                ('"', Context::Word | Context::Braces | Context::QuotedBraces) => {
                    parts.push(Part::Quoted(String::new()));
                    parts.extend(self.nested(|lexer| lexer.parts(Context::DoubleQuotes)));
                }
                // Whether it quotes here depends on the operator and on the shell's version.
                ('\'', Context::QuotedBraces) => parts.push(Part::Computed { inner: Vec::new(), evaluates: true }),
                ('\'', _) if !quoted => parts.push(Part::Quoted(self.enclosed('\'', |_, text| text.push('\\')))),
                ('`', _) => parts.push(self.backquoted(context, quoted)),
                ('$', _) => parts.push(self.dollar(quoted)),
                ('\\', _) if self.rest.starts_with('\n') => self.rest = &self.rest[1..],
                ('\\', _) => {
                    let escapes = match context {
                        Context::DoubleQuotes => self.rest.starts_with(['$', '`', '\\', '"']),
                        Context::Document => self.rest.starts_with(['$', '`', '\\']),
                        _ => true,
                    };
                    let escaped = if escapes { self.next_char() } else { None };
                    parts.push(Part::Quoted(escaped.unwrap_or('\\').to_string()));
                }
                _ => match (parts.last_mut(), quoted) {
                    (Some(Part::Quoted(text)), true) | (Some(Part::Bare(text)), false) => text.push(char),
                    (_, true) => parts.push(Part::Quoted(char.to_string())),
                    (_, false) => parts.push(Part::Bare(char.to_string())),
                },
            }
        }
    }

    fn next_char(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    /// The text up to `close`. `escape` handles what follows a backslash.
    fn enclosed(&mut self, close: char, escape: impl Fn(&mut Self, &mut String)) -> String {
        let mut text = String::new();
        while let Some(char) = self.next_char() {
            match char {
                '\\' => escape(self, &mut text),
                _ if char == close => return text,
                _ => text.push(char),
            }
        }
        self.broken = true;
        text
    }

    fn backquoted(&mut self, context: Context, quoted: bool) -> Part {
        let line = self.enclosed('`', |lexer, text| {
            let escapes = lexer.rest.starts_with(['$', '`', '\\'])
                || (context == Context::DoubleQuotes && lexer.rest.starts_with('"'));
            text.extend(if escapes { lexer.next_char() } else { Some('\\') });
        });
        Part::Output { tokens: self.aside(&line, |lexer| lexer.tokens(Until::End)), quoted }
    }

    fn dollar(&mut self, quoted: bool) -> Part {
        if self.eat("{") {
            self.braced(quoted)
        } else if let Some(arithmetic) = self.arithmetic() {
            arithmetic
        } else if self.eat("(") {
            Part::Output { tokens: self.nested(|lexer| lexer.tokens(Until::Parenthesis)), quoted }
        } else if self.rest.starts_with('[') {
            // The shell reads this old form of arithmetic to its `]`, past what would be a comment or an operator.
            self.broken |= !quoted;
            Part::Computed { inner: Vec::new(), evaluates: true }
        } else if !quoted && self.eat("'") {
            let text = self.enclosed('\'', |lexer, text| text.extend(lexer.c_escape()));
            Part::Quoted(text.split('\0').next().unwrap_or_default().to_owned())
        } else if let Some(name) = self.variable_name() {
            Part::Variable { name, quoted }
        } else {
            let opens_translated_string = !quoted && self.rest.starts_with('"');
            Part::Quoted(if opens_translated_string { "" } else { "$" }.to_owned())
        }
    }

    fn variable_name(&mut self) -> Option<String> {
        if self.rest.starts_with(|char: char| char.is_ascii_digit() || "@*#?-$!".contains(char)) {
            return self.next_char().map(String::from);
        }
        let mut name = String::new();
        while self.rest.starts_with(is_name_part) {
            name.extend(self.next_char());
            self.rest = continued(self.rest);
        }
        (!name.is_empty()).then_some(name)
    }

    fn braced(&mut self, quoted: bool) -> Part {
        let name = self.variable_name();
        // Newer shells run `${ command; }`.
        self.broken |= name.is_none();
        let operator = self.rest.strip_prefix(':').unwrap_or(self.rest);
        let keeps_value = operator.starts_with(['}', '?']) || self.rest.starts_with("%/}");
        let is_textual = operator.starts_with(['}', '-', '+', '?']) || self.rest.starts_with(['#', '%', '/', '^', ',']);
        let has_fallback = self.eat(":-") || self.eat("-");
        let inner = self.nested(|lexer| lexer.parts(if quoted { Context::QuotedBraces } else { Context::Braces }));
        match name {
            Some(name) if keeps_value && is_plain_text(&inner) => Part::Variable { name, quoted },
            Some(name) if has_fallback => Part::Fallback { name, fallback: inner, quoted },
            _ => Part::Computed { inner, evaluates: !is_textual },
        }
    }

    /// Reads `((…))`, unless its parentheses close apart, which makes them two subshells.
    pub fn arithmetic(&mut self) -> Option<Part> {
        let body = after(self.rest, "((")?;
        let mut open = 1;
        let end = body.bytes().position(|byte| {
            open = open + usize::from(byte == b'(') - usize::from(byte == b')');
            open == 0 || open > MAX_ARITHMETIC_DEPTH
        })?;
        self.rest = after(&body[end..], "))")?;
        let expression = &body[..end];
        // A quoted parenthesis would have been miscounted.
        self.broken |= expression.contains(['\'', '"', '\\']);
        let evaluates = expression.contains(|char: char| char.is_alphabetic() || "_$`".contains(char));
        Some(Part::Computed { inner: self.aside(expression, |lexer| lexer.parts(Context::Document)), evaluates })
    }

    /// Decodes what follows a backslash in `$'…'`.
    fn c_escape(&mut self) -> Option<char> {
        let (radix, most_digits) = match self.rest.chars().next()? {
            '0'..='7' => (8, 3),
            // Any other backslash stands for itself.
            letter if !"xuUntrabeEfvc\\'\"?".contains(letter) => return Some('\\'),
            _ => match self.next_char()? {
                'x' => (16, 2),
                'u' => (16, 4),
                'U' => (16, 8),
                'n' => return Some('\n'),
                't' => return Some('\t'),
                'r' => return Some('\r'),
                'a' => return Some('\x07'),
                'b' => return Some('\x08'),
                'v' => return Some('\x0b'),
                'f' => return Some('\x0c'),
                'e' | 'E' => return Some('\x1b'),
                other => {
                    self.broken |= other == 'c';
                    return Some(other);
                }
            },
        };
        let count = self.rest.chars().take(most_digits).take_while(|char| char.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        let code = u32::from_str_radix(digits, radix).ok().map(|code| if radix == 8 { code & 0xff } else { code });
        // Above ASCII it may be a byte and not a character, and so name a file that the gate cannot.
        self.broken |= code.is_none_or(|code| code > 0x7f && most_digits < 4);
        code.and_then(char::from_u32)
    }
}

fn is_plain_text(parts: &[Part]) -> bool {
    parts.iter().all(|part| matches!(part, Part::Bare(_) | Part::Quoted(_)))
}
