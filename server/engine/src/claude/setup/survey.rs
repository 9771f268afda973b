//! Lists what trusting a folder would add to its runs, by reading files and running nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use belay_model::{Addition, AdditionKind, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::environment::Secrets;
use super::fingerprint::Fingerprint;
use super::provider::{HELPERS, is_carried, is_provider_variable};
use super::repository::Repository;
use super::settings_file::{
    Scope, SettingsFile, SettingsFiles, entries, front_matter, read_json, read_text, state_file,
};
use crate::Host;

/// Settings that run something or choose what runs, beside hooks, plugins, `env` and the credential helpers.
const EXECUTING: &[&str] = &[
    "additionalMarketplaces",
    "customHeadersHelper",
    "extraKnownMarketplaces",
    "fileSuggestion",
    "otelHeadersHelper",
    "pluginConfigs",
    "processWrapper",
    "statusLine",
    "subagentStatusLine",
];

/// What makes a skill's folder a plugin that runs things.
const PLUGIN_FILES: &[&str] = &[".claude-plugin/plugin.json", ".lsp.json", ".mcp.json", "hooks/hooks.json"];

/// Bounds the walk through folders of commands, which may link to themselves.
const MAX_DEPTH: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Survey {
    pub additions: Vec<Addition>,
    /// Changes with what executes: hooks, MCP servers, plugins, `env`, helpers, and the scripts that they name.
    pub fingerprint: String,
}

/// The MCP servers in a file. `.claude.json` also describes the user's login, which is never parsed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct McpFile {
    mcp_servers: Value,
    projects: BTreeMap<PathBuf, McpFile>,
}

struct Surveyor<'a> {
    additions: Vec<Addition>,
    fingerprint: Fingerprint<'a>,
    secrets: Vec<String>,
}

pub fn survey(host: &Host, workspace: &Path) -> Result<Survey> {
    let repository = Repository::around(workspace);
    let files = SettingsFiles::read(host, workspace, repository.as_ref())?;
    let secrets = Secrets::among(host, files.all(), &[]).values;
    let mut surveyor = Surveyor { additions: Vec::new(), fingerprint: Fingerprint::new(workspace), secrets };

    let top = repository.as_ref().map_or(workspace, |repository| &repository.top);
    for folder in workspace.ancestors() {
        let config_dir = Some(folder.join(".claude")).filter(|it| *it != host.claude_config_dir);
        surveyor.instructions(folder);
        config_dir.iter().for_each(|config_dir| surveyor.instructions(config_dir));
        if let Some(config_dir) = config_dir.filter(|_| folder.starts_with(top)) {
            surveyor.extensions(&config_dir, Scope::Project)?;
        }
        let path = folder.join(".mcp.json");
        surveyor.servers(&read_json(&path)?, &path)?;
    }
    surveyor.instructions(&host.claude_config_dir);
    surveyor.extensions(&host.claude_config_dir, Scope::User)?;
    files.all().try_for_each(|file| surveyor.settings(file))?;

    let path = state_file(host);
    let state: McpFile = read_json(&path)?;
    surveyor.servers(&state, &path)?;
    let checkout = repository.as_ref().map_or(workspace, Repository::main_checkout);
    for project in [workspace, checkout].iter().filter_map(|folder| state.projects.get(*folder)) {
        surveyor.servers(project, &path)?;
    }
    Ok(Survey { additions: surveyor.additions, fingerprint: surveyor.fingerprint.finish() })
}

