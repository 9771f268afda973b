//! Hunks, unified or side by side, with syntax colours and the changed words marked.

use std::collections::HashMap;
use std::ops::Range;

use belay_model::{Hunk, Line, Side, StepNumber};
use similar::{Algorithm, DiffTag};

use super::code::Colours;

/// Comparing the words of longer lines costs more than it shows.
const MOST_WORDS: usize = 400;

#[derive(Default)]
pub struct DiffStyle<'a> {
    pub split: bool,
    /// The step that wrote each line of the new side.
    pub blame: HashMap<u32, StepNumber>,
    /// Controls for a hunk's heading, by its index.
    pub controls: Option<&'a dyn Fn(usize) -> String>,
}

struct Numbered<'a> {
    line: &'a Line,
    old: u32,
    new: u32,
}

/// Renders the lines in `window`, which counts through all the hunks.
pub fn to_html(path: &str, hunks: &[Hunk], window: Range<usize>, style: &DiffStyle) -> String {
    let (mut html, mut first) = (String::new(), 0);
    for (index, hunk) in hunks.iter().enumerate() {
        let shown = window.start.saturating_sub(first)..window.end.saturating_sub(first).min(hunk.lines.len());
        first += hunk.lines.len();
        if shown.is_empty() {
            continue;
        }
        html += if style.split { "<div class=\"hunk split\">" } else { "<div class=\"hunk\">" };
        if shown.start == 0 && (style.controls.is_some() || index > 0) {
            let controls = style.controls.map(|controls| controls(index)).unwrap_or_default();
            html += &format!("<div class=\"hunk-head\"><span>Line {}</span>{controls}</div>", hunk.new_start);
        }
        html += &lines(path, &numbered(hunk)[shown], style);
        html += "</div>";
    }
    html
}

pub fn whole(path: &str, hunks: &[Hunk]) -> String {
    format!("<div class=\"diff\">{}</div>", to_html(path, hunks, 0..usize::MAX, &DiffStyle::default()))
}

fn numbered(hunk: &Hunk) -> Vec<Numbered<'_>> {
    let (mut old, mut new) = (hunk.old_start, hunk.new_start);
    let number = |line| {
        let numbered = Numbered { line, old, new };
        old += u32::from(line.side != Side::New);
        new += u32::from(line.side != Side::Old);
        numbered
    };
    hunk.lines.iter().map(number).collect()
}

fn lines(path: &str, lines: &[Numbered], style: &DiffStyle) -> String {
    let (mut old_colours, mut new_colours) = (Colours::new(path), Colours::new(path));
    let mut html = String::new();
    for group in lines.chunk_by(|a, b| a.line.side != Side::Both && b.line.side != Side::Both) {
        let on = |not: Side| group.iter().filter(|it| it.line.side != not).collect::<Vec<_>>();
        let (removed, added) = (on(Side::New), on(Side::Old));
        let (mut left, mut right) = (Vec::new(), Vec::new());
        for index in 0..removed.len().max(added.len()) {
            let (old, new) = (removed.get(index), added.get(index));
            let marks =
                old.zip(new).map(|(old, new)| changed_words(&old.line.text, &new.line.text)).unwrap_or_default();
            left.push(old.map(|it| cell(it, Side::Old, &old_colours.line(&it.line.text, &marks.0), style)));
            right.push(new.map(|it| cell(it, Side::New, &new_colours.line(&it.line.text, &marks.1), style)));
        }
        if style.split {
            let halves = left.into_iter().zip(right).flat_map(|(left, right)| [left, right]);
            html.extend(halves.map(|half| half.unwrap_or("<div class=\"gap\"></div>".to_owned())));
        } else {
            html.extend(left.into_iter().filter(|_| group[0].line.side != Side::Both).chain(right).flatten());
        }
    }
    html
}

fn cell(line: &Numbered, column: Side, code: &str, style: &DiffStyle) -> String {
    let (class, number) = match (line.line.side, column) {
        (Side::Old, _) => ("old", line.old),
        (Side::New, _) => ("new", line.new),
        (Side::Both, Side::Old) => ("same left", line.old),
        (Side::Both, _) => ("same", line.new),
    };
    let step = style.blame.get(&number).filter(|_| line.line.side == Side::New);
    let blame = step.map(|step| {
        format!("<a class=\"blame\" href=\"?panel=changes&amp;step={step}\" tabindex=\"-1\">step {step}</a>")
    });
    format!(
        "<div class=\"line {class}\"><span class=\"n\" data-line=\"{number}\"></span><code>{code}</code>{}</div>",
        blame.unwrap_or_default()
    )
}

type Marks = Vec<Range<usize>>;

/// Nothing is marked in lines that have little in common.
fn changed_words(old: &str, new: &str) -> (Marks, Marks) {
    let (old_words, new_words) = (words(old), words(new));
    if old == new || old_words.len().max(new_words.len()) > MOST_WORDS {
        return Default::default();
    }
    let bytes = |words: &[&str], range: Range<usize>| {
        let offset = |end: usize| words[..end].iter().map(|word| word.len()).sum();
        offset(range.start)..offset(range.end)
    };
    let changes = similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words);
    let changes = changes.iter().filter(|change| change.tag() != DiffTag::Equal);
    let marks: (Marks, Marks) =
        changes.map(|it| (bytes(&old_words, it.old_range()), bytes(&new_words, it.new_range()))).unzip();
    let changed: usize = marks.0.iter().chain(&marks.1).map(Range::len).sum();
    if changed * 10 > (old.trim().len() + new.trim().len()) * 6 { Default::default() } else { marks }
}

/// Runs of letters and digits, and every other character alone.
fn words(line: &str) -> Vec<&str> {
    let is_letter = |it: char| it.is_alphanumeric() || it == '_';
    let pieces = line.split_inclusive(|it| !is_letter(it));
    let split = |piece| str::split_at(piece, str::trim_end_matches(piece, |it| !is_letter(it)).len());
    pieces.flat_map(|piece| <[&str; 2]>::from(split(piece))).filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_words_that_differ_are_marked() {
        let (old, new) = ("total(prix_é, 10) + tax", "total(prix_é, 25) + tax");
        let marks = super::changed_words(old, new);
        assert_eq!((&old[marks.0[0].clone()], &new[marks.1[0].clone()], marks.0.len()), ("10", "25", 1));
        assert_eq!(super::changed_words("one thing", "entirely different"), (vec![], vec![]));
    }
}
