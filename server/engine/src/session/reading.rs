//! Writes a transcript's rows to the store. One thread parses while the store writes, in short transactions.

use std::path::PathBuf;

use belay_model::{Entry, OrProblem, Result, Row, RunId, Timestamp, limits};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::import::Pace;
use super::rows::{Place, Rows, Summary};
use crate::hidden::Hidden;
use crate::prices::Price;
use crate::store::{Batch, Extras, Store};
use crate::{Config, Engine};

const READ: &str = "read the session";

pub struct Reading {
    pub session: String,
    pub path: PathBuf,
    /// Where the run's log ends now.
    pub after: Place,
    /// Only records of a later time are read.
    pub since: Option<Timestamp>,
    pub hidden: Hidden,
}

impl Engine {
    pub(crate) async fn read_rows(&self, run: &RunId, reading: Reading, pace: Pace) -> Result<Summary> {
        let (store, prices) = (self.store.clone(), Config::load(&self.host)?.prices);
        let ((batches, mut ready), (done, summary)) = (mpsc::channel(1), oneshot::channel());
        let read = move || {
            pace.apply();
            let mut batch = Batch::default();
            let mut emit = |mut row, mut extras| {
                shorten(&store, &mut row, &mut extras);
                batch.push(&store, &row, extras)?;
                if batch.is_full() {
                    batches.blocking_send(std::mem::take(&mut batch)).or_could_not(READ)
                } else {
                    Ok(())
                }
            };
            let summary = Rows::read(&store, &reading, &mut emit)?;
            batches.blocking_send(batch).or_could_not(READ).map(|()| summary)
        };
        std::thread::Builder::new().spawn(move || drop(done.send(read()))).or_could_not(READ)?;
        while let Some(batch) = ready.recv().await {
            self.store.add_rows(run, batch).await?;
        }
        let mut summary: Summary = summary.await.or_could_not(READ)??;
        for spend in summary.paid.values_mut() {
            spend.cost_usd = Price::of(&spend.model, &prices).map_or(0.0, |price| price.cost(spend.usage));
        }
        summary.last_reply.iter_mut().for_each(|text| drop(cut(&self.store, text)));
        Ok(summary)
    }
}

/// A page could not show a row of many megabytes. The whole text is kept beside the row, and searched.
fn shorten(store: &Store, row: &mut Row, extras: &mut Extras) {
    match &mut row.entry {
        Entry::Prompt { text, .. } | Entry::Reply { text } | Entry::Thinking { text } | Entry::Notice { text, .. } => {
            extras.output = cut(store, text);
        }
        Entry::Step(step) => cut_strings(store, &mut step.input),
        _ => {}
    }
}

fn cut_strings(store: &Store, value: &mut Value) {
    match value {
        Value::String(text) => drop(cut(store, text)),
        Value::Array(items) => items.iter_mut().for_each(|item| cut_strings(store, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| cut_strings(store, field)),
        _ => {}
    }
}

/// Returns the whole text, if it was too long.
fn cut(store: &Store, text: &mut String) -> Option<String> {
    let whole = (text.len() > limits::IMPORTED_TEXT_BYTES).then(|| store.redact(std::mem::take(text)))?;
    let end = whole.floor_char_boundary(limits::IMPORTED_TEXT_BYTES);
    *text = format!("{}\n… ({} more bytes)", &whole[..end], whole.len() - end);
    Some(whole)
}
