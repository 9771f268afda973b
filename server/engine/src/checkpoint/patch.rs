//! A span's changes in git's patch format.

use std::io::{self, Write};
use std::ops::Range;

use belay_model::{OrProblem, Result, Side, Span};
use gix::bstr::ByteSlice;
use gix::quote::ansi_c;
use gix::zlib::{Compression, stream::deflate};

use super::lines::{self, LineDiff};
use super::path::RelPath;
use super::renames::{self, FilePair};
use super::rope::Rope;
use super::version::Version;

impl Rope {
    /// A patch for `git apply`, without private files. As in git's own, paths start at the top of the repository.
    pub fn patch(&self, span: Span) -> Result<Vec<u8>> {
        let history = self.history()?;
        let prefix = history.start.as_ref().map(|start| start.prefix.clone()).unwrap_or_default();
        let pairs = renames::pair(self.objects(), self.net_changes(&history, span)?)?;
        let mut patch = Vec::new();
        for FilePair { change, from } in pairs.iter().filter(|pair| !pair.change.private) {
            let file = |path: &RelPath, version| -> Result<File> {
                Ok(File { path: prefix.join(path.as_bytes()), version, bytes: self.objects().content(version)? })
            };
            let (old, new) =
                (file(from.as_ref().unwrap_or(&change.path), change.before)?, file(&change.path, change.after)?);
            let written = match (old.version, new.version) {
                // The format cannot say that a file became a link.
                (Version::File { .. }, Version::Link { .. }) | (Version::Link { .. }, Version::File { .. }) => {
                    let nothing = file(&change.path, Version::Absent)?;
                    write_file(&mut patch, &old, &nothing).and_then(|()| write_file(&mut patch, &nothing, &new))
                }
                _ => write_file(&mut patch, &old, &new),
            };
            written.or_could_not("write the patch")?;
        }
        Ok(patch)
    }
}

/// One side of a file's patch.
struct File {
    path: RelPath,
    version: Version,
    bytes: Vec<u8>,
}

impl File {
    fn quoted(&self, side: &str) -> String {
        ansi_c::quote([side.as_bytes(), self.path.as_bytes()].concat().as_bstr()).to_string()
    }

    fn label(&self, side: &str) -> String {
        match self.version.blob() {
            None => "/dev/null".into(),
            // The tab tells a reader where a name with spaces ends.
            Some(_) if self.path.as_bytes().contains(&b' ') => self.quoted(side) + "\t",
            Some(_) => self.quoted(side),
        }
    }
}

fn write_file(out: &mut Vec<u8>, old: &File, new: &File) -> io::Result<()> {
    let (modes, blobs) = ((old.version.git_mode(), new.version.git_mode()), (old.version.blob(), new.version.blob()));
    let Some(hash) = blobs.0.or(blobs.1).map(|blob| blob.0.kind()) else { return Ok(()) };
    if old.path == new.path && modes.0 == modes.1 && blobs.0 == blobs.1 {
        // Only permissions that git does not keep have changed.
        return Ok(());
    }
    writeln!(out, "diff --git {} {}", old.quoted("a/"), new.quoted("b/"))?;
    let mut same_mode = String::new();
    match modes {
        (None, Some(mode)) => writeln!(out, "new file mode {mode}")?,
        (Some(mode), None) => writeln!(out, "deleted file mode {mode}")?,
        (Some(was), Some(is)) if was != is => writeln!(out, "old mode {was}\nnew mode {is}")?,
        (mode, _) => same_mode = format!(" {}", mode.unwrap_or_default()),
    }
    if old.path != new.path {
        writeln!(out, "rename from {}\nrename to {}", old.quoted(""), new.quoted(""))?;
    }
    if blobs.0 != blobs.1 {
        let [was, is] = [blobs.0, blobs.1].map(|blob| blob.map_or(hash.null(), |blob| blob.0));
        writeln!(out, "index {was}..{is}{same_mode}")?;
    }
    if old.bytes == new.bytes {
        Ok(())
    } else if lines::is_binary(&old.bytes) || lines::is_binary(&new.bytes) {
        writeln!(out, "GIT binary patch")?;
        write_literal(out, &new.bytes)?;
        write_literal(out, &old.bytes)
    } else {
        writeln!(out, "--- {}\n+++ {}", old.label("a/"), new.label("b/"))?;
        write_hunks(out, &LineDiff::new(&old.bytes, &new.bytes))
    }
}

fn write_hunks(out: &mut Vec<u8>, diff: &LineDiff) -> io::Result<()> {
    let range = |lines: &Range<usize>| match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    };
    for hunk in diff.hunks() {
        writeln!(out, "@@ -{} +{} @@", range(&hunk.old), range(&hunk.new))?;
        for (side, line) in hunk.lines {
            out.push(match side {
                Side::Both => b' ',
                Side::Old => b'-',
                Side::New => b'+',
            });
            out.extend(line);
            if !line.ends_with(b"\n") {
                out.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    Ok(())
}

/// A whole file, deflated, in git's base 85: each line is a letter for its length, then up to 52 bytes.
fn write_literal(out: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
    const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    const LETTERS_START: usize = 10;
    let mut deflated = deflate::Write::new(Vec::new(), Compression::BEST_SPEED);
    deflated.write_all(bytes)?;
    deflated.flush()?;
    writeln!(out, "literal {}", bytes.len())?;
    for line in deflated.into_inner().chunks(52) {
        out.push(DIGITS[LETTERS_START + line.len() - 1]);
        for group in line.chunks(4) {
            let mut word = [0; 4];
            word[..group.len()].copy_from_slice(group);
            let word = u32::from_be_bytes(word);
            out.extend((0..5).rev().map(|place| DIGITS[(word / 85_u32.pow(place) % 85) as usize]));
        }
        out.push(b'\n');
    }
    writeln!(out)
}
