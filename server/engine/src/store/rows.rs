//! The `agent_events` table: each run's log.

use belay_model::{Entry, OrProblem, Problem, Result, Row, RowQuery, RunId, Seq, StepNumber, Timestamp, limits};
use sqlx::{QueryBuilder, Sqlite};

use super::columns::{self, Columns};
use super::{READ, Store, WRITE, decode};
use crate::claude::Anchor;

/// What is kept beside a row. What is left out stays as it is.
#[derive(Default)]
pub struct Extras {
    pub anchor: Option<Anchor>,
    /// A step's whole output.
    pub output: Option<String>,
}

#[derive(Clone, Copy)]
pub enum RowFilter<'a> {
    All,
    Thread(Option<Seq>),
    Kinds(&'a [&'a str]),
    ChangedFiles,
    OpenSteps,
    /// Steps that started a sub-agent.
    SubAgents,
    Step(StepNumber),
}

impl Store {
    /// Adds a row, or rewrites it.
    pub async fn save_row(&self, run: &RunId, row: &Row, extras: Extras) -> Result<()> {
        // A step's text is as it was when it is decided, so the gate does not wait for the index a second time.
        let is_decision =
            matches!(&row.entry, Entry::Step(step) if step.outcome.is_none() && step.requested_input.is_none());
        let has_whole = extras.output.is_some();
        let terms =
            (row.rev == row.seq || !is_decision).then(|| self.index_terms(&row.entry, extras.output.as_deref()));
        let mut upsert = columns::insert(run, [(None, Columns::new(self, row, extras)?)]);
        upsert.push(
            " ON CONFLICT (run_id, seq) DO UPDATE
              SET rev = excluded.rev, kind = excluded.kind, changed_files = excluded.changed_files, entry = excluded.entry,
                  anchor = coalesce(excluded.anchor, anchor), output = coalesce(excluded.output, output)
              RETURNING id, typeof(output) = 'text'",
        );
        let mut write = self.writer.begin_with("BEGIN IMMEDIATE").await.or_could_not(WRITE)?;
        let (id, is_cut): (i64, bool) = upsert.build_query_as().fetch_one(&mut *write).await.or_could_not(WRITE)?;
        if let Some(terms) = terms.filter(|terms| !terms.is_empty() && has_whole == is_cut) {
            let index = sqlx::query("REPLACE INTO search (rowid, terms) VALUES (?, ?)").bind(id).bind(terms);
            index.execute(&mut *write).await.or_could_not(WRITE)?;
        }
        write.commit().await.or_could_not(WRITE)
    }

    /// Splits a step's output into the preview for its row and, if that is not all, the whole.
    pub fn preview(&self, output: String) -> (String, Option<String>) {
        // Before the cut, which could leave half a secret.
        let output = self.redact(output);
        match output.floor_char_boundary(limits::PREVIEW_BYTES) {
            end if end == output.len() => (output, None),
            end => (output[..end].to_owned(), Some(output)),
        }
    }

    pub async fn rows(&self, run: &RunId, filter: RowFilter<'_>, query: RowQuery) -> Result<Vec<Row>> {
        let mut select = select(run);
        if let Some(after) = query.after {
            select.push(" AND seq > ").push_bind(after);
        }
        if let Some(before) = query.before {
            select.push(" AND seq < ").push_bind(before);
        }
        match filter {
            RowFilter::All => &mut select,
            RowFilter::Thread(None) => select.push(" AND parent IS NULL"),
            RowFilter::Thread(Some(parent)) => select.push(" AND parent = ").push_bind(parent),
            RowFilter::Kinds(kinds) => {
                select.push(" AND kind IN (SELECT value FROM json_each(").push_bind(self.encode(&kinds)?).push("))")
            }
            RowFilter::ChangedFiles => select.push(" AND changed_files"),
            RowFilter::OpenSteps => select.push(" AND kind = 'step' AND entry ->> 'outcome' IS NULL"),
            RowFilter::SubAgents => select.push(" AND starts_agent"),
            RowFilter::Step(step) => select.push(" AND step = ").push_bind(step),
        };
        let backwards = query.after.is_none();
        let order = if matches!(filter, RowFilter::Step(_)) { "step" } else { "seq" };
        select.push(" ORDER BY ").push(order).push(if backwards { " DESC" } else { "" });
        select.push(" LIMIT ").push_bind(query.limit.unwrap_or(limits::PAGE).min(limits::PAGE));
        let mut rows = self.fetch(select).await?;
        if backwards {
            rows.reverse();
        }
        Ok(rows)
    }

