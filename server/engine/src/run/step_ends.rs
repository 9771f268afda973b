//! A step after it has run: its outcome, its background work and its checkpoint.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use belay_model::{Background, Decision, OrProblem, Outcome, Problem, Result, Seq, Skipped, StepNumber, Tone, Verdict};
use rustix::fs::{Mode, OFlags};
use serde_json::Value;

use super::steps::{Checkpoint, OpenStep};
use super::task::Task;
use super::task_list;
use crate::checkpoint::StepChanges;
use crate::claude::{Anchor, Call, Control, Response};
use crate::store::Extras;

/// How much of a background command's output is kept.
const BACKGROUND_OUTPUT_BYTES: u64 = 1 << 20;
const SKIPPED_SHOWN: usize = 5;

impl Task {
    /// The hook is answered at once, and the checkpoint is taken while the model thinks.
    pub(super) fn after_call(&mut self, request: &str, call: Call, response: Option<Value>) -> Result<()> {
        let Some(open) = self.step_of(&call.id) else {
            self.respond(request, Response::Noted);
            return Ok(());
        };
        let (number, in_background, edited) =
            (open.step.step, open.task.is_some(), open.step.requested_input.is_some());
        let text = format!("The user edited this call before it ran. What ran was: {}", open.step.input);
        self.respond(
            request,
            if edited { Response::Remark { text: &text, failed: response.is_none() } } else { Response::Noted },
        );
        if let Some(response) = response {
            task_list::update(&mut self.run.tasks, &call, &response);
        }
        if in_background { Ok(()) } else { self.take_checkpoint(number) }
    }

    pub(super) async fn on_tool_result(
        &mut self,
        call: &str,
        output: String,
        is_error: bool,
        parent: Option<Seq>,
        anchor: Option<Anchor>,
    ) -> Result<()> {
        self.finish_skill_lines(is_error).await?;
        let number = match self.step_of(call) {
            Some(open) => Some(open.step.step),
            None => self.rejected(call, parent).await?,
        };
        let Some(number) = number else { return Ok(()) };
        let open = self.open(number)?;
        open.returned = true;
        if let Some((id, description)) = open.task.clone().filter(|_| !is_error) {
            self.run.background.push(Background { id, step: number, description });
            return self.save_step(number, Extras { anchor, output: None }).await;
        }
        let output = open.report.take().unwrap_or(output);
        self.finish_step(number, if is_error { Outcome::Error } else { Outcome::Ok }, Some(output), anchor).await
    }

    /// Records a call that the CLI turned down before any hook: an unknown tool, or a path that it denies itself.
    async fn rejected(&mut self, id: &str, parent: Option<Seq>) -> Result<Option<StepNumber>> {
        let Some((tool, input)) = self.working()?.announced.remove(id) else { return Ok(None) };
        let call = Call { id: id.to_owned(), tool, input, agent_id: None, cwd: None, transcript: None };
        let tool_call = call.in_folder(self.run.folder());
        let number = self.open_step(call, parent).await?;
        if let Some(denial @ Decision { verdict: Verdict::Deny, rule: Some(_), .. }) =
            self.working()?.gate.forbids(&tool_call)
        {
            self.commit(number, denial).await?;
        }
        Ok(Some(number))
    }

    /// No hook follows a skill's shell line. It has run by the time that the CLI says anything else.
    pub(super) async fn finish_skill_lines(&mut self, failed: bool) -> Result<()> {
        let decided =
            self.steps.values().filter(|open| open.is_skill_line() && !open.returned && open.step.decision.is_some());
        for number in decided.map(|open| open.step.step).collect::<Vec<_>>() {
            self.finish_step(number, if failed { Outcome::Error } else { Outcome::Ok }, None, None).await?;
        }
        Ok(())
    }

    pub(super) fn on_task_started(&mut self, task: String, call: &str, description: String) -> Result<()> {
        let Some(open) = self.step_of(call) else { return Ok(()) };
        open.task = Some((task.clone(), description));
        let seq = open.seq;
        self.working()?.threads.entry(task).or_insert(seq);
        Ok(())
    }

    pub(super) async fn on_task_ended(
        &mut self,
        task: &str,
        failed: bool,
        summary: String,
        file: Option<PathBuf>,
    ) -> Result<()> {
        self.run.background.retain(|background| background.id != task);
        let Some(open) = self.steps.values_mut().find(|open| open.task.as_ref().is_some_and(|(id, _)| id == task))
        else {
            return Ok(());
        };
        open.task = None;
        if !open.returned {
            // The result that follows wraps a sub-agent's report in words that are meant for the model.
            open.report = Some(summary).filter(|_| open.tool_call().command().is_none() && !failed);
            return Ok(());
        }
        let number = open.step.step;
        let printed = file.filter(|_| open.tool_call().command().is_some()).and_then(|file| read_start(&file));
        let output = printed.map_or(summary.clone(), |printed| format!("{}\n{summary}", printed.trim_end()));
        self.finish_step(number, if failed { Outcome::Error } else { Outcome::Ok }, Some(output), None).await
    }

