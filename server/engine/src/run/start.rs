//! Starting a run, or giving a stored one new options, and having an agent ready for its next turn.

use belay_model::{
    Attendance, Level, Message, OrProblem, Problem, Result, Run, RunId, RunOptions, Sandbox, Tone, Workspaces, limits,
};

use super::describe::describe;
use super::goal::Goal;
use super::lease::Lease;
use super::policy::Policy;
use super::task::{Task, Working};
use super::turn::check_message;
use super::{Command, own_folders, real_folder};
use crate::Engine;
use crate::claude::{Anchor, Control};

const TITLE_CHARS: usize = 80;

impl Engine {
    pub(crate) async fn start_run(&self, options: RunOptions, attendance: Attendance) -> Result<Run> {
        let host = self.host.clone();
        let options = crate::blocking(move || super::inputs::resolve(&host, options)).await?;
        if let Some(name) = &options.resume {
            let run = self.find_or_import(name).await?;
            if options.cwd.is_none() && !std::path::Path::new(&run.cwd).is_dir() {
                let message = format!("the folder of run {}, {:?}, is not on this machine", run.id, run.cwd);
                return Err(Problem::not_found(message, "say where to continue with --cwd"));
            }
            if options.fork {
                return self.fork(run, options, attendance).await;
            }
            return self.command(&run.id, Command::Start(Box::new(options), attendance)).await;
        }
        if options.fork {
            return Err(Problem::invalid("there is nothing to fork", "name a run or a session with `resume`"));
        }
        if self.owned.count() >= limits::LIVE_RUNS && self.store.live_runs().await?.len() >= limits::LIVE_RUNS {
            let message = format!("{} runs are at work, which is the limit", limits::LIVE_RUNS);
            return Err(Problem::conflict(message, "wait for one to finish, or stop one"));
        }
        let id = RunId::try_from(crate::fresh_id())?;
        let lease = Lease::take(&self.host, &id)?.ok_or("its id is taken").or_could_not("start the run")?;
        let task = Task::new(self.clone(), Run::new(id.clone(), String::new(), crate::now())).await?;
        let run = self.own(task, lease, Command::Start(Box::new(options), attendance)).await?;
        let run = run.inspect_err(|_| own_folders::remove(&self.host, &id))?;
        serde_json::from_value(run).or_could_not("decode the run")
    }
}

impl Task {
    /// If the agent cannot be launched, the run stays as it was.
    pub(super) async fn start(&mut self, mut given: RunOptions, attendance: Attendance) -> Result<()> {
        self.require_rest("continue it")?;
        let (text, images) = (std::mem::take(&mut given.prompt), std::mem::take(&mut given.images));
        let message = Message { text, images, ..Message::default() };
        check_message(&message)?;
        let (trust, branch) = (given.trust, given.worktree.take());
        let goal = Goal::new(&given, &message);
        let is_verified = given.verify.is_some();
        let mut options = self.state.options_with(given);
        if options.sealed && options.cwd.is_none() {
            options.cwd = Some(own_folders::create_workspace(&self.engine.host, &self.run.id)?);
        }
        if options.mode == Some(Level::Review) && attendance == Attendance::Unattended {
            return Err(Problem::invalid(
                "`review` asks before every step, and there is nobody to ask",
                "run it on a terminal, or choose another level",
            ));
        }
        // Refuses bad options before anything is trusted or created.
        Policy::new(&self.engine, &RunOptions { trust, ..options.clone() }, None).await?;
        let cwd = real_folder(&self.engine.host, options.cwd.as_deref().unwrap_or_default())?;
        options.cwd = Some(cwd.clone());
        if trust {
            self.engine.set_trust(&cwd, true).await?;
        }

        self.catch_up().await?;
        let before = (self.run.clone(), self.state.clone());
        if cwd != self.run.cwd {
            self.move_to(cwd)?;
        }
        (self.state.options, self.state.is_verified) = (options, is_verified);
        let mut notices = match self.prepare_in(branch, attendance).await {
            Ok(notices) => notices,
            Err(problem) => {
                (self.run, self.state) = before;
                return Err(problem);
            }
        };
        if self.run.title.is_empty() {
            self.run.title = title(&self.log.hidden.shown(&message.text));
        }
        if !own_folders::is_workspace(&self.engine.host, &self.run) {
            self.engine.store.set_open(&self.run.cwd, true).await?;
        }
        notices.extend(goal.as_ref().and_then(Goal::heading));
        self.goal = goal;
        self.begin_turn(message, notices).await
    }

    async fn prepare_in(&mut self, branch: Option<String>, attendance: Attendance) -> Result<Vec<(Tone, String)>> {
        let Some(branch) = branch.filter(|_| self.state.worktree.is_none()) else {
            return self.prepare(attendance).await;
        };
        let prepared = match self.create_worktree(branch).await {
            Ok(()) => self.prepare(attendance).await,
            Err(problem) => Err(problem),
        };
        if prepared.is_err() {
            self.remove_worktree(true).await?;
        }
        prepared
    }

