//! Line diffs and merges of raw bytes. A line keeps its line end, so that nothing is lost in a round trip.

use std::ops::Range;

use belay_model::Side;
use gix::bstr::ByteSlice;
use similar::{Algorithm, DiffOp, DiffTag, TextMerge};

const CONTEXT: usize = 3;

/// Git's test: a zero byte near the start.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
}

pub fn split(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.lines_with_terminator().collect()
}

/// A line for people to read.
pub fn text(line: &[u8]) -> String {
    line.lines().next().unwrap_or_default().to_str_lossy().into_owned()
}

/// Both sides' changes to `base`, or `None` where they collide.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if [base, ours, theirs].into_iter().any(is_binary) {
        return None;
    }
    let merge = TextMerge::from_lines(base, ours, theirs);
    let mut merged = Vec::new();
    (!merge.is_conflicted() && merge.to_writer(&mut merged).is_ok()).then_some(merged)
}

pub struct LineDiff<'a> {
    pub old: Vec<&'a [u8]>,
    pub new: Vec<&'a [u8]>,
    ops: Vec<DiffOp>,
}

/// Changed lines with their context. The ranges count from 0.
pub struct RawHunk<'a> {
    pub old: Range<usize>,
    pub new: Range<usize>,
    pub lines: Vec<(Side, &'a [u8])>,
}

impl<'a> LineDiff<'a> {
    /// There is no deadline: a hunk's index must mean the same when it is shown and when it is reverted.
    pub fn new(old: &'a [u8], new: &'a [u8]) -> Self {
        let (old, new) = (split(old), split(new));
        Self { ops: similar::capture_diff_slices(Algorithm::Myers, &old, &new), old, new }
    }

    /// The old and the new index of each line that both sides have.
    pub fn common(&self) -> impl Iterator<Item = (usize, usize)> {
        self.ops.iter().filter(|op| op.tag() == DiffTag::Equal).flat_map(|op| op.old_range().zip(op.new_range()))
    }

    pub fn hunks(&self) -> Vec<RawHunk<'a>> {
        let mut hunks: Vec<RawHunk> = Vec::new();
        let (mut old, mut new) = (0, 0);
        let context = |range: Range<usize>| self.old[range].iter().map(|line| (Side::Both, *line));
        // Each stretch of changed lines ends at a common line, or at the end of both sides.
        let mut changes = Vec::new();
        for (next_old, next_new) in self.common().chain([(self.old.len(), self.new.len())]) {
            if (next_old, next_new) != (old, new) {
                changes.push((old..next_old, new..next_new));
            }
            (old, new) = (next_old + 1, next_new + 1);
        }
        for group in changes.chunk_by(|a, b| b.0.start - a.0.end <= 2 * CONTEXT) {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let (lead, trail) = (first.0.start.min(CONTEXT), (self.old.len() - last.0.end).min(CONTEXT));
            let (old, new) = (first.0.start - lead..last.0.end + trail, first.1.start - lead..last.1.end + trail);
            let (mut lines, mut next) = (Vec::new(), old.start);
            for (removed, added) in group {
                lines.extend(context(next..removed.start));
                lines.extend(self.old[removed.clone()].iter().map(|line| (Side::Old, *line)));
                lines.extend(self.new[added.clone()].iter().map(|line| (Side::New, *line)));
                next = removed.end;
            }
            lines.extend(context(next..old.end));
            hunks.push(RawHunk { old, new, lines });
        }
        hunks
    }

    /// The new side, but with one hunk as it was.
    pub fn without(&self, hunk: &RawHunk) -> Vec<u8> {
        [&self.new[..hunk.new.start], &self.old[hunk.old.clone()], &self.new[hunk.new.end..]].concat().concat()
    }
}
