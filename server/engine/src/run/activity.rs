//! What this process's runs are doing and spending, for a host that keeps accounts or stops idle programs.

use std::collections::BTreeMap;

use belay_model::{Spend, Usage};
use tokio::sync::{Mutex, mpsc};

use crate::Engine;

/// Most processes never collect their receipts, so only this many are kept.
const KEPT: usize = 256;

/// One model's tokens in one turn.
pub type Receipt = (String, Usage, Count);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Count {
    #[default]
    Exact,
    /// A reply was cut off, and counts as its worst case.
    Estimated,
}

/// What has been booked and not yet collected. Each receipt is handed out once.
pub struct Receipts(mpsc::Sender<Receipt>, Mutex<mpsc::Receiver<Receipt>>);

impl Default for Receipts {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel(KEPT);
        Self(sender, Mutex::new(receiver))
    }
}

impl Receipts {
    /// A turn may be booked reply by reply, so a model may come more than once.
    pub(super) fn issue(&self, turn: &[Spend], count: Count) {
        let mut by_model = BTreeMap::<String, Usage>::new();
        for spend in turn {
            *by_model.entry(spend.model.clone()).or_default() += spend.usage;
        }
        by_model.into_iter().for_each(|(model, usage)| drop(self.0.try_send((model, usage, count))));
    }

    pub async fn next(&self) -> Option<Receipt> {
        self.1.lock().await.recv().await
    }
}

impl Engine {
    /// Whether ending this process would cut a run, a card, background work or a terminal short.
    pub async fn is_busy(&self) -> bool {
        for id in self.owned.ids() {
            if self.store.run(&id).await.is_ok_and(|run| run.status.is_live() || !run.background.is_empty()) {
                return true;
            }
        }
        !self.terminals.is_empty()
    }
}
