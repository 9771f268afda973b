//! Small pieces that many features use.

use belay_model::{Problem, Status};
use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::Reply;

/// Text in which `backticks` mark code, as in Belay's messages.
pub fn with_code(text: &str) -> AnyView {
    let part = |(index, part): (usize, &str)| match (index % 2, part.to_owned()) {
        (0, part) => part.into_any(),
        (_, part) => view! { <code>{part}</code> }.into_any(),
    };
    text.split('`').enumerate().filter(|(_, part)| !part.is_empty()).map(part).collect_view().into_any()
}

/// Messages start in lower case, to follow `error:` on a terminal.
pub fn sentence(text: &str) -> String {
    let first = text.split(' ').next().unwrap_or_default();
    let is_word = first != "claude" && first.bytes().all(|byte| byte.is_ascii_lowercase());
    let (head, rest) = text.split_at(usize::from(is_word && !text.is_empty()));
    format!("{}{}.", head.to_ascii_uppercase(), rest.trim_end_matches('.'))
}

pub fn problem(problem: Problem) -> AnyView {
    let (message, hint) = (with_code(&sentence(&problem.message)), with_code(&sentence(&problem.hint)));
    view! { <div class="problem" role="alert"><strong>{message}</strong>" "<span>{hint}</span></div> }.into_any()
}

/// What a place shows while it has nothing, with what to do next.
pub fn empty(title: &str, next: &str) -> AnyView {
    view! { <div class="empty"><h2>{title.to_owned()}</h2><p>{with_code(next)}</p></div> }.into_any()
}

pub fn dot(status: Status) -> AnyView {
    let name = status.to_string();
    view! { <span class=format!("dot {name}") role="img" title=name.clone() aria-label=name.clone()></span> }.into_any()
}

/// Shows a resource or its problem. The last value stays on the screen while the next one loads.
pub fn loaded<T>(resource: Resource<Reply<T>>, show: impl Fn(T) -> AnyView + Send + Sync + 'static) -> AnyView
where
    T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let content = move || resource.get().map(|reply| reply.map_or_else(|failure| problem(failure.0), &show));
    while_loading(content.into_any())
}

fn while_loading(content: AnyView) -> AnyView {
    view! { <Transition fallback=|| view! { <p class="loading">"Loading…"</p> }>{content}</Transition> }.into_any()
}

/// Gives the page the status 404.
pub fn not_found() {
    #[cfg(feature = "ssr")]
    if let (Some(response), Ok(status)) = (use_context::<leptos_axum::ResponseOptions>(), 404.try_into()) {
        response.set_status(status);
    }
}

/// Makes Leptos replace a view instead of patching its elements, which would keep their scroll position and text.
pub fn afresh(build: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    // Or the server would build it twice, and a live run could differ between the HTML and the data that hydrates it.
    Unsuspend::new(move || move || untrack(&build)).into_any()
}
