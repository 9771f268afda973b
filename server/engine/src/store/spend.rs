//! The `spend` table.

use belay_model::{DailySpend, OrProblem, Result, Run, Spend, Timestamp, Usage};

use super::{READ, Store, WRITE};

impl Store {
    pub async fn book(&self, run: &Run, spend: &Spend, at: Timestamp) -> Result<()> {
        sqlx::query("INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
            .bind(run.id.as_str())
            .bind(&run.cwd)
            .bind(at.0)
            .bind(&spend.model)
            .bind(spend.usage.input_tokens.cast_signed())
            .bind(spend.usage.output_tokens.cast_signed())
            .bind(spend.usage.cache_read_input_tokens.cast_signed())
            .bind(spend.usage.cache_creation_input_tokens.cast_signed())
            .bind(spend.cost_usd)
            .execute(&self.writer)
            .await
            .map(drop)
            .or_could_not(WRITE)
    }

    pub async fn daily_spend(&self, days: u32) -> Result<Vec<DailySpend>> {
        type Sums = (String, String, String, u64, u64, u64, u64, f64);
        let sums: Vec<Sums> = sqlx::query_as(
            "SELECT date(at / 1000, 'unixepoch', 'localtime') AS day, cwd, model, sum(input_tokens), sum(output_tokens),
                    sum(cache_read_input_tokens), sum(cache_creation_input_tokens), sum(cost_usd)
             FROM spend WHERE at >= 1000 * unixepoch('now', 'localtime', 'start of day', (1 - ?) || ' days', 'utc')
             GROUP BY day, cwd, model ORDER BY day",
        )
        .bind(days)
        .fetch_all(&self.readers)
        .await
        .or_could_not(READ)?;
        let daily = |(day, cwd, model, input_tokens, output_tokens, read, creation, cost_usd)| {
            let usage = Usage {
                input_tokens,
                output_tokens,
                cache_read_input_tokens: read,
                cache_creation_input_tokens: creation,
            };
            DailySpend { day, cwd, spend: Spend { model, usage, cost_usd } }
        };
        Ok(sums.into_iter().map(daily).collect())
    }
}
