//! Finding files by name, and lines by their text.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use belay_model::{LineMatch, Problem, Result};
use grep_matcher::Matcher as _;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use ignore::{WalkBuilder, WalkState};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::guard::Root;

/// Long enough to serve the keystrokes of one query.
const PATHS_LIFE: Duration = Duration::from_secs(5);
const MOST_PATHS: usize = 500_000;
/// Each task makes a matcher, which is large.
const PATHS_PER_TASK: usize = 4096;
/// A file is searched up to its first line that is longer.
const LONGEST_LINE: usize = 64 << 20;
const SHOWN_BEFORE: usize = 40;
const SHOWN_AFTER: usize = 200;

/// The paths of the workspace that was searched last.
#[derive(Default)]
pub struct PathCache(Mutex<Option<Listing>>);

struct Listing {
    root: PathBuf,
    made: Instant,
    paths: Arc<Vec<String>>,
}

impl PathCache {
    pub(super) fn of(&self, root: &Root) -> Arc<Vec<String>> {
        let mut cached = self.0.lock();
        cached.take_if(|it| it.root != root.path || it.made.elapsed() > PATHS_LIFE);
        let list = || Listing {
            paths: Arc::new(collect(root, MOST_PATHS, || |_: &Path, name: &str| vec![name.to_owned()])),
            root: root.path.clone(),
            made: Instant::now(),
        };
        cached.get_or_insert_with(list).paths.clone()
    }

    pub(super) fn clear(&self) {
        self.0.lock().take();
    }
}

/// Honours ignore files, also outside a repository, and shows dotfiles.
pub fn walker(folder: &Path) -> WalkBuilder {
    let mut walker = WalkBuilder::new(folder);
    walker.hidden(false).require_git(false).git_global(false).filter_entry(|entry| entry.file_name() != ".git");
    walker
}

pub fn fuzzy(paths: &[String], query: &str, limit: usize) -> Vec<String> {
    let pattern = Pattern::new(query, CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
    let start = || (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let scores = paths.par_iter().with_min_len(PATHS_PER_TASK).map_init(start, |(matcher, buffer), path| {
        Some((Reverse(pattern.score(Utf32Str::new(path, buffer), matcher)?), path.len(), path))
    });
    let mut matches: Vec<_> = scores.flatten_iter().collect();
    if matches.len() > limit {
        matches.select_nth_unstable(limit);
        matches.truncate(limit);
    }
    matches.sort_unstable();
    matches.into_iter().map(|(.., path)| path.clone()).collect()
}

pub fn grep(root: &Root, text: &str, limit: usize) -> Result<Vec<LineMatch>> {
    let matcher =
        RegexMatcherBuilder::new().fixed_strings(true).case_smart(true).line_terminator(Some(b'\n')).build(text);
    let matcher = matcher.ok().filter(|_| !text.is_empty());
    let matcher = matcher.ok_or_else(|| Problem::invalid("that cannot be searched for", "give one line of text"))?;
    let mut matches = collect(root, limit, || {
        let (matcher, mut searcher) = (
            &matcher,
            SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).heap_limit(Some(LONGEST_LINE)).build(),
        );
        move |file: &Path, name: &str| {
            let mut found = Vec::new();
            let keep = sinks::Lossy(|line, text| {
                found.extend(excerpt(matcher, name, line, text));
                Ok(found.len() < limit)
            });
            // A file that cannot be read has no match to show.
            drop(searcher.search_path(matcher, file, keep));
            found
        }
    });
    matches.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    matches.truncate(limit);
    Ok(matches)
}

fn excerpt(matcher: &RegexMatcher, path: &str, line: u64, text: &str) -> Option<LineMatch> {
    let found = matcher.find(text.as_bytes()).ok()??;
    let from = text.floor_char_boundary(found.start().saturating_sub(SHOWN_BEFORE));
    let to = text.floor_char_boundary(found.end() + SHOWN_AFTER);
    let text = text[from..to].trim_end_matches(['\r', '\n']).to_owned();
    let (start, end) = (found.start() - from, (found.end() - from).min(text.len()));
    Some(LineMatch { path: path.to_owned(), line, text, start, end })
}

/// Visits the workspace's regular files in parallel, with one visitor for each thread, until `limit` things are found.
fn collect<T: Send, Visitor>(root: &Root, limit: usize, visitor: impl Fn() -> Visitor) -> Vec<T>
where
    Visitor: FnMut(&Path, &str) -> Vec<T> + Send,
{
    let all = Mutex::new(Vec::new());
    walker(&root.path).build_parallel().run(|| {
        let (all, mut visit) = (&all, visitor());
        Box::new(move |entry| {
            let Some(entry) = entry.ok().filter(|entry| !root.hides(entry.path())) else { return WalkState::Skip };
            let name = entry.path().strip_prefix(&root.path).ok().and_then(Path::to_str);
            let name = name.filter(|_| entry.file_type().is_some_and(|kind| kind.is_file()));
            let found = name.map(|name| visit(entry.path(), name)).unwrap_or_default();
            let mut all = all.lock();
            all.extend(found);
            if all.len() < limit { WalkState::Continue } else { WalkState::Quit }
        })
    });
    all.into_inner()
}

#[cfg(test)]
mod tests {
    use super::fuzzy;

    #[test]
    fn the_best_paths_come_first() {
        let paths = ["b/main.rs", "domain.rs", "lib.rs", "main.rs", "a/main.rs"].map(String::from);
        assert_eq!(fuzzy(&paths, "main", 3), ["main.rs", "a/main.rs", "b/main.rs"]);
    }
}
