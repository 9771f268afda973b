//! The marker: the workspace before a run touched it, as a real commit.

use std::path::Path;

use belay_model::{OrProblem, Result, RunId, Skipped};
use gix::objs::tree::{self, EntryKind};
use gix::objs::{Kind, Tree, Write, WriteTo};
use gix::refs::transaction::{PreviousValue, RefEdit};

use super::journal::Start;
use super::objects::{Id, Objects};
use super::path::{self, RelPath};
use super::scan::Scope;
use super::snapshot::{Entry, Snapshot, Update};
use super::version::{Reason, Version};
use super::workspace::Locked;

const ACTION: &str = "write the marker";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marker {
    pub commit: String,
    pub skipped: Vec<Skipped>,
}

impl Locked<'_> {
    /// The run's marker, made now if it has none.
    pub fn mark(&mut self, run: &RunId) -> Result<Start> {
        let journal = self.store.journal(run);
        if let Some(start) = journal.start()? {
            return Ok(start);
        }
        let holder = self.site.repository.as_ref().filter(|it| it.can_hold_marker()).map(|it| it.git.to_thread_local());
        self.unsettle_lost_content(holder.as_ref())?;
        self.look(Scope::Marker, None)?;

        let repository = self.site.repository.as_ref();
        let prefix = repository.map(|it| it.prefix.clone()).unwrap_or_default();
        let writer = Writer {
            snapshot: &self.seen.snapshot,
            objects: &self.store.objects,
            git: holder.as_ref(),
            hash: self.site.hash,
            submodules: repository.map_or(&[], |it| &it.tracked().submodules),
        };
        let head = self.site.head();
        let commit = writer.commit(run, &prefix, head.filter(|_| holder.is_some()))?;
        if let Some(git) = &holder {
            edit_ref(git, run, |name| RefEdit::update(name, commit.0, PreviousValue::Any, "marker"))
                .or_could_not(ACTION)?;
        }
        let git_dir = holder.and_then(|git| RelPath::within(Path::new("/"), &path::resolve(git.common_dir())));
        let start = Start { commit, head, git_dir, prefix, skipped: self.skipped() };
        journal.append(&start)?;
        Ok(start)
    }

    /// Has the next scan read again each file whose content was borrowed for an earlier marker and has been collected.
    fn unsettle_lost_content(&mut self, git: Option<&gix::Repository>) -> Result<()> {
        let is_kept = |blob: Id| {
            let borrowed = || git.is_some_and(|git| git.objects.exists_without_refresh(&blob.0));
            blob.0.kind() == self.site.hash && (borrowed() || self.store.objects.contains(blob))
        };
        let lost =
            self.seen.snapshot.select(|entry| entry.version.blob().is_some_and(|blob| !is_kept(blob))).into_iter();
        let updates: Vec<Update> = lost.map(|(path, entry)| (path, Some(Entry { settled: false, ..entry }))).collect();
        if updates.is_empty() { Ok(()) } else { self.seen.save(&self.store.snapshot_file(), &updates) }
    }

    fn skipped(&self) -> Vec<Skipped> {
        let reasons = self.unheld().into_iter().filter_map(|(path, version)| Some((path, version.reason()?)));
        reasons.filter(|(_, reason)| !reason.is_expected()).map(|(path, reason)| reason.at(&path)).collect()
    }

    /// Every path whose content checkpoints do not hold.
    pub fn unheld(&self) -> Vec<(RelPath, Version)> {
        if self.site.workspace.holds_home {
            return vec![(RelPath::new(b"."), Version::Closed { reason: Reason::HomeFolder })];
        }
        let unheld = self.seen.snapshot.select(|entry| entry.version.reason().is_some());
        unheld.into_iter().map(|(path, entry)| (path, entry.version)).collect()
    }
}

/// Deletes a marker's ref. A repository that is gone took the ref with it.
pub fn release(start: &Start, run: &RunId) -> Result<()> {
    let open = |dir: &RelPath| gix::open_opts(Path::new("/").join(dir.as_path()), gix::open::Options::isolated()).ok();
    match start.git_dir.as_ref().and_then(open) {
        Some(git) => {
            edit_ref(&git, run, |name| RefEdit::delete(name, PreviousValue::Any)).or_could_not("remove the marker")
        }
        None => Ok(()),
    }
}

fn edit_ref(
    git: &gix::Repository,
    run: &RunId,
    edit: impl FnOnce(gix::refs::FullName) -> RefEdit,
) -> Result<(), Box<dyn std::error::Error>> {
    let name = format!("refs/belay/{run}").try_into()?;
    git.edit_references_as([edit(name)], Some(signature().to_ref(&mut Default::default())))?;
    Ok(())
}

