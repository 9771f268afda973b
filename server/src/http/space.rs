//! The routes that exist for the SenClaw daemon's sake.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use axum::response::NoContent;
use belay_engine::Engine;

use super::openapi::about;
use crate::space::{PING_PATH, Viewers};

pub fn routes(viewers: Viewers) -> ApiRouter<Engine> {
    let beat = move || {
        viewers.beat();
        async { NoContent }
    };
    ApiRouter::new()
        .api_route(PING_PATH, get_with(async || NoContent, about("ping", "Do nothing, as a keepalive's target")))
        .api_route("/api/space/heartbeat", post_with(beat, about("heartbeat", "Say that someone is looking")))
}
