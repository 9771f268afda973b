//! How an agent is launched: its flags, and what it must say of itself before it is used.

use std::fs::Metadata;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use belay_model::{Auth, Claude, Effort, Level, Offer, Problem, Result, Sandbox};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Bounds;
use super::message::text;
use super::outgoing::permission_mode;
use super::setup::{Setup, SetupOptions};
use crate::proxy::Door;
use crate::{Host, gate};

/// The version on which every fact that Belay relies on is tested.
const TESTED_VERSION: &str = "2.1.358";

/// Everything that is fixed when an agent starts. Agents with equal launches are interchangeable.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub folder: PathBuf,
    pub added: Vec<PathBuf>,
    pub sandbox: Sandbox,
    pub allowed_hosts: Vec<String>,
    pub trusted: bool,
    pub auth: Option<Auth>,
    pub deny: Vec<String>,
    pub env: Vec<(String, String)>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub max_turns: Option<NonZeroU32>,
    pub bounds: Bounds,
    /// When the CLI and the settings that it reads last changed.
    pub versions: Vec<Option<SystemTime>>,
}

/// A place in the agent's conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Anchor {
    /// Before anything was said.
    #[default]
    Start,
    /// Just after one message of a session.
    After { session: String, message: String },
    /// Wherever a session ends.
    End { session: String },
}

impl Anchor {
    pub fn session(&self) -> Option<&str> {
        match self {
            Self::Start => None,
            Self::After { session, .. } | Self::End { session } => Some(session),
        }
    }

    /// The same place in a copy of its session.
    pub fn in_session(mut self, copy: &str) -> Self {
        if let Self::After { session, .. } | Self::End { session } = &mut self {
            copy.clone_into(session);
        }
        self
    }
}

impl Launch {
    pub fn versions(host: &Host, folder: &Path) -> Vec<Option<SystemTime>> {
        let own = ["settings.json", "skills", "commands"].map(|name| host.claude_config_dir.join(name));
        let folders = [".claude/settings.json", ".claude/settings.local.json"].map(|name| folder.join(name));
        let files = super::locate::locate(host).into_iter().chain(own).chain(folders);
        // While a command runs, the sandbox puts an empty file in the place of a missing one.
        let is_real = |file: &Metadata| file.is_dir() || file.len() > 0;
        files.map(|file| file.metadata().ok().filter(is_real)?.modified().ok()).collect()
    }

    /// The program to start, which is `claude` or a container's engine, once the pin is known to hold.
    pub(super) async fn program(&self, host: &Host) -> Result<PathBuf> {
        let Some(container) = &self.bounds.container else {
            let program = super::locate::locate(host)?;
            if let Some(pin) = &self.bounds.pin {
                pin.check(host, &program).await?;
            }
            return Ok(program);
        };
        container.check(host).await?;
        if let Some(pin) = &self.bounds.pin {
            pin.check_image(host, container).await?;
        }
        Ok(container.engine.clone())
    }

    pub fn setup(&self, host: &Host, own_dir: &Path, door: Option<&Door>) -> Result<Setup> {
        let mut hidden = gate::credential_stores(&host.home, &host.claude_config_dir);
        hidden.push(host.data_dir.clone());
        Setup::prepare(&SetupOptions {
            host,
            workspace: &self.folder,
            added: &self.added,
            own_dir,
            sandbox: self.sandbox,
            trusted: self.trusted,
            auth: self.auth,
            env: &self.env,
            hidden: &hidden,
            deny: &self.deny,
            allowed_hosts: &self.allowed_hosts,
            bounds: &self.bounds,
            door,
        })
    }

    pub(super) fn args(&self, from: &Anchor) -> Vec<String> {
        let duplex = "-p --input-format=stream-json --output-format=stream-json --verbose --include-partial-messages";
        let mut args: Vec<String> = duplex.split(' ').map(str::to_owned).collect();
        args.push("--permission-prompt-tool=stdio".to_owned());
        args.push(format!("--permission-mode={}", permission_mode(Level::Locked)));
        // Only a person changes the level, so the model cannot enter plan mode by itself.
        args.push(format!("--disallowedTools=EnterPlanMode,{}", gate::DISABLED_TOOLS.join(",")));
        args.extend(self.model.iter().map(|model| format!("--model={model}")));
        args.extend(self.effort.map(|effort| format!("--effort={effort}")));
        args.extend(self.max_turns.map(|turns| format!("--max-turns={turns}")));
        match from {
            Anchor::Start => {}
            Anchor::End { session } => args.push(format!("--resume={session}")),
            // A fork leaves the session whole, so that the rewind can be undone.
            Anchor::After { session, message } => args.extend([
                format!("--resume={session}"),
                format!("--resume-session-at={message}"),
                "--fork-session".to_owned(),
            ]),
        }
        args
    }
}

/// Reads the answer to `initialize`, and refuses a CLI that would not enforce the hook.
pub(super) fn greeting(program: &Path, answer: &Value, setup: &Setup) -> Result<Claude> {
    let version = text(&answer["claude_code_version"]).unwrap_or_default();
    if answer["hooks_applied"] != true || answer["hook_on_failure_supported"] != true {
        return Err(too_old(
            format!("{} {version}", program.display()).trim_end(),
            "is too old to enforce Belay's hook",
        ));
    }
    let offers = |list: &str, name: &str| {
        let offer = |it: &Value| {
            let name = setup.shown_name(it[name].as_str()?).to_owned();
            Some(Offer { name, description: text(&it["description"]).unwrap_or_default() })
        };
        answer[list].as_array().into_iter().flatten().filter_map(offer).collect()
    };
    Ok(Claude {
        path: program.display().to_string(),
        version,
        payer: payer(&answer["account"], setup),
        commands: offers("commands", "name"),
        models: offers("models", "value"),
    })
}

pub(super) fn too_old(program: &str, why: &str) -> Problem {
    Problem::unavailable(
        format!("{program} {why}"),
        format!("run `claude update`; Belay is tested with {TESTED_VERSION}"),
    )
}

fn payer(account: &Value, setup: &Setup) -> Option<String> {
    let field = |name: &str| account[name].as_str().filter(|value| *value != "none");
    if let Some(provider) = field("apiProvider").filter(|provider| *provider != "firstParty") {
        return Some(format!("your {provider} account"));
    }
    if setup.has_key || field("apiKeySource").is_some() {
        return Some("your API key".to_owned());
    }
    match (field("subscriptionType"), field("tokenSource").or(field("email"))) {
        (Some(plan), _) => Some(format!("your claude login ({plan})")),
        (None, login) => login.map(|_| "your claude login".to_owned()),
    }
}
