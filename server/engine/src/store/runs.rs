//! The `agent_runs` table.

use belay_model::{OrProblem, Problem, Result, Run, RunId, RunQuery, RunSummary, Timestamp, limits};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::SqliteExecutor;

use super::{READ, Store, WRITE, decode};

impl Store {
    pub async fn save_run(&self, run: &Run, state: &impl Serialize) -> Result<()> {
        self.write_run(&self.writer, run, state).await
    }

    pub(super) async fn write_run(&self, to: impl SqliteExecutor<'_>, run: &Run, state: &impl Serialize) -> Result<()> {
        sqlx::query(
            "INSERT INTO agent_runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
             ON CONFLICT DO UPDATE SET cwd = ?2, title = ?3, status = ?4, session_id = ?5, created_at = ?6,
                                       updated_at = ?7, run = ?8, state = ?9, own = ?10",
        )
        .bind(run.id.as_str())
        .bind(&run.cwd)
        .bind(self.redact(run.title.clone()))
        .bind(run.status.to_string())
        .bind(&run.session_id)
        .bind(run.created_at.0)
        .bind(run.updated_at.0)
        .bind(self.encode(run)?)
        .bind(self.encode(state)?)
        .bind(!run.imported)
        .execute(to)
        .await
        .map(drop)
        .or_could_not(WRITE)
    }

    pub async fn delete_run(&self, id: &RunId) -> Result<()> {
        let delete = sqlx::query("DELETE FROM agent_runs WHERE id = ?").bind(id.as_str());
        delete.execute(&self.writer).await.map(drop).or_could_not(WRITE)
    }

    pub async fn run(&self, id: &RunId) -> Result<Run> {
        decode(self.column("SELECT run FROM agent_runs WHERE id = ?", id).await?)
    }

    pub async fn run_state<State: DeserializeOwned>(&self, id: &RunId) -> Result<State> {
        decode(self.column("SELECT state FROM agent_runs WHERE id = ?", id).await?)
    }

    async fn column(&self, query: &'static str, id: &RunId) -> Result<String> {
        let found = sqlx::query_scalar(query).bind(id.as_str()).fetch_optional(&self.readers);
        found.await.or_could_not(READ)?.ok_or_else(|| Problem::no_run(id.as_str()))
    }

    /// Finds a run by its id, a unique prefix of it, or `last`.
    pub async fn find_run(&self, name: &str) -> Result<Run> {
        if name == "last" {
            let last = self.runs(&RunQuery { limit: Some(1), ..RunQuery::default() }).await?.pop();
            return last.ok_or_else(|| Problem::not_found("there is no run yet", "start one with `belay run`"));
        }
        let prefix = RunId::try_from(name.to_owned())?;
        let matches = sqlx::query_scalar("SELECT run FROM agent_runs WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2");
        let matches: Vec<String> = matches.bind(prefix.as_str()).fetch_all(&self.readers).await.or_could_not(READ)?;
        match matches.as_slice() {
            [] => Err(Problem::no_run(name)),
            [run] => decode(run),
            _ => Err(Problem::conflict(format!("more than one run starts with {name:?}"), "give more of the id")),
        }
    }

    pub async fn runs(&self, query: &RunQuery) -> Result<Vec<Run>> {
        let cursor = match &query.cursor {
            Some(id) => Some(self.run(&id.clone().try_into()?).await?),
            None => None,
        };
        let runs: Vec<String> = sqlx::query_scalar(
            "SELECT run FROM agent_runs WHERE (own, created_at, id) < (?5, ?1, ?2) AND (?3 IS NULL OR cwd = ?3)
             ORDER BY own DESC, created_at DESC, id DESC LIMIT ?4",
        )
        .bind(cursor.as_ref().map_or(i64::MAX, |run| run.created_at.0))
        .bind(cursor.as_ref().map_or("", |run| run.id.as_str()))
        .bind(&query.cwd)
        .bind(query.limit.unwrap_or(50).min(limits::PAGE))
        .bind(cursor.as_ref().is_none_or(|run| !run.imported))
        .fetch_all(&self.readers)
        .await
        .or_could_not(READ)?;
        runs.iter().map(decode).collect()
    }

    /// Every live run, and the latest `each` of every open workspace. Imported runs are left out.
    pub async fn summaries(&self, each: u32) -> Result<Vec<RunSummary>> {
        let rows: Vec<(String, String, String, String, i64)> = sqlx::query_as(
            "SELECT id, title, json_quote(status), cwd, updated_at FROM agent_runs WHERE rowid IN (
                 SELECT rowid FROM agent_runs WHERE status IN ('running', 'waiting')
                 UNION SELECT runs.rowid FROM workspaces JOIN agent_runs runs ON runs.rowid IN (
                     SELECT rowid FROM agent_runs WHERE cwd = workspaces.path AND own ORDER BY created_at DESC LIMIT ?
                 ) WHERE open
             ) ORDER BY created_at DESC",
        )
        .bind(each)
        .fetch_all(&self.readers)
        .await
        .or_could_not(READ)?;
        let summary = |(id, title, status, cwd, at): (String, _, String, _, _)| {
            Ok(RunSummary { id: id.try_into()?, title, status: decode(status)?, cwd, updated_at: Timestamp(at) })
        };
        rows.into_iter().map(summary).collect()
    }

    pub async fn live_runs(&self) -> Result<Vec<RunId>> {
        let live = sqlx::query_scalar("SELECT id FROM agent_runs WHERE status IN ('running', 'waiting')");
        let live: Vec<String> = live.fetch_all(&self.readers).await.or_could_not(READ)?;
        live.into_iter().map(RunId::try_from).collect()
    }

    /// Differs after any process has changed a run or opened a workspace.
    pub async fn stamp(&self) -> Result<String> {
        let stamp = "SELECT concat_ws(' ', (SELECT max(updated_at) FROM agent_runs), (SELECT count(*) FROM agent_runs),
                     (SELECT total(opened_at * open) FROM workspaces), (SELECT count(fingerprint) FROM trust))";
        sqlx::query_scalar(stamp).fetch_one(&self.readers).await.or_could_not(READ)
    }
}
