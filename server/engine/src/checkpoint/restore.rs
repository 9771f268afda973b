//! Writes a plan to the workspace, never through a symlink, and so that a crash halfway can be undone.
//!
//! The intent is saved before the first write. Whoever holds the lock next, this process or another, compares it with
//! the disk and records what really happened as the step's checkpoint.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};

use belay_model::{OrProblem, Problem, Result, RunId, StepNumber};
use rayon::prelude::*;
use rustix::fs::{self as sys, AtFlags, Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::disk::Folder;
use super::journal::Checkpoint;
use super::path::RelPath;
use super::scan::{Scope, scan};
use super::store::{self, if_exists};
use super::version::{PathChange, Version};
use super::workspace::{Locked, Site};

const OWNER_ALL: u32 = 0o700;
/// Replacing or removing a file can wait milliseconds for the disk, so more threads than cores pay.
const WRITERS: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Intent {
    pub run: RunId,
    pub step: StepNumber,
    /// In the order of their paths.
    pub changes: Vec<PathChange>,
}

impl Locked<'_> {
    pub fn restore(&mut self, run: &RunId, step: StepNumber, changes: Vec<PathChange>) -> Result<()> {
        let intent = Intent { run: run.clone(), step, changes };
        self.announce(&intent)?;
        let written = write_all(&self.site, &intent.changes);
        self.settle_restore()?;
        written.map_err(|problem| Problem {
            hint: format!("what was restored so far is step {step}; remove the cause and try again"),
            ..problem
        })
    }

    pub fn announce(&self, intent: &Intent) -> Result<()> {
        let save = || -> io::Result<()> {
            let mut file = File::create(self.store.restore_file())?;
            file.write_all(&serde_json::to_vec(intent)?)
        };
        save().or_could_not("record the rewind")
    }

    /// Records how far the last restore got, if that is still to do.
    pub fn settle_restore(&mut self) -> Result<()> {
        let file = self.store.restore_file();
        let Some(json) = if_exists(fs::read(&file)).or_could_not("read the last rewind")? else { return Ok(()) };
        // A torn intent means that the crash came before the first write.
        if let Ok(Intent { run, step, changes }) = serde_json::from_slice(&json) {
            let paths: HashSet<RelPath> = changes.iter().map(|change| change.path.clone()).collect();
            let site = &self.site;
            let done = changes.into_par_iter().enumerate();
            let done = done.filter_map(|(index, change)| as_it_happened(site, index, change).transpose());
            site.record(&run, Checkpoint { step, changes: done.collect::<Result<_>>()?, ..Checkpoint::default() })?;
            // No open step is to be blamed for these. A later one looks before it begins.
            if self.has_open_steps()? {
                let mut found = scan(&self.site, &self.seen.snapshot, Scope::Everything)?;
                found.changes.retain(|change| !paths.contains(&change.path));
                self.accept(found, None)?;
            }
        }
        store::remove(&file)
    }
}

/// Where the file of an intent's change is written before it is renamed, so that it is never seen half written.
pub fn draft_name(index: usize) -> String {
    format!(".belay-restoring-{index}")
}

fn as_it_happened(site: &Site, index: usize, change: PathChange) -> Result<Option<PathChange>> {
    if let Ok(folder) = site.root.parent_of(&change.path) {
        discard_draft(&folder, &draft_name(index));
    }
    let now = site.probe(&change.path)?;
    // A file that is neither version was changed by someone else after the crash, and that part stays theirs.
    let after = if now == Version::Absent || now.is_folder() { now } else { change.after };
    Ok((now != change.before).then_some(PathChange { after, ..change }))
}

fn write_all(site: &Site, changes: &[PathChange]) -> Result<()> {
    let at = |change: &PathChange, action: &dyn Fn(&Folder, &[u8]) -> io::Result<()>| {
        let done = site.root.parent_of(&change.path).and_then(|folder| action(&folder, change.path.name()));
        done.or_could_not(&format!("restore {}", change.path))
    };
    for change in changes {
        if let Version::Folder { mode } = change.before {
            at(change, &|parent, name| set_folder_mode(parent, name, mode | OWNER_ALL))?;
        }
    }
    let writers = rayon::ThreadPoolBuilder::new().num_threads(changes.len().clamp(1, WRITERS)).build();
    let writers = writers.or_could_not("start restoring")?;

    let goes = |change: &&PathChange| {
        change.before != Version::Absent
            && (change.after == Version::Absent || change.before.is_folder() != change.after.is_folder())
    };
    let unlink = |change, flags| at(change, &|parent, name| Ok(sys::unlinkat(&parent.0, name, flags)?));
    let (folders, files): (Vec<_>, Vec<_>) = changes.iter().filter(goes).partition(|it| it.before.is_folder());
    writers.install(|| files.into_par_iter().try_for_each(|file| unlink(file, AtFlags::empty())))?;
    folders.into_iter().rev().try_for_each(|folder| unlink(folder, AtFlags::REMOVEDIR))?;

    for change in changes.iter().filter(|change| change.after.is_folder() && !change.before.is_folder()) {
        at(change, &|parent, name| Ok(sys::mkdirat(&parent.0, name, permissions(OWNER_ALL))?))?;
    }
    let files = changes.par_iter().enumerate().filter(|(_, change)| change.after.blob().is_some());
    writers.install(|| {
        files.try_for_each(|(index, change)| {
            let content = site.workspace.store.objects.content(change.after)?;
            at(change, &|parent, name| replace(parent, name, &draft_name(index), change.after, &content))
        })
    })?;
    // Last, since a folder's mode may forbid writing in it.
    for change in changes.iter().rev() {
        if let Version::Folder { mode } = change.after {
            at(change, &|parent, name| set_folder_mode(parent, name, mode))?;
        }
    }
    Ok(())
}

fn replace(parent: &Folder, name: &[u8], draft: &str, version: Version, content: &[u8]) -> io::Result<()> {
    discard_draft(parent, draft);
    if let Version::File { mode, .. } = version {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut file = File::from(sys::openat(&parent.0, draft, flags, permissions(0o600))?);
        file.write_all(content)?;
        sys::fchmod(&file, permissions(mode))?;
    } else {
        sys::symlinkat(content, &parent.0, draft)?;
    }
    Ok(sys::renameat(&parent.0, draft, &parent.0, name)?)
}

fn discard_draft(folder: &Folder, draft: &str) {
    // Usually there is none.
    let _ = sys::unlinkat(&folder.0, draft, AtFlags::empty());
}

fn set_folder_mode(parent: &Folder, name: &[u8], mode: u32) -> io::Result<()> {
    match parent.enter(name) {
        Ok(folder) => Ok(sys::fchmod(&folder.0, permissions(mode))?),
        // A symlink would have failed differently, so this is a real folder that its owner may not open.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            Ok(sys::chmodat(&parent.0, name, permissions(mode), AtFlags::empty())?)
        }
        Err(error) => Err(error),
    }
}

fn permissions(mode: u32) -> Mode {
    Mode::from_bits_truncate(mode as sys::RawMode)
}
