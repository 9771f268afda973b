//! Tokens and money.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Usage {
    /// Without the cached tokens.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
}

impl Usage {
    /// A message is reported several times as it grows. The highest count of each kind is its usage.
    #[must_use]
    pub fn most(self, other: Self) -> Self {
        self.combine(other, u64::max)
    }

    fn combine(self, other: Self, each: fn(u64, u64) -> u64) -> Self {
        Self {
            input_tokens: each(self.input_tokens, other.input_tokens),
            output_tokens: each(self.output_tokens, other.output_tokens),
            cache_read_input_tokens: each(self.cache_read_input_tokens, other.cache_read_input_tokens),
            cache_creation_input_tokens: each(self.cache_creation_input_tokens, other.cache_creation_input_tokens),
        }
    }

    pub fn total(self) -> u64 {
        let counts = [self.output_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens];
        counts.into_iter().fold(self.input_tokens, u64::saturating_add)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        *self = self.combine(other, u64::saturating_add);
    }
}

/// What one model was paid.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub model: String,
    pub usage: Usage,
    pub cost_usd: f64,
}

/// One model's spend in one workspace on one day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DailySpend {
    /// `YYYY-MM-DD`, in the server's time zone.
    pub day: String,
    pub cwd: String,
    pub spend: Spend,
}

/// Such as `$0.024` or `$12.50`.
pub fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.1 { format!("${usd:.3}") } else { format!("${usd:.2}") }
}

/// Such as `950`, `12.4k` or `1.2M`.
pub fn short_count(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..1_000_000 => format!("{}.{}k", count / 1000, count % 1000 / 100),
        _ => format!("{}.{}M", count / 1_000_000, count % 1_000_000 / 100_000),
    }
}

#[cfg(test)]
mod tests {
    use super::Usage;

    #[test]
    fn a_transcripts_absurd_counts_do_not_overflow() {
        let mut usage = Usage { input_tokens: u64::MAX, output_tokens: 1, ..Usage::default() };
        usage += usage;
        assert_eq!((usage.total(), usage.output_tokens), (u64::MAX, 2));
    }
}