    /// Rows that were added or changed after `rev`, in the order of those writes.
    pub async fn rows_since(&self, run: &RunId, rev: Seq, limit: u32) -> Result<Vec<Row>> {
        let mut select = select(run);
        select.push(" AND rev > ").push_bind(rev).push(" ORDER BY rev LIMIT ").push_bind(limit);
        self.fetch(select).await
    }

    pub async fn step(&self, run: &RunId, step: StepNumber) -> Result<Row> {
        let row = self.rows(run, RowFilter::Step(step), RowQuery::default()).await?.pop();
        row.ok_or_else(|| {
            Problem::not_found(format!("the run has no step {step}"), format!("`belay timeline {run}` lists its steps"))
        })
    }

    pub async fn output(&self, run: &RunId, step: StepNumber) -> Result<String> {
        let row = self.step(run, step).await?;
        let whole = sqlx::query_scalar("SELECT output FROM agent_events WHERE run_id = ? AND seq = ?");
        let whole: Option<String> =
            whole.bind(run.as_str()).bind(row.seq).fetch_one(&self.readers).await.or_could_not(READ)?;
        Ok(whole.unwrap_or(if let Entry::Step(step) = row.entry { step.output } else { String::new() }))
    }

    /// How many steps each sub-agent has taken, by the row that started it.
    pub async fn steps_by_thread(&self, run: &RunId) -> Result<Vec<(Seq, u32)>> {
        let counts = "SELECT parent, count(*) FROM agent_events WHERE run_id = ? AND kind = 'step' AND parent NOT NULL GROUP BY 1";
        sqlx::query_as(counts).bind(run.as_str()).fetch_all(&self.readers).await.or_could_not(READ)
    }

    /// The log's end, and its latest step number.
    pub async fn log_end(&self, run: &RunId) -> Result<(Seq, StepNumber)> {
        let end = "SELECT coalesce((SELECT max(rev) FROM agent_events WHERE run_id = ?1), 0),
                   coalesce((SELECT max(step) FROM agent_events WHERE run_id = ?1 AND step IS NOT NULL), 0)";
        sqlx::query_as(end).bind(run.as_str()).fetch_one(&self.readers).await.or_could_not(READ)
    }

    /// The last row before `seq` at which the conversation can be taken up.
    pub async fn anchor_before(&self, run: &RunId, seq: Seq) -> Result<Option<(Seq, Anchor)>> {
        let last = "SELECT seq, anchor FROM agent_events WHERE run_id = ? AND seq < ? AND anchor IS NOT NULL ORDER BY seq DESC LIMIT 1";
        let last = sqlx::query_as(last).bind(run.as_str()).bind(seq).fetch_optional(&self.readers);
        let last: Option<(Seq, String)> = last.await.or_could_not(READ)?;
        last.map(|(seq, anchor)| Ok((seq, decode(anchor)?))).transpose()
    }

    async fn fetch(&self, mut select: QueryBuilder<Sqlite>) -> Result<Vec<Row>> {
        let rows: Vec<(Seq, Seq, i64, Option<Seq>, String)> =
            select.build_query_as().fetch_all(&self.readers).await.or_could_not(READ)?;
        let row =
            |(seq, rev, at, parent, entry)| Ok(Row { seq, rev, at: Timestamp(at), parent, entry: decode(entry)? });
        rows.into_iter().map(row).collect()
    }
}

fn select(run: &RunId) -> QueryBuilder<Sqlite> {
    let mut select = QueryBuilder::new("SELECT seq, rev, at, parent, entry FROM agent_events WHERE run_id = ");
    select.push_bind(run.as_str());
    select
}
