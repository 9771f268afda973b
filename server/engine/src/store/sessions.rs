//! The `sessions` table: which run each session belongs to.

use std::collections::{BTreeMap, HashMap};

use belay_model::{OrProblem, Result, Run, RunId};
use serde::Serialize;
use sqlx::SqliteConnection;

use super::{READ, Store, WRITE};

pub struct Claim {
    /// `None` once the run has been deleted.
    pub run: Option<RunId>,
    pub title: Option<String>,
    pub imported: bool,
    pub stamp: Option<String>,
}

impl Claim {
    /// The run holds nothing that the transcript does not.
    pub fn is_replaceable(&self) -> bool {
        self.imported && self.stamp.is_some()
    }
}

impl Store {
    /// One session's claim, or all of them.
    pub async fn claims(&self, session: Option<&str>) -> Result<HashMap<String, Claim>> {
        let claims = sqlx::query_as(
            "SELECT sessions.id, run_id, title, own IS 0, stamp FROM sessions LEFT JOIN agent_runs runs ON runs.id = run_id
             WHERE sessions.id BETWEEN coalesce(?1, '') AND coalesce(?1, '~')",
        );
        let claim = |(session, run, title, imported, stamp): (String, Option<String>, _, _, _)| {
            Ok((session, Claim { run: run.map(RunId::try_from).transpose()?, title, imported, stamp }))
        };
        claims.bind(session).fetch_all(&self.readers).await.or_could_not(READ)?.into_iter().map(claim).collect()
    }

    pub async fn claim(&self, session: &str) -> Result<Option<Claim>> {
        Ok(self.claims(Some(session)).await?.remove(session))
    }

    /// A run's sessions, each with its stamp.
    pub async fn sessions_of(&self, run: &RunId) -> Result<BTreeMap<String, Option<String>>> {
        let sessions = sqlx::query_as("SELECT id, stamp FROM sessions WHERE run_id = ?").bind(run.as_str());
        Ok(sessions.fetch_all(&self.readers).await.or_could_not(READ)?.into_iter().collect())
    }

    /// Records that Belay's own run writes to `session`.
    pub async fn take_session(&self, run: &RunId, session: &str) -> Result<()> {
        let mut write = self.writer.begin_with("BEGIN IMMEDIATE").await.or_could_not(WRITE)?;
        take(&mut write, run, session, None).await.or_could_not(WRITE)?;
        write.commit().await.or_could_not(WRITE)
    }

    /// Stores `run` with no rows and no files. Does nothing, and says so, if a session is another run's own.
    pub async fn begin_import(
        &self,
        run: &Run,
        state: &impl Serialize,
        sessions: &[(&str, Option<&str>)],
    ) -> Result<bool> {
        let mut write = self.writer.begin_with("BEGIN IMMEDIATE").await.or_could_not(WRITE)?;
        let delete = sqlx::query("DELETE FROM agent_runs WHERE id = ?").bind(run.id.as_str());
        delete.execute(&mut *write).await.or_could_not(WRITE)?;
        self.write_run(&mut *write, run, state).await?;
        for (session, stamp) in sessions {
            if !take(&mut write, &run.id, session, *stamp).await.or_could_not(WRITE)? {
                return Ok(false);
            }
        }
        write.commit().await.map(|()| true).or_could_not(WRITE)
    }

    /// Marks an import as whole.
    pub async fn set_stamp(&self, session: &str, stamp: &str) -> Result<()> {
        let set = sqlx::query("UPDATE sessions SET stamp = ? WHERE id = ?").bind(stamp).bind(session);
        set.execute(&self.writer).await.map(drop).or_could_not(WRITE)
    }
}

/// An import that got to the session first gives way.
async fn take(write: &mut SqliteConnection, run: &RunId, session: &str, stamp: Option<&str>) -> sqlx::Result<bool> {
    let rival =
        "DELETE FROM agent_runs WHERE NOT own AND id != ?1 AND id = (SELECT run_id FROM sessions WHERE id = ?2)";
    sqlx::query(rival).bind(run.as_str()).bind(session).execute(&mut *write).await?;
    let take = sqlx::query(
        "INSERT INTO sessions VALUES (?2, ?1, ?3)
         ON CONFLICT DO UPDATE SET run_id = ?1, stamp = ?3 WHERE run_id IS NULL OR run_id = ?1",
    );
    Ok(take.bind(run.as_str()).bind(session).bind(stamp).execute(write).await?.rows_affected() > 0)
}
