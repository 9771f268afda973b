//! What the agent says becomes rows.

use belay_model::{Draft, Entry, Iteration, Result, Seq, Tone};

use super::task::Task;
use crate::claude::{Anchor, Event, Piece, Request, Response, Said, saved_output, session_file};
use crate::store::Extras;

impl Task {
    pub(super) async fn on_event(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Request { id, request } => self.on_request(&id, request).await?,
            Event::Withdrawn { id } => self.withdraw_card(&id).await?,
            Event::Began { session, loaded } => self.on_began(session, loaded).await?,
            Event::Busy => {
                self.working()?.idle = false;
                if !self.run.status.is_live() {
                    self.come_alive();
                }
            }
            Event::Idle => {
                self.working()?.idle = true;
                self.finish_if_idle().await?;
            }
            Event::Heard { id } => {
                self.working()?.unheard.remove(&id);
                self.finish_if_idle().await?;
            }
            Event::Delta { thinking, text } => self.extend_draft(thinking, &text),
            Event::Paid { message, usage } => self.estimate(message, None, usage)?,
            Event::Said(said) => self.on_said(said).await?,
            Event::TaskStarted { task, call, description } => self.on_task_started(task, &call, description)?,
            Event::TaskEnded { task, failed, summary, output_file } => {
                self.on_task_ended(&task, failed, summary, output_file).await?;
            }
            Event::Limit(limit) => self.run.subscription_limit = Some(limit),
            Event::Notice { tone, text } => {
                // A retry starts its reply again.
                self.drop_draft();
                self.log.notice(tone, text).await?;
            }
            Event::Cleared => self.on_cleared().await?,
            Event::Result(outcome) => {
                self.keep_draft().await?;
                self.on_result(outcome).await?;
            }
            Event::Answered { answer: Err(error), .. } => {
                self.log.notice(Tone::Warning, format!("claude refused a request: {error}")).await?;
            }
            Event::Answered { .. } | Event::Progress => {}
        }
        Ok(())
    }

    async fn on_request(&mut self, id: &str, request: Request) -> Result<()> {
        match request {
            Request::Before(call) if self.run.sealed => self.before_sealed_call(id, call).await,
            Request::Before(_) if self.fail_if_overspent().await? => Ok(()),
            Request::Host(message) => self.on_host_call(id, message),
            Request::Before(call) => self.before_call(id, call).await,
            Request::SkillLine(call) => self.before_skill_line(id, call).await,
            Request::Permission { call, why } => self.on_permission(id, call, why).await,
            Request::After { call, response } => self.after_call(id, call, response),
            Request::Unknown => {
                self.respond(id, Response::Unsupported);
                Ok(())
            }
        }
    }

    async fn on_began(&mut self, session: String, servers: Vec<String>) -> Result<()> {
        if self.run.session_id.as_ref() == Some(&session) {
            return Ok(());
        }
        self.capture().await?;
        self.engine.store.take_session(&self.run.id, &session).await?;
        self.run.session_id = Some(session.clone());
        let iteration = self.iteration();
        (iteration.session_id, iteration.session_file) = (Some(session), None);
        if servers.is_empty() || self.run.sealed {
            return Ok(());
        }
        self.log.notice(Tone::Info, format!("MCP servers: {}.", servers.join(", "))).await
    }

    async fn on_cleared(&mut self) -> Result<()> {
        (self.state.resume, self.run.context.used) = (Anchor::Start, 0);
        self.state.unanswered.clear();
        self.run.tasks.clear();
        let notice = Entry::Notice { tone: Tone::Info, text: "The conversation was cleared.".to_owned() };
        self.log.append(notice, None, Extras { anchor: Some(Anchor::Start), output: None }).await.map(drop)
    }

    async fn on_said(&mut self, said: Said) -> Result<()> {
        let in_thread = said.parent_call.is_some();
        let parent = said.parent_call.and_then(|call| self.working.as_ref()?.threads.get(&call).copied());
        let session = self.run.session_id.clone().filter(|_| !in_thread);
        if let Some((message, model, usage)) = said.paid {
            self.finish_skill_lines(false).await?;
            self.estimate(message, Some(model), usage)?;
            if let Some(session) = session.clone() {
                self.run.context.used = usage.total();
                self.state.resume = Anchor::End { session };
                self.state.unanswered.clear();
            }
        }
        let anchor = session.zip(said.uuid).map(|(session, message)| Anchor::After { session, message });
        for piece in said.pieces {
            self.on_piece(piece, parent, anchor.clone()).await?;
        }
        Ok(())
    }

    async fn on_piece(&mut self, piece: Piece, parent: Option<Seq>, anchor: Option<Anchor>) -> Result<()> {
        let anchor_if_reply = anchor.clone().filter(|_| matches!(piece, Piece::Reply(_)));
        match piece {
            // The result that follows says the same.
            Piece::Aside { ref text, is_error: true } if text.starts_with("API Error") && parent.is_none() => {
                return Ok(());
            }
            Piece::Aside { is_error: true, .. } => self.finish_skill_lines(true).await?,
            Piece::ToolUse { id, tool, input } => {
                self.working()?.announced.insert(id, (tool, input));
                return Ok(());
            }
            Piece::ToolResult { id, output, is_error } => {
                let output = saved_output(&output, || Some(self.transcript()?.1)).unwrap_or(output);
                return self.on_tool_result(&id, output, is_error, parent, anchor).await;
            }
            // Belay logs the user's own prompts when it sends them. These are the CLI's.
            Piece::Prompt { .. } => return Ok(()),
            _ => {}
        }
        let Some(entry) = piece.into_entry() else { return Ok(()) };
        self.log.append(entry, parent, Extras { anchor: anchor_if_reply, output: None }).await?;
        if parent.is_none() {
            self.drop_draft();
        }
        Ok(())
    }

    pub(super) fn extend_draft(&mut self, thinking: bool, text: &str) {
        self.withheld.push_str(text);
        let (after, text) = (self.log.end(), self.log.hidden.release(&mut self.withheld));
        self.pulse.send_modify(|pulse| {
            pulse.draft.take_if(|draft| draft.thinking != thinking);
            pulse.draft.get_or_insert(Draft { after, thinking, text: String::new() }).text.push_str(&text);
        });
    }

    /// Readers hear of it with the row that replaces it, so that the text never blinks.
    fn drop_draft(&mut self) -> Option<Draft> {
        self.withheld.clear();
        let mut draft = None;
        self.pulse.send_if_modified(|pulse| {
            draft = pulse.draft.take();
            pulse.writes += 1;
            false
        });
        draft
    }

    /// A reply that was cut off stays on the timeline as far as it came.
    pub(super) async fn keep_draft(&mut self) -> Result<()> {
        let draft = self.pulse.borrow().draft.clone();
        if let Some(Draft { thinking, text, .. }) = draft.filter(|draft| !draft.text.trim().is_empty()) {
            let entry = if thinking { Entry::Thinking { text } } else { Entry::Reply { text } };
            self.log.append(entry, None, Extras::default()).await?;
        }
        self.drop_draft();
        Ok(())
    }

    pub(super) fn iteration(&mut self) -> &mut Iteration {
        if self.run.iterations.is_empty() {
            self.run.iterations.push(Iteration::default());
        }
        let last = self.run.iterations.len() - 1;
        &mut self.run.iterations[last]
    }

    pub(super) fn note_session_file(&mut self) {
        if let Some(session) = self.run.session_id.clone().filter(|_| self.iteration().session_file.is_none()) {
            self.iteration().session_file =
                session_file(&self.engine.host.seen_by(&self.run), &session).map(|file| file.display().to_string());
        }
    }
}
