//! Keeps the values of a run's variables out of what is stored and shown.

mod records;
#[cfg(test)]
mod tests;
mod trace;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use belay_model::{OrProblem, Problem, Result};
use serde_json::Value;

pub use trace::Trace;

/// A shorter value would match ordinary text.
const SHORTEST_HIDDEN: usize = 12;
/// A value whose name says that it is a secret is hidden from this length.
const SHORTEST_SECRET: usize = 6;
const MASK_START: &str = "[redacted";

/// The default hides nothing.
#[derive(Clone, Default)]
pub struct Hidden {
    /// Each way in which a value can be spelled, and its variable's name.
    spellings: Vec<(String, String)>,
    finder: Option<AhoCorasick>,
    /// Of values that an earlier process was given, and this one has not met.
    unmet: Vec<Trace>,
}

impl Hidden {
    /// Also hides these variables. A path that exists is left alone, or no step could say which files it touched.
    pub fn add(&mut self, variables: &[(String, String)]) -> Result<()> {
        let is_path = |value: &str| value.starts_with('/') && Path::new(value).exists();
        let is_secret =
            |name: &str| ["KEY", "PASS", "SECRET", "TOKEN"].iter().any(|it| name.to_uppercase().contains(it));
        let shortest = |name| if is_secret(name) { SHORTEST_SECRET } else { SHORTEST_HIDDEN };
        let hidden = variables.iter().filter(|(name, value)| value.len() >= shortest(name) && !is_path(value));
        self.extend(hidden.flat_map(|(name, value)| {
            // Tools number and indent the lines that they show.
            let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_HIDDEN);
            lines.chain([value.as_str()]).map(|text| (text.to_owned(), name.clone()))
        }))
    }

    fn extend(&mut self, texts: impl Iterator<Item = (String, String)>) -> Result<()> {
        let spellings = texts.flat_map(|(text, name)| [(escaped(&text), name.clone()), (text, name)]);
        let all: BTreeMap<_, _> = self.spellings.iter().cloned().chain(spellings).collect();
        if all.len() > self.spellings.len() {
            let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(all.keys());
            self.finder = Some(finder.or_could_not("hide the variables' values")?);
            self.unmet.retain(|trace| !all.keys().any(|text| trace.is_of(text)));
            self.spellings = all.into_iter().collect();
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.finder.is_none()
    }

    fn matches<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Match> + 'a {
        self.finder.iter().flat_map(move |finder| finder.find_iter(text))
    }

    /// It names the variable, so that a card still says what would run.
    fn mask(&self, found: Match) -> String {
        format!("{MASK_START}:{}]", self.spellings[found.pattern().as_usize()].1)
    }

    pub fn in_bytes<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let (mut hidden, mut copied) = (Vec::new(), 0);
        for found in self.matches(text) {
            hidden.extend(&text[copied..found.start()]);
            hidden.extend(self.mask(found).as_bytes());
            copied = found.end();
        }
        if copied == 0 {
            return text.into();
        }
        hidden.extend(&text[copied..]);
        hidden.into()
    }

    pub fn hide(&self, text: &mut String) {
        if let Cow::Owned(hidden) = self.in_bytes(text.as_bytes()) {
            *text = String::from_utf8_lossy(&hidden).into_owned();
        }
    }

    pub fn shown(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.in_bytes(text.as_bytes())).into_owned()
    }

    pub fn hide_in_json(&self, value: &mut Value) {
        each_string(value, &mut |text| self.hide(text));
    }

    /// Takes what can be shown of a text that is still arriving, and leaves what may be the start of a value.
    pub fn release(&self, pending: &mut String) -> String {
        let is_open = |at: &usize| self.spellings.iter().any(|(text, _)| text.starts_with(&pending[*at..]));
        let mut end = pending.char_indices().map(|(at, _)| at).find(is_open).unwrap_or(pending.len());
        if let Some(across) = self.matches(pending.as_bytes()).find(|found| found.range().contains(&end)) {
            end = across.start();
        }
        self.shown(pending.drain(..end).as_str())
    }

    /// Puts the values back into a person's edit of `original`, which they saw with the values hidden.
    pub fn reveal(&self, edit: &mut Value, original: &Value) -> Result<()> {
        let (mut unchanged, mut masks, mut literal) = (BTreeMap::new(), BTreeMap::new(), false);
        each_string(&mut original.clone(), &mut |text| {
            literal |= text.contains(MASK_START);
            for found in self.matches(text.as_bytes()) {
                let spelled = Some(text[found.range()].to_owned());
                // A mask that stood for two different texts cannot be read back.
                masks.entry(self.mask(found)).or_insert(spelled.clone()).take_if(|it| Some(&*it) != spelled.as_ref());
            }
            let whole = text.clone();
            self.hide(text);
            unchanged.entry(text.clone()).or_insert(Some(whole.clone())).take_if(|it| *it != whole);
        });
        let mut is_unclear = false;
        each_string(edit, &mut |text| {
            if let Some(Some(whole)) = unchanged.get(text) {
                return text.clone_from(whole);
            }
            for (mask, value) in masks.iter().filter(|_| !literal) {
                *text = text.replace(mask, value.as_ref().unwrap_or(mask));
            }
            is_unclear |= masks.keys().any(|mask| text.contains(mask));
        });
        match is_unclear {
            true => Err(Problem::invalid("the edit has a hidden value that cannot be put back", "write $NAME for it")),
            false => Ok(()),
        }
    }
}

/// As it stands between the quotes of a JSON string.
pub fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Keys too.
fn each_string(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Object(members) => {
            for (mut key, mut member) in std::mem::take(members) {
                change(&mut key);
                each_string(&mut member, change);
                members.insert(key, member);
            }
        }
        _ => {}
    }
}
