//! A run's task: the loop that serves its commands, its agent and its checkpoints. It never waits for a person.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use belay_model::{OrProblem, Problem, Result, Run, Seq, Status, StepNumber, Timestamp};
use serde_json::Value;
use tokio::sync::{mpsc, watch};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::Instant;

use super::capture::Capture;
use super::cards::OpenCard;
use super::goal::Goal;
use super::log::Log;
use super::meter::Meter;
use super::owner::{Letter, Pulse};
use super::policy::Policy;
use super::side_command::Finished;
use super::state::State;
use super::steps::OpenStep;
use crate::Engine;
use crate::checkpoint::{Marker, StepChanges};
use crate::claude::{Agent, Event, Response};
use crate::gate::Gate;
use crate::prices::Price;
use crate::proxy::Toll;

pub struct Task {
    pub engine: Engine,
    pub run: Run,
    pub state: State,
    pub log: Log,
    pub pulse: watch::Sender<Pulse>,
    /// The end of the reply so far, while it may be the start of a hidden value.
    pub withheld: String,
    pub working: Option<Working>,
    pub steps: BTreeMap<StepNumber, OpenStep>,
    pub cards: Vec<OpenCard>,
    pub capture: Capture,
    pub marking: Option<JoinHandle<Result<Marker>>>,
    pub checkpointing: JoinSet<(StepNumber, Result<StepChanges>)>,
    /// The last step before the turn in progress.
    pub turn_start: StepNumber,
    /// What the store holds. `None` for a run that is not stored yet, or no longer.
    pub stored: Option<(Run, State)>,
    pub goal: Option<Goal>,
    /// The user's own commands that run beside the agent.
    pub jobs: JoinSet<Job>,
    pub meter: Meter,
    /// The user's own.
    pub prices: BTreeMap<String, Price>,
    /// When the usage limit resets, while the run waits for that.
    pub wakes_at: Option<Timestamp>,
    /// The log's end at the last pulse.
    announced: Seq,
}

/// An agent, and what is known only while it lives.
pub struct Working {
    pub agent: Agent,
    pub policy: Policy,
    pub gate: Gate,
    pub idle: bool,
    /// Messages that the agent has not finished with.
    pub unheard: HashSet<String>,
    /// Calls that the model has made and no hook has brought yet: the tool and its input.
    pub announced: HashMap<String, (String, Value)>,
    /// The row that started each sub-agent, by the id of that call and by the agent's own.
    pub threads: HashMap<String, Seq>,
}

/// A command of the user's has ended.
pub enum Job {
    Verified(StepNumber, Finished),
    /// The request that waits for a host's tool, and the reply to it.
    Served(String, Value),
}

enum Input {
    Letter(Letter),
    /// `None` if the agent has died.
    Agent(Option<Event>),
    Checkpoint(StepNumber, Result<StepChanges>),
    CaptureDue,
    Job(Job),
    Toll(Toll),
    Silence,
    IdleTooLong,
}

impl Task {
    pub async fn new(engine: Engine, run: Run) -> Result<Self> {
        let log = Log::open(engine.store.clone(), run.id.clone()).await?;
        Ok(Self {
            turn_start: log.last_step(),
            announced: log.end(),
            engine,
            run,
            log,
            state: State::default(),
            pulse: watch::Sender::default(),
            withheld: String::new(),
            working: None,
            steps: BTreeMap::new(),
            cards: Vec::new(),
            capture: Capture::default(),
            marking: None,
            checkpointing: JoinSet::new(),
            stored: None,
            goal: None,
            jobs: JoinSet::new(),
            meter: Meter::default(),
            prices: BTreeMap::new(),
            wakes_at: None,
        })
    }

    /// Takes over a stored run. If it seems live, its last owner died.
    pub async fn load(engine: Engine, run: Run, state: State) -> Result<Self> {
        let mut task = Self { stored: Some((run.clone(), state.clone())), state, ..Self::new(engine, run).await? };
        task.recover().await?;
        Ok(task)
    }

    pub async fn work(mut self, first: Letter, letters: &mut mpsc::UnboundedReceiver<Letter>) {
        let mut input = Some(Input::Letter(first));
        while let Some(next) = input {
            if let Err(problem) = self.handle(next).await {
                self.abandon(problem).await;
            }
            input = self.next_input(letters).await;
        }
    }

