//! Keeps the store's copy of the run's session up to date, and leaves the session where `claude --resume` finds it.

use std::path::PathBuf;
use std::time::Duration;

use belay_model::{Problem, Result, Run, Sandbox, Status};
use tokio::time::Instant;

use super::task::Task;
use crate::Engine;
use crate::claude::{Anchor, session_file, session_place};
use crate::session::Relabel;

/// The CLI writes its transcript in batches, a little after it speaks.
const DELAY: Duration = Duration::from_millis(250);
const TRANSCRIPT_WAIT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Capture {
    /// Set while the transcript may hold more than the store.
    pub due: Option<Instant>,
    /// The run has been failed for it already.
    failed: bool,
}

impl Engine {
    pub(crate) fn transcript_of(&self, run: &Run, session: &str) -> Option<PathBuf> {
        let hosts = [self.host.seen_by(run), self.host.keeping(run)];
        if run.sandbox == Sandbox::Container {
            // Whoever asks is about to read there, and a link could lead to any file of the user's.
            super::own_folders::remove_links(&hosts[0].claude_config_dir).ok()?;
        }
        hosts.iter().find_map(|host| session_file(host, session))
    }
}

impl Task {
    pub(super) fn capture_soon(&mut self) {
        self.capture.due.get_or_insert_with(|| Instant::now() + DELAY);
    }

    pub(super) async fn capture(&mut self) -> Result<()> {
        self.capture.due = None;
        let Some((session, file)) = self.transcript().filter(|_| !self.state.options.no_capture) else { return Ok(()) };
        let mirrored = self.engine.mirror(&self.run.id, &session, &file, &self.relabel()).await;
        mirrored.map_err(|problem| self.capture_failed(&problem.message))
    }

    /// A turn in which the model answered is not done until its transcript is in the store.
    pub(super) async fn capture_turn(&mut self) -> Result<()> {
        let deadline = Instant::now() + TRANSCRIPT_WAIT;
        let is_owed = !self.state.options.no_capture && self.state.resume.session() == self.run.session_id.as_deref();
        while is_owed && matches!(self.state.resume, Anchor::End { .. }) && self.transcript().is_none() {
            if Instant::now() > deadline {
                let folder = self.engine.host.seen_by(&self.run).claude_config_dir.join("projects");
                return Err(self.capture_failed(&format!("claude wrote no transcript in {}", folder.display())));
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        self.capture().await?;
        self.state.left = Some((crate::now(), 0));
        self.capture_soon();
        Ok(())
    }

    /// Once the agent has ended, its transcript is whole and can be moved.
    pub(super) async fn capture_last(&mut self) -> Result<()> {
        let captured = if self.capture.failed { Ok(()) } else { self.capture().await };
        let captured = captured.and(self.bring_home().await);
        self.capture.failed = false;
        if self.run.status.is_live() {
            self.state.left = Some((crate::now(), 0));
        }
        match captured {
            Ok(()) => Ok(()),
            Err(problem) => self.conclude(Status::Failed, &format!("The run failed: {problem}")).await,
        }
    }

    /// The agent works somewhere else than the user's folder, and its transcript says so.
    pub(super) fn is_away(&self) -> bool {
        self.run.folder() != self.run.cwd
    }

    async fn bring_home(&mut self) -> Result<()> {
        let (host, is_contained) = (&self.engine.host, self.run.sandbox == Sandbox::Container);
        let Some((session, from)) = self.transcript().filter(|_| self.is_away() || is_contained) else { return Ok(()) };
        let kept = session_file(&host.keeping(&self.run), &session).filter(|_| !self.is_away());
        let to = kept.unwrap_or_else(|| session_place(&host.keeping(&self.run), &self.run.cwd, &session));
        let relabel = self.relabel();
        self.iteration().session_file = Some(to.display().to_string());
        crate::blocking(move || relabel.relocate(&from, &to)).await
    }

    pub(super) fn transcript(&self) -> Option<(String, PathBuf)> {
        let session = self.run.session_id.clone()?;
        self.engine.transcript_of(&self.run, &session).map(|file| (session, file))
    }

    /// Has a session where the next agent looks for it. Returns whether it still exists.
    pub(super) async fn lay_out(&self, session: &str) -> Result<bool> {
        let Some(kept) = self.engine.restore(&self.run, session, &self.log.hidden).await? else { return Ok(false) };
        let host = self.engine.host.seen_by(&self.run);
        if !kept.starts_with(&host.claude_config_dir) {
            let lent = session_file(&host, session).unwrap_or_else(|| session_place(&host, self.run.folder(), session));
            crate::blocking(move || Relabel::default().copy(&kept, &lent)).await?;
        }
        Ok(true)
    }

    fn relabel(&self) -> Relabel {
        Relabel::folder(self.run.folder(), &self.run.cwd).hiding(&self.log.hidden)
    }

    fn capture_failed(&mut self, why: &str) -> Problem {
        self.capture.failed = true;
        Problem::unavailable(format!("the session could not be captured: {why}"), "mend that, or pass --no-capture")
    }
}
