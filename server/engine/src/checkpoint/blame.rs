//! Which step wrote each line of a file.

use std::collections::HashMap;

use belay_model::{BlamedLine, Problem, Result, StepNumber};

use super::diff::{count, unchanged};
use super::journal::Checkpoint;
use super::lines::{self, LineDiff};
use super::objects::{Id, Objects};
use super::path::RelPath;
use super::renames;
use super::rope::Rope;
use super::version::{PathChange, Version};

impl Rope {
    /// The file as the run left it. Blame follows renames, and a line that a rewind brought back keeps its author.
    pub fn blame(&self, path: &str) -> Result<Vec<BlamedLine>> {
        let path = RelPath::parse(path);
        let lineage = lineage(self.objects(), &self.history()?.checkpoints, &path)?;
        let refuse = |why: &str| Problem::invalid(format!("{path} {why}"), "`belay timeline` lists each step's files");
        let (_, last) = lineage.last().ok_or_else(|| unchanged(&path))?;
        if lineage.iter().any(|(_, change)| change.private) {
            return Err(refuse("is ignored by git, so its content is never shown"));
        }
        if last.after.blob().is_none() {
            return Err(refuse("was deleted, or is not held by checkpoints"));
        }
        if lines::is_binary(&self.objects().content(last.after)?) {
            return Err(refuse("is a binary file"));
        }

        let mut blame =
            Blame { objects: self.objects(), content: Vec::new(), authors: Vec::new(), seen: HashMap::new() };
        for (step, change) in &lineage {
            blame.advance(change.before, None)?;
            blame.advance(change.after, Some(*step))?;
        }
        let lines = lines::split(&blame.content).into_iter().zip(blame.authors).enumerate();
        Ok(lines
            .map(|(index, (line, step))| BlamedLine { line: count(index + 1), text: lines::text(line), step })
            .collect())
    }
}

/// The changes that led to `path`, under this name and earlier ones, oldest first.
fn lineage(objects: &Objects, checkpoints: &[Checkpoint], path: &RelPath) -> Result<Vec<(StepNumber, PathChange)>> {
    let (mut lineage, mut path) = (Vec::new(), path.clone());
    for checkpoint in checkpoints.iter().rev() {
        let Some(mut change) = checkpoint.changes.iter().find(|change| change.path == path).cloned() else { continue };
        if change.before.blob().is_none() {
            let mut pairs = renames::pair(objects, checkpoint.changes.clone())?.into_iter();
            if let Some(pair) = pairs.find(|pair| pair.change.path == path) {
                (change, path) = (pair.change, pair.from.unwrap_or(path));
            }
        }
        lineage.push((checkpoint.step, change));
    }
    lineage.reverse();
    Ok(lineage)
}

struct Blame<'a> {
    objects: &'a Objects,
    content: Vec<u8>,
    /// One for each line of `content`.
    authors: Vec<Option<StepNumber>>,
    seen: HashMap<Id, Vec<Option<StepNumber>>>,
}

impl Blame<'_> {
    /// Moves on to `version`, whose new lines are by `author`.
    fn advance(&mut self, version: Version, author: Option<StepNumber>) -> Result<()> {
        let content = self.objects.content(version)?;
        let compare = || {
            let diff = LineDiff::new(&self.content, &content);
            let mut authors = vec![author; diff.new.len()];
            for (old, new) in diff.common() {
                authors[new] = self.authors[old];
            }
            authors
        };
        self.authors =
            version.blob().map(|blob| self.seen.entry(blob).or_insert_with(compare).clone()).unwrap_or_default();
        self.content = content;
        Ok(())
    }
}
