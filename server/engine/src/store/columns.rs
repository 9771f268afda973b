//! A row as `agent_events` holds it.

use belay_model::{Result, Row, RunId, Seq, StepNumber};
use sqlx::{QueryBuilder, Sqlite};

use super::{Extras, Store};

pub struct Columns {
    seq: Seq,
    rev: Seq,
    at: i64,
    parent: Option<Seq>,
    kind: &'static str,
    step: Option<StepNumber>,
    changed_files: bool,
    starts_agent: bool,
    anchor: Option<String>,
    entry: String,
    pub output: Option<String>,
}

impl Columns {
    pub fn new(store: &Store, row: &Row, extras: Extras) -> Result<Self> {
        Ok(Self {
            seq: row.seq,
            rev: row.rev,
            at: row.at.0,
            parent: row.parent,
            kind: (&row.entry).into(),
            step: row.entry.step_number(),
            changed_files: !row.entry.files_changed().is_empty(),
            starts_agent: row.entry.starts_agent(),
            anchor: extras.anchor.map(|anchor| store.encode(&anchor)).transpose()?,
            entry: store.encode(&row.entry)?,
            output: extras.output.map(|output| store.redact(output)),
        })
    }

    pub fn bytes(&self) -> usize {
        self.entry.len() + self.output.as_ref().map_or(0, String::len)
    }
}

/// SQLite numbers a row that comes with no id.
pub fn insert(run: &RunId, rows: impl IntoIterator<Item = (Option<i64>, Columns)>) -> QueryBuilder<Sqlite> {
    let mut insert = QueryBuilder::new(
        "INSERT INTO agent_events
         (id, run_id, seq, rev, at, parent, kind, step, changed_files, starts_agent, anchor, entry, output) ",
    );
    insert.push_values(rows, |mut values, (id, row)| {
        values.push_bind(id).push_bind(run.as_str()).push_bind(row.seq).push_bind(row.rev).push_bind(row.at);
        values.push_bind(row.parent).push_bind(row.kind).push_bind(row.step).push_bind(row.changed_files);
        values.push_bind(row.starts_agent).push_bind(row.anchor).push_bind(row.entry).push_bind(row.output);
    });
    insert
}
