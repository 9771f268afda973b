//! What tokens cost, for the proxy and for requests that the CLI has not yet priced.

use std::collections::BTreeMap;

use belay_model::Usage;
use serde::Deserialize;

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[serde(deserialize_with = "rate")]
    pub input: f64,
    #[serde(deserialize_with = "rate")]
    pub output: f64,
    #[serde(deserialize_with = "rate")]
    pub cache_read: f64,
    #[serde(deserialize_with = "rate")]
    pub cache_write: f64,
}

/// A cap would not hold against a price below zero.
fn rate<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let rate = Some(f64::deserialize(deserializer)?).filter(|rate| rate.is_finite() && *rate >= 0.0);
    rate.ok_or_else(|| serde::de::Error::custom("a price is 0 or more dollars for a million tokens"))
}

const fn price(input: f64, output: f64, cache_read: f64) -> Price {
    Price { input, output, cache_read, cache_write: input * 1.25 }
}

/// A test compares these with the CLI's own figures.
pub const LIST_PRICES: &[(&str, Price)] = &[
    ("claude-fable-5-2", price(8.0, 40.0, 0.2)),
    ("claude-fable-5", price(10.0, 50.0, 1.0)),
    ("claude-opus-5-6", price(4.0, 20.0, 0.2)),
    ("claude-opus-5-5", price(4.0, 20.0, 0.2)),
    ("claude-opus-5", price(5.0, 25.0, 0.5)),
    ("claude-opus-4-8", price(5.0, 25.0, 0.5)),
    ("claude-opus-4-7", price(5.0, 25.0, 0.5)),
    ("claude-opus-4-6", price(5.0, 25.0, 0.5)),
    ("claude-opus-4-5", price(5.0, 25.0, 0.5)),
    ("claude-sonnet-5-6", price(2.0, 10.0, 0.1)),
    ("claude-sonnet-5-5", price(2.0, 10.0, 0.1)),
    ("claude-sonnet-5", price(2.0, 10.0, 0.2)),
    ("claude-sonnet-4-6", price(3.0, 15.0, 0.3)),
    ("claude-sonnet-4-5", price(3.0, 15.0, 0.3)),
    ("claude-haiku-5-5", price(0.1, 0.5, 0.01)),
    ("claude-haiku-4-5", price(1.0, 5.0, 0.1)),
];

pub const SEARCH_USD: f64 = 10.0 / 1000.0;

impl Price {
    /// For a model that has none: the highest list price.
    pub const UNKNOWN: Self = price(10.0, 50.0, 1.0);

    pub fn hour_cache_write(self) -> f64 {
        self.cache_write.max(2.0 * self.input)
    }

    /// The user's price for a model, else its list price. A date at the end of the name is ignored.
    pub fn of(model: &str, overrides: &BTreeMap<String, Price>) -> Option<Self> {
        let is_date = |part: &str| part.len() == 8 && part.bytes().all(|byte| byte.is_ascii_digit());
        let undated = model.rsplit_once('-').filter(|(_, end)| is_date(end)).map_or(model, |(name, _)| name);
        let listed = || LIST_PRICES.iter().find(|(name, _)| *name == undated).map(|(_, price)| price);
        overrides.get(model).or_else(|| overrides.get(undated)).or_else(listed).copied()
    }

    pub fn cost(self, usage: Usage) -> f64 {
        let micro_dollars = self.input * usage.input_tokens as f64
            + self.output * usage.output_tokens as f64
            + self.cache_read * usage.cache_read_input_tokens as f64
            + self.cache_write * usage.cache_creation_input_tokens as f64;
        micro_dollars / 1e6
    }
}
