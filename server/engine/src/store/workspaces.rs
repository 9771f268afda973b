//! What is kept for each folder: whether it is open, whether it is trusted, and its saved rules.

use belay_model::{OrProblem, Result, SavedRule, Workspace};

use super::{READ, Store, WRITE};

impl Store {
    pub async fn workspaces(&self) -> Result<Vec<Workspace>> {
        let all = "SELECT path, open, fingerprint IS NOT NULL FROM workspaces LEFT JOIN trust USING (path) ORDER BY opened_at";
        let all = sqlx::query_as(all).fetch_all(&self.readers).await.or_could_not(READ)?;
        Ok(all.into_iter().map(|(path, open, trusted)| Workspace { path, open, trusted }).collect())
    }

    pub async fn set_open(&self, path: &str, open: bool) -> Result<()> {
        let set = "INSERT INTO workspaces VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET open = ?2, opened_at = ?3 WHERE open != ?2";
        let set = sqlx::query(set).bind(path).bind(open).bind(crate::now().0);
        set.execute(&self.writer).await.map(drop).or_could_not(WRITE)
    }

    /// `None` if the user was never asked, `Some(None)` if they said no.
    pub async fn trusted_fingerprint(&self, path: &str) -> Result<Option<Option<String>>> {
        let fingerprint = sqlx::query_scalar("SELECT fingerprint FROM trust WHERE path = ?").bind(path);
        fingerprint.fetch_optional(&self.readers).await.or_could_not(READ)
    }

    pub async fn set_trust(&self, path: &str, fingerprint: Option<&str>) -> Result<()> {
        let set = sqlx::query("REPLACE INTO trust VALUES (?, ?)").bind(path).bind(fingerprint);
        set.execute(&self.writer).await.map(drop).or_could_not(WRITE)
    }

    /// The rules of one workspace, or of all.
    pub async fn saved_rules(&self, workspace: Option<&str>) -> Result<Vec<SavedRule>> {
        let rules =
            sqlx::query_as("SELECT workspace, rule FROM saved_rules WHERE ?1 IS NULL OR workspace = ?1 ORDER BY 1, 2");
        let rules = rules.bind(workspace).fetch_all(&self.readers).await.or_could_not(READ)?;
        Ok(rules.into_iter().map(|(workspace, rule)| SavedRule { workspace, rule }).collect())
    }

    pub async fn save_rule(&self, rule: &SavedRule) -> Result<()> {
        self.change_rule("INSERT OR IGNORE INTO saved_rules VALUES (?, ?)", rule).await
    }

    pub async fn remove_rule(&self, rule: &SavedRule) -> Result<()> {
        self.change_rule("DELETE FROM saved_rules WHERE workspace = ? AND rule = ?", rule).await
    }

    async fn change_rule(&self, change: &'static str, rule: &SavedRule) -> Result<()> {
        let change = sqlx::query(change).bind(&rule.workspace).bind(self.redact(rule.rule.clone()));
        change.execute(&self.writer).await.map(drop).or_could_not(WRITE)
    }
}
