//! Reading and saving a text file, without changing a byte that the user did not change.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;

use belay_model::{Code, Problem, Result, TextFile, limits};
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag};

use super::guard::Place;

const BOM: &str = "\u{FEFF}";

/// Two saves of the same version must not both pass the check.
static SAVING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

pub fn read(place: &Place) -> Result<TextFile> {
    whole(place).map(|text| described(&text))
}

pub fn write(place: &Place, file: &TextFile) -> Result<TextFile> {
    if file.text.len() > limits::TEXT_FILE_BYTES {
        return Err(too_large(place));
    }
    let _saving = SAVING.lock();
    let old = if place.real.exists() { Some(whole(place)?) } else { None };
    if old.as_deref().map(version) != file.version {
        let why = match (&old, &file.version) {
            (Some(_), None) => "exists already",
            (Some(_), Some(_)) => "has changed on disk",
            (None, _) => "was deleted on disk",
        };
        return Err(Problem::conflict(format!("{} {why}", place.name), "read it again, and save with that version"));
    }
    let text = old.map_or_else(|| file.text.clone(), |old| in_the_manner_of(&old, &file.text));
    replace(place, &text).map_err(|error| place.problem(&error))?;
    Ok(described(&text))
}

fn whole(place: &Place) -> Result<String> {
    let not_text =
        |what: &str| Problem::invalid(format!("{} is {what}", place.name), "open it with a tool that is made for it");
    let file = place.real.metadata().map_err(|error| place.problem(&error))?;
    if !file.is_file() {
        return Err(not_text("not a regular file"));
    }
    if file.len() > limits::TEXT_FILE_BYTES as u64 {
        return Err(too_large(place));
    }
    let text = fs::read_to_string(&place.real).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => not_text("not UTF-8 text"),
        _ => place.problem(&error),
    })?;
    if text.contains('\0') { Err(not_text("a binary file")) } else { Ok(text) }
}

fn described(text: &str) -> TextFile {
    TextFile { text: text.strip_prefix(BOM).unwrap_or(text).to_owned(), version: Some(version(text)) }
}

fn version(text: &str) -> String {
    format!("{:.24x}", Sha256::digest(text))
}

/// Gives `new` the byte order mark of `old`, each kept line its own line end, and the others the commoner one.
fn in_the_manner_of(old: &str, new: &str) -> String {
    let (bom, old) = old.strip_prefix(BOM).map_or(("", old), |old| (BOM, old));
    // A second mark is part of the text.
    let new = new.strip_prefix(bom).filter(|_| !old.starts_with(BOM)).unwrap_or(new);
    let (all, carried) = (old.matches('\n').count(), old.matches("\r\n").count());
    if all == 0 {
        return format!("{bom}{new}");
    }
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut ends = vec![if carried * 2 > all { "\r\n" } else { "\n" }; new_lines.len()];
    if carried > 0 && carried < all {
        let ended: Vec<_> = old.split_inclusive('\n').collect();
        let same = similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
        for (old, new) in
            same.iter().filter(|op| op.tag() == DiffTag::Equal).flat_map(|op| op.old_range().zip(op.new_range()))
        {
            ends[new] = Some(&ended[old][old_lines[old].len()..]).filter(|end| !end.is_empty()).unwrap_or(ends[new]);
        }
    }
    if let Some(last) = ends.last_mut().filter(|_| !new.ends_with('\n')) {
        *last = "";
    }
    [bom].into_iter().chain(new_lines.into_iter().zip(ends).flat_map(|(line, end)| [line, end])).collect()
}

fn replace(place: &Place, text: &str) -> io::Result<()> {
    let folder = place.real.parent().ok_or(ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    if let Ok(old) = place.real.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&place.real).map(drop).map_err(|failure| failure.error)
}

fn too_large(place: &Place) -> Problem {
    let message = format!("{} is over the editor's limit of {} MB", place.name, limits::TEXT_FILE_BYTES >> 20);
    Problem::new(Code::TooLarge, message, "open it in another editor")
}

#[cfg(test)]
mod tests {
    use super::in_the_manner_of;

    #[test]
    fn a_save_keeps_the_files_manner() {
        for (old, typed, saved) in [
            ("\u{FEFF}a\r\nb\r\n", "a\nx\nb\n", "\u{FEFF}a\r\nx\r\nb\r\n"),
            ("a\r\nb", "a\r\nb\r\nc", "a\r\nb\r\nc"),
            ("a\nb\r\nc\nd\n", "x\nb\nc\nd\n", "x\nb\r\nc\nd\n"),
            ("a\rb\n", "a\rb\npasted\r\n", "a\rb\npasted\n"),
            ("", "a\r\n", "a\r\n"),
            ("a\n", "", ""),
            ("\u{FEFF}\u{FEFF}a", "\u{FEFF}b", "\u{FEFF}\u{FEFF}b"),
        ] {
            assert_eq!(in_the_manner_of(old, typed), saved);
        }
    }
}
