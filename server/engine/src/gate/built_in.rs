//! The deny rules that every run has.

use std::path::{Path, PathBuf};

use super::call::Request;
use super::line::{Examined, Line};
use super::path::{Access, Touch, lies_in, resolve, resolve_below};
use super::places::{Places, Zone};
use super::wildcard::listed;

const ESCALATORS: &str = "sudo sudoedit doas su pkexec run0";

/// Below the home folder. `.npmrc` and its like are missing because builds need the registries in them.
const CREDENTIAL_STORES: &str = ".ssh .gnupg .aws .azure .kube .config/gcloud .config/gh .config/git/credentials \
    .docker/config.json .netrc .git-credentials .pgpass .pypirc .vault-token .cargo/credentials .cargo/credentials.toml \
    .password-store .local/share/keyrings Library/Keychains .claude.json .claude/.credentials.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    pub name: &'static str,
    pub why: &'static str,
}

const ESCALATION: BuiltIn = BuiltIn { name: "built-in:privilege-escalation", why: "a run never gains privileges" };
const REMOVAL: BuiltIn =
    BuiltIn { name: "built-in:remove-root-or-home", why: "a run never removes the root or the home folder" };
const DOWNLOAD: BuiltIn =
    BuiltIn { name: "built-in:download-to-shell", why: "a download must be saved and read before it is run" };
const CREDENTIALS: BuiltIn = BuiltIn { name: "built-in:credentials", why: "keys and logins are closed to a run" };
const DATA_FOLDER: BuiltIn =
    BuiltIn { name: "built-in:data-folder", why: "Belay's own record and token are closed to a run" };
const DISABLED: BuiltIn = BuiltIn {
    name: "built-in:disabled-tool",
    why: "workflows, scheduled jobs, remote agents and the CLI's own worktrees are off",
};

/// Each built-in deny rule's name, as a decision shows it, and its reason.
pub fn built_in_rules() -> Vec<(String, &'static str)> {
    let all = [ESCALATION, REMOVAL, DOWNLOAD, CREDENTIALS, DATA_FOLDER, DISABLED];
    all.map(|rule| (rule.name.to_owned(), rule.why)).to_vec()
}

/// The files and folders that hold keys and logins. Most will not exist.
pub fn credential_stores(home: &Path, claude_config_dir: &Path) -> Vec<PathBuf> {
    let mut stores: Vec<PathBuf> = CREDENTIAL_STORES.split_whitespace().map(|store| home.join(store)).collect();
    stores.extend([".credentials.json", ".claude.json"].map(|store| claude_config_dir.join(store)));
    stores.sort();
    stores.dedup();
    stores
}

/// The rule that a request breaks, and the part of the request that breaks it, if it has parts.
pub fn broken_by(request: &Request, places: &Places) -> Option<(BuiltIn, Option<String>)> {
    match request {
        Request::Disabled => Some((DISABLED, None)),
        Request::Files(touches) => closed_path(touches.iter(), places),
        Request::Shell(line) => dangerous_command(line, places).or_else(|| closed_path(line.touches(), places)),
        _ => None,
    }
}

fn dangerous_command(line: &Line, places: &Places) -> Option<(BuiltIn, Option<String>)> {
    let by_command = line.commands.iter().find_map(|examined| {
        let escalates = listed(ESCALATORS, &examined.command.program().to_ascii_lowercase());
        let rule = if escalates { Some(ESCALATION) } else { removes_home(examined, places).then_some(REMOVAL) };
        Some((rule?, Some(examined.command.written())))
    });
    by_command.or_else(|| line.runs_download.then(|| (DOWNLOAD, Some(line.text.clone()))))
}

fn removes_home(examined: &Examined, places: &Places) -> bool {
    let holds_home = |path: &Path| lies_in(&places.home, path);
    let is_removed = |touch: &Touch| {
        touch.access == Access::Remove && [&touch.named, &touch.resolved].into_iter().any(|path| holds_home(path))
    };
    // `~/*` spares the folder itself and nothing in it.
    let mut emptied = examined.usage.operands.iter().filter(|(word, _)| word.glob.is_some()).filter_map(|(word, _)| {
        word.text.trim_end_matches('/').strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'))
    });
    let is_home =
        |path: &str| examined.command.folders.possible.iter().any(|cwd| holds_home(&resolve(cwd, Path::new(path))));
    examined.usage.removes_trees && (examined.touches.iter().any(is_removed) || emptied.any(is_home))
}

fn closed_path<'a>(touches: impl Iterator<Item = &'a Touch>, places: &Places) -> Option<(BuiltIn, Option<String>)> {
    let mut stores = credential_stores(&places.home, &places.claude_config_dir);
    // A store is often a symlink into a folder of dotfiles.
    let targets = stores.iter().filter_map(|store| store.strip_prefix(&places.home).ok());
    stores.extend(targets.map(|store| resolve_below(&places.home, store)).collect::<Vec<_>>());
    for touch in touches {
        let takes_contents = matches!(touch.access, Access::Sweep | Access::Remove);
        let reaches = |closed: &PathBuf| {
            lies_in(&touch.resolved, closed)
                || lies_in(&touch.named, closed)
                || (takes_contents && lies_in(closed, &touch.resolved))
        };
        let is_environment = touch.resolved.starts_with("/proc") && touch.resolved.ends_with("environ");
        let rule = if is_environment || stores.iter().any(reaches) {
            CREDENTIALS
        } else if reaches(&places.data_dir) && !is_lent_from_data_folder(touch, places) {
            DATA_FOLDER
        } else {
            continue;
        };
        return Some((rule, Some(places.shown(&touch.named))));
    }
    None
}

/// The run's own files, such as pasted images, may be kept in the data folder.
fn is_lent_from_data_folder(touch: &Touch, places: &Places) -> bool {
    let mut own = places.readable.iter().chain(&places.writable);
    places.zone(&touch.resolved, touch.access) == Zone::Own
        && own.any(|folder| touch.resolved.starts_with(folder) && folder.starts_with(&places.data_dir))
}
