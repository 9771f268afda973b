//! The most that a request can cost, and how it is made to fit what is left.

use belay_model::{Spend, Usage};
use serde_json::Value;

use super::Terms;
use super::seal::{blocks, is_web_search, provider_side};
use crate::prices::{Price, SEARCH_USD};

/// A reply with less room than this says nothing worth paying for.
const LEAST_TOKENS: u64 = 256;
/// The API wants `max_tokens` above a thinking budget, and a budget of at least 1024.
const LEAST_THINKING_TOKENS: u64 = 1025;
const SEARCHES: u64 = 8;
/// The provider adds a prompt of its own for tools.
const UNSEEN_TOKENS: u64 = 1000;
/// These bound an attachment that the provider has not counted. A PDF's size says little about its pages.
const IMAGE_TOKENS: u64 = 5000;
const DOCUMENT_TOKENS: u64 = 300_000;

#[derive(Clone, Debug)]
pub struct Quote {
    pub model: String,
    input_tokens: u64,
    text_bytes: u64,
    allowance: u64,
    searches: u64,
    caches_for_an_hour: bool,
    max_tokens: u64,
    least_tokens: u64,
}

#[derive(Debug, PartialEq)]
pub enum Fit {
    /// The request may leave with this `max_tokens`.
    Go(u64),
    /// Requests in flight may give back enough of their reservations.
    Wait,
    /// It needs at least this many dollars.
    Short(f64),
}

impl Quote {
    /// Bounds the request's searches too. An error says why a cap could not hold.
    pub(super) fn of(request: &mut Value, terms: &Terms) -> Result<Self, String> {
        let max_tokens = request["max_tokens"].as_u64().ok_or("the request has no max_tokens")?;
        let mut searches = 0;
        let tools = request.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten();
        for tool in tools.filter(|tool| is_web_search(tool)) {
            let uses = tool["max_uses"].as_u64().unwrap_or(SEARCHES);
            tool["max_uses"] = uses.into();
            searches = uses.saturating_add(searches);
        }
        if terms.capped {
            check_bounded(request, searches > 0 && terms.search_allowance.is_none())?;
        }

        let text = request.to_string();
        let (mut text_bytes, mut attached) = (text.len() as u64, 0);
        for block in blocks(request).into_iter().filter(|block| block["source"]["type"] == "base64") {
            text_bytes -= block["source"]["data"].as_str().map_or(0, str::len) as u64;
            attached += if block["type"] == "image" { IMAGE_TOKENS } else { DOCUMENT_TOKENS };
        }
        let thinks = request["thinking"]["budget_tokens"].is_u64();
        Ok(Self {
            model: request["model"].as_str().unwrap_or_default().to_owned(),
            // No token is shorter than a byte.
            input_tokens: text_bytes + attached + UNSEEN_TOKENS,
            text_bytes,
            allowance: terms.search_allowance.filter(|_| searches > 0).unwrap_or(0),
            searches,
            caches_for_an_hour: text.contains(r#""ttl":"1h""#),
            max_tokens,
            least_tokens: max_tokens.min(if thinks { LEAST_THINKING_TOKENS } else { LEAST_TOKENS }),
        })
    }

    /// Takes the provider's count, which it calls an estimate. A gateway's may be far too low, hence the floor.
    pub(super) fn refine(&mut self, counted: u64) {
        self.input_tokens = counted.saturating_add(counted / 20 + UNSEEN_TOKENS).max(self.text_bytes / 3);
    }

    /// `left` is the cap less what is booked and reserved; `in_flight` says whether anything is reserved.
    pub fn fit(&self, price: Price, left: f64, in_flight: bool) -> Fit {
        let cost = |max_tokens| self.reservation(price, max_tokens).cost_usd;
        if cost(self.max_tokens) <= left {
            Fit::Go(self.max_tokens)
        } else if in_flight {
            Fit::Wait
        } else if cost(self.least_tokens) > left {
            Fit::Short(cost(self.least_tokens))
        } else {
            Fit::Go((((left - cost(0)) * 1e6 / price.output) as u64).max(self.least_tokens))
        }
    }

    /// Every input token at its dearest, which is when it is written to the cache.
    pub fn reservation(&self, price: Price, max_tokens: u64) -> Spend {
        let input_tokens = self.input_tokens.saturating_add(self.allowance);
        let usage = Usage { input_tokens, output_tokens: max_tokens, ..Usage::default() };
        let cached = if self.caches_for_an_hour { price.hour_cache_write() } else { price.cache_write };
        let dearest = Price { input: price.input.max(cached).max(price.cache_read), ..price };
        Spend { model: self.model.clone(), usage, cost_usd: dearest.cost(usage) + self.searches as f64 * SEARCH_USD }
    }
}

fn check_bounded(request: &Value, lacks_allowance: bool) -> Result<(), String> {
    if lacks_allowance {
        return Err("under a cap, a web search needs --web-search-allowance".to_owned());
    }
    let surcharge = [("speed", "fast"), ("inference_geo", "us")].into_iter().find(|(name, it)| request[name] == *it);
    match provider_side(request, true).or(surcharge.map(|(name, value)| format!("{name} {value:?}"))) {
        Some(what) => Err(format!("the cap cannot bound the cost of {what}")),
        None => Ok(()),
    }
}

pub(super) fn trim(request: &mut Value, max_tokens: u64) {
    if request["max_tokens"] == max_tokens {
        return;
    }
    request["max_tokens"] = max_tokens.into();
    if let Some(budget) = request["thinking"]["budget_tokens"].as_u64() {
        request["thinking"]["budget_tokens"] = budget.min(max_tokens.saturating_sub(1)).into();
    }
}
