//! A command line with the paths that it names worked out.

use std::fs;
use std::path::{Path, PathBuf};

use super::path::{Access, Touch};
use super::programs::Usage;
use super::shell::{Command, Folders, MAX_PATH_BYTES, Script, Word};
use super::wildcard::{Wildcard, listed};

/// How many path components one line may have the gate look up, and how many folder entries list.
const MAX_LOOKUPS: usize = 50_000;
const MAX_ENTRIES: usize = 2_000;
const DEVICES: &str = "/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/zero /dev/random /dev/urandom /dev/fd/63";

#[derive(Debug)]
pub struct Line {
    pub text: String,
    pub commands: Vec<Examined>,
    pub redirections: Vec<Touch>,
    pub unparsed: bool,
    pub indirect: bool,
    pub runs_download: bool,
}

#[derive(Debug)]
pub struct Examined {
    pub command: Command,
    pub usage: Usage,
    pub touches: Vec<Touch>,
}

impl Line {
    pub fn read(text: &str, cwd: &Path, home: &Path) -> Self {
        let script = Script::read(text, cwd, home);
        let mut finder = Finder { lookups_left: MAX_LOOKUPS, entries_left: MAX_ENTRIES, is_sure: true };
        let commands = script.commands.into_iter().map(|command| finder.examine(command)).collect();
        let redirections = (script.redirections.iter())
            .flat_map(|redirection| finder.touches(&redirection.target, redirection.access, &redirection.folders))
            .collect();
        Self {
            text: text.trim().to_owned(),
            commands,
            redirections,
            unparsed: script.unparsed || finder.lookups_left == 0,
            indirect: script.indirect,
            runs_download: script.runs_download,
        }
    }

    pub fn touches(&self) -> impl Iterator<Item = &Touch> {
        self.commands.iter().flat_map(|examined| &examined.touches).chain(&self.redirections)
    }

    pub fn has_acting_command(&self) -> bool {
        self.commands.iter().any(|examined| !examined.usage.read_only && !examined.command.transparent)
    }

    pub fn is_read_only(&self) -> bool {
        !self.unparsed
            && !self.indirect
            && !self.has_acting_command()
            && !self.redirections.iter().any(|touch| touch.access.changes())
    }
}

/// A path that a word stands for.
struct Found {
    path: PathBuf,
    /// Its folder's listing shows that it is no symlink.
    is_plain: bool,
}

/// Turns words into paths, within a budget.
struct Finder {
    lookups_left: usize,
    entries_left: usize,
    /// Every path of the present command was found.
    is_sure: bool,
}

impl Finder {
    fn spend(&mut self, lookups: usize) -> bool {
        self.lookups_left = self.lookups_left.saturating_sub(lookups);
        self.lookups_left > 0
    }

    fn examine(&mut self, command: Command) -> Examined {
        let mut usage = Usage::of(&command);
        let mut folders = command.folders.clone();
        for folder in &usage.folders {
            if self.spend(folders.lookups_to_enter(folder)) {
                folders = folders.entering(folder);
            }
        }
        self.is_sure = folders.complete;
        let mut touches = Vec::new();
        for (word, access) in &usage.operands {
            touches.extend(self.touches(word, *access, &folders));
        }
        if !usage.takes_text && !command.transparent && command.program() != "cd" {
            touches.extend(self.touches(&Word::exact("."), Access::Read, &folders));
        }
        // A glob such as `-*` can turn into any flag.
        let hides_flag = |word: &Word| word.glob.is_some() && word.text.starts_with('-') && !word.text.contains('=');
        usage.read_only &= self.is_sure && !command.arguments().iter().any(hides_flag);
        Examined { command, usage, touches }
    }

    fn touches(&mut self, word: &Word, access: Access, folders: &Folders) -> Vec<Touch> {
        if word.text.is_empty() || word.text.len() > MAX_PATH_BYTES || listed(DEVICES, &word.text) {
            return Vec::new();
        }
        let mut touches = Vec::new();
        for folder in &folders.possible {
            let mut paths = word.glob.as_deref().map(|glob| self.matches(glob, folder)).unwrap_or_default();
            if paths.is_empty() {
                paths.push(Found { path: PathBuf::from(&word.text), is_plain: false });
            }
            // The matches in one folder come together, so it is resolved once.
            let mut last_parent: Option<(&Path, Touch)> = None;
            for Found { path, is_plain } in &paths {
                if !self.spend(folder.iter().chain(path).count()) {
                    return touches;
                }
                let Some((parent, name)) = path.parent().zip(path.file_name()).filter(|_| *is_plain) else {
                    touches.push(Touch::new(folder, path, access));
                    continue;
                };
                last_parent.take_if(|(last, _)| *last != parent);
                let (_, parent) = last_parent.get_or_insert_with(|| (parent, Touch::new(folder, parent, Access::Read)));
                touches.push(parent.entry(name, access));
            }
        }
        touches.dedup();
        touches
    }

    /// The paths that a glob stands for now. Any of them may be a symlink or a denied file.
    fn matches(&mut self, glob: &str, folder: &Path) -> Vec<Found> {
        self.is_sure &= !glob.contains("**") && !glob.contains("[:") && !glob.contains("[=") && !glob.contains("[.");
        let mut paths =
            vec![Found { path: PathBuf::from(if glob.starts_with('/') { "/" } else { "" }), is_plain: false }];
        // An empty component keeps a final slash, which leads through a symlink.
        for component in glob.split('/') {
            let pattern = Wildcard::file_name(component);
            if let Some(name) = pattern.literal() {
                for found in &mut paths {
                    found.path.push(&name);
                    found.is_plain &= name.is_empty();
                }
                continue;
            }
            let shows_hidden = component.starts_with('.');
            // Older shells let `.*` match `..`.
            self.is_sure &= !(shows_hidden && pattern.matches(".."));
            let mut matched = Vec::new();
            for Found { path, .. } in &paths {
                for entry in fs::read_dir(folder.join(path)).into_iter().flatten().flatten().take(self.entries_left) {
                    self.entries_left -= 1;
                    let name = entry.file_name();
                    let text = name.to_string_lossy();
                    if (shows_hidden || !text.starts_with('.')) && pattern.matches(&text) {
                        self.is_sure &= !text.starts_with('-');
                        let is_plain = entry.file_type().is_ok_and(|kind| !kind.is_symlink());
                        matched.push(Found { path: path.join(&name), is_plain });
                    }
                }
            }
            self.is_sure &= self.entries_left > 0;
            paths = matched;
        }
        paths
    }
}
