//! HTTP: one guard in front of the REST API, the web app and its assets.

mod assets;
mod error;
mod files;
mod frame;
mod guard;
mod mcp;
mod openapi;
mod pages;
mod runs;
mod sessions;
mod sockets;
mod space;
mod token;

use aide::axum::ApiRouter;
use axum::Router;
use axum::extract::DefaultBodyLimit;
use belay_engine::Engine;
use belay_model::{Problem, limits};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;

use crate::space::Space;
use error::ApiError;
pub use guard::Guard;

pub fn router(engine: &Engine, guard: Guard, space: Option<&Space>) -> Router {
    let (viewers, wake) = space.map(|space| (space.viewers.clone(), space.wake_addresses())).unwrap_or_default();
    let api = ApiRouter::new()
        .merge(runs::routes())
        .merge(sessions::routes())
        .merge(files::routes())
        .merge(mcp::routes(engine))
        .merge(space::routes(viewers));
    openapi::with_document(api)
        .merge(pages::routes(engine, wake))
        .merge(assets::routes())
        .route("/api/{*unknown}", axum::routing::any(no_route))
        .method_not_allowed_fallback(error::wrong_method)
        .with_state(engine.clone())
        .layer(DefaultBodyLimit::max(limits::BODY_BYTES))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .layer(axum::middleware::from_fn_with_state(std::sync::Arc::new(guard), guard::admit))
}

async fn no_route(uri: axum::http::Uri) -> ApiError {
    Problem::not_found(format!("there is no route {}", uri.path()), "docs/rest.md lists the routes").into()
}
