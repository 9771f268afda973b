//! Imports one of `claude`'s transcripts as a run.

use std::path::{Path, PathBuf};

use belay_model::{Entry, Iteration, OrProblem, Problem, Result, Row, Run, RunId, Timestamp, limits};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::{mpsc, oneshot};

use super::glance::Glance;
use super::import::{Imported, Pace};
use super::lines::unreadable;
use super::rows::{Rows, Summary};
use super::threads::Threads;
use super::{Relabel, list};
use crate::claude::{Anchor, session_files};
use crate::prices::Price;
use crate::run::{State, sum};
use crate::store::{Batch, Claim, Extras, Store};
use crate::{Config, Engine};

impl Engine {
    /// The id of a transcript outside the config folder, where it may have any name.
    pub(super) async fn session_in(&self, path: &Path) -> Result<String> {
        let inside = glance(path).await?.and_then(|glance| glance.session);
        let stem = list::stem(path);
        let from_path = || digest(path.as_os_str().as_encoded_bytes()).to_string();
        Ok(stem.clone().filter(|stem| uuid::Uuid::try_parse(stem).is_ok()).or(inside).unwrap_or_else(from_path))
    }

    pub(super) async fn import_transcript(&self, session: &str, path: &Path, pace: Pace) -> Result<Imported> {
        let files = session_files(path).map_err(|error| unreadable(path, error))?;
        let stamp = digest(files.iter().map(|file| file.stamp.as_str()).collect::<String>().as_bytes()).to_string();
        let is_due =
            |claim: &Claim| claim.run.is_none() || claim.is_replaceable() && claim.stamp.as_ref() != Some(&stamp);
        if let Some(claim) = self.store.claim(session).await?.filter(|claim| !is_due(claim)) {
            return Ok(Imported::Skipped(claim.run));
        }
        let Some(glance) = glance(path).await? else { return Ok(Imported::Empty) };

        // Every process derives the same id, so its lease keeps two imports of one session apart.
        let id = RunId::try_from(digest(session.as_bytes()).simple().to_string()[..12].to_owned())?;
        let _lease = self.lease_when_free(&id).await?;
        if let Some(claim) = self.store.claim(session).await?.filter(|claim| !is_due(claim)) {
            return Ok(Imported::Skipped(claim.run));
        }
        let modified = path.metadata().and_then(|file| file.modified()).map_or_else(|_| crate::now(), Timestamp::from);
        let (mut run, mut state) = self.blank_run(id, session, &glance, modified).await?;
        if !self.store.begin_import(&run, &state, &[(session, Some(""))]).await? {
            return Ok(Imported::Skipped(self.store.claim(session).await?.and_then(|claim| claim.run)));
        }
        let rows = self.import_rows(&run.id, session, path.to_owned(), Threads::of(path, &files), modified, pace);
        let unchanged = Relabel::default();
        let (summary, ()) = futures::try_join!(rows, self.mirror(&run.id, session, path, &unchanged))?;
        let torn_lines = summary.torn_lines;
        self.sum_up(&mut run, &mut state, summary, path)?;
        self.store.save_run(&run, &state).await?;
        self.store.set_stamp(session, &stamp).await?;
        Ok(Imported::Read { run: run.id, torn_lines })
    }

    /// What the user chose for an earlier import of the session stays.
    async fn blank_run(&self, id: RunId, session: &str, glance: &Glance, at: Timestamp) -> Result<(Run, State)> {
        let mut run = Run::new(id, glance.cwd.clone().unwrap_or_default(), at);
        let mut state = State::default();
        if let Ok(old) = self.store.run(&run.id).await {
            state = self.store.run_state(&run.id).await?;
            (run.title, run.mode, run.model, run.effort) = (old.title, old.mode, old.model, old.effort);
        }
        if !state.renamed {
            run.title = glance.short_title(&self.store);
        }
        (run.imported, run.session_id) = (true, Some(session.to_owned()));
        (state.options.cwd, state.resume) = (glance.cwd.clone(), Anchor::End { session: session.to_owned() });
        Ok((run, state))
    }

