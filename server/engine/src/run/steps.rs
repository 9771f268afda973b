//! A step until it runs: the gate decides, the decision is committed, and only then does the agent hear it.

use std::path::PathBuf;

use belay_model::{
    DecidedBy, Decision, Entry, OrProblem, Outcome, Result, Row, Seq, Step, StepNumber, Timestamp, Verdict,
};

use super::cards::Parked;
use super::task::Task;
use crate::claude::{Call, Response};
use crate::gate::{Reach, ToolCall};
use crate::store::Extras;

/// A step that has no outcome yet, or whose checkpoint is still to come.
pub struct OpenStep {
    pub step: Step,
    pub seq: Seq,
    pub at: Timestamp,
    pub parent: Option<Seq>,
    /// The CLI's id. A skill's shell lines share that of the `Skill` call.
    pub call: String,
    pub cwd: PathBuf,
    pub checkpoint: Checkpoint,
    /// The background work that it started, while that goes on: its id and description.
    pub task: Option<(String, String)>,
    /// What a sub-agent said at its end.
    pub report: Option<String>,
    /// The model has its result, though its background work may go on.
    pub returned: bool,
    /// Its host's tool has been started.
    pub served: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checkpoint {
    NotDue,
    Begun,
    Taking,
}

impl OpenStep {
    /// A step that an earlier owner left open.
    pub fn left(row: Row) -> Option<Self> {
        let Entry::Step(step) = row.entry else { return None };
        let checkpoint = if step.decision == Some(Verdict::Allow) { Checkpoint::Begun } else { Checkpoint::NotDue };
        let (call, cwd) = Default::default();
        Some(Self {
            step: *step,
            seq: row.seq,
            at: row.at,
            parent: row.parent,
            call,
            cwd,
            checkpoint,
            task: None,
            report: None,
            returned: false,
            served: false,
        })
    }

    pub fn tool_call(&self) -> ToolCall {
        ToolCall { tool: self.step.tool.clone(), input: self.step.input.clone(), cwd: self.cwd.clone() }
    }

    pub fn is_skill_line(&self) -> bool {
        self.step.tool == "SkillShell"
    }
}

impl Task {
    pub(super) async fn before_call(&mut self, request: &str, call: Call) -> Result<()> {
        let (_, decision) = self.judge(call).await?;
        // A card opens on the permission request that follows `Ask`, since that one has no time limit.
        self.respond(request, Response::Hook(decision.verdict, &decision.reason));
        Ok(())
    }

    pub(super) async fn before_skill_line(&mut self, request: &str, call: Call) -> Result<()> {
        let (number, decision) = self.judge(call).await?;
        self.answer_or_park(number, Parked::SkillLine(request.to_owned()), decision).await
    }

    /// Follows the hook's `Ask`, or comes when the CLI has doubts of its own, or when a command meets a new host.
    pub(super) async fn on_permission(&mut self, request: &str, call: Call, why: Option<String>) -> Result<()> {
        let request = request.to_owned();
        let Some(open) = self.steps.values_mut().find(|open| open.call == call.id && open.step.tool == call.tool)
        else {
            let (number, decision) = self.judge(call).await?;
            return self.answer_or_park(number, Parked::Host(request), decision).await;
        };
        open.step.input = call.input;
        let (number, call) = (open.step.step, open.tool_call());
        let parked = if open.step.decision.is_some() { Parked::Doubt(request) } else { Parked::Permission(request) };
        let mut decision = parked.decide(&self.working()?.gate, &call);
        if let (Parked::Doubt(_), Verdict::Ask, Some(why)) = (&parked, decision.verdict, why) {
            decision.reason = format!("claude asks as well: {why}");
        }
        let decision = self.commit(number, decision).await?;
        self.answer_or_park(number, parked, decision).await
    }

    /// Opens a step for a call, and commits what the gate says of it.
    async fn judge(&mut self, call: Call) -> Result<(StepNumber, Decision)> {
        let tool_call = call.in_folder(self.run.folder());
        let working = self.working()?;
        if let Some(transcript) = &call.transcript {
            // Long results are saved beside the transcript, for the model to read.
            let results = transcript.with_extension("").join("tool-results");
            if !working.gate.places.readable.contains(&results) {
                working.gate.places.readable.push(results);
            }
        }
        let decision = working.gate.decide(&tool_call);
        let number = self.open_step(call, None).await?;
        Ok((number, self.commit(number, decision).await?))
    }

