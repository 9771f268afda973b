//! The JSON Lines that an export writes, and their import. The file may come from anyone, so it grants nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use belay_model::{Entry, Level, Outcome, Problem, Result, Row, Run, RunOptions, Sandbox, Spend, Status};
use serde::{Deserialize, Serialize};

use super::import::Imported;
use super::lines::{Lines, unreadable};
use crate::Engine;
use crate::claude::{Anchor, is_file_name, is_session_id, parse_json};
use crate::run::State;
use crate::store::{Batch, Chunk, Cursor, Extras, FileKey};

pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Line {
    BelayExport(Box<Header>),
    Row {
        row: Box<Row>,
        anchor: Option<Anchor>,
        output: Option<String>,
    },
    /// Part of one of a session's files.
    File {
        session: String,
        name: String,
        text: String,
    },
    End,
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub run: Run,
    pub resume: Anchor,
    pub deny: Vec<String>,
    /// Each session, with its stamp if the rows were made from it.
    pub sessions: BTreeMap<String, Option<String>>,
}

struct Reader {
    path: PathBuf,
    lines: Lines,
    number: usize,
}

pub fn is_export(path: &Path) -> bool {
    let Ok(mut lines) = Lines::open(path, 0) else { return false };
    while let Ok(Some(line)) = lines.next() {
        if !line.trim_ascii().is_empty() {
            return parse_json(line).is_ok_and(|first| first["type"] == "belay_export");
        }
    }
    false
}

impl Engine {
    pub(super) async fn import_export(&self, path: &Path) -> Result<Imported> {
        let file = path.to_owned();
        let header = crate::blocking(move || check(&file)).await?;
        let id = header.run.id.clone();
        let is_own = async || self.store.run(&id).await.is_ok_and(|run| !run.imported);
        if is_own().await {
            return Ok(Imported::Skipped(Some(id)));
        }
        for session in header.sessions.keys() {
            if let Some(claim) = self.store.claim(session).await?.filter(|it| it.run.is_some() && !it.imported) {
                return Ok(Imported::Skipped(claim.run));
            }
        }
        let _lease = self.lease_when_free(&id).await?;
        let sessions = header.sessions.clone();
        let claims: Vec<_> = sessions.iter().map(|(session, stamp)| (session.as_str(), stamp.as_deref())).collect();
        let (run, mut state) = arrive(header);
        if is_own().await || !self.store.begin_import(&run, &state, &claims).await? {
            return Ok(Imported::Skipped(Some(id)));
        }
        self.copy_lines(&run, Reader::open(path)?).await?;
        state.inherited = self.store.log_end(&id).await?;
        self.store.save_run(&run, &state).await?;
        Ok(Imported::Read { run: id, torn_lines: 0 })
    }

    async fn copy_lines(&self, run: &Run, mut reader: Reader) -> Result<()> {
        let mut batch = Batch::default();
        loop {
            match reader.next()? {
                Line::Row { mut row, anchor, output } => {
                    if let Entry::Step(step) = &mut row.entry {
                        step.outcome.get_or_insert(Outcome::Unknown);
                    }
                    batch.push(&self.store, &row, Extras { anchor, output })?;
                    if batch.is_full() {
                        self.store.add_rows(&run.id, std::mem::take(&mut batch)).await?;
                    }
                }
                Line::File { session, name, text } => {
                    let key = FileKey { run: &run.id, session: &session, name: &name };
                    self.store.append_text(key, Chunk::of(&self.store.redact(text)), &Cursor::default()).await?;
                }
                Line::BelayExport(_) => {}
                Line::End => return self.store.add_rows(&run.id, batch).await,
            }
        }
    }
}

/// The run as it is on this machine: at rest, at the lowest level, and with no checkpoints.
fn arrive(header: Header) -> (Run, State) {
    let Header { mut run, resume, deny, .. } = header;
    (run.imported, run.mode, run.sandbox, run.trusted) = (true, Level::Locked, Sandbox::Os, false);
    (run.worktree, run.marker, run.files_changed, run.queue, run.background) = Default::default();
    if run.status.is_live() {
        (run.status, run.is_error) = (Status::Interrupted, true);
    }
    let (cwd, model) = (Some(run.cwd.clone()), run.model.clone());
    let options = RunOptions { cwd, deny, model, effort: run.effort, ..RunOptions::default() };
    let booked = Spend { usage: run.usage, cost_usd: run.total_cost_usd, ..Spend::default() };
    (run, State { options, resume, booked, renamed: true, ..State::default() })
}

/// Reads the whole file before anything is replaced.
fn check(path: &Path) -> Result<Header> {
    let mut reader = Reader::open(path)?;
    let Line::BelayExport(header) = reader.next()? else { return Err(reader.fault("it is not an export's start")) };
    if header.format > FORMAT {
        return Err(Problem::unavailable(format!("{} was written by a newer Belay", path.display()), "upgrade Belay"));
    }
    let is_plain = |anchor: &Anchor| anchor.session().is_none_or(is_session_id);
    if !header.sessions.keys().chain(&header.run.session_id).all(|id| is_session_id(id)) || !is_plain(&header.resume) {
        return Err(reader.fault("a session's id is not valid"));
    }
    let mut last = 0;
    loop {
        match reader.next()? {
            Line::Row { row, anchor, .. } if row.seq > last && anchor.iter().all(is_plain) => last = row.seq,
            Line::File { session, name, .. }
                if header.sessions.contains_key(&session) && (name.is_empty() || is_file_name(&name)) => {}
            Line::End if reader.line()?.is_none() => return Ok(*header),
            _ => return Err(reader.fault("it does not belong to this run")),
        }
    }
}

impl Reader {
    fn open(path: &Path) -> Result<Self> {
        let lines = Lines::open(path, 0).map_err(|error| unreadable(path, error))?;
        Ok(Self { path: path.to_owned(), lines, number: 0 })
    }

    fn next(&mut self) -> Result<Line> {
        self.line()?.ok_or_else(|| self.fault("the export stops short"))
    }

    fn line(&mut self) -> Result<Option<Line>> {
        while let Some(line) = self.lines.next().map_err(|error| unreadable(&self.path, error))? {
            self.number += 1;
            if !line.trim_ascii().is_empty() {
                let parsed = parse_json(line).and_then(serde_json::from_value);
                return parsed.map(Some).map_err(|error| self.fault(&error.to_string()));
            }
        }
        Ok(None)
    }

    fn fault(&self, why: &str) -> Problem {
        Problem::unavailable(format!("{}, line {}: {why}", self.path.display(), self.number), "export the run again")
    }
}