    /// One thread parses while the store writes. Each batch is a transaction, so live runs never wait long.
    async fn import_rows(
        &self,
        run: &RunId,
        session: &str,
        path: PathBuf,
        threads: Threads,
        modified: Timestamp,
        pace: Pace,
    ) -> Result<Summary> {
        const READ: &str = "read the session";
        let (store, session) = (self.store.clone(), session.to_owned());
        let ((batches, mut ready), (done, summary)) = (mpsc::channel(1), oneshot::channel());
        let read = move || {
            pace.apply();
            let mut batch = Batch::default();
            let mut emit = |mut row, mut extras| {
                shorten(&store, &mut row, &mut extras);
                batch.push(&store, &row, extras)?;
                if batch.is_full() {
                    batches.blocking_send(std::mem::take(&mut batch)).or_could_not(READ)
                } else {
                    Ok(())
                }
            };
            let summary = Rows::new(&store, &session, threads, &mut emit).read(&path, modified)?;
            batches.blocking_send(batch).or_could_not(READ).map(|()| summary)
        };
        std::thread::Builder::new().spawn(move || drop(done.send(read()))).or_could_not(READ)?;
        while let Some(batch) = ready.recv().await {
            self.store.add_rows(run, batch).await?;
        }
        summary.await.or_could_not(READ)?
    }

    fn sum_up(&self, run: &mut Run, state: &mut State, mut summary: Summary, path: &Path) -> Result<()> {
        let prices = Config::load(&self.host)?.prices;
        for spend in summary.paid.values_mut() {
            spend.cost_usd = Price::of(&spend.model, &prices).map_or(0.0, |price| price.cost(spend.usage));
        }
        state.booked = sum(summary.paid.values());
        state.inherited = (summary.place.seq, summary.place.step);
        if !state.renamed {
            run.title = summary.glance.short_title(&self.store);
        }
        state.options.cwd = summary.glance.cwd;
        run.cwd = state.options.cwd.clone().unwrap_or_default();
        (run.usage, run.total_cost_usd, run.num_turns) = (state.booked.usage, state.booked.cost_usd, summary.requests);
        (run.steps, run.denied, run.context.used) = (summary.place.step, summary.denied, summary.context);
        (run.created_at, run.updated_at) = (summary.began.unwrap_or(summary.ended), summary.ended);
        run.result = summary.last_reply;
        run.result.iter_mut().for_each(|text| drop(cut(&self.store, text)));
        let session_file = Some(path.display().to_string());
        run.iterations = vec![Iteration { session_id: run.session_id.clone(), session_file, usage: run.usage }];
        Ok(())
    }
}

async fn glance(path: &Path) -> Result<Option<Glance>> {
    let path = path.to_owned();
    crate::blocking(move || Glance::at(&path).map_err(|error| unreadable(&path, error))).await
}

pub(super) fn no_conversation(path: &Path) -> Problem {
    Problem::unavailable(
        format!("{} holds no conversation", path.display()),
        "give one of claude's transcripts, or a file from `belay export --format jsonl`",
    )
}

fn digest(bytes: &[u8]) -> uuid::Uuid {
    let mut start = [0; 16];
    start.copy_from_slice(&Sha256::digest(bytes)[..16]);
    uuid::Builder::from_random_bytes(start).into_uuid()
}

/// A page could not show a row of many megabytes. The whole text is kept beside the row, and searched.
fn shorten(store: &Store, row: &mut Row, extras: &mut Extras) {
    match &mut row.entry {
        Entry::Prompt { text, .. } | Entry::Reply { text } | Entry::Thinking { text } | Entry::Notice { text, .. } => {
            extras.output = cut(store, text);
        }
        Entry::Step(step) => {
            for value in step.input.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
                if let Value::String(text) = value {
                    cut(store, text);
                }
            }
        }
        _ => {}
    }
}

/// Returns the whole text, if it was too long.
fn cut(store: &Store, text: &mut String) -> Option<String> {
    let whole = (text.len() > limits::IMPORTED_TEXT_BYTES).then(|| store.redact(std::mem::take(text)))?;
    let end = whole.floor_char_boundary(limits::IMPORTED_TEXT_BYTES);
    *text = format!("{}\n… ({} more bytes)", &whole[..end], whole.len() - end);
    Some(whole)
}