fn signature() -> gix::actor::Signature {
    gix::actor::Signature { name: "Belay".into(), email: "belay@localhost".into(), time: gix::date::Time::now_utc() }
}

/// Turns the snapshot into git objects: in the repository if it can hold them, else in the private store.
struct Writer<'a> {
    snapshot: &'a Snapshot,
    objects: &'a Objects,
    git: Option<&'a gix::Repository>,
    hash: gix::hash::Kind,
    submodules: &'a [(RelPath, Id)],
}

impl Writer<'_> {
    fn commit(&self, run: &RunId, prefix: &RelPath, head: Option<Id>) -> Result<Id> {
        let head_tree = self.git.zip(head).and_then(|(git, head)| git.find_commit(head.0).ok()?.tree_id().ok());
        let names: Vec<&[u8]> = prefix.names().collect();
        let commit = gix::objs::Commit {
            tree: self.write_tree(self.graft(head_tree.map(gix::Id::detach), &names)?)?.0,
            parents: head.iter().map(|head| head.0).collect(),
            author: signature(),
            committer: signature(),
            encoding: None,
            message: format!("Marker of run {run}\n").into(),
            extra_headers: Vec::new(),
        };
        self.write(&commit)
    }

    /// The entries of `outer`, with the workspace in place of what it has under `names`.
    fn graft(&self, outer: Option<gix::ObjectId>, names: &[&[u8]]) -> Result<Vec<tree::Entry>> {
        let Some((name, rest)) = names.split_first() else { return self.entries(&RelPath::default()) };
        let mut entries = match self.git.zip(outer) {
            Some((git, id)) => {
                Tree::from(git.find_tree(id).or_could_not(ACTION)?.decode().or_could_not(ACTION)?).entries
            }
            None => Vec::new(),
        };
        let old = entries.extract_if(.., |entry| entry.filename == *name).next();
        let inner = self.graft(old.filter(|old| old.mode.is_tree()).map(|old| old.oid), rest)?;
        entries.extend(self.subtree(name, inner)?);
        Ok(entries)
    }

    fn entries(&self, folder: &RelPath) -> Result<Vec<tree::Entry>> {
        let mut entries = Vec::new();
        for (name, entry) in self.snapshot.listing(folder).iter().filter(|(_, entry)| !entry.private) {
            let named =
                |kind: EntryKind, id: Id| tree::Entry { mode: kind.into(), filename: (**name).into(), oid: id.0 };
            entries.extend(match entry.version {
                Version::File { blob, mode } if mode & 0o100 != 0 => {
                    Some(named(EntryKind::BlobExecutable, self.publish(blob)?))
                }
                Version::File { blob, .. } => Some(named(EntryKind::Blob, self.publish(blob)?)),
                Version::Link { blob } => Some(named(EntryKind::Link, self.publish(blob)?)),
                Version::Folder { .. } | Version::Closed { .. } => {
                    let path = folder.join(name);
                    match self.submodules.iter().find(|(submodule, _)| *submodule == path) {
                        Some((_, commit)) => Some(named(EntryKind::Commit, *commit)),
                        None => self.subtree(name, self.entries(&path)?)?,
                    }
                }
                Version::Absent | Version::Unheld { .. } => None,
            });
        }
        Ok(entries)
    }

    /// Git has no empty folders.
    fn subtree(&self, name: &[u8], entries: Vec<tree::Entry>) -> Result<Option<tree::Entry>> {
        if entries.is_empty() {
            return Ok(None);
        }
        Ok(Some(tree::Entry { mode: EntryKind::Tree.into(), filename: name.into(), oid: self.write_tree(entries)?.0 }))
    }

    fn write_tree(&self, mut entries: Vec<tree::Entry>) -> Result<Id> {
        entries.sort();
        self.write(&Tree { entries })
    }

    /// Copies a blob to the repository, unless it is there.
    fn publish(&self, blob: Id) -> Result<Id> {
        if let Some(git) = self.git.filter(|git| !git.objects.exists_without_refresh(&blob.0)) {
            git.objects.write_buf_with_known_id(Kind::Blob, &self.objects.read(blob)?, blob.0).or_could_not(ACTION)?;
        }
        Ok(blob)
    }

    fn write(&self, object: &impl WriteTo) -> Result<Id> {
        if let Some(git) = self.git {
            return git.write_object(object).map(|id| Id(id.detach())).or_could_not(ACTION);
        }
        let mut bytes = Vec::new();
        object.write_to(&mut bytes).or_could_not(ACTION)?;
        self.objects.write(self.hash, object.kind(), &bytes)
    }
}
