//! Turns a run's options, the user's configuration and the folder's trust into a launch and a gate.

use std::path::{Path, PathBuf};

use belay_model::{Attendance, FolderTrust, Level, Problem, Result, RunOptions, Sandbox, TrustState};

use crate::claude::setup::Setup;
use crate::claude::{Bounds, Launch};
use crate::gate::{Gate, Places, Rule};
use crate::{Config, Engine, Host};

pub struct Policy {
    pub launch: Launch,
    pub level: Level,
    pub config: Config,
    /// Present if the folder is, or was, trusted.
    pub trust: Option<FolderTrust>,
    /// Why commands run without the sandbox, though nobody turned it off.
    pub no_sandbox: Option<Problem>,
    allow: Vec<Rule>,
    saved_allow: Vec<Rule>,
    deny: Vec<Rule>,
}

impl Policy {
    /// `options.cwd` is the user's folder. The agent works there, or in `worktree`.
    pub async fn new(engine: &Engine, options: &RunOptions, worktree: Option<&Path>) -> Result<Self> {
        let config = Config::load(&engine.host)?;
        let cwd = options
            .cwd
            .as_deref()
            .ok_or_else(|| Problem::invalid("no folder was given", "set `cwd` to the workspace"))?;
        let cwd = real_folder(&engine.host, cwd)?;
        let folder = real_folder(&engine.host, &worktree.map_or(cwd.as_str().into(), Path::to_string_lossy))?;
        let added = options.add_dir.iter().map(|folder| real_folder(&engine.host, folder).map(PathBuf::from));
        let added = added.collect::<Result<_>>()?;

        let allow = rules(&options.allow)?;
        let deny = [config.deny.clone(), rules(&options.deny)?].concat();
        let saved: Vec<_> = engine.store.saved_rules(Some(&cwd)).await?.into_iter().map(|saved| saved.rule).collect();
        let saved_allow = [config.allow.clone(), rules(&saved)?].concat();

        let asked = match options.sandbox {
            // A sealed agent runs no commands.
            None | Some(Sandbox::Os) if options.sealed => Some(Sandbox::Off),
            asked => asked.or(config.defaults.sandbox),
        };
        let no_sandbox = if matches!(asked, None | Some(Sandbox::Os)) { engine.sandbox().await } else { None };
        let sandbox = match (asked, &no_sandbox) {
            (Some(Sandbox::Os), Some(problem)) => return Err(problem.clone()),
            (None, Some(_)) => Sandbox::Off,
            (asked, _) => asked.unwrap_or(Sandbox::Os),
        };

        let trust = match engine.store.trusted_fingerprint(&cwd).await? {
            Some(Some(_)) if !options.sealed => Some(engine.survey(&cwd).await?.0),
            _ => None,
        };
        let mut env = super::variables::merged(&config.env, &options.env)?;
        env.extend(options.teams.then(|| ("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS".to_owned(), "1".to_owned())));
        let launch = Launch {
            bounds: Bounds::new(&engine.host, &config, options, sandbox)?,
            added,
            sandbox,
            allowed_hosts: config.sandbox.hosts.clone(),
            trusted: trust.as_ref().is_some_and(|trust| trust.state == TrustState::Trusted),
            auth: options.auth.or(config.defaults.auth),
            deny: deny.iter().map(Rule::to_string).collect(),
            env,
            model: options.model.clone().or(config.defaults.model.clone()).filter(|model| model != "default"),
            effort: options.effort.or(config.defaults.effort),
            max_turns: options.max_turns,
            versions: Launch::versions(&engine.host, folder.as_ref()),
            folder: folder.into(),
        };
        let level = options.mode.unwrap_or(Level::Locked);
        let policy = Self { launch, level, config, trust, no_sandbox, allow, saved_allow, deny };
        policy.permits(level)?;
        Ok(policy)
    }

    /// `auto` runs commands unasked, so it needs the sandbox or the user's word that they want none.
    pub fn permits(&self, level: Level) -> Result<()> {
        match &self.no_sandbox {
            Some(problem) if level == Level::Auto => Err(Problem::unavailable(
                format!("`auto` needs the sandbox, and {}", problem.message),
                format!("{}; or set `sandbox` to `off` to run commands with no boundary", problem.hint),
            )),
            _ => Ok(()),
        }
    }

    pub fn gate(&self, host: &Host, setup: &Setup, attendance: Attendance) -> Gate {
        // A rule in claude's settings that Belay cannot read is still enforced by the CLI if it denies.
        let readable = |rules: &[String]| rules.iter().filter_map(|rule| rule.parse().ok()).collect();
        Gate {
            level: self.level,
            attended: attendance == Attendance::Attended,
            sandboxed: self.launch.sandbox == Sandbox::Os,
            contained: self.launch.sandbox == Sandbox::Container,
            places: Places {
                workspace: self.launch.folder.clone(),
                home: host.home.clone(),
                data_dir: host.data_dir.clone(),
                claude_config_dir: host.claude_config_dir.clone(),
                added: self.launch.added.clone(),
                readable: setup.readable.clone(),
                writable: setup.writable.clone(),
            },
            deny: [self.deny.clone(), readable(&setup.deny)].concat(),
            allow: self.allow.clone(),
            saved_allow: [self.saved_allow.clone(), readable(&setup.allow)].concat(),
        }
    }
}

pub fn rules(texts: &[String]) -> Result<Vec<Rule>> {
    texts.iter().map(|text| text.parse()).collect()
}

/// The real path of a folder that an agent may work in. `~` stands for the home folder.
pub fn real_folder(host: &Host, folder: &str) -> Result<String> {
    let refuse = |why: &str, hint: &str| Problem::invalid(format!("{folder:?} {why}"), hint);
    let path = Path::new(folder).strip_prefix("~").map_or_else(|_| folder.into(), |rest| host.home.join(rest));
    if !path.is_absolute() {
        return Err(refuse("is not a full path", "give the folder's path from `/` or `~`"));
    }
    let real = path.canonicalize().ok().filter(|real| real.is_dir());
    let real = real.ok_or_else(|| refuse("is not a folder", "check the path, or create the folder"))?;
    if host.data_dir.canonicalize().is_ok_and(|data_dir| real.starts_with(data_dir)) {
        return Err(refuse("is in Belay's data folder", "choose another folder"));
    }
    real.into_os_string().into_string().map_err(|_| refuse("leads to a name that is not UTF-8", "rename that folder"))
}
