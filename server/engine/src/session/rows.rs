//! Turns a session's records into rows, in the order in which they were written.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use belay_model::{Entry, Outcome, Result, Rewind, Row, Seq, Spend, Step, StepNumber, Timestamp, Verdict};

use super::Reading;
use super::glance::Glance;
use super::lines::{Lines, unreadable};
use super::mirror::hash;
use super::threads::{Threads, agent_id};
use crate::claude::{Anchor, Body, Piece, Record, parse_json, saved_output, session_files};
use crate::store::{Extras, Store};

/// Each sub-agent inside another takes stack and a file handle. Deeper ones are read last, as strays.
const MOST_NESTED: usize = 16;

/// What a whole session comes to.
#[derive(Default)]
pub struct Summary {
    pub glance: Glance,
    /// By message id, so that a message counts once however often it is written.
    pub paid: HashMap<String, Spend>,
    pub requests: u32,
    pub context: u64,
    pub last_reply: Option<String>,
    pub denied: u32,
    pub began: Option<Timestamp>,
    /// The time of the last record of the main conversation, and of the latest of all.
    pub ended: Timestamp,
    pub latest: Timestamp,
    pub place: Place,
    pub torn_lines: usize,
}

/// The last row and the last step so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Place {
    pub seq: Seq,
    pub step: StepNumber,
}

#[derive(Clone, Default)]
struct Thread {
    parent: Option<Seq>,
    agent_id: Option<String>,
    is_side: bool,
}

pub struct Rows<'a> {
    store: &'a Store,
    reading: &'a Reading,
    threads: Threads,
    emit: &'a mut dyn FnMut(Row, Extras) -> Result<()>,
    summary: Summary,
    /// Steps that wait for their result, by the id of the call.
    open: BTreeMap<String, Row>,
    seen: HashSet<u64>,
    /// For each record of the main conversation, the last row that the model knows there.
    places: HashMap<u64, Place>,
    known: Place,
    /// A record has named the one before it, so a prompt that names none starts afresh.
    is_chained: bool,
    last_agent: Option<Seq>,
    nested: usize,
}

impl<'a> Rows<'a> {
    pub fn read(
        store: &'a Store,
        reading: &'a Reading,
        emit: &'a mut dyn FnMut(Row, Extras) -> Result<()>,
    ) -> Result<Summary> {
        let Reading { path, after, .. } = reading;
        let threads = Threads::of(path, &session_files(path).map_err(|error| unreadable(path, error))?);
        let ended = path.metadata().and_then(|file| file.modified()).map_or_else(|_| crate::now(), Timestamp::from);
        let summary = Summary { place: *after, ended, ..Summary::default() };
        let (open, seen, places, is_chained, last_agent, nested) = Default::default();
        Self {
            store,
            reading,
            threads,
            emit,
            summary,
            open,
            seen,
            places,
            known: *after,
            is_chained,
            last_agent,
            nested,
        }
        .finish()
    }

    fn finish(mut self) -> Result<Summary> {
        self.read_file(&self.reading.path, &Thread::default())?;
        while let Some(file) = self.threads.stray() {
            self.read_thread(&file, self.last_agent)?;
        }
        for mut row in std::mem::take(&mut self.open).into_values() {
            if let Entry::Step(step) = &mut row.entry {
                step.outcome = Some(Outcome::Unknown);
            }
            (self.emit)(row, Extras::default())?;
        }
        Ok(self.summary)
    }

    fn read_thread(&mut self, file: &Path, parent: Option<Seq>) -> Result<()> {
        let before = self.summary.ended;
        self.nested += 1;
        self.read_file(file, &Thread { parent, agent_id: agent_id(file), is_side: true })?;
        self.nested -= 1;
        self.summary.ended = before;
        Ok(())
    }

    fn descend(&mut self, step: Seq, find: impl FnOnce(&mut Threads) -> Option<PathBuf>) -> Result<()> {
        let file = (self.nested < MOST_NESTED).then(|| find(&mut self.threads)).flatten();
        file.map_or(Ok(()), |file| self.read_thread(&file, Some(step)))
    }

    fn read_file(&mut self, file: &Path, thread: &Thread) -> Result<()> {
        let mut lines = Lines::open(file, 0).map_err(|error| unreadable(file, error))?;
        while let Some(line) = lines.next().map_err(|error| unreadable(file, error))? {
            match parse_json(&self.reading.hidden.in_bytes(line)).map(Record::new) {
                // The oldest versions of the CLI write a sub-agent's records among the others.
                Ok(record) if record.in_thread && !thread.is_side && self.last_agent.is_some() => {
                    self.on_record(record, &Thread { parent: self.last_agent, agent_id: None, is_side: true })?;
                }
                Ok(record) => self.on_record(record, thread)?,
                Err(_) => self.summary.torn_lines += usize::from(!line.trim_ascii().is_empty()),
            }
        }
        Ok(())
    }

