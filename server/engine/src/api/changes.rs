//! [`Changes`]: reading goes straight to the run's rope, and writing through its task.

use async_trait::async_trait;
use belay_model::{BlamedLine, Changes, Diff, Hunk, Portion, Result, RewindOptions, RewindPlan, Run, RunId, Span};

use crate::Engine;
use crate::checkpoint::{self, Rope};
use crate::run::{Command, State};

impl Engine {
    async fn read_rope<T: Send + 'static>(
        &self,
        run: &RunId,
        span: Span,
        read: impl FnOnce(Rope) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if let Span::Steps { last, .. } = span {
            self.store.step(run, last).await?;
        }
        let run = self.store.run(run).await?;
        let rope = self.rope(&run)?;
        // Or a run whose checkpoints were pruned would seem to have changed nothing.
        crate::blocking(move || run.marker.map_or(Ok(()), |_| rope.require_checkpoints()).and_then(|()| read(rope)))
            .await
    }
}

#[async_trait]
impl Changes for Engine {
    async fn diff(&self, run: &RunId, span: Span) -> Result<Diff> {
        let mut diff = self.read_rope(run, span, move |rope| rope.diff(span)).await?;
        let after = if let Span::Steps { first, .. } = span { first.saturating_sub(1) } else { 0 };
        diff.skipped.extend(self.store.run_state::<State>(run).await?.left_behind(after));
        Ok(diff)
    }

    async fn hunks(&self, run: &RunId, span: Span, path: &str) -> Result<Vec<Hunk>> {
        let path = path.to_owned();
        self.read_rope(run, span, move |rope| rope.hunks(span, &path)).await
    }

    async fn patch(&self, run: &RunId, span: Span) -> Result<Vec<u8>> {
        self.read_rope(run, span, move |rope| rope.patch(span)).await
    }

    async fn blame(&self, run: &RunId, path: &str) -> Result<Vec<BlamedLine>> {
        let path = path.to_owned();
        self.read_rope(run, Span::Run, move |rope| rope.blame(&path)).await
    }

    async fn rewind(&self, run: &RunId, options: RewindOptions) -> Result<RewindPlan> {
        self.command(run, Command::Rewind(options)).await
    }

    async fn revert(&self, run: &RunId, path: &str, portion: Portion) -> Result<Run> {
        self.command(run, Command::Revert { path: path.to_owned(), portion }).await
    }

    async fn commit(&self, run: &RunId, paths: Vec<String>, message: String) -> Result<String> {
        let (folder, env) = (self.store.run(run).await?.folder().to_owned(), self.command_env());
        let title = message.trim().lines().next().unwrap_or_default().to_owned();
        // Outside the run's task, which a slow git hook would hold up.
        let commit = crate::blocking(move || checkpoint::commit(folder.as_ref(), &paths, &message, &env)).await?;
        self.command::<Run>(run, Command::Note(format!("You committed `{commit:.10}`: {title}"))).await?;
        Ok(commit)
    }

    async fn merge(&self, run: &RunId) -> Result<Run> {
        self.command(run, Command::Merge).await
    }

    async fn prune(&self) -> Result<(Vec<RunId>, u64)> {
        let (checkpoints, live) = (self.checkpoints.clone(), self.store.live_runs().await?);
        let pruned = crate::blocking(move || checkpoints.prune(&live)).await?;
        Ok((pruned.runs, pruned.bytes_freed))
    }
}
