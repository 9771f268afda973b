//! Books each cent once. A reply counts at its list price until the turn's result brings the CLI's own figure;
//! if the agent dies first, the estimate is what is booked. Behind the proxy, the meter books instead.

use belay_model::{Result, Spend, Usage};

use super::activity::Count;
use super::task::Task;
use crate::prices::Price;

impl Task {
    /// A message is reported with each of its blocks, and once more, without its model, when it ends.
    pub(super) fn estimate(&mut self, message: String, model: Option<String>, usage: Usage) -> Result<()> {
        if self.meter.is_on() {
            return Ok(());
        }
        let known = self.state.estimated.get(&message).cloned();
        let Some(model) = model.or(known.as_ref().map(|known| known.model.clone())) else { return Ok(()) };
        let usage = usage.most(known.unwrap_or_default().usage);
        let cost_usd = Price::of(&model, &self.prices).map_or(0.0, |price| price.cost(usage));
        self.state.estimated.insert(message, Spend { model, usage, cost_usd });
        self.total_up();
        Ok(())
    }

    /// Books the CLI's figure for a turn, unless the proxy has booked that turn. Returns what the turn cost.
    pub(super) async fn book(&mut self, spend: Vec<Spend>) -> Result<Spend> {
        if self.meter.is_on() { Ok(sum(&self.metered().await?)) } else { self.record_turn(spend).await }
    }

    async fn record_turn(&mut self, spend: Vec<Spend>) -> Result<Spend> {
        let spent = self.record(spend.clone()).await?;
        self.engine.receipts.issue(&spend, Count::Exact);
        Ok(spent)
    }

    /// Books `spend` in place of the estimates, and returns its sum.
    pub(super) async fn record(&mut self, spend: Vec<Spend>) -> Result<Spend> {
        for spend in &spend {
            self.engine.store.book(&self.run, spend, crate::now()).await?;
        }
        let spent = sum(&spend);
        self.state.booked = sum([&self.state.booked, &spent]);
        self.state.estimated.clear();
        self.total_up();
        if !spend.is_empty() {
            self.iteration().usage += spent.usage;
            self.store_run().await?;
        }
        Ok(spent)
    }

    pub(super) async fn book_estimates(&mut self) -> Result<()> {
        self.record_turn(self.state.estimated.values().cloned().collect()).await.map(drop)
    }

    fn total_up(&mut self) {
        let total = sum(self.state.estimated.values().chain([&self.state.booked]));
        (self.run.total_cost_usd, self.run.usage) = (total.cost_usd, total.usage);
    }
}

pub fn sum<'a>(spends: impl IntoIterator<Item = &'a Spend>) -> Spend {
    let mut sum = Spend::default();
    for spend in spends {
        sum.usage += spend.usage;
        // To a billionth, or 0.1 + 0.2 would show.
        sum.cost_usd = ((sum.cost_usd + spend.cost_usd) * 1e9).round() / 1e9;
    }
    sum
}
