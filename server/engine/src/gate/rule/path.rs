//! The pattern in `Read(…)` and `Edit(…)`, which follows `.gitignore`: a folder stands for all that is in it.

use std::path::{Path, PathBuf};

use super::Fault;
use crate::gate::path::{Access, Touch, normalize, resolve};
use crate::gate::places::{PROTECTED_NAMES, Places, Zone};
use crate::gate::wildcard::{Wildcard, escape, matches_sequence};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathPattern {
    anchor: Anchor,
    /// The components before the first wildcard.
    stem: PathBuf,
    /// The rest. `None` is `**`.
    tail: Vec<Option<Wildcard>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Anchor {
    Root,
    Home,
    Workspace,
    /// A bare name, which matches at any depth.
    Floating,
}

impl PathPattern {
    pub(super) fn parse(content: &str) -> Result<Self, Fault> {
        let (anchor, rest) = match content {
            _ if content.starts_with("//") => (Anchor::Root, content),
            _ if content == "~" || content.starts_with("~/") => (Anchor::Home, &content[1..]),
            _ if content.starts_with(['~', '!', '$']) => {
                return Err(("starts its path in an unknown way", "start with //, ~/ or a path in the workspace"));
            }
            _ if content.contains('{') && content.contains(',') && !content.contains("\\{") => {
                return Err(("lists paths in braces", "write one rule for each path"));
            }
            "." | ".." => (Anchor::Workspace, content),
            _ if content.starts_with("**/") || !content.trim_end_matches('/').contains('/') => {
                (if content == "/" { Anchor::Workspace } else { Anchor::Floating }, content)
            }
            _ => (Anchor::Workspace, content),
        };
        let mut stem = PathBuf::new();
        let mut tail = if anchor == Anchor::Floating { vec![None] } else { Vec::new() };
        for component in rest.split('/').filter(|component| !matches!(*component, "" | ".")) {
            let name = Wildcard::file_name(component);
            match name.literal() {
                Some(literal) if tail.is_empty() => stem.push(literal),
                _ if component == ".." => return Err(("has .. after a wildcard", "name the folder directly")),
                _ => tail.push((component != "**").then_some(name)),
            }
        }
        tail.push(None);
        Ok(Self { anchor, stem, tail })
    }

    /// The pattern for this path and no other.
    pub fn naming(path: &Path, places: &Places) -> String {
        let (anchor, below) = match (path.strip_prefix(&places.workspace), path.strip_prefix(&places.home)) {
            (Ok(below), _) => (if below.iter().count() > 1 { "" } else { "./" }, below),
            (_, Ok(below)) => ("~/", below),
            _ => ("/", path),
        };
        format!("{anchor}{}", escape(&below.to_string_lossy(), "*?[{!$~"))
    }

    /// Whether it can only ever allow paths in the workspace that are not protected.
    pub(super) fn is_ordinary(&self) -> bool {
        let stem = self.stem.iter().map(|name| name.to_string_lossy().into_owned());
        let mut names = stem.chain(self.tail.iter().flatten().filter_map(Wildcard::literal));
        let is_guarded = |name: String| name == ".." || PROTECTED_NAMES.iter().any(|it| it.eq_ignore_ascii_case(&name));
        matches!(self.anchor, Anchor::Workspace | Anchor::Floating) && !names.any(is_guarded)
    }

    pub fn allows(&self, path: &Path, access: Access, places: &Places) -> bool {
        let base = self.base(places);
        // A symlink must not lead a rule for the workspace out of it.
        let reaches_out = matches!(self.anchor, Anchor::Root | Anchor::Home) || self.stem.starts_with("..");
        if !reaches_out && places.zone(path, Access::Read) == Zone::Outside {
            return false;
        }
        if places.zone(path, access) == Zone::Protected {
            let mut names = self.tail.iter().flatten().filter_map(Wildcard::literal);
            if places.zone(&base, access) != Zone::Protected && !names.any(|name| PROTECTED_NAMES.contains(&&*name)) {
                return false;
            }
        }
        let added = places.added.iter().filter(|_| self.anchor == Anchor::Floating);
        [&resolve(&base, Path::new(""))].into_iter().chain(added).any(|base| self.matches_below(base, path))
    }

    /// Matches the path as named and as resolved. A bare name is denied outside the workspace too.
    pub fn denies<'a>(&self, mut touches: impl Iterator<Item = &'a Touch>, places: &Places) -> bool {
        let named = self.base(places);
        let bases = [resolve(&named, Path::new("")), named];
        let is_one_place = self.anchor != Anchor::Floating && self.tail.iter().all(Option::is_none);
        touches.any(|touch| {
            let is_match = |path: &PathBuf| {
                let floats = self.anchor == Anchor::Floating && !path.starts_with(&places.workspace);
                bases.iter().any(|base| self.matches_below(if floats { Path::new("/") } else { base }, path))
            };
            let is_removed_with_parent =
                touch.access == Access::Remove && is_one_place && bases[0].starts_with(&touch.resolved);
            is_match(&touch.resolved) || is_match(&touch.named) || is_removed_with_parent
        })
    }

    fn base(&self, places: &Places) -> PathBuf {
        normalize(&match self.anchor {
            Anchor::Root => self.stem.clone(),
            Anchor::Home => places.home.join(&self.stem),
            Anchor::Workspace | Anchor::Floating => places.workspace.join(&self.stem),
        })
    }

    fn matches_below(&self, base: &Path, path: &Path) -> bool {
        path.strip_prefix(base).is_ok_and(|below| {
            let names: Vec<_> = below.iter().map(|name| name.to_string_lossy()).collect();
            let fits = |pattern: &Option<Wildcard>, name: &std::borrow::Cow<str>| {
                pattern.as_ref().is_some_and(|pattern| pattern.matches(name))
            };
            matches_sequence(&self.tail, &names, Option::is_none, fits)
        })
    }
}
