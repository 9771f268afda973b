//! The files that the build embedded, already compressed.

use std::io::Read;

use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use belay_engine::Engine;
use belay_model::{OrProblem, Problem};

use super::error::ApiError;

/// It holds a hash of all the assets, so they can be cached for ever.
pub const BASE: &str = env!("BELAY_ASSETS");
pub const STYLESHEET: &str = include_str!(concat!(env!("OUT_DIR"), "/belay.css"));
static ASSETS: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

struct Asset {
    name: &'static str,
    gzip: &'static [u8],
    /// Empty in a debug build.
    brotli: &'static [u8],
}

pub fn routes() -> Router<Engine> {
    Router::new().route(&format!("{BASE}/{{name}}"), get(asset))
}

async fn asset(Path(name): Path<String>, request: HeaderMap) -> Result<Response, ApiError> {
    let asset = ASSETS.iter().find(|asset| asset.name == name);
    let asset = asset.ok_or_else(|| Problem::not_found(format!("there is no asset {name:?}"), "reload the page"))?;
    let content_type = match name.rsplit('.').next() {
        Some("wasm") => "application/wasm",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (header::VARY, "accept-encoding"),
    ];
    let accepted = request.get(header::ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let mut encodings = [("br", asset.brotli), ("gzip", asset.gzip)].into_iter();
    if let Some((encoding, body)) = encodings.find(|(name, body)| !body.is_empty() && accepted.contains(name)) {
        return Ok((headers, [(header::CONTENT_ENCODING, encoding)], body).into_response());
    }
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(asset.gzip).read_to_end(&mut plain).or_could_not("unpack the asset")?;
    Ok((headers, plain).into_response())
}