    pub(super) fn stop_background(&mut self, id: &str) -> Result<()> {
        if !self.run.background.iter().any(|background| background.id == id) {
            return Err(Problem::conflict("that work has already ended", "the timeline has its output"));
        }
        self.working()?.agent.tell(Control::StopTask(id));
        Ok(())
    }

    pub(super) async fn finish_step(
        &mut self,
        number: StepNumber,
        outcome: Outcome,
        output: Option<String>,
        anchor: Option<Anchor>,
    ) -> Result<()> {
        let mut output = output.unwrap_or_default();
        self.log.hidden.learn(output.as_bytes())?;
        self.log.hidden.hide(&mut output);
        let output_bytes = output.len();
        let (preview, output) = self.engine.store.preview(output);
        let open = self.open(number)?;
        (open.returned, open.task) = (true, None);
        let step = &mut open.step;
        if step.outcome.is_none() {
            (step.outcome, step.output, step.output_bytes) = (Some(outcome), preview, output_bytes);
            step.duration_ms =
                step.decided_at.filter(|_| outcome != Outcome::Unknown).map(|at| crate::now().millis_since(at));
        }
        self.take_checkpoint(number)?;
        self.save_step(number, Extras { anchor, output }).await?;
        self.forget_if_settled(number);
        Ok(())
    }

    pub(super) fn take_checkpoint(&mut self, number: StepNumber) -> Result<()> {
        let open = self.open(number)?;
        if open.checkpoint == Checkpoint::Begun {
            open.checkpoint = Checkpoint::Taking;
            let rope = self.engine.rope(&self.run)?;
            self.checkpointing.spawn_blocking(move || (number, rope.end(number)));
        }
        Ok(())
    }

    pub(super) async fn on_checkpoint(&mut self, number: StepNumber, changes: Result<StepChanges>) -> Result<()> {
        let changes = changes?;
        let open = self.open(number)?;
        open.checkpoint = Checkpoint::NotDue;
        if !changes.files.is_empty() {
            (open.step.files_changed, open.step.overlapped) = (changes.files, changes.overlapped);
            self.save_step(number, Extras::default()).await?;
            self.count_files().await?;
        }
        self.forget_if_settled(number);
        self.report_skipped(&format!("Step {number} changed what checkpoints do not hold"), &changes.skipped).await
    }

    /// Waits for the marker, and for the checkpoints that are being taken.
    pub(super) async fn await_checkpoints(&mut self) -> Result<()> {
        if let Some(marking) = self.marking.take() {
            let marker = marking.await.or_could_not("make the marker")??;
            self.run.marker = Some(marker.commit);
            self.report_skipped("The marker leaves out", &marker.skipped).await?;
        }
        while let Some(taken) = self.checkpointing.join_next().await {
            let (number, changes) = taken.or_could_not("take a checkpoint")?;
            self.on_checkpoint(number, changes).await?;
        }
        Ok(())
    }

    pub(super) async fn count_files(&mut self) -> Result<()> {
        let rope = self.engine.rope(&self.run)?;
        self.run.files_changed = crate::blocking(move || rope.files_changed()).await?;
        Ok(())
    }

    async fn report_skipped(&mut self, lead: &str, skipped: &[Skipped]) -> Result<()> {
        if skipped.is_empty() {
            return Ok(());
        }
        let mut listed: Vec<_> =
            skipped.iter().take(SKIPPED_SHOWN).map(|it| format!("{} ({})", it.path, it.reason)).collect();
        listed.extend((skipped.len() > SKIPPED_SHOWN).then(|| format!("and {} more", skipped.len() - SKIPPED_SHOWN)));
        self.log.notice(Tone::Warning, format!("{lead}: {}.", listed.join(", "))).await
    }

    fn step_of(&mut self, call: &str) -> Option<&mut OpenStep> {
        self.steps.values_mut().find(|open| open.call == call && !open.is_skill_line())
    }
}

/// The file is in a folder that commands can write to, so a link to somewhere else is not followed.
fn read_start(file: &Path) -> Option<String> {
    let file = rustix::fs::open(file, OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let file = Some(File::from(file)).filter(|file| file.metadata().is_ok_and(|it| it.is_file()))?;
    let mut bytes = Vec::new();
    file.take(BACKGROUND_OUTPUT_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