    async fn next_input(&mut self, letters: &mut mpsc::UnboundedReceiver<Letter>) -> Option<Input> {
        let patience = self.patience();
        let Some(working) = &mut self.working else {
            return letters.try_recv().ok().filter(|_| self.stored.is_some()).map(Input::Letter);
        };
        let resting = !self.run.status.is_live() && self.run.background.is_empty();
        let release_at = Instant::now() + Duration::from_secs(working.policy.config.server.idle_secs.min(1 << 30));
        let capture_at = self.capture.due;
        Some(tokio::select! {
            Some(letter) = letters.recv() => Input::Letter(letter),
            Some(Ok((step, changes))) = self.checkpointing.join_next() => Input::Checkpoint(step, changes),
            Some(Ok(job)) = self.jobs.join_next() => Input::Job(job),
            Some(toll) = self.meter.next() => Input::Toll(toll),
            () = tokio::time::sleep(patience.unwrap_or_default()), if patience.is_some() => Input::Silence,
            event = working.agent.next() => Input::Agent(event),
            () = tokio::time::sleep_until(capture_at.unwrap_or(release_at)), if capture_at.is_some() => Input::CaptureDue,
            () = tokio::time::sleep_until(release_at), if resting => Input::IdleTooLong,
        })
    }

    async fn handle(&mut self, input: Input) -> Result<()> {
        match input {
            Input::Letter((command, reply)) => {
                let answer = self.obey(command).await;
                let saved = self.save().await;
                drop(reply.send(Some(saved.clone().and(answer))));
                return saved;
            }
            Input::Agent(Some(Event::Delta { thinking, text })) => {
                self.extend_draft(thinking, &text);
                return Ok(());
            }
            Input::Agent(Some(Event::Progress)) => return Ok(()),
            Input::Agent(Some(event)) => {
                self.capture_soon();
                self.on_event(event).await?;
            }
            Input::Agent(None) => self.on_death().await?,
            Input::Checkpoint(step, changes) => self.on_checkpoint(step, changes).await?,
            Input::CaptureDue => self.capture().await?,
            Input::Job(Job::Verified(step, finished)) => self.on_verified(step, finished).await?,
            Input::Job(Job::Served(request, reply)) => self.respond(&request, Response::Host(reply)),
            Input::Toll(toll) => self.on_toll(toll).await?,
            Input::Silence => self.on_silence().await?,
            Input::IdleTooLong => self.dismiss_agent().await?,
        }
        self.save().await
    }

    /// Stores the run if it changed, and wakes its readers if anything did.
    pub async fn save(&mut self) -> Result<()> {
        let Some((run, state)) = &self.stored else { return Ok(()) };
        self.run.steps = self.log.last_step();
        if self.run.status.is_live() {
            self.run.status = if self.cards.is_empty() { Status::Running } else { Status::Waiting };
        }
        if *run != self.run {
            self.store_run().await?;
        } else if *state != self.state {
            // Nothing that anyone sees has changed, so the run is no younger.
            self.write().await?;
        } else if self.announced == self.log.end() {
            return Ok(());
        }
        self.wake_readers();
        Ok(())
    }

    pub async fn store_run(&mut self) -> Result<()> {
        self.run.updated_at = crate::now();
        self.write().await?;
        self.engine.changed.send_replace(());
        Ok(())
    }

    async fn write(&mut self) -> Result<()> {
        let hidden = &self.log.hidden;
        self.engine.store.save_run(&hidden.run(&self.run), &hidden.state(&self.state)).await?;
        self.stored = Some((self.run.clone(), self.state.clone()));
        Ok(())
    }

    pub fn wake_readers(&mut self) {
        self.announced = self.log.end();
        self.pulse.send_modify(|pulse| pulse.writes += 1);
    }

    pub fn working(&mut self) -> Result<&mut Working> {
        self.working.as_mut().ok_or("it has ended").or_could_not("reach the agent")
    }

    pub fn respond(&self, request: &str, response: Response<'_>) {
        if let Some(working) = &self.working {
            working.agent.respond(request, response);
        }
    }

    /// Without a record nothing may run, so the agent goes first, and then as much is recorded as can be.
    async fn abandon(&mut self, problem: Problem) {
        tracing::error!(run = %self.run.id, "{problem}");
        drop(self.dismiss_agent().await);
        drop(self.conclude(Status::Failed, &format!("The run was stopped: {problem}")).await);
        drop(self.save().await);
    }
}
