//! The web app: its pages, server functions and forms.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, RawForm, Request, State};
use axum::http::{HeaderMap, Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use belay_app::forms::{self, Fields};
use belay_app::{Backend, live};
use belay_engine::Engine;
use leptos::prelude::provide_context;

use super::error::ApiError;
use super::guard::text;
use super::{assets, sockets};

pub fn routes(engine: &Engine, wake: Vec<String>) -> Router<Engine> {
    // It fails only if it has been done already.
    drop(any_spawner::Executor::init_tokio());
    let (workbench, home) = (Arc::new(engine.clone()), engine.host.home.display().to_string());
    Router::new()
        .merge(sockets::routes())
        .route(&format!("{}{{action}}", forms::PREFIX), post(form))
        .route("/ui/{function}", post(function))
        .fallback(get(page))
        .with_state(Backend { workbench, assets: assets::BASE, stylesheet: assets::STYLESHEET, home, wake })
}

/// A page is sent whole, so that it needs no script to be read.
async fn page(State(backend): State<Backend>, request: Request) -> Result<Response, ApiError> {
    let overview = live::overview(&backend).await?;
    let context = move || {
        provide_context(backend.clone());
        provide_context(overview.clone());
    };
    Ok(leptos_axum::render_app_async_with_context(context, belay_app::shell)(request).await)
}

async fn function(State(backend): State<Backend>, request: Request) -> impl IntoResponse {
    leptos_axum::handle_server_fns_with_context(move || provide_context(backend.clone()), request).await
}

/// A form that the browser sent by itself, before the WASM loaded or without it.
async fn form(
    State(backend): State<Backend>,
    Path(action): Path<String>,
    headers: HeaderMap,
    RawForm(body): RawForm,
) -> Response {
    let from = text(&headers, header::REFERER).and_then(|page| page.parse::<Uri>().ok()).unwrap_or_default();
    // Two slashes would name another host.
    let path = format!("/{}", from.path().trim_start_matches(['/', '\\']));
    let back = format!("{path}?{}", from.query().unwrap_or_default());
    match forms::perform(&backend, &action, Fields::parse(&String::from_utf8_lossy(&body))).await {
        Ok(next) => {
            let target = next.go.map(|go| if go.starts_with('?') { path + &go } else { go });
            Redirect::to(target.unwrap_or(back).trim_end_matches('?')).into_response()
        }
        Err(problem) => {
            let page = belay_app::problem_page(assets::BASE, &problem, &back);
            (ApiError(problem).status(), Html(page)).into_response()
        }
    }
}
