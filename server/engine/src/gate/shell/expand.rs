//! Expands a word as far as the line shows: quotes, braces, `~`, known variables and the output of `echo`.

use super::lexer::{Part, Token, Written};
use super::walk::{Reader, WORD_COST};
use super::{Certainty, Flow, MAX_PATH_BYTES, PIPE, UNKNOWN, Word};
use crate::gate::wildcard::Wildcard;

const MAX_ALTERNATIVES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Atom {
    Bare(char),
    Quoted(char),
    /// Where an unquoted value falls into two words.
    Split,
}

#[derive(Default)]
struct Expansion {
    atoms: Vec<Atom>,
    certainty: Certainty,
    downloaded: bool,
}

impl Expansion {
    fn push_quoted(&mut self, text: &str) {
        self.atoms.extend(text.chars().map(Atom::Quoted));
    }

    fn push_guess(&mut self, value: &Flow, certainty: Certainty, quoted: bool) {
        self.certainty = self.certainty.max(certainty);
        self.downloaded |= value.downloaded;
        match value.text.as_deref().map(|text| text.trim_end_matches('\n')) {
            None => self.push_quoted(UNKNOWN),
            Some(text) if quoted => self.push_quoted(text),
            Some(text) => {
                let atom = |char: char| if char.is_ascii_whitespace() { Atom::Split } else { Atom::Bare(char) };
                self.atoms.extend(text.chars().map(atom));
            }
        }
    }
}

impl Reader<'_> {
    /// The words that a program receives for one written word. There is none only if it surely expands to nothing.
    pub fn words(&mut self, written: &Written, input: &Flow) -> Vec<Word> {
        let mut expansion = self.expand(&written.parts, input);
        let alternatives = alternatives(&expansion.atoms).unwrap_or_else(|| {
            expansion.certainty = expansion.certainty.max(Certainty::Computed);
            vec![expansion.atoms.clone()]
        });
        let fields = alternatives.iter().flat_map(|atoms| atoms.split(|atom| *atom == Atom::Split));
        let mut fields: Vec<&[Atom]> = fields.filter(|field| !field.is_empty()).collect();
        let is_quoted = written.parts.iter().any(|part| matches!(part, Part::Quoted(_)));
        if fields.is_empty() && expansion.certainty == Certainty::Exact && !is_quoted && self.spend(WORD_COST) {
            return Vec::new();
        }
        if fields.is_empty() || !self.spend(fields.iter().map(|field| field.len() + WORD_COST).sum()) {
            fields = vec![&[]];
        }
        let mut words: Vec<Word> = fields.iter().map(|field| self.finish(field, &expansion)).collect();
        let is_alone = words.len() == 1;
        for word in &mut words {
            let speaks_for_itself = !is_alone && word.is_exact() && !word.text.contains([' ', '\t', '\n']);
            if speaks_for_itself {
                word.written.clone_from(&word.text);
            } else if self.spend(written.source.len()) {
                word.written.clone_from(&written.source);
            }
        }
        words
    }

    /// Expands a word that is never split, such as an assignment or a here-document.
    pub fn single_word(&mut self, written: &Written, input: &Flow) -> Word {
        let expansion = self.expand(&written.parts, input);
        self.spend(expansion.atoms.len());
        Word { written: written.source.clone(), ..self.finish(&expansion.atoms, &expansion) }
    }

    fn expand(&mut self, parts: &[Part], input: &Flow) -> Expansion {
        let mut expansion = Expansion::default();
        for part in parts {
            match part {
                Part::Bare(text) => expansion.atoms.extend(text.chars().map(Atom::Bare)),
                Part::Quoted(text) => expansion.push_quoted(text),
                Part::Variable { name, quoted } => self.push_variable(&mut expansion, name, None, *quoted),
                Part::Fallback { name, fallback, quoted } => {
                    let fallback = self.expand(fallback, input);
                    let fallback = self.finish(&fallback.atoms, &fallback);
                    self.push_variable(&mut expansion, name, Some(fallback), *quoted);
                }
                // Bash expands it to nothing, even `<()`. Other shells may not, and it serves only as a disguise.
                Part::Output { tokens, .. } | Part::Pipe(tokens) if is_blank(tokens) => self.script.unparsed = true,
                Part::Output { tokens, quoted } => {
                    let output = self.subshell(|reader| reader.tokens(tokens, input));
                    expansion.push_guess(&output, Certainty::Computed, *quoted);
                }
                Part::Pipe(tokens) => {
                    let output = self.subshell(|reader| reader.tokens(tokens, input));
                    expansion.downloaded |= output.downloaded;
                    expansion.push_quoted(PIPE);
                    self.variables.insert(PIPE.to_owned(), output);
                }
                Part::Computed { inner, evaluates } => {
                    self.script.indirect |= evaluates;
                    let downloaded = self.expand(inner, input).downloaded;
                    expansion.push_guess(&Flow { text: None, downloaded }, Certainty::Inherited, true);
                }
            }
        }
        expansion
    }

    fn push_variable(&mut self, expansion: &mut Expansion, name: &str, fallback: Option<Word>, quoted: bool) {
        if !self.spend(1) {
            return;
        }
        let (mut value, mut certainty) = self.variable(name);
        if let Some(fallback) = fallback {
            certainty = certainty.max(fallback.certainty);
            value.downloaded |= fallback.downloaded;
            value.text = value.text.filter(|text| !text.is_empty()).or(Some(fallback.text));
        }
        if self.spend(value.text.as_ref().map_or(0, String::len)) {
            expansion.push_guess(&value, certainty, quoted && name != "@");
        }
    }

    pub fn variable(&self, name: &str) -> (Flow, Certainty) {
        let known = |text: String| Flow { text: Some(text), downloaded: false };
        match (self.variables.get(name), name) {
            (None, "HOME") => (known(self.home.display().to_string()), Certainty::Exact),
            // The assignment may not have lasted, and the real home is the guess that matters.
            (Some(_), "HOME") => (known(self.home.display().to_string()), Certainty::Computed),
            (Some(value), _) => (value.clone(), Certainty::Computed),
            (None, "PWD") => (known(".".to_owned()), Certainty::Computed),
            (None, "?") => (Flow::default(), Certainty::Computed),
            (None, _) => (Flow::default(), Certainty::Inherited),
        }
    }

    fn finish(&self, atoms: &[Atom], expansion: &Expansion) -> Word {
        let mut word = Word { certainty: expansion.certainty, downloaded: expansion.downloaded, ..Word::default() };
        let (mut pattern, mut has_wildcard) = (String::new(), false);
        for atom in self.with_home(atoms, &mut word.certainty) {
            let char = match atom {
                Atom::Bare(char) | Atom::Quoted(char) => char,
                Atom::Split => ' ',
            };
            word.text.push(char);
            match atom {
                Atom::Bare('*' | '?' | '[') => has_wildcard = true,
                Atom::Quoted('*' | '?' | '[' | '\\') => pattern.push('\\'),
                _ => {}
            }
            pattern.push(char);
        }
        word.glob = (has_wildcard && Wildcard::file_name(&pattern).literal().is_none()).then_some(pattern);
        word
    }

    /// Replaces `~` or `~user` at the start of the word, or after its first `=`.
    fn with_home(&self, atoms: &[Atom], certainty: &mut Certainty) -> Vec<Atom> {
        let after_equals = atoms.iter().position(|atom| *atom == Atom::Bare('=')).map(|equals| equals + 1);
        let mut starts = [Some(0), after_equals].into_iter().flatten();
        let Some(tilde) = starts.find(|start| atoms.get(*start) == Some(&Atom::Bare('~'))) else {
            return atoms.to_vec();
        };
        let user: String = (atoms[tilde + 1..].iter())
            .map_while(|atom| if let Atom::Bare(char) = atom { Some(*char) } else { None })
            .take_while(|char| !matches!(char, '/' | ':'))
            .collect();
        let rest = &atoms[tilde + 1 + user.chars().count()..];
        if !user.is_empty() || self.variables.contains_key("HOME") || matches!(rest.first(), Some(Atom::Quoted(_))) {
            *certainty = Certainty::Inherited;
        }
        let home = if user.is_empty() { self.home.to_owned() } else { self.home.with_file_name(&user) };
        let home: Vec<Atom> = home.to_string_lossy().chars().map(Atom::Quoted).collect();
        [&atoms[..tilde], &home, rest].concat()
    }
}

