//! Folders: listing, renaming and deleting.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use belay_model::{FileEntry, Folder, Result};

use super::guard::{Place, Root};
use super::search::walker;
use crate::checkpoint::is_placeholder_at;

pub fn browse(folder: &Path) -> Result<(Folder, Vec<Folder>)> {
    let describe = |path: &Path| Folder { path: path.display().to_string(), is_repository: path.join(".git").exists() };
    let entries = entries(&Place { real: folder.to_owned(), name: folder.display().to_string() })?;
    let inside = entries.iter().filter(|entry| entry.is_folder && !entry.name.starts_with('.'));
    Ok((describe(folder), inside.map(|entry| describe(&folder.join(&entry.name))).collect()))
}

pub fn list(root: &Root, place: &Place) -> Result<Vec<FileEntry>> {
    let kept = walker(&place.real).max_depth(Some(1)).build().flatten().filter(|entry| entry.depth() == 1);
    let kept: HashSet<_> = kept.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    Ok(entries(place)?
        .into_iter()
        .filter(|entry| entry.is_folder || !is_placeholder_at(&root.path, &place.real.join(&entry.name)))
        .map(|entry| FileEntry { is_ignored: !kept.contains(&entry.name), ..entry })
        .collect())
}

fn entries(place: &Place) -> Result<Vec<FileEntry>> {
    let entry = |entry: fs::DirEntry| FileEntry {
        name: entry.file_name().to_string_lossy().into_owned(),
        is_folder: entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir())),
        is_ignored: false,
    };
    let all = fs::read_dir(&place.real).map_err(|error| place.problem(&error))?;
    let mut entries: Vec<_> = all.flatten().map(entry).filter(|entry| entry.name != ".git").collect();
    entries.sort_by_cached_key(|entry| (!entry.is_folder, entry.name.to_lowercase()));
    Ok(entries)
}

pub fn rename(from: &Place, to: &Place) -> Result<()> {
    from.real.symlink_metadata().map_err(|error| from.problem(&error))?;
    if to.real.symlink_metadata().is_ok() {
        return Err(to.problem(&ErrorKind::AlreadyExists.into()));
    }
    let moved = to.real.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(&from.real, &to.real));
    moved.map_err(|error| to.problem(&error))
}

pub fn delete(place: &Place) -> Result<()> {
    let remove = |entry: fs::Metadata| {
        if entry.is_dir() { fs::remove_dir_all(&place.real) } else { fs::remove_file(&place.real) }
    };
    place.real.symlink_metadata().and_then(remove).map_err(|error| place.problem(&error))
}
