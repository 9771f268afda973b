//! The web app's WebSockets: one for a tab's runs, and one for each terminal that it shows.

use axum::Router;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::get;
use belay_app::terminal::{self, Control};
use belay_app::{Backend, live};
use belay_model::TerminalSize;
use futures::StreamExt;
use futures::future::ready;

use super::error::{ApiError, Query};

/// How far the output may run ahead of what the page has drawn.
const UNDRAWN_BYTES: usize = 512 * 1024;

pub fn routes() -> Router<Backend> {
    Router::new().route(live::PATH, get(runs)).route(&format!("{}/{{id}}", terminal::PATH), get(terminal))
}

async fn runs(State(backend): State<Backend>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.read_buffer_size(4096).on_upgrade(async |socket| {
        let (to_page, from_page) = socket.split();
        let texts = from_page.filter_map(|message| {
            ready(if let Ok(Message::Text(text)) = message { Some(text.to_string()) } else { None })
        });
        drop(live::pushes(backend, texts).map(|push| Ok(Message::text(push))).forward(to_page).await);
    })
}

async fn terminal(
    State(backend): State<Backend>,
    Path(id): Path<String>,
    Query(size): Query<TerminalSize>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, ApiError> {
    backend.resize_terminal(&id, size)?;
    Ok(upgrade.on_upgrade(async move |socket| _ = relay(&backend, &id, socket).await))
}

async fn relay(backend: &Backend, id: &str, mut socket: WebSocket) -> Option<()> {
    let (mut output, mut undrawn) = (backend.watch_terminal(id).ok()?, 0);
    loop {
        tokio::select! {
            bytes = output.next(), if undrawn < UNDRAWN_BYTES => {
                let Some(bytes) = bytes else { return socket.send(Message::Close(None)).await.ok() };
                undrawn += bytes.len();
                socket.send(Message::binary(bytes)).await.ok()?;
            }
            message = socket.recv() => match message?.ok()? {
                Message::Binary(keys) => drop(backend.type_into(id, keys.into())),
                Message::Text(control) => match serde_json::from_str(&control).ok()? {
                    Control::Resize(size) => drop(backend.resize_terminal(id, size)),
                    Control::Drawn(bytes) => undrawn = undrawn.saturating_sub(bytes),
                },
                _ => {}
            },
        }
    }
}
