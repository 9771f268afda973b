//! Sorts a program's arguments into flags and operands, as `getopt` would.

use crate::gate::shell::Word;
use crate::gate::wildcard::listed;

#[derive(Debug, Default)]
pub struct Arguments<'a> {
    pub flags: Vec<Flag>,
    pub operands: Vec<&'a Word>,
}

#[derive(Debug)]
pub struct Flag {
    /// With its dashes. `-rf` gives two flags.
    pub name: String,
    pub value: Option<Word>,
}

impl Flag {
    /// Whether it is in `list`, or is a long flag cut short, which most programs accept.
    pub fn may_be(&self, list: &str) -> bool {
        let is_long = self.name.starts_with("--");
        list.split_ascii_whitespace().any(|entry| entry == self.name || (is_long && entry.starts_with(&self.name)))
    }
}

impl<'a> Arguments<'a> {
    /// `valued` lists the flags that take a value.
    pub fn parse(mut words: &'a [Word], valued: &str) -> Self {
        let mut arguments = Self::default();
        while let [first, rest @ ..] = words {
            if first.text == "--" {
                arguments.operands.extend(rest);
                break;
            }
            words = arguments.take_flag(first, rest, valued).unwrap_or_else(|| {
                arguments.operands.push(first);
                rest
            });
        }
        arguments
    }

    /// Reads the flags before the first operand, and returns the words from there on.
    pub fn leading(mut words: &'a [Word], valued: &str) -> (Self, &'a [Word]) {
        let mut arguments = Self::default();
        while let [first, rest @ ..] = words {
            if first.text == "--" {
                return (arguments, rest);
            }
            let Some(rest) = arguments.take_flag(first, rest, valued) else { break };
            words = rest;
        }
        (arguments, words)
    }

    /// Returns the words after the flag and its value, or nothing if `word` is no flag.
    fn take_flag(&mut self, word: &Word, mut rest: &'a [Word], valued: &str) -> Option<&'a [Word]> {
        let letters = word.text.strip_prefix('-').filter(|letters| !letters.is_empty())?;
        let mut push = |name: String, attached: Option<&str>| {
            let next = || if listed(valued, &name) { rest.split_off_first().cloned() } else { None };
            let value = attached.map(|text| word.with_text(text)).or_else(next);
            self.flags.push(Flag { name, value });
        };
        if letters.starts_with('-') {
            let (name, value) =
                word.text.split_once('=').map_or((&*word.text, None), |(name, text)| (name, Some(text)));
            push(name.to_owned(), value);
            return Some(rest);
        }
        for (index, letter) in letters.char_indices() {
            let (name, after) = (format!("-{letter}"), &letters[index + letter.len_utf8()..]);
            // No flag is a slash or a brace, though `rg` has a dot.
            let is_no_flag = after.trim_start_matches('.').starts_with(|next: char| !next.is_alphanumeric());
            if is_no_flag || (!after.is_empty() && listed(valued, &name)) {
                push(name, Some(after));
                break;
            }
            push(name, None);
        }
        Some(rest)
    }

    pub fn has(&self, list: &str) -> bool {
        self.flags.iter().any(|flag| flag.may_be(list))
    }

    pub fn has_only(&self, list: &str) -> bool {
        self.flags.iter().all(|flag| listed(list, &flag.name))
    }

    pub fn values(&self, list: &str) -> impl Iterator<Item = &Word> {
        self.flags.iter().filter(move |flag| listed(list, &flag.name)).filter_map(|flag| flag.value.as_ref())
    }

    pub fn values_except(&self, list: &str) -> impl Iterator<Item = &Word> {
        self.flags.iter().filter(move |flag| !listed(list, &flag.name)).filter_map(|flag| flag.value.as_ref())
    }
}
