//! Reports token spend to the daemon, once for each model and turn.

use belay_engine::{Count, Engine};
use futures::FutureExt;
use serde_json::json;
use tokio::sync::oneshot;

use super::Daemon;

/// Ends once `finished` has resolved and nothing is left to report.
pub async fn report(engine: Engine, daemon: Daemon, finished: oneshot::Receiver<()>) {
    let finished = finished.map(drop).shared();
    loop {
        let (model, usage, count) = tokio::select! {
            biased;
            Some(receipt) = engine.receipts.next() => receipt,
            () = finished.clone() => return,
        };
        // The daemon refuses such a report.
        if usage.input_tokens == 0 && usage.output_tokens == 0 {
            continue;
        }
        let payload = json!({
            "model": model,
            "provider": "anthropic",
            "inputTokens": usage.input_tokens,
            "outputTokens": usage.output_tokens,
            "cacheReadTokens": usage.cache_read_input_tokens,
            "cacheCreationTokens": usage.cache_creation_input_tokens,
            "estimated": count == Count::Estimated,
        });
        // A report has no id, so a second try could count twice.
        if let Err(error) = daemon.bridge("usage.report", payload).await {
            tracing::warn!("{} tokens of {model} were not reported to the SenClaw daemon: {error}", usage.total());
        }
    }
}