    fn on_record(&mut self, mut record: Record, thread: &Thread) -> Result<()> {
        if self.reading.since.is_some() && record.at <= self.reading.since {
            return Ok(());
        }
        self.summary.latest = self.summary.latest.max(record.at.unwrap_or_default());
        self.summary.ended = record.at.unwrap_or(self.summary.ended);
        self.summary.began = self.summary.began.or(record.at);
        if !thread.is_side {
            self.summary.glance.note(&record);
        }
        self.count(&record, thread);
        let id = record.uuid.as_ref().map(|uuid| hash(uuid.as_bytes()));
        if id.is_some_and(|id| !self.seen.insert(id)) {
            return Ok(());
        }
        let follows = match &record.parent {
            Some(parent) => self.places.get(&hash(parent.as_bytes())).copied().inspect(|_| self.is_chained = true),
            None => self.is_chained.then(Place::default).filter(|_| id.is_some()),
        };
        let mut place = follows.filter(|_| record.parent.is_some());
        match std::mem::replace(&mut record.body, Body::Other) {
            Body::Said(said) if !said.pieces.is_empty() => {
                if let (Some(Piece::Prompt { .. }), Some(kept), false) = (said.pieces.first(), follows, thread.is_side)
                {
                    self.rewind(kept)?;
                }
                said.pieces.into_iter().try_for_each(|piece| self.on_piece(piece, &record, thread))?;
                place = None;
            }
            Body::Notice(entry) => self.append(entry, thread, None)?,
            _ => {}
        }
        self.places.extend(id.filter(|_| !thread.is_side).map(|id| (id, place.unwrap_or(self.known))));
        Ok(())
    }

    fn count(&mut self, record: &Record, thread: &Thread) {
        let Body::Said(said) = &record.body else { return };
        let Some((message, model, usage)) = &said.paid else { return };
        if !thread.is_side {
            self.summary.requests += u32::from(!self.summary.paid.contains_key(message));
            self.summary.context = usage.total();
        }
        let spend = self.summary.paid.entry(message.clone()).or_default();
        (spend.model, spend.usage) = (model.clone(), spend.usage.most(*usage));
    }

    /// A prompt that follows an earlier record than the last has left a branch behind.
    fn rewind(&mut self, kept: Place) -> Result<()> {
        if kept.seq >= self.known.seq {
            return Ok(());
        }
        self.summary.place.step += 1;
        let step = self.summary.place.step;
        let rewind = Rewind { step, to: Some(kept.step), kept: Some(kept.seq), undid: None, files_changed: Vec::new() };
        self.append(Entry::Rewind(rewind), &Thread::default(), None)
    }

    fn on_piece(&mut self, piece: Piece, record: &Record, thread: &Thread) -> Result<()> {
        let message = record.uuid.clone().filter(|_| !thread.is_side);
        let anchor = message.map(|message| Anchor::After { session: self.reading.session.clone(), message });
        match piece {
            Piece::ToolUse { id, tool, input } => self.open_step(id, Step { tool, input, ..Step::default() }, thread),
            Piece::ToolResult { id, output, is_error } => {
                let failure = if record.refused { Outcome::Denied } else { Outcome::Error };
                self.finish_step(&id, output, if is_error { failure } else { Outcome::Ok }, record, anchor)
            }
            // The step that started the sub-agent shows its prompt.
            Piece::Prompt { .. } if thread.is_side => Ok(()),
            Piece::Reply(text) if !thread.is_side => {
                self.summary.last_reply = Some(text.clone());
                self.append(Entry::Reply { text }, thread, anchor)
            }
            piece => piece.into_entry().map_or(Ok(()), |entry| self.append(entry, thread, None)),
        }
    }

    fn open_step(&mut self, call: String, step: Step, thread: &Thread) -> Result<()> {
        if self.open.contains_key(&call) {
            return Ok(());
        }
        self.summary.place.step += 1;
        let starts_agent = step.starts_agent();
        let step = Step { step: self.summary.place.step, agent_id: thread.agent_id.clone(), ..step };
        let row = self.row(Entry::Step(Box::new(step)), thread);
        let seq = row.seq;
        self.last_agent = starts_agent.then_some(seq).or(self.last_agent);
        self.open.insert(call.clone(), row);
        self.descend(seq, |threads| threads.of_call(&call))
    }

    fn finish_step(
        &mut self,
        call: &str,
        output: String,
        outcome: Outcome,
        record: &Record,
        anchor: Option<Anchor>,
    ) -> Result<()> {
        let Some(mut row) = self.open.remove(call) else { return Ok(()) };
        let mut output = saved_output(&output, || Some(self.reading.path.clone())).unwrap_or(output);
        self.reading.hidden.hide(&mut output);
        let (seq, output_bytes) = (row.seq, output.len());
        let (preview, output) = self.store.preview(output);
        if let Entry::Step(step) = &mut row.entry {
            step.decision = Some(if outcome == Outcome::Denied { Verdict::Deny } else { Verdict::Allow });
            (step.outcome, step.output, step.output_bytes) = (Some(outcome), preview, output_bytes);
            step.duration_ms = record.at.map(|at| at.millis_since(row.at));
        }
        self.summary.denied += u32::from(outcome == Outcome::Denied);
        (self.emit)(row, Extras { anchor, output })?;
        self.descend(seq, |threads| threads.of_agent(record.started.as_ref()?))
    }

    fn append(&mut self, entry: Entry, thread: &Thread, anchor: Option<Anchor>) -> Result<()> {
        let row = self.row(entry, thread);
        (self.emit)(row, Extras { anchor, output: None })
    }

    fn row(&mut self, entry: Entry, thread: &Thread) -> Row {
        self.summary.place.seq += 1;
        if !thread.is_side && !matches!(entry, Entry::Notice { .. }) {
            self.known = self.summary.place;
        }
        let seq = self.summary.place.seq;
        Row { seq, rev: seq, at: self.summary.ended, parent: thread.parent, entry }
    }
}