    pub(super) async fn open_step(&mut self, call: Call, parent: Option<Seq>) -> Result<StepNumber> {
        let number = self.log.last_step() + 1;
        let cwd = call.cwd.unwrap_or_else(|| self.run.folder().into());
        let parent = parent.or_else(|| self.working.as_ref()?.threads.get(call.agent_id.as_ref()?).copied());
        let step =
            Step { step: number, tool: call.tool, input: call.input, agent_id: call.agent_id, ..Step::default() };
        let row = self.log.append(Entry::Step(Box::new(step)), parent, Extras::default()).await?;
        let open = OpenStep::left(row).map(|open| OpenStep { call: call.id, cwd, ..open });
        let open = open.ok_or("its row is no step").or_could_not("open the step")?;
        let working = self.working()?;
        working.announced.remove(&open.call);
        if open.step.starts_agent() {
            working.threads.insert(open.call.clone(), open.seq);
        }
        self.steps.insert(number, open);
        Ok(number)
    }

    /// Stores a decision. Returns the one that holds: a step that could not be undone is denied.
    pub(super) async fn commit(&mut self, number: StepNumber, mut decision: Decision) -> Result<Decision> {
        if decision.verdict == Verdict::Allow
            && let Err(problem) = self.begin_checkpoint(number).await
        {
            let reason = format!("Belay could not take a checkpoint, so this step could not be undone: {problem}");
            decision = Decision {
                verdict: Verdict::Deny,
                decided_by: DecidedBy::Rule,
                rule: None,
                reason,
                would_allow: Vec::new(),
            };
        }
        let decided = decision.verdict != Verdict::Ask;
        let step = &mut self.open(number)?.step;
        step.decision = decided.then_some(decision.verdict);
        step.decided_by = decided.then_some(decision.decided_by);
        step.decided_at = decided.then(crate::now);
        (step.rule, step.reason) = (decision.rule.clone(), Some(decision.reason.clone()));
        if decision.verdict == Verdict::Deny {
            step.outcome = Some(Outcome::Denied);
            self.run.denied += 1;
            let mut new = self.log.hidden.rules(decision.would_allow.clone());
            new.retain(|rule| !self.run.would_allow.contains(rule));
            self.run.would_allow.extend(new);
        }
        if decision.verdict != Verdict::Allow {
            // The CLI may ask after the hook allowed. What changes while that card waits is not this step's work.
            self.take_checkpoint(number)?;
        }
        self.save_step(number, Extras::default()).await?;
        Ok(decision)
    }

    /// Whatever changed since the last checkpoint is first put down to other people.
    async fn begin_checkpoint(&mut self, number: StepNumber) -> Result<()> {
        self.await_checkpoints().await?;
        let call = self.open(number)?.tool_call();
        let (sealed, gate) = (self.run.sealed, &self.working()?.gate);
        let path = match gate.reach(&call) {
            // A host may give its tool any name.
            _ if sealed => None,
            Reach::Nothing => return Ok(()),
            Reach::Path(path) if gate.is_runs_own(&path) => return Ok(()),
            Reach::Path(path) => Some(path),
            Reach::Anything => None,
        };
        let rope = self.engine.rope(&self.run)?;
        crate::blocking(move || rope.begin(number, path.as_deref())).await?;
        self.open(number)?.checkpoint = Checkpoint::Begun;
        Ok(())
    }

    pub(super) fn open(&mut self, number: StepNumber) -> Result<&mut OpenStep> {
        self.steps.get_mut(&number).ok_or("it has ended").or_could_not("find the step")
    }

    pub(super) async fn save_step(&mut self, number: StepNumber, extras: Extras) -> Result<()> {
        let open = self.open(number)?;
        let entry = Entry::Step(Box::new(open.step.clone()));
        let mut row = Row { seq: open.seq, rev: 0, at: open.at, parent: open.parent, entry };
        self.log.rewrite(&mut row, extras).await
    }

    /// A denied call still gets a result, which tells where its row ends in the session.
    pub(super) fn forget_if_settled(&mut self, number: StepNumber) {
        let is_settled =
            |open: &OpenStep| open.step.outcome.is_some() && open.returned && open.checkpoint == Checkpoint::NotDue;
        if self.steps.get(&number).is_some_and(is_settled) {
            self.steps.remove(&number);
        }
    }
}
