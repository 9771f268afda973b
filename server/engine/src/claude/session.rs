//! Where the CLI keeps a session: a transcript in a project's folder, and a folder of the same name beside it.

use std::fs::{self, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use crate::Host;

const LONGEST_FOLDER_NAME: usize = 200;
/// Workflows keep their sub-agents three folders down.
const DEEPEST: usize = 4;
const SAVED_OUTPUT_BYTES: u64 = 16 << 20;

/// One of a session's files.
pub struct SessionFile {
    /// Its path in the session's folder. Empty for the transcript itself.
    pub name: String,
    pub path: PathBuf,
    /// Differs once the file has changed.
    pub stamp: String,
}

/// The CLI resumes a session from whichever project's folder holds it.
pub fn session_file(host: &Host, session: &str) -> Option<PathBuf> {
    let copies = entries(&projects(host)).map(|project| project.join(format!("{session}.jsonl")));
    // In a run's own home the agent can write, and a link of its making could lead to any file of the user's.
    let is_own = host.claude_config_dir.starts_with(crate::gate::resolve(&host.work_dir, &host.work_dir));
    let is_direct = |file: &PathBuf| file.canonicalize().is_ok_and(|real| real == *file);
    copies
        .filter(|file| file.is_file() && (!is_own || is_direct(file)))
        .max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok())
}

/// Every session's transcript.
pub fn all_transcripts(host: &Host) -> Vec<PathBuf> {
    entries(&projects(host)).flat_map(|project| transcripts_in(&project)).collect()
}

/// Older versions of the CLI keep their sub-agents among the sessions.
pub fn transcripts_in(folder: &Path) -> Vec<PathBuf> {
    let is_session = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".jsonl") && !name.starts_with("agent-") && file.is_file()
    };
    entries(folder).filter(is_session).collect()
}

/// Where `claude --resume`, started in `cwd`, lists the session from.
pub fn session_place(host: &Host, cwd: &str, session: &str) -> PathBuf {
    projects(host).join(project_name(cwd)).join(format!("{session}.jsonl"))
}

/// The transcript, then the sub-agents' transcripts and the saved tool results.
pub fn session_files(transcript: &Path) -> std::io::Result<Vec<SessionFile>> {
    let main = SessionFile { name: String::new(), path: transcript.to_owned(), stamp: stamp(&transcript.metadata()?) };
    let (folder, mut files) = (transcript.with_extension(""), vec![main]);
    let mut left: Vec<_> = entries(&folder).filter(|_| !folder.is_symlink()).map(|path| (path, 1)).collect();
    while let Some((path, depth)) = left.pop() {
        let Ok(metadata) = path.symlink_metadata() else { continue };
        let name = path.strip_prefix(&folder).ok().and_then(Path::to_str).unwrap_or_default().to_owned();
        if metadata.is_dir() && depth < DEEPEST {
            left.extend(entries(&path).map(|path| (path, depth + 1)));
        } else if metadata.is_file() && is_file_name(&name) {
            files.push(SessionFile { name, path, stamp: stamp(&metadata) });
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}

/// The path of the file that [`session_files`] calls `name`.
pub fn file_of(transcript: &Path, name: &str) -> PathBuf {
    if name.is_empty() { transcript.to_owned() } else { transcript.with_extension("").join(name) }
}

/// A long output is saved in the session's folder, and `shown` then holds only its start and the file's path.
pub fn saved_output(shown: &str, transcript: impl FnOnce() -> Option<PathBuf>) -> Option<String> {
    let line = shown.strip_prefix("<persisted-output>\n")?.lines().next()?;
    // A command can print the same words, so only the name is taken, and no link is followed.
    let name = format!("tool-results/{}", line.rsplit_once("/tool-results/")?.1);
    let path = Some(file_of(&transcript()?, &name)).filter(|_| is_file_name(&name))?;
    let mut bytes = Vec::new();
    path.symlink_metadata().ok().filter(Metadata::is_file)?;
    if path.ancestors().take(2 + name.matches('/').count()).any(Path::is_symlink) {
        return None;
    }
    fs::File::open(path).ok()?.take(SAVED_OUTPUT_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Whether `text` is safe as a file's name and as an argument.
pub fn is_session_id(text: &str) -> bool {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    is_plain && (1..=128).contains(&text.len()) && !text.starts_with('-')
}

/// Whether `name` is a text file inside a session's folder.
pub fn is_file_name(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
        && [".jsonl", ".json", ".txt"].iter().any(|end| name.ends_with(end))
}

fn projects(host: &Host) -> PathBuf {
    host.claude_config_dir.join("projects")
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn stamp(file: &Metadata) -> String {
    format!("{} {}.{}", file.len(), file.mtime(), file.mtime_nsec())
}

/// Many paths share one name, so a name is never turned back into a path.
fn project_name(cwd: &str) -> String {
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = cwd.encode_utf16().map(plain).collect();
    if name.len() <= LONGEST_FOLDER_NAME {
        return name;
    }
    let hash = cwd.encode_utf16().fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let rests = std::iter::successors(Some(hash.unsigned_abs()), |rest| Some(rest / 36).filter(|rest| *rest > 0));
    let digits: Vec<_> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{}-{}", &name[..LONGEST_FOLDER_NAME], String::from_iter(digits.iter().rev()))
}
