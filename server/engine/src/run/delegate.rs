//! What another agent may see and start. It is trusted less than a person, since its own prompt may be hostile.

use std::path::Path;

use belay_model::{
    Attendance, Code, History, Level, Message, Problem, Result, Run, RunOptions, RunQuery, Runs, Sandbox,
};

use super::policy::rules;
use super::real_folder;
use super::state::State;
use crate::gate::Rule;
use crate::{Config, Engine};

const SCAN: u32 = 200;

/// The engine, as far as another agent may use it. Its runs are unattended.
#[derive(Clone)]
pub struct Delegate {
    engine: Engine,
    /// The folder that the other agent was started in.
    folder: Option<String>,
}

impl Delegate {
    /// Desktop programs start their servers in `/` or the home folder, which nobody chose, so those grant nothing.
    pub fn new(engine: Engine, folder: Option<&Path>) -> Self {
        let home = engine.host.home.canonicalize().unwrap_or(engine.host.home.clone());
        let folder = folder.and_then(|folder| real_folder(&engine.host, folder.to_str()?).ok());
        Self { folder: folder.filter(|folder| !home.starts_with(folder)), engine }
    }

    /// The folders in and below which it may work and read.
    pub async fn workspaces(&self) -> Result<Vec<String>> {
        let host = &self.engine.host;
        let open = self.engine.store.workspaces().await?.into_iter().filter(|it| it.open).map(|it| it.path);
        let configured = Config::load(host)?.mcp.workspaces;
        let configured = configured.iter().filter_map(|folder| real_folder(host, folder).ok());
        let mut all: Vec<_> = open.chain(configured).chain(self.folder.clone()).collect();
        all.sort();
        all.dedup();
        Ok(all)
    }

    /// A run in another folder does not exist. Nor does a session that was merely imported.
    pub async fn run(&self, name: &str) -> Result<Run> {
        let found = match name {
            "last" => self.runs(RunQuery { limit: Some(1), ..RunQuery::default() }).await?.pop(),
            _ => Some(self.engine.run(name).await?),
        };
        let workspaces = self.workspaces().await?;
        found.filter(|run| !run.imported && lies_in(&run.cwd, &workspaces)).ok_or_else(|| Problem::no_run(name))
    }

    pub async fn runs(&self, query: RunQuery) -> Result<Vec<Run>> {
        let (workspaces, limit) = (self.workspaces().await?, query.limit.unwrap_or(SCAN) as usize);
        let cwd = query.cwd.map(|cwd| self.admit_folder(&cwd, &workspaces)).transpose()?;
        let (mut found, mut cursor) = (Vec::new(), query.cursor);
        while found.len() < limit {
            let page = self.engine.runs(RunQuery { cwd: cwd.clone(), cursor, limit: Some(SCAN) }).await?;
            // Imported runs come last.
            cursor = page.last().filter(|run| !run.imported).map(|run| run.id.to_string());
            found.extend(page.into_iter().filter(|run| !run.imported && lies_in(&run.cwd, &workspaces)));
            if cursor.is_none() {
                break;
            }
        }
        found.truncate(limit);
        Ok(found)
    }

    pub async fn start(&self, mut options: RunOptions) -> Result<Run> {
        let mut earlier = State::default();
        match &options.resume {
            Some(name) => {
                let run = self.run(name).await?;
                earlier = self.admit_run(&run).await?;
                options.resume = Some(run.id.to_string());
            }
            None => options.cwd = options.cwd.or(self.folder.clone()),
        }
        let lasting = earlier.options_with(options.clone());
        // The user's own default may be `off`. That is for their runs.
        if runs_commands(&lasting)? && self.sandbox_of(&lasting)? == Sandbox::Off {
            options.sandbox = Some(Sandbox::Os);
        }
        self.admit(&earlier.options_with(options.clone())).await?;
        self.engine.start(options, Attendance::Unattended).await
    }

    pub async fn send(&self, name: &str, message: Message) -> Result<Run> {
        let run = self.run(name).await?;
        self.admit_run(&run).await?;
        self.engine.send(&run.id, message, Attendance::Unattended).await
    }