fn is_blank(tokens: &[Token]) -> bool {
    tokens.iter().all(|token| matches!(token, Token::Operator("\n")))
}

/// Expands `{a,b}`. Nothing if there are too many results, or a sequence such as `{1..9}`.
fn alternatives(atoms: &[Atom]) -> Option<Vec<Vec<Atom>>> {
    let (mut done, mut pending) = (Vec::new(), vec![atoms.to_vec()]);
    while let Some(atoms) = pending.pop() {
        let Some(marks) = first_brace_list(&atoms) else {
            let opened = atoms.iter().position(|atom| *atom == Atom::Bare('{')).map(|open| &atoms[open..]);
            if opened.is_some_and(|inside| inside.windows(2).any(|pair| pair == [Atom::Bare('.'); 2])) {
                return None;
            }
            done.push(atoms);
            continue;
        };
        if atoms.len() > MAX_PATH_BYTES || done.len() + pending.len() + marks.len() > MAX_ALTERNATIVES {
            return None;
        }
        let (before, after) = (&atoms[..*marks.first()?], &atoms[marks.last()? + 1..]);
        pending.extend(marks.windows(2).rev().map(|pair| [before, &atoms[pair[0] + 1..pair[1]], after].concat()));
    }
    Some(done)
}

/// The positions of the braces and commas of the first list to close.
fn first_brace_list(atoms: &[Atom]) -> Option<Vec<usize>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (index, atom) in atoms.iter().enumerate() {
        let is_nested = open.len() > 1;
        match (atom, open.last_mut()) {
            (Atom::Bare('{'), _) => open.push(vec![index]),
            (Atom::Bare(','), Some(marks)) => marks.push(index),
            (Atom::Bare('}'), Some(marks)) if marks.len() > 1 => {
                marks.push(index);
                return open.pop();
            }
            // Bash reads past it, so that `{a},b}` is a list.
            (Atom::Bare('}'), Some(_)) if is_nested => _ = open.pop(),
            _ => {}
        }
    }
    None
}
