//! Turns: how a message reaches the agent, and when the run counts as finished.

use belay_model::{
    Adjustment, Attendance, Code, Entry, History, Level, Message, Problem, Queued, Result, Sandbox, Status, Tone,
    TurnResult, When, limits,
};

use super::mentions;
use super::start::title;
use super::task::Task;
use crate::claude::{Anchor, Control, Outcome};
use crate::store::Extras;

impl Task {
    pub(super) async fn send(&mut self, message: Message, attendance: Attendance) -> Result<()> {
        check_message(&message)?;
        match (self.run.status.is_live(), message.when) {
            (true, When::Steer) => self.say(message).await,
            (true, When::Queue) => {
                self.run.queue.push(Queued { id: crate::fresh_id(), message });
                Ok(())
            }
            (false, _) => {
                self.catch_up().await?;
                let notices = self.prepare(attendance).await?;
                self.begin_turn(message, notices).await
            }
        }
    }

    pub(super) async fn begin_turn(&mut self, message: Message, notices: Vec<(Tone, String)>) -> Result<()> {
        if std::mem::take(&mut self.run.imported) {
            // From here on it is one of Belay's own, and the latest of them.
            self.run.created_at = crate::now();
            self.engine.store.set_open(&self.run.cwd, true).await?;
        }
        self.come_alive();
        self.run.would_allow.clear();
        self.run.worktree.iter_mut().for_each(|worktree| worktree.merged = false);
        self.store_run().await?;
        if self.run.marker.is_none() && self.marking.is_none() {
            // While the model thinks. The first step waits for it.
            let rope = self.engine.rope(&self.run)?;
            self.marking = Some(tokio::task::spawn_blocking(move || rope.mark()));
        }
        self.say(message).await?;
        for (tone, text) in notices {
            self.log.notice(tone, text).await?;
        }
        Ok(())
    }

    /// A turn begins on a prompt, or unprompted when background work ends.
    pub(super) fn come_alive(&mut self) {
        (self.run.status, self.run.is_error, self.run.result) = (Status::Running, false, None);
        (self.turn_start, self.run.structured_output) = (self.log.last_step(), None);
    }

    async fn say(&mut self, message: Message) -> Result<()> {
        self.wakes_at = None;
        self.log.hidden.learn(message.text.as_bytes())?;
        let prompt = Entry::Prompt { text: message.text.clone(), images: message.images.len() };
        self.log.append(prompt, None, Extras::default()).await?;

        if let ["/model", model] = Vec::from_iter(message.text.split_whitespace().take(3))[..] {
            self.set_model(model.to_owned());
        }
        let mut preface = std::mem::take(&mut self.state.preface);
        if self.working()?.idle && !matches!(self.state.resume, Anchor::End { .. }) {
            preface.extend(self.state.unanswered.iter().cloned());
        }
        self.state.unanswered.push(message.text.clone());
        let working = self.working()?;
        let (preface, _) = mentions::screen(&preface.join("\n\n"), &working.gate);
        let (mut text, withheld) = mentions::screen(&message.text, &working.gate);
        if let Some(name) = text.strip_prefix('/').and_then(|rest| rest.split(char::is_whitespace).next()) {
            text = format!("/{}{}", working.agent.setup.command_name(name), &text[1 + name.len()..]);
        }
        let id = working.agent.prompt(Some(preface.as_str()).filter(|it| !it.is_empty()), &text, &message.images);
        working.unheard.insert(id);
        working.idle = false;
        for path in withheld {
            self.log.notice(Tone::Info, format!("{path} was not attached: reading it has to pass the gate.")).await?;
        }
        Ok(())
    }

    pub(super) async fn on_result(&mut self, mut outcome: Outcome) -> Result<()> {
        self.finish_skill_lines(outcome.is_error).await?;
        self.await_checkpoints().await?;
        let spent = self.book(outcome.spend).await?;
        if let Some(refusal) = self.meter.refusal.take().filter(|_| outcome.is_limited) {
            outcome.text = refusal;
        }
        self.goal.iter_mut().for_each(|goal| goal.hear(&outcome.text));
        self.log.hidden.hide(&mut outcome.text);
        if let Some(mut output) = outcome.structured {
            self.log.hidden.hide_in_json(&mut output);
            outcome.text = output.to_string();
            self.run.structured_output = Some(output);
        }
        self.run.num_turns += outcome.requests;
        self.run.context.window = Some(outcome.context_window).filter(|it| *it > 0).unwrap_or(self.run.context.window);
        self.run.is_error = outcome.is_error;
        self.run.result = Some(outcome.text.clone());

        let (first, last) = (self.turn_start + 1, self.log.last_step());
        self.turn_start = last;
        let latest = self.engine.checkpoints(&self.run.id, 1).await?;
        let changed_files = latest.iter().any(|row| row.entry.step_number() >= Some(first));
        let result = TurnResult {
            is_error: outcome.is_error,
            text: outcome.text,
            cost_usd: spent.cost_usd,
            usage: spent.usage,
            duration_ms: outcome.duration_ms,
            steps: changed_files.then_some((first, last)),
        };
        self.log.append(Entry::Result(result), None, Extras::default()).await?;
        if outcome.is_limited { self.await_reset().await } else { Ok(()) }
    }

