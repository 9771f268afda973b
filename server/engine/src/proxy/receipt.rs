//! Reads what a request cost from its reply, as the reply passes.

use belay_model::{Spend, Usage};
use serde_json::Value;
use tokio::sync::mpsc;

use super::Toll;
use crate::claude::parse_json;
use crate::prices::{Price, SEARCH_USD};

#[derive(Clone, Debug, PartialEq)]
pub enum Receipt {
    /// It never left, or the provider turned it down.
    Unpaid,
    /// It left, and no whole reply came back. Nobody knows what it cost.
    Cut,
    Paid(Bill),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bill {
    usage: Usage,
    /// The part of the cache writes that is kept for an hour.
    hour_tokens: u64,
    searches: u64,
}

/// One request's account. It is closed once: by the reply's end, or else by being dropped.
pub(super) struct Tab {
    pub id: String,
    pub receipt: Receipt,
    bill: Option<Bill>,
    unread: Vec<u8>,
    run: Option<mpsc::UnboundedSender<Toll>>,
}

impl Bill {
    /// A stream reports running totals.
    fn raise_to(&mut self, usage: &Value) {
        let counts = [
            (&mut self.usage.input_tokens, "/input_tokens"),
            (&mut self.usage.output_tokens, "/output_tokens"),
            (&mut self.usage.cache_read_input_tokens, "/cache_read_input_tokens"),
            (&mut self.usage.cache_creation_input_tokens, "/cache_creation_input_tokens"),
            (&mut self.hour_tokens, "/cache_creation/ephemeral_1h_input_tokens"),
            (&mut self.searches, "/server_tool_use/web_search_requests"),
        ];
        for (count, pointer) in counts {
            *count = usage.pointer(pointer).and_then(Value::as_u64).unwrap_or(0).max(*count);
        }
    }

    pub fn spend(&self, model: String, price: Price) -> Spend {
        let for_the_hour = (price.hour_cache_write() - price.cache_write) * self.hour_tokens as f64 / 1e6;
        let cost_usd = price.cost(self.usage) + for_the_hour + self.searches as f64 * SEARCH_USD;
        Spend { model, usage: self.usage, cost_usd }
    }
}

impl Tab {
    pub fn open(run: mpsc::UnboundedSender<Toll>) -> Self {
        Self { id: crate::fresh_id(), receipt: Receipt::Unpaid, bill: None, unread: Vec::new(), run: Some(run) }
    }

    /// Takes the next chunk of a stream of events.
    pub fn read_events(&mut self, chunk: &[u8]) {
        let Some(end) = memchr::memrchr(b'\n', chunk) else { return self.unread.extend_from_slice(chunk) };
        self.unread.extend_from_slice(&chunk[..end]);
        let lines = std::mem::replace(&mut self.unread, chunk[end + 1..].to_vec());
        let data = lines.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"data:"));
        for event in data.filter_map(|data| parse_json(data).ok()) {
            match event["type"].as_str() {
                Some("message_start") => self.bill.get_or_insert_default().raise_to(&event["message"]["usage"]),
                Some("message_delta") => self.bill.get_or_insert_default().raise_to(&event["usage"]),
                Some("message_stop") => self.settle(),
                Some("error") if self.bill.is_none() => self.receipt = Receipt::Unpaid,
                _ => {}
            }
        }
    }

    /// Takes the next chunk of a reply that is one JSON message.
    pub fn read_message(&mut self, chunk: &[u8]) {
        self.unread.extend_from_slice(chunk);
        if self.unread.trim_ascii_end().ends_with(b"}")
            && let Ok(message) = parse_json(&self.unread)
        {
            self.bill.get_or_insert_default().raise_to(&message["usage"]);
            self.settle();
        }
    }

    /// A reply that does not say what it used is not taken to be free.
    fn settle(&mut self) {
        self.receipt =
            self.bill.take().filter(|bill| bill.usage != Usage::default()).map_or(Receipt::Cut, Receipt::Paid);
        self.close();
    }

    fn close(&mut self) {
        if let Some(run) = self.run.take() {
            drop(run.send(Toll::Closed { id: self.id.clone(), receipt: self.receipt.clone() }));
        }
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.close();
    }
}
