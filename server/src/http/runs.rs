//! The REST routes for runs.

use axum::extract::{Extension, FromRequestParts, Path, RawPathParams, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use belay_engine::Engine;
use belay_model::{
    Adjustment, Answer, Attendance, Card, Changes, History, Machine, Message, Problem, RewindOptions, RewindPlan, Row,
    RowQuery, Run, RunOptions, RunQuery, Runs, Span, StepNumber, Update,
};
use futures::{StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{ApiError, ApiResult, Body, Query};
use super::guard::SignedIn;

pub fn routes() -> Router<Engine> {
    Router::new()
        .route("/api/health", get(health))
        .route("/api/run", post(start))
        .route("/api/runs", get(list))
        .route("/api/run/{id}", get(async |Named(run)| Json(run)).patch(adjust).delete(delete))
        .route("/api/run/{id}/timeline", get(timeline))
        .route("/api/run/{id}/events", get(events))
        .route("/api/run/{id}/message", post(message))
        .route("/api/run/{id}/stop", post(stop))
        .route("/api/run/{id}/cards", get(cards))
        .route("/api/run/{id}/cards/{card}", post(answer))
        .route("/api/run/{id}/steps/{step}/output", get(output))
        .route("/api/run/{id}/diff", get(diff))
        .route("/api/run/{id}/rewind", post(rewind))
}

/// The run that `{id}` names.
pub struct Named(pub Run);

impl FromRequestParts<Engine> for Named {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, ApiError> {
        let params = RawPathParams::from_request_parts(parts, engine).await.ok();
        let name = params.iter().flatten().find(|(key, _)| *key == "id").map_or("", |(_, name)| name);
        Ok(Self(engine.run(name).await?))
    }
}

async fn health(State(engine): State<Engine>, signed_in: Option<Extension<SignedIn>>) -> Json<Value> {
    Json(match signed_in {
        Some(_) => json!(engine.health(RunOptions::default()).await),
        None => json!({"status": "up"}),
    })
}

async fn start(
    State(engine): State<Engine>,
    Body(options): Body<RunOptions>,
) -> Result<(StatusCode, Json<Run>), ApiError> {
    Ok((StatusCode::CREATED, Json(engine.start(options, Attendance::Attended).await?)))
}

async fn list(State(engine): State<Engine>, Query(query): Query<RunQuery>) -> ApiResult<Vec<Run>> {
    Ok(Json(engine.runs(query).await?))
}

async fn adjust(State(engine): State<Engine>, Named(run): Named, Body(adjustment): Body<Adjustment>) -> ApiResult<Run> {
    Ok(Json(engine.adjust(&run.id, adjustment).await?))
}

async fn delete(State(engine): State<Engine>, Named(run): Named) -> Result<StatusCode, ApiError> {
    engine.delete(&run.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn timeline(
    State(engine): State<Engine>,
    Named(run): Named,
    Query(query): Query<RowQuery>,
) -> ApiResult<Vec<Row>> {
    Ok(Json(engine.timeline(&run.id, query).await?))
}

/// Rows come as plain events with their `rev` as the id. The stream ends when the run is no longer live.
async fn events(State(engine): State<Engine>, Named(run): Named, headers: HeaderMap) -> Result<Response, ApiError> {
    let last = headers.get("last-event-id").map(|id| id.to_str().unwrap_or_default().parse()).transpose();
    let last = last.map_err(|_| Problem::invalid("Last-Event-ID is not a number", "send the id of the last event"))?;
    let updates = futures::stream::unfold(Some(engine.follow(&run.id, last.unwrap_or(0))), async |updates| {
        let mut updates = updates?;
        let update = updates.try_next().await.ok()??;
        let is_last = update.run.as_ref().is_some_and(|run| !run.status.is_live());
        Some((futures::stream::iter(sse_events(update)), (!is_last).then_some(updates)))
    });
    Ok(Sse::new(updates.flatten()).keep_alive(KeepAlive::default()).into_response())
}

fn sse_events(update: Update) -> Vec<Result<Event, axum::Error>> {
    let rows = update.rows.iter().map(|row| Event::default().id(row.rev.to_string()).json_data(row));
    let cards = update.cards.map(|cards| Event::default().event("cards").json_data(cards));
    let run = update.run.map(|run| Event::default().event("run").json_data(run));
    rows.chain(cards).chain(run).collect()
}

async fn message(State(engine): State<Engine>, Named(run): Named, Body(message): Body<Message>) -> ApiResult<Run> {
    Ok(Json(engine.send(&run.id, message, Attendance::Attended).await?))
}

async fn stop(State(engine): State<Engine>, Named(run): Named) -> ApiResult<Run> {
    Ok(Json(engine.stop(&run.id).await?))
}

async fn cards(State(engine): State<Engine>, Named(run): Named) -> ApiResult<Vec<Card>> {
    Ok(Json(engine.cards(&run.id).await?))
}

async fn answer(
    State(engine): State<Engine>,
    Named(run): Named,
    Path((_, card)): Path<(String, String)>,
    Body(answer): Body<Answer>,
) -> ApiResult<Run> {
    Ok(Json(engine.answer(&run.id, &card, answer).await?))
}

async fn output(
    State(engine): State<Engine>,
    Named(run): Named,
    Path((_, step)): Path<(String, String)>,
) -> Result<String, ApiError> {
    let step =
        step.parse().map_err(|_| Problem::invalid(format!("{step:?} is not a step's number"), "steps count from 1"))?;
    Ok(engine.output(&run.id, step).await?)
}

#[derive(Deserialize)]
struct DiffQuery {
    step: Option<StepNumber>,
}

/// With `Accept: text/x-diff`, the patch alone, byte for byte.
async fn diff(
    State(engine): State<Engine>,
    Named(run): Named,
    Query(query): Query<DiffQuery>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    const PATCH: &str = "text/x-diff";
    let span = query.step.map_or(Span::Run, Span::step);
    let patch = engine.patch(&run.id, span).await?;
    if headers.get(header::ACCEPT).is_some_and(|accept| accept == PATCH) {
        return Ok(([(header::CONTENT_TYPE, PATCH)], patch).into_response());
    }
    Ok(Json(engine.diff(&run.id, span).await?.with_patch(&patch)).into_response())
}

async fn rewind(
    State(engine): State<Engine>,
    Named(run): Named,
    Body(options): Body<RewindOptions>,
) -> ApiResult<RewindPlan> {
    Ok(Json(engine.rewind(&run.id, options).await?))
}
