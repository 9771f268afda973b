//! The REST routes for a workspace's files.

use aide::axum::ApiRouter;
use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use belay_engine::Engine;
use belay_model::{FileEntry, Files, LineMatch, TextFile, limits};
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::{ApiResult, Body, Query};
use super::openapi::about;

pub fn routes() -> ApiRouter<Engine> {
    let file =
        get_with(read, about("read_file", "Read a text file")).put_with(write, about("write_file", "Save a text file"));
    ApiRouter::new()
        .api_route("/api/file", file)
        .api_route("/api/files", get_with(list, about("list_files", "List a folder")))
        .api_route("/api/grep", get_with(grep, about("grep", "Find the lines that hold a text")))
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    /// An open workspace.
    cwd: String,
    /// A path in it.
    #[serde(default)]
    path: String,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// An open workspace.
    cwd: String,
    /// Plain text. Its case counts only if it has a capital.
    q: String,
    limit: Option<u32>,
}

async fn read(State(engine): State<Engine>, Query(place): Query<Place>) -> ApiResult<TextFile> {
    Ok(Json(engine.read_file(&place.cwd, &place.path).await?))
}

async fn write(
    State(engine): State<Engine>,
    Query(place): Query<Place>,
    Body(file): Body<TextFile>,
) -> ApiResult<TextFile> {
    Ok(Json(engine.write_file(&place.cwd, &place.path, file).await?))
}

async fn list(State(engine): State<Engine>, Query(place): Query<Place>) -> ApiResult<Vec<FileEntry>> {
    Ok(Json(engine.list_files(&place.cwd, &place.path).await?))
}

async fn grep(State(engine): State<Engine>, Query(search): Query<Search>) -> ApiResult<Vec<LineMatch>> {
    Ok(Json(engine.grep(&search.cwd, &search.q, search.limit.unwrap_or(500).min(limits::PAGE) as usize).await?))
}
