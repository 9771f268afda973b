//! MCP over HTTP. A POST is answered with plain JSON and needs no session, unless it belongs to an SSE stream.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aide::axum::ApiRouter;
use aide::axum::routing::{get_with, post_with};
use aide::transform::TransformOperation;
use axum::Json;
use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use belay_engine::Engine;
use belay_model::{Problem, limits};
use futures::channel::mpsc;
use futures::{StreamExt, stream};
use rmcp::ServiceExt;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::error::{ApiError, Body, Query};
use super::openapi::{about, also_as_text};
use crate::mcp::Coder;

struct Mcp {
    coder: Coder,
    inline: StreamableHttpService<Coder, NeverSessionManager>,
    /// Where the messages for each open SSE stream go.
    streams: Mutex<HashMap<String, mpsc::UnboundedSender<ClientJsonRpcMessage>>>,
}

pub fn routes(engine: &Engine) -> ApiRouter<Engine> {
    let coder = Coder::new(engine, None);
    // The guard has checked the host and the origin.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits::BODY_BYTES);
    let copy = coder.clone();
    let inline = StreamableHttpService::new(move || Ok(copy.clone()), Arc::default(), config);
    let listening = about("mcp_listen", "Open a stream of MCP's older SSE transport");
    ApiRouter::new()
        .api_route("/api/mcp/control", post_with(answer, json_rpc("mcp_control", "MCP's streamable HTTP transport")))
        .api_route("/api/mcp/sse", get_with(listen, |it| it.with(listening).with(also_as_text("text/event-stream"))))
        .api_route("/api/mcp/sse", post_with(answer, json_rpc("mcp_call", "MCP as plain JSON, for the SenClaw daemon")))
        .api_route("/api/mcp/message", post_with(post, json_rpc("mcp_message", "MCP for a stream, or as plain JSON")))
        .with_state(Arc::new(Mcp { coder, inline, streams: Mutex::default() }))
}

fn json_rpc(id: &'static str, summary: &'static str) -> impl FnOnce(TransformOperation) -> TransformOperation {
    move |operation| {
        let operation = operation.with(about(id, summary)).input::<Body<Value>>().response::<200, Json<Value>>();
        operation.response::<202, ()>()
    }
}

/// A plain JSON-RPC caller does not send the headers that the standard asks for.
async fn answer(State(mcp): State<Arc<Mcp>>, mut request: Request) -> Response {
    let headers = request.headers_mut();
    headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    mcp.inline.handle(request).await.into_response()
}

#[derive(Deserialize, JsonSchema)]
struct Addressee {
    /// From the stream's `endpoint` event. With it, the reply comes on that stream.
    session_id: Option<String>,
}

async fn post(mcp: State<Arc<Mcp>>, Query(to): Query<Addressee>, request: Request) -> Result<Response, ApiError> {
    let Some(id) = to.session_id else { return Ok(answer(mcp, request).await) };
    let Body(message) = Body::from_request(request, &()).await?;
    let sent = mcp.streams().get(&id).and_then(|stream| stream.unbounded_send(message).ok());
    sent.ok_or_else(|| Problem::not_found("that stream has ended", "open /api/mcp/sse again"))?;
    Ok(StatusCode::ACCEPTED.into_response())
}

async fn listen(State(mcp): State<Arc<Mcp>>) -> Response {
    let ((requests, inbox), (outbox, replies)) = (mpsc::unbounded(), mpsc::unbounded::<ServerJsonRpcMessage>());
    let id = uuid::Uuid::new_v4().simple().to_string();
    mcp.streams().insert(id.clone(), requests);
    let session = mcp.coder.clone().serve((outbox, inbox));
    tokio::spawn(async { session.await.ok()?.waiting().await.ok() });

    // Relative, so that it also holds behind the daemon's proxy.
    let endpoint = Event::default().event("endpoint").data(format!("message?session_id={id}"));
    let open = OpenStream(mcp, id);
    let replies = replies.map(move |reply| {
        let _lives_as_long_as_the_stream = &open;
        Event::default().event("message").json_data(reply)
    });
    Sse::new(stream::iter([Ok(endpoint)]).chain(replies)).keep_alive(KeepAlive::default()).into_response()
}

impl Mcp {
    fn streams(&self) -> MutexGuard<'_, HashMap<String, mpsc::UnboundedSender<ClientJsonRpcMessage>>> {
        self.streams.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Ends a stream's session when its reader leaves.
struct OpenStream(Arc<Mcp>, String);

impl Drop for OpenStream {
    fn drop(&mut self) {
        self.0.streams().remove(&self.1);
    }
}
