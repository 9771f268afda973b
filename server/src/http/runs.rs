//! The REST routes for runs.

use aide::OperationInput;
use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with, patch_with, post_with};
use aide::transform::TransformOperation;
use axum::Json;
use axum::extract::{Extension, FromRequestParts, Path, RawPathParams, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, NoContent, Response};
use belay_engine::Engine;
use belay_model::{
    Adjustment, Answer, Attendance, Card, Changes, Health, History, Machine, Message, PatchedDiff, Problem,
    RewindOptions, RewindPlan, Row, RowQuery, Run, RunOptions, RunQuery, Runs, Span, StepNumber, Team, Update,
};
use futures::{StreamExt, TryStreamExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::{ApiError, ApiResult, Body, Query};
use super::guard::SignedIn;
use super::openapi::{Created, about, also_as_text};

pub fn routes() -> ApiRouter<Engine> {
    ApiRouter::new()
        .api_route("/api/health", get_with(health, about("health", "Whether the server is up, and a run can start")))
        .api_route("/api/run", post_with(start, about("start_run", "Start a run")))
        .api_route("/api/runs", get_with(list, about("list_runs", "List runs, newest first")))
        .api_route("/api/run/{id}", get_with(one, about("get_run", "Read a run")))
        .api_route("/api/run/{id}", patch_with(adjust, about("adjust_run", "Change a title, level, model or effort")))
        .api_route("/api/run/{id}", delete_with(delete, about("delete_run", "Delete a run that is not live")))
        .api_route("/api/run/{id}/timeline", get_with(timeline, about("timeline", "Read a page of a run's rows")))
        .api_route("/api/run/{id}/events", get_with(events, describe_events))
        .api_route("/api/run/{id}/message", post_with(message, about("send_message", "Send a follow-up")))
        .api_route("/api/run/{id}/stop", post_with(stop, about("stop_run", "Stop a run and its commands")))
        .api_route("/api/run/{id}/cards", get_with(cards, about("list_cards", "List the open cards")))
        .api_route("/api/run/{id}/cards/{card}", post_with(answer, about("answer_card", "Answer a card")))
        .api_route("/api/run/{id}/steps/{step}/output", get_with(output, about("step_output", "Read a step's output")))
        .api_route("/api/run/{id}/diff", get_with(diff, describe_diff))
        .api_route("/api/run/{id}/rewind", post_with(rewind, about("rewind", "Take a run back to a step")))
        .api_route("/api/run/{id}/team", get_with(team, about("team", "List a run's sub-agents and tasks")))
}

const PATCH: &str = "text/x-diff";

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

impl OperationInput for Named {}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum HealthReport {
    /// With the token.
    Details(Box<Health>),
    /// Without it. `status` is `up`.
    Up { status: &'static str },
}

async fn health(State(engine): State<Engine>, signed_in: Option<Extension<SignedIn>>) -> Json<HealthReport> {
    Json(match signed_in {
        Some(_) => HealthReport::Details(Box::new(engine.health(RunOptions::default()).await)),
        None => HealthReport::Up { status: "up" },
    })
}

async fn start(State(engine): State<Engine>, Body(options): Body<RunOptions>) -> Result<Created<Run>, ApiError> {
    Ok(Created(engine.start(options, Attendance::Attended).await?))
}

async fn one(Named(run): Named) -> Json<Run> {
    Json(run)
}

async fn list(State(engine): State<Engine>, Query(query): Query<RunQuery>) -> ApiResult<Vec<Run>> {
    Ok(Json(engine.runs(query).await?))
}

async fn adjust(State(engine): State<Engine>, Named(run): Named, Body(adjustment): Body<Adjustment>) -> ApiResult<Run> {
    Ok(Json(engine.adjust(&run.id, adjustment).await?))
}

#[derive(Deserialize, JsonSchema)]
struct DeleteQuery {
    /// Also discard the worktree's unmerged work.
    #[serde(default)]
    force: bool,
}

async fn delete(
    State(engine): State<Engine>,
    Named(run): Named,
    Query(query): Query<DeleteQuery>,
) -> Result<NoContent, ApiError> {
    engine.delete(&run.id, query.force).await?;
    Ok(NoContent)
}

async fn timeline(
    State(engine): State<Engine>,
    Named(run): Named,
    Query(query): Query<RowQuery>,
) -> ApiResult<Vec<Row>> {
    Ok(Json(engine.timeline(&run.id, query).await?))
}

fn describe_events(operation: TransformOperation) -> TransformOperation {
    let text = "Rows come as plain events, with their `rev` as the id, and `Last-Event-ID` resumes after one. \
                `run` and `cards` events carry those. The stream ends when the run is no longer live.";
    operation.with(about("events", "Follow a run")).description(text).with(also_as_text("text/event-stream"))
}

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

#[derive(Deserialize, JsonSchema)]
struct DiffQuery {
    /// Only this step's changes.
    step: Option<StepNumber>,
}

fn describe_diff(operation: TransformOperation) -> TransformOperation {
    operation
        .with(about("diff", "Read what a run changed"))
        .description("With `Accept: text/x-diff`, the patch alone, byte for byte.")
        .response::<200, Json<PatchedDiff>>()
        .with(also_as_text(PATCH))
}

async fn diff(
    State(engine): State<Engine>,
    Named(run): Named,
    Query(query): Query<DiffQuery>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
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

async fn team(State(engine): State<Engine>, Named(run): Named) -> ApiResult<Team> {
    Ok(Json(engine.team(&run.id).await?))
}
