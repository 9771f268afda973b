//! Rows in bulk, with all that is kept beside them: for imports, exports and forks.

use belay_model::{OrProblem, Result, Row, RunId, Seq, Timestamp};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use sqlx::QueryBuilder;

use super::columns::{self, Columns};
use super::{Extras, READ, Store, WRITE, decode};

/// A batch holds the store's write lock for a few milliseconds.
const BATCH_ROWS: usize = 500;
const BATCH_BYTES: usize = 1 << 20;
const PAGE_ROWS: u32 = 100;

/// Rows that are ready to be written. Making one is most of the work, and needs no connection.
#[derive(Default)]
pub struct Batch {
    rows: Vec<Columns>,
    /// What the search index holds for each row.
    terms: Vec<String>,
    bytes: usize,
}

impl Batch {
    pub fn push(&mut self, store: &Store, row: &Row, extras: Extras) -> Result<()> {
        let columns = Columns::new(store, row, extras)?;
        self.bytes += columns.bytes();
        self.terms.push(store.index_terms(&row.entry, columns.output.as_deref()));
        self.rows.push(columns);
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.rows.len() >= BATCH_ROWS || self.bytes >= BATCH_BYTES
    }
}

impl Store {
    pub async fn add_rows(&self, run: &RunId, batch: Batch) -> Result<()> {
        if batch.rows.is_empty() {
            return Ok(());
        }
        let mut write = self.writer.begin_with("BEGIN IMMEDIATE").await.or_could_not(WRITE)?;
        let first = sqlx::query_scalar("SELECT coalesce(max(id), 0) + 1 FROM agent_events");
        let first: i64 = first.fetch_one(&mut *write).await.or_could_not(WRITE)?;

        let mut index = QueryBuilder::new("INSERT INTO search (rowid, terms) ");
        index.push_values((first..).zip(batch.terms), |mut values, (id, terms)| {
            values.push_bind(id).push_bind(terms);
        });
        let mut rows = columns::insert(run, (first..).map(Some).zip(batch.rows));
        // Each batch has its own length, so its statements are not worth keeping.
        rows.build().persistent(false).execute(&mut *write).await.or_could_not(WRITE)?;
        index.build().persistent(false).execute(&mut *write).await.or_could_not(WRITE)?;
        write.commit().await.or_could_not(WRITE)
    }

    /// All of a run's rows, in pages.
    pub fn whole_rows(&self, run: &RunId) -> BoxStream<'static, Result<Vec<(Row, Extras)>>> {
        let next = async |(store, run, after): (Self, RunId, Seq)| {
            let page = store.whole_page(&run, after).await?;
            Ok(page.last().map(|(row, _)| row.seq).map(|after| (page, (store, run, after))))
        };
        stream::try_unfold((self.clone(), run.clone(), 0), next).boxed()
    }

    async fn whole_page(&self, run: &RunId, after: Seq) -> Result<Vec<(Row, Extras)>> {
        type Stored = (Seq, Seq, i64, Option<Seq>, String, Option<String>, Option<String>);
        let page = sqlx::query_as(
            "SELECT seq, rev, at, parent, entry, anchor, output FROM agent_events
             WHERE run_id = ? AND seq > ? ORDER BY seq LIMIT ?",
        );
        let page = page.bind(run.as_str()).bind(after).bind(PAGE_ROWS).fetch_all(&self.readers);
        let whole = |(seq, rev, at, parent, entry, anchor, output): Stored| {
            let row = Row { seq, rev, at: Timestamp(at), parent, entry: decode(entry)? };
            Ok((row, Extras { anchor: anchor.map(decode).transpose()?, output }))
        };
        page.await.or_could_not(READ)?.into_iter().map(whole).collect()
    }
}