    /// A message acts with the run's powers, so the run must be one that the sender could have started.
    async fn admit_run(&self, run: &Run) -> Result<State> {
        let state: State = self.engine.store.run_state(&run.id).await?;
        let refusal = |why: &str| forbid(format!("run {} {why}", run.id), "start a run of your own with coder_run");
        if run.status.is_live() && state.attendance == Attendance::Attended {
            return Err(refusal("is being driven by a person"));
        }
        let is_unsandboxed = run.sandbox == Sandbox::Off && runs_commands(&state.options)?;
        if state.options != delegable(&state.options) || state.is_verified || is_unsandboxed {
            return Err(refusal("has options that only a person can give"));
        }
        let admitted = self.admit(&state.options).await;
        admitted.map_err(|problem| refusal(&format!("has more power than MCP grants: {}", problem.message)))?;
        Ok(state)
    }

    async fn admit(&self, options: &RunOptions) -> Result<()> {
        let workspaces = self.workspaces().await?;
        for folder in options.cwd.iter().chain(&options.add_dir) {
            self.admit_folder(folder, &workspaces)?;
        }
        if options.mode == Some(Level::Auto) && !Config::load(&self.engine.host)?.mcp.allow_auto {
            let hint =
                "use `edit` with allow rules, or ask the user to set `allow_auto = true` under [mcp] in config.toml";
            return Err(forbid("the user has not enabled `auto` for MCP", hint));
        }
        if let Some(rule) = rules(&options.allow)?.iter().find(|rule| rule.reaches_out()) {
            let message = format!("the rule {rule} may reach a protected path, or leave the workspace or the sandbox");
            return Err(forbid(
                message,
                "name paths from the workspace, as in Edit(src/**), or leave this to the user",
            ));
        }
        let no_sandbox = match self.sandbox_of(options)? {
            _ if !runs_commands(options)? => None,
            Sandbox::Off => Some("it is turned off".to_owned()),
            Sandbox::Container => None,
            Sandbox::Os => self.engine.sandbox().await.map(|problem| problem.message),
        };
        no_sandbox.map_or(Ok(()), |why| {
            let hint = "allow no commands, or ask the user to run `belay health`";
            Err(Problem::unavailable(format!("commands need the sandbox, and {why}"), hint))
        })
    }

    /// A folder that is missing is refused like one that is closed, so that the disk cannot be probed.
    fn admit_folder(&self, folder: &str, workspaces: &[String]) -> Result<String> {
        real_folder(&self.engine.host, folder).ok().filter(|real| lies_in(real, workspaces)).ok_or_else(|| {
            forbid(
                format!("{folder:?} is not the full path of a folder in an open workspace"),
                "coder_history lists them; the user can open another in Belay, or list it in config.toml's [mcp] workspaces",
            )
        })
    }

    fn sandbox_of(&self, options: &RunOptions) -> Result<Sandbox> {
        Ok(options.sandbox.or(Config::load(&self.engine.host)?.defaults.sandbox).unwrap_or(Sandbox::Os))
    }
}

/// The lasting options that another agent may work under. One that is added to [`RunOptions`] is not, until it is here.
fn delegable(options: &RunOptions) -> RunOptions {
    let given = options.clone();
    RunOptions {
        cwd: given.cwd,
        add_dir: given.add_dir,
        mode: given.mode,
        allow: given.allow,
        deny: given.deny,
        sandbox: given.sandbox.filter(|sandbox| *sandbox != Sandbox::Off),
        model: given.model,
        effort: given.effort,
        teams: given.teams,
        no_capture: given.no_capture,
        max_turns: given.max_turns,
        max_budget_usd: given.max_budget_usd,
        idle_timeout: given.idle_timeout,
        json_schema: given.json_schema,
        pin: given.pin,
        ..RunOptions::default()
    }
}

fn runs_commands(options: &RunOptions) -> Result<bool> {
    Ok(options.mode == Some(Level::Auto) || rules(&options.allow)?.iter().any(Rule::is_for_commands))
}

fn lies_in(folder: &str, workspaces: &[String]) -> bool {
    workspaces.iter().any(|workspace| Path::new(folder).starts_with(workspace))
}

fn forbid(message: impl Into<String>, hint: &str) -> Problem {
    Problem::new(Code::Forbidden, message, hint)
}
