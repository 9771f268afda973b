//! [`History`]: reads from the store.

use async_trait::async_trait;
use belay_model::{
    Card, DailySpend, History, Result, Row, RowQuery, Run, RunId, RunQuery, RunSummary, Seq, StepNumber, Team, Update,
};
use futures::stream::BoxStream;

use crate::Engine;
use crate::store::RowFilter;

#[async_trait]
impl History for Engine {
    async fn run(&self, name: &str) -> Result<Run> {
        let run = self.store.find_run(name).await?;
        if !run.status.is_live() || self.owned.get(&run.id).is_some() {
            return Ok(run);
        }
        self.recover_orphans().await?;
        self.store.run(&run.id).await
    }

    async fn runs(&self, query: RunQuery) -> Result<Vec<Run>> {
        self.recover_orphans().await?;
        self.store.runs(&query).await
    }

    async fn summaries(&self, each: u32) -> Result<Vec<RunSummary>> {
        self.store.summaries(each).await
    }

    async fn timeline(&self, run: &RunId, query: RowQuery) -> Result<Vec<Row>> {
        self.store.rows(run, RowFilter::All, query).await
    }

    async fn thread(&self, run: &RunId, parent: Option<Seq>, query: RowQuery) -> Result<Vec<Row>> {
        self.store.rows(run, RowFilter::Thread(parent), query).await
    }

    async fn rows_of_kind(&self, run: &RunId, kinds: &[&str], query: RowQuery) -> Result<Vec<Row>> {
        self.store.rows(run, RowFilter::Kinds(kinds), query).await
    }

    async fn checkpoints(&self, run: &RunId, limit: u32) -> Result<Vec<Row>> {
        self.store.rows(run, RowFilter::ChangedFiles, RowQuery { limit: Some(limit), ..RowQuery::default() }).await
    }

    async fn log_end(&self, run: &RunId) -> Result<Seq> {
        Ok(self.store.log_end(run).await?.0)
    }

    async fn step(&self, run: &RunId, step: StepNumber) -> Result<Row> {
        self.store.step(run, step).await
    }

    async fn output(&self, run: &RunId, step: StepNumber) -> Result<String> {
        self.store.output(run, step).await
    }

    async fn cards(&self, run: &RunId) -> Result<Vec<Card>> {
        self.store.open_cards(run).await
    }

    async fn team(&self, run: &RunId) -> Result<Team> {
        self.team_of(run).await
    }

    async fn spend(&self, days: u32) -> Result<Vec<DailySpend>> {
        self.store.daily_spend(days).await
    }

    fn follow(&self, run: &RunId, rev: Seq) -> BoxStream<'static, Result<Update>> {
        self.updates(run, rev)
    }

    fn changes(&self) -> BoxStream<'static, ()> {
        self.ticks()
    }
}
