//! [`Sessions`]: `claude`'s own sessions, search, import and export.

use async_trait::async_trait;
use belay_model::{ExportFormat, Hit, ImportSource, ImportStats, Result, Run, RunId, Session, Sessions, limits};
use futures::stream::BoxStream;

use crate::search::Query;
use crate::{Engine, Pace};

#[async_trait]
impl Sessions for Engine {
    async fn sessions(&self) -> Result<Vec<Session>> {
        self.list_sessions().await
    }

    async fn import(&self, source: ImportSource) -> Result<ImportStats> {
        self.import_with(source, Pace::Full, &|_, _| {}).await
    }

    async fn run_or_session(&self, name: &str) -> Result<Run> {
        self.find_or_import(name).await
    }

    async fn search(&self, text: &str, limit: u32) -> Result<Vec<Hit>> {
        let (exact, limit) = (Query::new(text), limit.min(limits::PAGE) as usize);
        let loose = Some(exact.loosened()).filter(|loose| *loose != exact);
        for query in [exact].into_iter().chain(loose).filter(|query| !query.is_empty()) {
            let hits = self.store.search(&query, limit).await?;
            if !hits.is_empty() {
                return Ok(hits);
            }
        }
        Ok(Vec::new())
    }

    fn export(&self, run: &RunId, format: ExportFormat) -> BoxStream<'static, Result<String>> {
        self.export_run(run, format)
    }
}