    /// A result is not the end: sub-agents may work on, and a message may be on its way in.
    pub(super) async fn finish_if_idle(&mut self) -> Result<()> {
        let working = self.working()?;
        if !working.idle || !working.unheard.is_empty() || !self.run.status.is_live() {
            return Ok(());
        }
        if !self.jobs.is_empty() || self.wakes_at.is_some() {
            return Ok(());
        }
        self.await_checkpoints().await?;
        self.capture_turn().await?;
        self.note_session_file();
        if !self.run.is_error && self.state.options.json_schema.is_some() && self.run.structured_output.is_none() {
            return self.give_up("The agent gave no structured output for the JSON schema.").await;
        }
        if !self.run.is_error && self.pursue_goal().await? {
            return Ok(());
        }
        self.goal = None;
        self.run.status = if self.run.is_error { Status::Failed } else { Status::Done };
        // A transcript can be brought to the user's folder only once its agent has ended.
        let is_due_home = self.is_away() && self.run.queue.is_empty() && self.run.background.is_empty();
        if is_due_home || (self.run.sandbox == Sandbox::Container && (self.run.is_error || self.run.queue.is_empty())) {
            return self.dismiss_agent().await;
        }
        if self.run.is_error || self.run.queue.is_empty() {
            return Ok(());
        }
        match self.prepare(self.state.attendance).await {
            Ok(notices) => {
                let next = self.run.queue.remove(0).message;
                self.begin_turn(next, notices).await
            }
            Err(problem) => self.conclude(Status::Failed, &format!("The queued message was not sent: {problem}")).await,
        }
    }

    pub(super) fn edit_queued(&mut self, id: &str, text: String) -> Result<()> {
        let place = self.run.queue.iter().position(|queued| queued.id == id);
        let place = place.ok_or_else(|| Problem::conflict("that message has left the queue", "send a new one"))?;
        if text.trim().is_empty() {
            self.run.queue.remove(place);
            return Ok(());
        }
        let (mut message, mut text) = (self.run.queue[place].message.clone(), text.into());
        self.log.hidden.reveal(&mut text, &message.text.into())?;
        message.text = text.as_str().unwrap_or_default().to_owned();
        check_message(&message)?;
        self.run.queue[place].message = message;
        Ok(())
    }

    /// A level holds from the next step. A model or an effort holds from the next turn.
    pub(super) async fn adjust(&mut self, adjustment: Adjustment) -> Result<()> {
        let new_title = adjustment.title.as_deref().map(title);
        if new_title.as_ref().is_some_and(String::is_empty) {
            return Err(Problem::invalid("the title is empty", "give the run a name"));
        }
        if let Some(level) = adjustment.mode.filter(|level| *level != self.run.mode) {
            self.set_level(level).await?;
            self.reconsider_cards().await?;
        }
        self.state.renamed |= new_title.is_some();
        self.run.title = new_title.unwrap_or(self.run.title.clone());
        if let Some(model) = adjustment.model {
            self.set_model(model);
        }
        if let Some(effort) = adjustment.effort {
            (self.run.effort, self.state.options.effort) = (Some(effort), Some(effort));
        }
        Ok(())
    }

    fn set_model(&mut self, model: String) {
        self.run.model = Some(model.clone()).filter(|model| model != "default");
        self.state.options.model = Some(model);
    }

    pub(super) async fn set_level(&mut self, level: Level) -> Result<()> {
        match &mut self.working {
            Some(working) => {
                working.policy.permits(level)?;
                working.gate.level = level;
                working.agent.tell(Control::SetLevel(level));
            }
            None => {
                let options = belay_model::RunOptions { mode: Some(level), ..self.state.options.clone() };
                super::Policy::new(&self.engine, &options, None).await?;
            }
        }
        (self.run.mode, self.state.options.mode) = (level, Some(level));
        self.log.notice(Tone::Info, format!("The level is now {level}.")).await
    }
}

pub fn check_message(message: &Message) -> Result<()> {
    let too_large = |what: &str, limit: usize, hint: &str| {
        Err(Problem::new(Code::TooLarge, format!("{what} is over the limit of {} MB", limit >> 20), hint))
    };
    if message.text.trim().is_empty() {
        return Err(Problem::invalid("the prompt is empty", "say what the agent should do"));
    }
    if message.text.len() > limits::PROMPT_BYTES {
        return too_large("the prompt", limits::PROMPT_BYTES, "put the text in a file and name the file");
    }
    if message.images.len() > limits::IMAGES {
        return Err(Problem::new(
            Code::TooLarge,
            format!("a prompt takes {} images at most", limits::IMAGES),
            "send fewer",
        ));
    }
    for image in &message.images {
        if !limits::IMAGE_TYPES.contains(&image.media_type.as_str()) {
            return Err(Problem::invalid(
                format!("the model cannot read {:?}", image.media_type),
                "use PNG, JPEG, GIF or WebP",
            ));
        }
        if image.data.len() > limits::IMAGE_BYTES {
            return too_large("an image", limits::IMAGE_BYTES, "crop it or scale it down");
        }
    }
    Ok(())
}
