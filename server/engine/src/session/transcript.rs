//! Imports one of `claude`'s transcripts as a run.

use std::path::Path;

use belay_model::{Iteration, Problem, Result, Run, RunId};
use sha2::{Digest, Sha256};

use super::glance::Glance;
use super::import::{Imported, Pace};
use super::lines::unreadable;
use super::rows::Summary;
use super::{Reading, Relabel, list};
use crate::Engine;
use crate::claude::{Anchor, session_files};
use crate::run::{State, sum};
use crate::store::Claim;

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
            if let Some(run) = claim.run.as_ref().filter(|_| !claim.imported) {
                self.catch_up(run).await?;
            }
            return Ok(Imported::Skipped(claim.run));
        }
        let Some(glance) = glance(path).await? else { return Ok(Imported::Empty) };

        // Every process derives the same id, so its lease keeps two imports of one session apart.
        let id = RunId::try_from(digest(session.as_bytes()).simple().to_string()[..12].to_owned())?;
        let _lease = self.lease_when_free(&id).await?;
        if let Some(claim) = self.store.claim(session).await?.filter(|claim| !is_due(claim)) {
            return Ok(Imported::Skipped(claim.run));
        }
        let (mut run, mut state) = self.blank_run(id, session, &glance).await?;
        if !self.store.begin_import(&run, &state, &[(session, Some(""))]).await? {
            return Ok(Imported::Skipped(self.store.claim(session).await?.and_then(|claim| claim.run)));
        }
        let (after, since, hidden) = Default::default();
        let reading = Reading { session: session.to_owned(), path: path.to_owned(), after, since, hidden };
        let rows = self.read_rows(&run.id, reading, pace);
        let unchanged = Relabel::default();
        let (summary, ()) = futures::try_join!(rows, self.mirror(&run.id, session, path, &unchanged))?;
        let torn_lines = summary.torn_lines;
        self.sum_up(&mut run, &mut state, summary, path);
        self.store.save_run(&run, &state).await?;
        self.store.set_stamp(session, &stamp).await?;
        Ok(Imported::Read { run: run.id, torn_lines })
    }

    /// What the user chose for an earlier import of the session stays.
    async fn blank_run(&self, id: RunId, session: &str, glance: &Glance) -> Result<(Run, State)> {
        let mut run = Run::new(id, glance.cwd.clone().unwrap_or_default(), crate::now());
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

    fn sum_up(&self, run: &mut Run, state: &mut State, summary: Summary, path: &Path) {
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
        let session_file = Some(path.display().to_string());
        run.iterations = vec![Iteration { session_id: run.session_id.clone(), session_file, usage: run.usage }];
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