    fn move_to(&mut self, cwd: String) -> Result<()> {
        if self.state.worktree.is_some() {
            return Err(Problem::conflict(
                "the run has a worktree of another folder",
                "merge it first, or leave out the folder",
            ));
        }
        if !self.run.files_changed.is_empty() {
            self.state.moved_from = Some((self.run.cwd.clone(), self.log.last_step()));
        }
        self.state.moved_from.take_if(|(left, _)| *left == cwd);
        (self.run.cwd, self.run.marker, self.run.files_changed) = (cwd, None, Vec::new());
        Ok(())
    }

    /// Has an agent and a gate that fit the options as they are now. Returns what the timeline should say of them.
    pub(super) async fn prepare(&mut self, attendance: Attendance) -> Result<Vec<(Tone, String)>> {
        let worktree = self.state.worktree.as_ref().map(|worktree| worktree.cwd.as_path());
        let mut policy = Policy::new(&self.engine, &self.state.options, worktree).await?;
        policy.launch.bounds.home =
            policy.launch.bounds.is_private().then(|| own_folders::home(&self.engine.host, &self.run.id));
        if self.working.as_mut().is_some_and(|it| it.agent.launch != policy.launch || !it.agent.is_alive()) {
            if !self.run.background.is_empty() {
                self.log.notice(Tone::Warning, "New settings need a new agent, so its background work ends.").await?;
            }
            self.dismiss_agent().await?;
        }
        let launch = &policy.launch;
        (self.run.sandbox, self.run.sealed) = (launch.sandbox, launch.bounds.seal.is_some());
        self.prices = policy.config.prices.clone();
        self.log.hidden.add(&launch.env)?;
        let mut notices = Vec::from_iter(self.forgotten_variables().filter(|_| self.working.is_none()));
        let (agent, threads) = match self.working.take() {
            Some(working) => (working.agent, working.threads),
            None => {
                let from = self.resume_point(&mut notices).await?;
                let mut agent = self.engine.agent(&policy.launch, &from).await?;
                if agent.claude.payer.is_none() {
                    agent.end().await;
                    return Err(crate::api::no_payer(launch.auth));
                }
                (self.state.resume, self.state.agent) = (from, agent.folders());
                self.state.traces = self.log.hidden.traces();
                self.state.engine = launch.bounds.container.as_ref().map(|container| container.engine.clone());
                self.meter.proxy = agent.proxy.take();
                (agent, Default::default())
            }
        };
        let terms = match self.spend_terms(launch.bounds.cap, self.meter.is_on().then_some(&agent.model)) {
            Ok(terms) => terms,
            Err(problem) => {
                agent.end().await;
                self.dismiss_agent().await?;
                return Err(problem);
            }
        };
        agent.tell(Control::SetLevel(policy.level));
        self.engine.store.keep_out(&agent.setup.secrets);
        self.state.attendance = attendance;
        (self.run.mode, self.run.trusted, self.run.max_budget_usd) = (policy.level, launch.trusted, launch.bounds.cap);
        (self.run.model, self.run.effort) = (launch.model.clone(), launch.effort);
        self.run.payer.clone_from(&agent.claude.payer);
        self.run.degraded_reason.clone_from(&agent.setup.degraded_reason);

        let mut description = describe(&policy, &self.run);
        let pin = launch.bounds.pin.as_ref().map(|pin| format!("claude matches the pin {pin}."));
        description.1.extend(terms.into_iter().chain(pin).map(|sentence| format!(" {sentence}")));
        if description.1 != self.state.described {
            self.state.described.clone_from(&description.1);
            notices.push(description);
        }
        let gate = policy.gate(&self.engine.host, &agent.setup, attendance);
        let (unheard, announced) = Default::default();
        self.working = Some(Working { agent, policy, gate, idle: true, unheard, announced, threads });
        Ok(notices)
    }

    /// Only their names are stored, so a run that is taken up again lacks the values.
    fn forgotten_variables(&self) -> Option<(Tone, String)> {
        let forgotten = self.state.options.env.iter().filter(|pair| !pair.contains('=')).cloned();
        let names = Vec::from_iter(std::collections::BTreeSet::from_iter(forgotten));
        let text = format!("This turn lacks {}: values are not stored, so give --env again.", names.join(", "));
        (!names.is_empty()).then_some((Tone::Warning, text))
    }

    /// A run that was stopped at once has no session yet. Its prompts are then told again.
    async fn resume_point(&mut self, notices: &mut Vec<(Tone, String)>) -> Result<Anchor> {
        if self.run.sandbox == Sandbox::Container {
            own_folders::remove_links(&self.engine.host.seen_by(&self.run).claude_config_dir)?;
        }
        let is_gone = match self.state.resume.session() {
            Some(session) => !self.lay_out(session).await?,
            None => false,
        };
        let from = match &self.state.resume {
            _ if is_gone => {
                notices.push((Tone::Warning, "The session is gone, so the conversation starts afresh.".to_owned()));
                Anchor::Start
            }
            Anchor::Start if !self.state.unanswered.is_empty() => {
                let text = "There was no session yet, so the conversation starts afresh, with the earlier prompt.";
                notices.push((Tone::Info, text.to_owned()));
                Anchor::Start
            }
            from => from.clone(),
        };
        if matches!(from, Anchor::End { .. }) {
            self.state.unanswered.clear();
        }
        Ok(from)
    }
}

/// The first line of a text, cut to fit a list.
pub fn title(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    match line.char_indices().nth(TITLE_CHARS) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line.to_owned(),
    }
}
