//! A new run that starts with another run's conversation, in a session of its own.

use belay_model::{Attendance, Entry, Problem, Result, Run, RunId, RunOptions, Runs, Sandbox, Tone};
use futures::TryStreamExt;

use super::Command;
use super::log::Log;
use super::state::State;
use crate::Engine;
use crate::claude::{Anchor, session_file, session_place};
use crate::session::Relabel;
use crate::store::Batch;

impl Engine {
    pub(super) async fn fork(&self, parent: Run, options: RunOptions, attendance: Attendance) -> Result<Run> {
        if parent.status.is_live() {
            let message = format!("run {} is still {}", parent.id, parent.status);
            return Err(Problem::conflict(message, "let it finish, or stop it, before you fork it"));
        }
        let (id, session) = (RunId::try_from(crate::fresh_id())?, uuid::Uuid::new_v4().to_string());
        let started = match self.branch(&parent, &id, &session).await {
            Ok(()) => self.command(&id, Command::Start(Box::new(options), attendance)).await,
            Err(problem) => Err(problem),
        };
        if started.is_err() {
            session_file(&self.host, &session).iter().for_each(|copy| drop(Relabel::remove(copy)));
            drop(self.delete(&id, false).await);
        }
        started
    }

    async fn branch(&self, parent: &Run, id: &RunId, session: &str) -> Result<()> {
        let old: State = self.store.run_state(&parent.id).await?;
        let source = old.resume.session().unwrap_or_default().to_owned();
        let moved =
            |anchor: Anchor| if anchor.session() == Some(&source) { anchor.in_session(session) } else { anchor };
        let (host, of, to) = (self.host.clone(), parent.clone(), id.clone());
        let cwd = crate::blocking(move || super::own_folders::for_fork(&host, &of, &to)).await?;
        let mut run = Run::new(id.clone(), cwd, crate::now());
        (run.context, run.tasks) = (parent.context, parent.tasks.clone());
        (run.sealed, run.sandbox) = (parent.sealed, parent.sandbox);
        let mut state = State {
            options: old.options,
            traces: old.traces,
            resume: moved(old.resume),
            unanswered: old.unanswered,
            cut_off: old.cut_off,
            inherited: self.store.log_end(&parent.id).await?,
            ..State::default()
        };
        state.options.cwd = Some(run.cwd.clone()).filter(|cwd| !cwd.is_empty());
        // Before the copy is on disk, where an import could find it.
        self.store.begin_import(&run, &state, &[(session, None)]).await?;

        if parent.sandbox == Sandbox::Container {
            super::own_folders::remove_links(&self.host.seen_by(parent).claude_config_dir)?;
        }
        let hidden = self.recall(parent, &state.traces).await?;
        if let Some(from) = self.restore(parent, &source, &hidden).await? {
            let (to, relabel) = (
                session_place(&self.host.keeping(&run), &run.cwd, session),
                Relabel::session(&source, session).hiding(&hidden),
            );
            // `claude`'s own copy holds the credentials that the store's hides.
            let from = if self.copy_captured(&source, &to).await? { to.clone() } else { from };
            let copy = to.clone();
            crate::blocking(move || relabel.copy(&from, &copy)).await?;
            if !state.options.no_capture {
                self.mirror(id, session, &to, &Relabel::default()).await?;
            }
        }
        let mut pages = self.store.whole_rows(&parent.id);
        while let Some(page) = pages.try_next().await? {
            let mut batch = Batch::default();
            for (mut row, mut extras) in page {
                // The checkpoints stay with the parent.
                match &mut row.entry {
                    Entry::Step(step) => step.files_changed.clear(),
                    Entry::Rewind(rewind) if rewind.to.is_some() => rewind.files_changed.clear(),
                    _ => {}
                }
                extras.anchor = extras.anchor.map(moved);
                batch.push(&self.store, &row, extras)?;
            }
            self.store.add_rows(id, batch).await?;
        }
        Log::open(self.store.clone(), id.clone())
            .await?
            .notice(Tone::Info, format!("Forked from run {}.", parent.id))
            .await
    }
}
