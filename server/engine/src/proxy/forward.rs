//! The proxy's two routes: what is checked before a request leaves, and how its reply comes back.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use futures::TryStreamExt;
use reqwest::{Client, RequestBuilder};
use serde_json::{Map, Value, json};
use subtle::ConstantTimeEq;
use tokio::sync::{mpsc, oneshot};

use super::quote::{self, Quote};
use super::receipt::{Receipt, Tab};
use super::{Ask, Terms, Toll, Upstream};
use crate::claude::parse_json;

const MESSAGES: &str = "/v1/messages";
const COUNT_TOKENS: &str = "/v1/messages/count_tokens";
/// Twice what the Messages API takes, so that the provider is the one to refuse.
const BODY_BYTES: usize = 64 << 20;
const COUNT_TIME: std::time::Duration = std::time::Duration::from_secs(20);
/// What `count_tokens` takes of a request.
const COUNTED: [&str; 6] = ["model", "messages", "system", "tools", "tool_choice", "thinking"];

pub(super) struct Shared {
    pub key: String,
    pub client: Client,
    pub upstream: Upstream,
    pub terms: Terms,
    pub run: mpsc::UnboundedSender<Toll>,
}

pub(super) fn routes(shared: Arc<Shared>) -> Router {
    Router::new()
        .route(MESSAGES, post(relay))
        .route(COUNT_TOKENS, post(relay))
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(middleware::from_fn_with_state(shared.clone(), authenticate))
        .with_state(shared)
}

async fn authenticate(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let given = request.headers().get("x-api-key").map_or(&[][..], |key| key.as_bytes());
    if shared.run.is_closed() || !bool::from(given.ct_eq(shared.key.as_bytes())) {
        return error(StatusCode::UNAUTHORIZED, "authentication_error", "this is not the run's key");
    }
    next.run(request).await
}

async fn relay(State(shared): State<Arc<Shared>>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    shared.relay(&uri, headers, &body).await.unwrap_or_else(|why| {
        let response = error(StatusCode::TOO_MANY_REQUESTS, "rate_limit_error", &why);
        drop(shared.run.send(Toll::Refused(why)));
        // After any other status, the CLI would try again or fall back to older models.
        response
    })
}

impl Shared {
    /// An error is the reason for a refusal.
    async fn relay(&self, uri: &Uri, headers: HeaderMap, body: &[u8]) -> Result<Response, String> {
        let mut request = parse_json(body).ok().filter(Value::is_object).ok_or("the request is no JSON object")?;
        if let Some(seal) = &self.terms.seal {
            seal.apply(&mut request)?;
        }
        let mut headers = end_to_end(&headers);
        headers.extend(self.upstream.headers().await?);
        if uri.path() == COUNT_TOKENS {
            let reply = self.post(COUNT_TOKENS, uri, headers, &request).send().await;
            return Ok(reply.map_or_else(unreachable_provider, |reply| pass_on(reply, None)));
        }

        let mut quote = Quote::of(&mut request, &self.terms)?;
        if self.terms.capped
            && let Some(counted) = self.count(uri, headers.clone(), &request).await
        {
            quote.refine(counted);
        }
        let mut tab = Tab::open(self.run.clone());
        let (answer, answered) = oneshot::channel();
        drop(self.run.send(Toll::Ask(Ask { id: tab.id.clone(), quote, answer })));
        quote::trim(&mut request, answered.await.map_err(|_| "the run has ended")??);

        tab.receipt = Receipt::Cut;
        let reply = self.post(MESSAGES, uri, headers, &request).send().await;
        if reply.as_ref().map_or_else(reqwest::Error::is_connect, |reply| !reply.status().is_success()) {
            tab.receipt = Receipt::Unpaid;
        }
        Ok(reply.map_or_else(unreachable_provider, |reply| pass_on(reply, Some(tab))))
    }

    /// The provider counts tokens for nothing. Not every gateway does.
    async fn count(&self, uri: &Uri, headers: HeaderMap, request: &Value) -> Option<u64> {
        let fields = COUNTED.iter().filter_map(|field| Some(((*field).to_owned(), request.get(field)?.clone())));
        let request = self.post(COUNT_TOKENS, uri, headers, &Map::from_iter(fields).into());
        let reply = request.timeout(COUNT_TIME).send().await.ok()?.error_for_status().ok()?;
        parse_json(&reply.bytes().await.ok()?).ok()?["input_tokens"].as_u64()
    }

    fn post(&self, path: &str, asked: &Uri, headers: HeaderMap, request: &Value) -> RequestBuilder {
        let mut url = self.upstream.url.clone();
        url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        url.set_query(asked.query());
        self.client.post(url).headers(headers).body(request.to_string())
    }
}

/// Each chunk goes on as it comes. The tab reads it first, so a reply is booked before the agent has its end.
fn pass_on(reply: reqwest::Response, mut tab: Option<Tab>) -> Response {
    let (status, headers) = (reply.status(), end_to_end(reply.headers()));
    tab.take_if(|_| !status.is_success());
    let is_stream = headers.get(header::CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream"));
    let chunks = reply.bytes_stream().inspect_ok(move |chunk| {
        if let Some(tab) = &mut tab {
            if is_stream { tab.read_events(chunk) } else { tab.read_message(chunk) }
        }
    });
    (status, headers, Body::from_stream(chunks)).into_response()
}

/// Without `accept-encoding` the reply comes in a form that the tab can read.
fn end_to_end(headers: &HeaderMap) -> HeaderMap {
    const DROPPED: &str = "accept-encoding authorization connection content-length expect host keep-alive \
        proxy-authorization te transfer-encoding upgrade x-api-key";
    let is_kept = |name: &HeaderName| !DROPPED.split(' ').any(|dropped| name == dropped);
    headers.iter().filter(|(name, _)| is_kept(name)).map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn unreachable_provider(cause: reqwest::Error) -> Response {
    let cause = cause.without_url();
    let root = std::iter::successors(Some(&cause as &dyn std::error::Error), |cause| cause.source()).last();
    let message = format!("the provider did not answer: {}", root.unwrap_or(&cause));
    let mut response = error(StatusCode::BAD_GATEWAY, "api_error", &message);
    response.headers_mut().remove("x-should-retry");
    response
}

fn error(status: StatusCode, kind: &str, message: &str) -> Response {
    let body = json!({"type": "error", "error": {"type": kind, "message": message}});
    (status, [("x-should-retry", "false")], Json(body)).into_response()
}
