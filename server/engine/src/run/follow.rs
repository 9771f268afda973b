//! Reading a run as it happens. A reader keeps its own cursor into the store, so a slow one never slows the run.

use std::time::Duration;

use belay_model::{Card, Draft, Entry, Result, Run, RunId, Seq, Update};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use tokio::sync::watch;

use super::owner::Pulse;
use super::socket::Connection;
use crate::Engine;

const BATCH: u32 = 500;
/// How soon the work of a process that this one is not connected to is noticed.
const POLL: Duration = Duration::from_millis(250);

struct Follower {
    engine: Engine,
    id: RunId,
    rev: Seq,
    source: Source,
    changed: watch::Receiver<()>,
    pulse: Pulse,
    /// The store may hold more than has been read.
    behind: bool,
    /// The last row that took the place of a draft.
    last_block: Seq,
    sent: (Option<Run>, Option<Vec<Card>>, Option<Draft>),
}

enum Source {
    Here(watch::Receiver<Pulse>),
    Elsewhere(Connection),
    Unowned,
}

impl Engine {
    pub(crate) fn updates(&self, run: &RunId, rev: Seq) -> BoxStream<'static, Result<Update>> {
        let follower = Follower {
            engine: self.clone(),
            id: run.clone(),
            rev,
            source: Source::Unowned,
            changed: self.changed.subscribe(),
            pulse: Pulse::default(),
            behind: true,
            last_block: rev,
            sent: Default::default(),
        };
        stream::try_unfold(follower, async |mut follower| Ok(Some((follower.next().await?, follower)))).boxed()
    }

    pub(crate) fn ticks(&self) -> BoxStream<'static, ()> {
        let start = (self.clone(), self.changed.subscribe(), None);
        let next = async |(engine, mut changed, seen): (Self, watch::Receiver<()>, Option<String>)| loop {
            let here = seen.is_some() && tokio::time::timeout(POLL, changed.changed()).await.is_ok();
            if !here {
                engine.recover_orphans().await.ok()?;
            }
            let stamp = Some(engine.store.stamp().await.ok()?);
            if here || stamp != seen {
                return Some(((), (engine, changed, stamp)));
            }
        };
        stream::unfold(start, next).boxed()
    }
}

impl Follower {
    async fn next(&mut self) -> Result<Update> {
        loop {
            if !self.behind {
                self.wait().await?;
            }
            let mut update = if self.behind { self.read().await? } else { Update::default() };
            // The pulse may be older than the rows, one of which is then the finished draft.
            update.draft = self.pulse.draft.clone().filter(|draft| draft.after >= self.last_block);
            let is_news = !update.rows.is_empty() || update.run.is_some() || update.cards.is_some();
            if is_news || update.draft != self.sent.2 {
                self.sent.2.clone_from(&update.draft);
                return Ok(update);
            }
        }
    }

    async fn read(&mut self) -> Result<Update> {
        let store = &self.engine.store;
        // In this order, so that a run that has ended comes with all of its rows, and a card with its step.
        let (run, cards) = (store.run(&self.id).await?, store.open_cards(&self.id).await?);
        let rows = store.rows_since(&self.id, self.rev, BATCH).await?;
        self.behind = rows.len() == BATCH as usize;
        self.rev = rows.last().map_or(self.rev, |row| row.rev);
        let blocks = rows
            .iter()
            .filter(|row| row.parent.is_none() && matches!(row.entry, Entry::Reply { .. } | Entry::Thinking { .. }));
        self.last_block = blocks.map(|row| row.seq).fold(self.last_block, Seq::max);
        if self.behind {
            return Ok(Update { rows, ..Update::default() });
        }
        Ok(Update { rows, run: if_new(&mut self.sent.0, run), cards: if_new(&mut self.sent.1, cards), draft: None })
    }

    async fn wait(&mut self) -> Result<()> {
        let pulse = match &mut self.source {
            Source::Here(pulse) => pulse.changed().await.ok().map(|()| pulse.borrow_and_update().clone()),
            Source::Elsewhere(connection) => connection.pulse().await,
            Source::Unowned => return self.find_owner().await,
        };
        self.behind = pulse.as_ref().is_none_or(|pulse| pulse.writes != self.pulse.writes);
        if pulse.is_none() {
            self.source = Source::Unowned;
        }
        self.pulse = pulse.unwrap_or_default();
        Ok(())
    }

    async fn find_owner(&mut self) -> Result<()> {
        self.behind = true;
        self.changed.mark_unchanged();
        if let Some(mut handle) = self.engine.owned.get(&self.id).filter(|handle| handle.pulse.has_changed().is_ok()) {
            self.pulse = handle.pulse.borrow_and_update().clone();
            self.source = Source::Here(handle.pulse);
        } else if let Some(connection) = Connection::follow(&self.engine.host, &self.id).await {
            self.source = Source::Elsewhere(connection);
        } else {
            drop(tokio::time::timeout(POLL, self.changed.changed()).await);
            self.engine.recover_orphans().await?;
        }
        Ok(())
    }
}

fn if_new<T: Clone + PartialEq>(sent: &mut Option<T>, value: T) -> Option<T> {
    (sent.as_ref() != Some(&value)).then(|| sent.insert(value).clone())
}
