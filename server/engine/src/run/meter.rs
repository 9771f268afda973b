//! The accounts of a run whose requests pass the proxy: each is reserved before it leaves, and booked when it ends.
//!
//! What is booked plus what is reserved never exceeds the cap. A reservation is in the store before its request
//! leaves, so one that Belay's death leaves open is booked by the next owner.

use std::collections::VecDeque;

use belay_model::{Problem, Result, Spend, Tone, dollars};

use super::activity::Count;
use super::task::Task;
use crate::prices::Price;
use crate::proxy::{Ask, Fit, Proxy, Quote, Receipt, Toll};

const PRICE_HINT: &str = "add it under [prices] in config.toml";

#[derive(Default)]
pub struct Meter {
    pub proxy: Option<Proxy>,
    /// First come, first served, so that a large request is not passed for ever.
    waiting: VecDeque<Ask>,
    /// Booked since the last result.
    turn: Vec<Spend>,
    count: Count,
    /// Why the proxy refused the latest request, if it did.
    pub refusal: Option<String>,
}

impl Meter {
    pub fn is_on(&self) -> bool {
        self.proxy.is_some()
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> Option<Toll> {
        self.proxy.as_mut()?.tolls.recv().await
    }
}

impl Task {
    pub(super) async fn on_toll(&mut self, toll: Toll) -> Result<()> {
        match toll {
            Toll::Ask(ask) => self.meter.waiting.push_back(ask),
            Toll::Closed { id, receipt } => self.close_reservation(&id, receipt).await?,
            Toll::Refused(why) => {
                let text = format!("Belay refused a request: {why}.");
                if self.meter.refusal.replace(text.clone()).as_ref() != Some(&text) {
                    self.log.notice(Tone::Warning, text).await?;
                }
            }
        }
        while let Some(ask) = self.meter.waiting.pop_front() {
            let Some(answer) = self.admit(&ask.quote) else {
                self.meter.waiting.push_front(ask);
                break;
            };
            if let Ok(max_tokens) = answer {
                let reservation =
                    ask.quote.reservation(self.price(&ask.quote.model).unwrap_or(Price::UNKNOWN), max_tokens);
                self.state.reserved.insert(ask.id, reservation);
                self.meter.refusal = None;
                self.store_run().await?;
            }
            drop(ask.answer.send(answer));
        }
        Ok(())
    }

    /// `None` if the request has to wait.
    fn admit(&self, quote: &Quote) -> Option<Result<u64, String>> {
        let cap = self.run.max_budget_usd.unwrap_or(f64::INFINITY);
        let Some(price) = self.price(&quote.model).or(cap.is_infinite().then_some(Price::UNKNOWN)) else {
            return Some(Err(format!("the cap needs a price for {}; {PRICE_HINT}", quote.model)));
        };
        let reserved: f64 = self.state.reserved.values().map(|spend| spend.cost_usd).sum();
        let left = cap - self.state.booked.cost_usd - reserved;
        match quote.fit(price, left, !self.state.reserved.is_empty()) {
            Fit::Go(max_tokens) => Some(Ok(max_tokens)),
            Fit::Wait => None,
            Fit::Short(need) => {
                let (need, left, cap) = (dollars(need), dollars(left.max(0.0)), dollars(cap));
                Some(Err(format!("it could cost {need}, and {left} is left of the {cap} budget cap")))
            }
        }
    }

    async fn close_reservation(&mut self, id: &str, receipt: Receipt) -> Result<()> {
        self.meter.waiting.retain(|ask| ask.id != id);
        let Some(reserved) = self.state.reserved.remove(id) else { return Ok(()) };
        let spend = match receipt {
            Receipt::Unpaid => return Ok(()),
            Receipt::Paid(bill) => {
                let price = self.price(&reserved.model).unwrap_or(Price::UNKNOWN);
                bill.spend(reserved.model, price)
            }
            Receipt::Cut => {
                let text =
                    format!("A reply was cut off, and is booked at its reservation of {}.", dollars(reserved.cost_usd));
                self.log.notice(Tone::Warning, text).await?;
                self.meter.count = Count::Estimated;
                reserved
            }
        };
        self.meter.turn.push(spend.clone());
        self.record(vec![spend]).await.map(drop)
    }

    /// What the proxy has booked since the last result.
    pub(super) async fn metered(&mut self) -> Result<Vec<Spend>> {
        while let Some(toll) = self.meter.proxy.as_mut().and_then(|proxy| proxy.tolls.try_recv().ok()) {
            self.on_toll(toll).await?;
        }
        Ok(self.end_metered_turn())
    }

    fn end_metered_turn(&mut self) -> Vec<Spend> {
        self.engine.receipts.issue(&self.meter.turn, std::mem::take(&mut self.meter.count));
        std::mem::take(&mut self.meter.turn)
    }

    /// Lets no more requests leave, and books those that are still open.
    pub(super) async fn close_meter(&mut self) -> Result<()> {
        let Meter { proxy, turn, count, .. } = std::mem::take(&mut self.meter);
        self.meter = Meter { turn, count, ..Meter::default() };
        if let Some(mut proxy) = proxy {
            proxy.tolls.close();
            while let Some(toll) = proxy.tolls.recv().await {
                if let Toll::Closed { id, receipt } = toll {
                    self.close_reservation(&id, receipt).await?;
                }
            }
        }
        for id in self.state.reserved.keys().cloned().collect::<Vec<_>>() {
            self.close_reservation(&id, Receipt::Cut).await?;
        }
        self.end_metered_turn();
        Ok(())
    }

    fn price(&self, model: &str) -> Option<Price> {
        Price::of(model, &self.prices)
    }

    /// What the timeline should say of how the spend is bounded and priced. `model` is the agent's, if it is proxied.
    pub(super) fn spend_terms(&self, cap: Option<f64>, model: Option<&str>) -> Result<Option<String>> {
        let spent = self.state.booked.cost_usd;
        if let Some(cap) = cap.filter(|cap| spent >= *cap) {
            let message = format!("the run has spent {} of its {} budget cap", dollars(spent), dollars(cap));
            return Err(Problem::conflict(message, "resume it with a higher --max-budget-usd"));
        }
        Ok(match (cap.map(dollars), model.filter(|model| self.price(model).is_none())) {
            (Some(_), Some(model)) => {
                return Err(Problem::unavailable(format!("the cap needs a price for {model}"), PRICE_HINT));
            }
            (None, Some(model)) => Some(format!("{model} has no price, so the highest one is booked; {PRICE_HINT}.")),
            (Some(cap), None) if model.is_some() => Some(format!("Capped at {cap}, checked before each request.")),
            (Some(cap), None) => Some(format!("The cap of {cap} is approximate: claude checks it after each request.")),
            (None, None) => None,
        })
    }

    /// The CLI's own check starts again with each process, so the run's total is checked too.
    pub(super) async fn fail_if_overspent(&mut self) -> Result<bool> {
        let passed = self.run.max_budget_usd.filter(|cap| !self.meter.is_on() && self.run.total_cost_usd > *cap);
        let Some(cap) = passed else { return Ok(false) };
        self.give_up(&format!("The run has passed its {} budget cap.", dollars(cap))).await?;
        Ok(true)
    }
}
