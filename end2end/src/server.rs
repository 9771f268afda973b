//! The HTTP side: serves the script on loopback and records what it is sent.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, Sse};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures::StreamExt;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use crate::script::Cue;
use crate::{HttpError, Reply, Script, Usage, stream};

/// A request to `/v1/messages`.
#[derive(Clone, Debug, Serialize)]
pub struct Request {
    /// Milliseconds since 1970.
    pub at_ms: u128,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

/// A running server. Dropping it stops it.
pub struct ScriptedModel {
    address: SocketAddr,
    stage: Shared,
    server: JoinHandle<()>,
}

#[derive(Default)]
struct Stage {
    script: Script,
    requests: Vec<Request>,
    failures: HashMap<Cue, u32>,
}

type Shared = Arc<Mutex<Stage>>;

impl ScriptedModel {
    /// Listens on 127.0.0.1. Port 0 picks a free one.
    pub async fn start(script: Script, port: u16) -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let address = listener.local_addr()?;
        let stage = Shared::new(Mutex::new(Stage { script, ..Stage::default() }));
        let routes = Router::new()
            .route("/v1/messages", post(messages))
            .route("/v1/messages/count_tokens", post(async || Json(json!({"input_tokens": 1000}))))
            .route("/requests", get(async |State(stage): State<Shared>| Json(stage.lock().await.requests.clone())))
            .route(
                "/script",
                post(async |State(stage): State<Shared>, Json(script)| stage.lock().await.script = script),
            )
            .layer(DefaultBodyLimit::disable())
            .with_state(stage.clone());
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let server = tokio::spawn(async { drop(axum::serve(listener, routes).await) });
        Ok(Self { address, stage, server })
    }

    /// The value for `ANTHROPIC_BASE_URL`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub async fn play(&self, script: Script) {
        self.stage.lock().await.script = script;
    }

    pub async fn requests(&self) -> Vec<Request> {
        self.stage.lock().await.requests.clone()
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Stage {
    fn answer(&mut self, body: &Value) -> Reply {
        let cue = self.script.cue(body["messages"].as_array().map_or(&[], Vec::as_slice));
        let Some((cue, reply)) = cue.and_then(|cue| Some((cue, self.script.reply(cue)?))) else {
            return Reply::text("The script has ended.");
        };
        let failures = self.failures.entry(cue).or_default();
        let error = reply.error.clone().filter(|error| error.times.is_none_or(|times| *failures < times));
        *failures += u32::from(error.is_some());
        let output_tokens = reply.usage.output_tokens.min(body["max_tokens"].as_u64().unwrap_or(u64::MAX));
        Reply { error, usage: Usage { output_tokens, ..reply.usage }, ..reply.clone() }
    }
}

async fn messages(State(stage): State<Shared>, headers: HeaderMap, Json(body): Json<Value>) -> Response {
    let at_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let headers =
        headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    let (model, streamed) = (body["model"].clone(), body["stream"] == true);
    let reply = {
        let mut stage = stage.lock().await;
        let reply = stage.answer(&body);
        stage.requests.push(Request { at_ms, headers: headers.collect(), body });
        reply
    };
    pause(Duration::from_millis(reply.delay_ms)).await;
    if let Some(error) = &reply.error {
        return failure(error);
    }
    if !streamed {
        return Json(stream::message(&reply, &model)).into_response();
    }
    let events = futures::stream::iter(stream::events(&reply, &model)).then(async |(wait, event)| {
        pause(wait).await;
        Ok::<_, Infallible>(Event::default().event(event["type"].as_str().unwrap_or_default()).data(event.to_string()))
    });
    Sse::new(events).into_response()
}

// A timer rounds even a zero wait up to its next tick.
async fn pause(wait: Duration) {
    if !wait.is_zero() {
        tokio::time::sleep(wait).await;
    }
}

fn failure(error: &HttpError) -> Response {
    let kind = match error.status {
        400 => "invalid_request_error",
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "api_error",
    };
    let status = StatusCode::from_u16(error.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let mut headers = vec![("x-should-retry", (error.times.is_some() && error.resets_in_secs.is_none()).to_string())];
    if let Some(secs) = error.resets_in_secs {
        let reset = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() + secs;
        headers.extend([
            ("anthropic-ratelimit-unified-status", "rejected".to_owned()),
            ("anthropic-ratelimit-unified-representative-claim", "five_hour".to_owned()),
            ("anthropic-ratelimit-unified-reset", reset.to_string()),
        ]);
    }
    (status, AppendHeaders(headers), Json(json!({"type": "error", "error": {"type": kind, "message": error.message}})))
        .into_response()
}
