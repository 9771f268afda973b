//! The server's end of the socket. It reads at the tab's pace, so a slow tab only gets fewer, larger pushes.

use std::time::{Duration, Instant, SystemTime};

use belay_model::{Result, RunId, Seq, Update};
use futures::stream::{self, BoxStream, Fuse};
use futures::{Stream, StreamExt};

use super::{Follow, Overview, Push, RunPush};
use crate::Backend;
use crate::conversation::{CardView, RowView, draft};
use crate::render::off_thread;
use crate::run::RunView;

const RUNS_EACH: u32 = 30;
const FRAME: Duration = Duration::from_millis(16);
const OVERVIEW_GAP: Duration = Duration::from_millis(100);
/// A draft is sent whole, so a long one is sent less often.
const DRAFT_BYTES_PER_MS: usize = 300;

pub async fn overview(backend: &Backend) -> Result<Overview> {
    let (mut workspaces, runs) = futures::try_join!(backend.workspaces(), backend.summaries(RUNS_EACH))?;
    workspaces.retain(|workspace| workspace.open);
    Ok(Overview { workspaces, runs, now: SystemTime::now().into(), assets: backend.assets.to_owned() })
}

/// Answers a tab's messages, until they end. Before the first, nothing in the tab is listening.
pub fn pushes(backend: Backend, messages: impl Stream<Item = String> + Send + 'static) -> BoxStream<'static, String> {
    let start = (messages.boxed(), overviews(backend.clone()).fuse(), None::<Fuse<BoxStream<Push>>>, backend);
    let pushes = stream::unfold(start, async |(mut messages, mut overviews, mut updates, backend)| {
        loop {
            let is_heard = updates.is_some();
            let push = tokio::select! {
                message = messages.next() => {
                    let Follow(run) = serde_json::from_str(&message?).ok()?;
                    updates = Some(run.map_or(stream::empty().boxed(), |(run, rev)| run_pushes(&backend, run, rev)).fuse());
                    continue;
                }
                overview = overviews.next(), if is_heard => overview?,
                Some(push) = async { updates.as_mut()?.next().await } => push,
            };
            return Some((serde_json::to_string(&push).ok()?, (messages, overviews, updates, backend)));
        }
    });
    pushes.boxed()
}

fn overviews(backend: Backend) -> BoxStream<'static, Push> {
    let start = (backend.changes(), backend, Duration::ZERO);
    let pushes = stream::unfold(start, async |(mut changes, backend, pause)| {
        tokio::time::sleep(pause).await;
        changes.next().await?;
        Some((Push::Overview(overview(&backend).await.ok()?), (changes, backend, OVERVIEW_GAP)))
    });
    pushes.boxed()
}

fn run_pushes(backend: &Backend, id: RunId, rev: Seq) -> BoxStream<'static, Push> {
    let start = (backend.follow(&id, rev), backend.clone(), id, None::<String>, None);
    let pushes = stream::unfold(start, async |(mut updates, backend, id, folder, next_at)| {
        if let Some(next_at) = next_at {
            tokio::time::sleep_until(next_at).await;
        }
        let update = updates.next().await?.ok()?;
        let folder = match folder {
            Some(folder) => folder,
            None => backend.run(id.as_str()).await.ok()?.folder().to_owned(),
        };
        let (started, run, place) = (Instant::now(), id.clone(), folder.clone());
        let push = off_thread(move || render(&run, &place, update)).await.ok()?;
        let gap =
            FRAME.max(started.elapsed()).max(Duration::from_millis((push.draft.len() / DRAFT_BYTES_PER_MS) as u64));
        let next_at = (!push.draft.is_empty()).then(|| tokio::time::Instant::now() + gap);
        Some((Push::Run(id.clone(), Box::new(push)), (updates, backend, id, Some(folder), next_at)))
    });
    pushes.boxed()
}

fn render(run: &RunId, folder: &str, update: Update) -> RunPush {
    RunPush {
        rows: update.rows.iter().map(|row| RowView::new(row, folder)).collect(),
        run: update.run.as_ref().map(RunView::new),
        cards: update.cards.map(|cards| cards.iter().map(|card| CardView::new(run, card, folder)).collect()),
        draft: update.draft.as_ref().map(draft).unwrap_or_default(),
    }
}
