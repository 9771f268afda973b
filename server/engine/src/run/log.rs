//! The one writer of a run's rows.

use belay_model::{Entry, Result, Row, RunId, Seq, StepNumber, Tone};

use crate::hidden::Hidden;
use crate::store::{Extras, Store};

pub struct Log {
    store: Store,
    run: RunId,
    end: Seq,
    last_step: StepNumber,
    pub hidden: Hidden,
}

impl Log {
    pub async fn open(store: Store, run: RunId) -> Result<Self> {
        let mut log = Self { store, run, end: 0, last_step: 0, hidden: Hidden::default() };
        log.find_end().await.map(|()| log)
    }

    /// For after rows were added in bulk.
    pub async fn find_end(&mut self) -> Result<()> {
        (self.end, self.last_step) = self.store.log_end(&self.run).await?;
        Ok(())
    }

    pub fn end(&self) -> Seq {
        self.end
    }

    pub fn last_step(&self) -> StepNumber {
        self.last_step
    }

    pub async fn append(&mut self, entry: Entry, parent: Option<Seq>, extras: Extras) -> Result<Row> {
        let mut row = Row { seq: self.end + 1, rev: 0, at: crate::now(), parent, entry };
        self.rewrite(&mut row, extras).await?;
        self.last_step = self.last_step.max(row.entry.step_number().unwrap_or(0));
        Ok(row)
    }

    pub async fn rewrite(&mut self, row: &mut Row, extras: Extras) -> Result<()> {
        row.rev = self.end + 1;
        self.store.save_row(&self.run, &self.hidden.row(row), extras).await?;
        self.end = row.rev;
        Ok(())
    }

    pub async fn notice(&mut self, tone: Tone, text: impl Into<String>) -> Result<()> {
        self.append(Entry::Notice { tone, text: text.into() }, None, Extras::default()).await.map(drop)
    }
}