impl Surveyor<'_> {
    fn note(&mut self, kind: AdditionKind, name: &str, source: &Path) {
        let name = self.secrets.iter().fold(name.to_owned(), |name, secret| name.replace(secret, "[redacted]"));
        // The folder's author chose this text, and a terminal would obey its escape sequences.
        let printable = |text: &str| text.replace(char::is_control, " ");
        let addition = Addition { kind, name: printable(&name), source: printable(&source.to_string_lossy()) };
        if !self.additions.contains(&addition) {
            self.additions.push(addition);
        }
    }

    fn note_executing(&mut self, kind: AdditionKind, name: &str, source: &Path, declaration: &Value) -> Result<()> {
        self.note(kind, name, source);
        self.fingerprint.add(&format!("{kind} {name:?}"), declaration)
    }

    fn instructions(&mut self, folder: &Path) {
        for name in ["CLAUDE.md", "CLAUDE.local.md"] {
            if folder.join(name).is_file() {
                self.note(AdditionKind::Instructions, name, &folder.join(name));
            }
        }
    }

    /// The rules, skills, commands and agents in a `.claude` folder.
    fn extensions(&mut self, config_dir: &Path, scope: Scope) -> Result<()> {
        let mut found = Vec::new();
        for (kind, folder) in [
            (AdditionKind::Instructions, "rules"),
            (AdditionKind::Command, "commands"),
            (AdditionKind::Agent, "agents"),
        ] {
            let files = markdown_files(&config_dir.join(folder), MAX_DEPTH);
            found.extend(files.into_iter().map(|(name, path)| (kind, name, path)));
        }
        for (name, folder) in children(&config_dir.join("skills")) {
            for path in PLUGIN_FILES.iter().map(|file| folder.join(file)).filter(|path| path.is_file()) {
                self.note_executing(AdditionKind::Plugin, &name, &path, &read_json::<Map<_, _>>(&path)?.into())?;
            }
            found.extend(
                Some(folder.join("SKILL.md")).filter(|it| it.is_file()).map(|path| (AdditionKind::Skill, name, path)),
            );
        }
        for (kind, name, path) in found {
            let works_isolated = scope == Scope::User && matches!(kind, AdditionKind::Skill | AdditionKind::Command);
            if !works_isolated {
                self.note(kind, &name, &path);
            }
            if let Some(block) = executing_front_matter(&read_text(&path)?) {
                self.note_executing(
                    AdditionKind::Hook,
                    &format!("declared by the {kind} {name}"),
                    &path,
                    &block.into(),
                )?;
            }
        }
        Ok(())
    }

    fn servers(&mut self, file: &McpFile, path: &Path) -> Result<()> {
        for (name, server) in entries(&file.mcp_servers) {
            self.note_executing(AdditionKind::McpServer, &format!("{name}: {}", action(server)), path, server)?;
        }
        Ok(())
    }

    fn settings(&mut self, file: &SettingsFile) -> Result<()> {
        let (path, is_user) = (&file.path, file.scope == Scope::User);
        for (event, groups) in entries(&file.json["hooks"]) {
            for group in groups.as_array().into_iter().flatten() {
                for hook in group["hooks"].as_array().into_iter().flatten() {
                    let name = format!("{event}: {}", action(hook));
                    self.note_executing(AdditionKind::Hook, &name, path, &json!([group["matcher"], hook]))?;
                }
            }
        }
        for (name, enabled) in entries(&file.json["enabledPlugins"]).filter(|(_, enabled)| **enabled != false) {
            self.note_executing(AdditionKind::Plugin, name, path, enabled)?;
        }
        // What an isolated run takes from the user as well is no addition, and a new key is no reason to ask again.
        for (name, value) in file.variables().filter(|(name, _)| !(is_user && is_provider_variable(name))) {
            self.note_executing(AdditionKind::Variable, name, path, &json!([format!("{:?}", file.scope), value]))?;
        }
        for (key, value) in entries(&file.json).filter(|(key, _)| !(is_user && is_carried(key))) {
            if EXECUTING.contains(&key) || HELPERS.contains(&key) {
                self.note_executing(AdditionKind::Setting, key, path, value)?;
            }
        }
        file.strings("/permissions/allow").for_each(|rule| self.note(AdditionKind::AllowRule, rule, path));
        for host in file.strings("/sandbox/network/allowedDomains") {
            self.note(AdditionKind::Setting, &format!("the sandbox reaches {host}"), path);
        }
        Ok(())
    }
}

/// What a hook or a server does: its command line, or its address without credentials, path or query.
fn action(declaration: &Value) -> String {
    if let Some(url) = declaration["url"].as_str() {
        let authority = url.split_once("://").map_or(url, |(_, rest)| rest).split(['/', '?', '#']).next();
        return authority.and_then(|it| it.rsplit('@').next()).unwrap_or_default().to_owned();
    }
    let program = declaration.get("command").unwrap_or(&declaration["type"]);
    let words = std::iter::once(program).chain(declaration["args"].as_array().into_iter().flatten());
    words.filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
}

/// The `hooks` and `mcpServers` blocks in the front matter of a Markdown file.
fn executing_front_matter(text: &str) -> Option<String> {
    let mut inside = false;
    let block = front_matter(text).filter(|line| {
        // Only a plain key ends a block, so that YAML in any other style errs towards being counted.
        inside &= !line.starts_with(char::is_alphabetic);
        inside |=
            ["hooks", "mcpServers"].iter().any(|key| line.replace(['"', '\'', ' '], "").contains(&format!("{key}:")));
        inside
    });
    Some(block.collect::<Vec<_>>().join("\n")).filter(|block| !block.is_empty())
}

/// Each with the name that the CLI gives it: `git/push.md` is `git:push`.
fn markdown_files(folder: &Path, depth: usize) -> Vec<(String, PathBuf)> {
    let mut files = Vec::new();
    for (name, path) in children(folder) {
        if let Some(stem) = name.strip_suffix(".md").filter(|_| path.is_file()) {
            files.push((stem.to_owned(), path));
        } else if depth > 0 {
            files.extend(
                markdown_files(&path, depth - 1).into_iter().map(|(rest, path)| (format!("{name}:{rest}"), path)),
            );
        }
    }
    files
}

fn children(folder: &Path) -> BTreeMap<String, PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path())).collect()
}
