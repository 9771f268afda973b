//! The `cards` table.

use belay_model::{Card, OrProblem, Result, RunId};

use super::{READ, Store, WRITE, decode};

impl Store {
    pub async fn open_card(&self, run: &RunId, card: &Card) -> Result<()> {
        let insert = sqlx::query("INSERT INTO cards VALUES (?, ?, NULL, ?)");
        let insert = insert.bind(run.as_str()).bind(&card.id).bind(self.encode(card)?);
        insert.execute(&self.writer).await.map(drop).or_could_not(WRITE)
    }

    /// Closes one card, or all that are open. Its content goes: the step has it.
    /// `why` completes "the card …".
    pub async fn close_cards(&self, run: &RunId, id: Option<&str>, why: &str) -> Result<()> {
        let close = "UPDATE cards SET closed = ?1, card = 'null' WHERE run_id = ?2 AND closed IS NULL AND (?3 IS NULL OR id = ?3)";
        let close = sqlx::query(close).bind(why).bind(run.as_str()).bind(id);
        close.execute(&self.writer).await.map(drop).or_could_not(WRITE)
    }

    pub async fn open_cards(&self, run: &RunId) -> Result<Vec<Card>> {
        let open = sqlx::query_scalar("SELECT card FROM cards WHERE run_id = ? AND closed IS NULL ORDER BY rowid");
        let open: Vec<String> = open.bind(run.as_str()).fetch_all(&self.readers).await.or_could_not(READ)?;
        open.iter().map(decode).collect()
    }

    pub async fn why_closed(&self, run: &RunId, id: &str) -> Result<Option<String>> {
        let why = sqlx::query_scalar("SELECT closed FROM cards WHERE run_id = ? AND id = ? AND closed IS NOT NULL");
        why.bind(run.as_str()).bind(id).fetch_optional(&self.readers).await.or_could_not(READ)
    }
}
