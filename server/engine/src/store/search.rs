//! The `search` index over the rows.

use std::cmp::Reverse;

use belay_model::{Entry, Hit, OrProblem, Result, Seq, Timestamp};
use futures::TryStreamExt;

use super::{READ, Store, decode};
use crate::search::{self, Query};

impl Store {
    /// What the index holds for a row.
    pub(super) fn index_terms(&self, entry: &Entry, whole: Option<&str>) -> String {
        search::index_terms(&self.redact(search::text_of(entry, whole.map(str::to_owned))))
    }

    /// The matching rows that were stored last, the newest first.
    pub async fn search(&self, query: &Query, limit: usize) -> Result<Vec<Hit>> {
        const INDEXED: &str = "SELECT run_id, seq, parent, at, title, cwd, entry, output
            FROM search CROSS JOIN agent_events rows ON rows.id = search.rowid CROSS JOIN agent_runs runs ON runs.id = run_id
            WHERE search MATCH ? ORDER BY search.rowid DESC";
        const ALL: &str = "SELECT run_id, seq, parent, at, title, cwd, entry, output
            FROM agent_events rows CROSS JOIN agent_runs runs ON runs.id = run_id ORDER BY rows.id DESC";
        type Found = (String, Seq, Option<Seq>, i64, String, String, String, Option<String>);

        let select =
            query.expression().map_or(sqlx::query_as(ALL), |expression| sqlx::query_as(INDEXED).bind(expression));
        let (mut rows, mut hits) = (select.fetch(&self.readers), Vec::new());
        while hits.len() < limit {
            let found: Option<Found> = rows.try_next().await.or_could_not(READ)?;
            let Some((run, seq, parent, at, title, cwd, entry, whole)) = found else { break };
            let entry: Entry = decode(entry)?;
            if let Some((snippet, matches)) = query.snippet(&search::text_of(&entry, whole)) {
                let (run_id, kind, step) = (run.try_into()?, <&str>::from(&entry).to_owned(), entry.step_number());
                hits.push(Hit { run_id, seq, parent, at: Timestamp(at), title, cwd, kind, step, snippet, matches });
            }
        }
        hits.sort_by_key(|hit| Reverse(hit.at));
        Ok(hits)
    }
}
