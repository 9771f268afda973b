//! Hunks, unified or side by side, with syntax colours and the changed words marked.

use std::collections::HashMap;
use std::ops::Range;

use belay_model::{Hunk, Line, Side, StepNumber};
use similar::{Algorithm, DiffTag};

use super::code::Colours;

/// Comparing the words of longer changes costs more than it shows.
const MOST_WORDS: usize = 800;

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
        let (old_marks, new_marks) = changed_words(&texts(&removed), &texts(&added));
        let column = |side, lines: &[&Numbered], marks: &[Marks], colours: &mut Colours| {
            let cells =
                lines.iter().zip(marks).map(|(it, marks)| cell(it, side, &colours.line(&it.line.text, marks), style));
            cells.map(Some).chain(std::iter::repeat(None)).take(removed.len().max(added.len())).collect::<Vec<_>>()
        };
        let left = column(Side::Old, &removed, &old_marks, &mut old_colours);
        let right = column(Side::New, &added, &new_marks, &mut new_colours);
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

fn texts<'a>(lines: &[&Numbered<'a>]) -> Vec<&'a str> {
    lines.iter().map(|it| it.line.text.as_str()).collect()
}

/// The marks for each line of each side. The sides are compared whole, so an inserted line does not upset them.
fn changed_words(old: &[&str], new: &[&str]) -> (Vec<Marks>, Vec<Marks>) {
    let [old_words, new_words] =
        [old, new].map(|lines| lines.iter().flat_map(|line| words(line).into_iter().chain(["\n"])).collect::<Vec<_>>());
    let (mut old_changed, mut new_changed) = (vec![false; old_words.len()], vec![false; new_words.len()]);
    if old != new && old_words.len().max(new_words.len()) <= MOST_WORDS {
        let changes = similar::capture_diff_slices(Algorithm::Patience, &old_words, &new_words);
        for change in changes.iter().filter(|change| change.tag() != DiffTag::Equal) {
            old_changed[change.old_range()].fill(true);
            new_changed[change.new_range()].fill(true);
        }
    }
    (marks(&old_words, &old_changed), marks(&new_words, &new_changed))
}

/// A line that is mostly new gets none: its colour says as much.
fn marks(words: &[&str], changed: &[bool]) -> Vec<Marks> {
    let (mut lines, mut line, mut end) = (Vec::new(), Marks::new(), 0);
    for (word, changed) in words.iter().zip(changed) {
        if *word == "\n" {
            let is_mostly_new = line.iter().map(Range::len).sum::<usize>() * 10 > std::mem::take(&mut end) * 6;
            lines.push(line.drain(..).filter(|_| !is_mostly_new).collect());
            continue;
        }
        let start = line.pop_if(|last| *changed && last.end == end).map_or(end, |last| last.start);
        end += word.len();
        line.extend(changed.then_some(start..end));
    }
    lines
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
        let (old, new) = (["total(prix_é, 10) + tax"], ["quite_another_line", "total(prix_é, 25) + tax"]);
        let (old_marks, new_marks) = super::changed_words(&old, &new);
        let marked =
            |line: &str, marks: &super::Marks| marks.iter().map(|it| line[it.clone()].to_owned()).collect::<Vec<_>>();
        assert_eq!(marked(old[0], &old_marks[0]), ["10"]);
        assert_eq!((marked(new[0], &new_marks[0]), marked(new[1], &new_marks[1])), (vec![], vec!["25".to_owned()]));
    }
}
