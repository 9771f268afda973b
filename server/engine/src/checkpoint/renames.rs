//! Pairs each deleted file with the added file that it became.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use belay_model::Result;

use super::lines;
use super::objects::{Id, Objects};
use super::path::RelPath;
use super::version::{PathChange, Version};

/// With more deleted or added files than this, only unchanged ones are paired.
const MAX_COMPARED: usize = 100;
const MIN_LIKENESS_PERCENT: usize = 50;

/// One file of a diff: `change.before` lay at `from`, if that is given.
pub struct FilePair {
    pub change: PathChange,
    pub from: Option<RelPath>,
}

/// The changes that a diff shows, in the order of their paths. Private files are never paired.
pub fn pair(objects: &Objects, changes: Vec<PathChange>) -> Result<Vec<FilePair>> {
    let changes: Vec<PathChange> = changes.into_iter().filter(PathChange::is_shown).collect();
    let empty = |blob: Id| blob.0.is_empty_blob();
    let only_on = |side: fn(&PathChange) -> (Version, Version)| -> Vec<(usize, Id)> {
        let files = changes.iter().map(side).enumerate().filter(|(index, _)| !changes[*index].private);
        let alone = files.filter_map(|(index, sides)| match sides {
            (Version::File { blob, .. }, other) if other.blob().is_none() && !empty(blob) => Some((index, blob)),
            _ => None,
        });
        alone.collect()
    };
    let (mut deleted, mut added) = (only_on(|it| (it.before, it.after)), only_on(|it| (it.after, it.before)));
    let mut sources = pair_equal(&changes, &mut deleted, &mut added);
    if [&deleted, &added].iter().all(|files| (1..=MAX_COMPARED).contains(&files.len())) {
        sources.extend(pair_alike(objects, &deleted, &added)?);
    }

    let mut pairs: Vec<_> =
        changes.iter().map(|change| Some(FilePair { change: change.clone(), from: None })).collect();
    for (target, source) in sources {
        let change = PathChange { before: changes[source].before, ..changes[target].clone() };
        pairs[target] = Some(FilePair { change, from: Some(changes[source].path.clone()) });
        pairs[source] = None;
    }
    Ok(pairs.into_iter().flatten().collect())
}

/// Takes the files with equal content out of both lists, and returns each added one's index with its source's.
fn pair_equal(
    changes: &[PathChange],
    deleted: &mut Vec<(usize, Id)>,
    added: &mut Vec<(usize, Id)>,
) -> Vec<(usize, usize)> {
    let mut by_content = HashMap::<Id, VecDeque<usize>>::new();
    for (index, blob) in deleted.drain(..) {
        by_content.entry(blob).or_default().push_back(index);
    }
    let mut pairs = Vec::new();
    added.retain(|&(target, blob)| {
        let Some(sources) = by_content.get_mut(&blob).filter(|sources| !sources.is_empty()) else { return true };
        let mut nearest = sources.iter().take(MAX_COMPARED);
        let same_name = nearest.position(|&source| changes[source].path.name() == changes[target].path.name());
        pairs.extend(sources.remove(same_name.unwrap_or(0)).map(|source| (target, source)));
        false
    });
    deleted.extend(by_content.into_iter().flat_map(|(blob, sources)| sources.into_iter().map(move |it| (it, blob))));
    pairs
}

fn pair_alike(objects: &Objects, deleted: &[(usize, Id)], added: &[(usize, Id)]) -> Result<Vec<(usize, usize)>> {
    let profile = |files: &[(usize, Id)]| -> Result<Vec<(usize, Profile)>> {
        files.iter().map(|&(index, blob)| Ok((index, Profile::of(&objects.read(blob)?)))).collect()
    };
    let (deleted, added) = (profile(deleted)?, profile(added)?);
    let mut candidates = Vec::new();
    for (target, new) in &added {
        candidates.extend(deleted.iter().map(|(source, old)| (new.likeness(old), *target, *source)));
    }
    candidates.retain(|(likeness, ..)| *likeness >= MIN_LIKENESS_PERCENT);
    candidates.sort_by_key(|&(likeness, target, source)| (std::cmp::Reverse(likeness), target, source));
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (_, target, source) in candidates {
        if pairs.iter().all(|pair| pair.0 != target && pair.1 != source) {
            pairs.push((target, source));
        }
    }
    Ok(pairs)
}

/// How many bytes a file spends on each distinct line.
struct Profile {
    bytes_by_line: HashMap<u64, usize>,
    size: usize,
}

impl Profile {
    fn of(content: &[u8]) -> Self {
        let mut bytes_by_line = HashMap::new();
        for line in lines::split(content) {
            *bytes_by_line.entry(BuildHasherDefault::<DefaultHasher>::new().hash_one(line)).or_default() += line.len();
        }
        Self { bytes_by_line, size: content.len() }
    }

    fn likeness(&self, other: &Self) -> usize {
        let shared =
            self.bytes_by_line.iter().filter_map(|(line, bytes)| Some(*bytes.min(other.bytes_by_line.get(line)?)));
        100 * shared.sum::<usize>() / self.size.max(other.size).max(1)
    }
}
