//! The REST routes for sessions, search, import and export.

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use aide::transform::TransformOperation;
use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use belay_engine::Engine;
use belay_model::{ExportFormat, Hit, ImportSource, ImportStats, Problem, Session, Sessions, limits};
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::{ApiResult, Body, Query};
use super::openapi::{about, also_as_text};
use super::runs::Named;

const MARKDOWN: &str = "text/markdown; charset=utf-8";
const JSON_LINES: &str = "application/x-ndjson";

pub fn routes() -> ApiRouter<Engine> {
    ApiRouter::new()
        .api_route("/api/sessions", get_with(list, about("list_sessions", "List claude's sessions, newest first")))
        .api_route("/api/import", post_with(import, about("import", "Import sessions, or an export")))
        .api_route("/api/search", get_with(search, about("search", "Search the rows of all runs")))
        .api_route("/api/run/{id}/export", get_with(export, describe_export))
}

async fn list(State(engine): State<Engine>) -> ApiResult<Vec<Session>> {
    Ok(Json(engine.sessions().await?))
}

/// Exactly one of the three.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ImportRequest {
    /// A session's id, or a unique prefix of one.
    #[serde(alias = "session")]
    session_id: Option<String>,
    /// The full path of a transcript, an export, or a folder of them.
    path: Option<String>,
    all: bool,
}

async fn import(State(engine): State<Engine>, Body(request): Body<ImportRequest>) -> ApiResult<ImportStats> {
    let source = match (request.session_id, request.path, request.all) {
        (Some(session), None, false) => ImportSource::Session(session),
        (None, Some(path), false) => ImportSource::Path(path),
        (None, None, true) => ImportSource::All,
        _ => {
            return Err(Problem::invalid(
                "it is not clear what to import",
                "give one of `session_id`, `path` and `all`",
            )
            .into());
        }
    };
    Ok(Json(engine.import(source).await?))
}

#[derive(Deserialize, JsonSchema)]
struct SearchQuery {
    /// Words that must all occur, and phrases in double quotes.
    q: String,
    limit: Option<u32>,
}

async fn search(State(engine): State<Engine>, Query(query): Query<SearchQuery>) -> ApiResult<Vec<Hit>> {
    Ok(Json(engine.search(&query.q, query.limit.unwrap_or(limits::HITS)).await?))
}

#[derive(Deserialize, JsonSchema)]
struct ExportQuery {
    #[serde(default)]
    format: ExportFormat,
}

fn describe_export(operation: TransformOperation) -> TransformOperation {
    operation.with(about("export", "Download a run")).with(also_as_text(MARKDOWN)).with(also_as_text(JSON_LINES))
}

async fn export(State(engine): State<Engine>, Named(run): Named, Query(query): Query<ExportQuery>) -> Response {
    let media_type = if query.format == ExportFormat::Markdown { MARKDOWN } else { JSON_LINES };
    let download = format!("attachment; filename=\"belay-{}.{}\"", run.id, query.format.extension());
    let headers = [(header::CONTENT_TYPE, media_type.to_owned()), (header::CONTENT_DISPOSITION, download)];
    (headers, axum::body::Body::from_stream(engine.export(&run.id, query.format))).into_response()
}
