//! The Sessions page: `claude`'s own transcripts, each one click from being continued here.

use std::collections::HashSet;

use belay_model::{Result, Session, short_count};
use leptos::prelude::*;

use crate::Backend;
use crate::address::Fields;
use crate::render::local_time;
use crate::widgets::empty;

const PAGE: usize = 100;

pub async fn sessions(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let mut sessions = backend.sessions().await?;
    if sessions.is_empty() {
        return Ok(empty(
            "No sessions yet",
            "Conversations that you have with `claude` in a terminal appear here, and can be continued in Belay.",
        ));
    }
    let wanted = fields.text("q").to_lowercase();
    sessions.retain(|it| {
        [Some(&it.title), it.cwd.as_ref(), Some(&it.session_id)]
            .into_iter()
            .flatten()
            .any(|it| it.to_lowercase().contains(&wanted))
    });
    // A rewind or an iteration gives a run one more session, and each leads to the same page.
    let mut runs = HashSet::new();
    sessions.retain(|it| it.run_id.clone().is_none_or(|run| runs.insert(run)));
    let page: usize = fields.parsed("page").unwrap_or(0);
    let rest = sessions.get(page.saturating_mul(PAGE)..).unwrap_or_default();
    let to = |page: usize, label: &'static str| view! { <a class="button" href=fields.clone().with("page", page).href()>{label}</a> };
    Ok(view! {
        <form class="inline">
            <input class="grow" type="search" name="q" value=fields.text("q") placeholder="Filter by title or folder" aria-label="Filter the sessions" />
            <span class="muted count-of">{belay_model::counted(sessions.len(), "session")}</span>
        </form>
        {sessions.is_empty().then(|| empty("No title or folder matches", "Press Ctrl+K to search inside the conversations."))}
        <form class="sessions" method="post" action="/ui/form/import">{rest.iter().take(PAGE).map(|it| session(backend, it)).collect_view()}</form>
        <div class="buttons">{page.checked_sub(1).map(|page| to(page, "Newer"))}{(rest.len() > PAGE).then(|| to(page + 1, "Older"))}</div>
    }
    .into_any())
}

/// One that is no run yet is imported when it is opened.
fn session(backend: &Backend, session: &Session) -> AnyView {
    let facts = view! {
        <span>{session.title.clone()}</span>
        <small class="clip wide-only">{session.cwd.as_deref().map(|cwd| backend.short(cwd))}</small>
        <small class="wide-only">{format!("{}B", short_count(session.bytes))}</small>
        <small>{local_time(session.updated_at, "%b %d %H:%M")}</small>
    };
    match &session.run_id {
        Some(run) => view! { <a class="item" href=format!("/run/{run}")>{facts}</a> }.into_any(),
        None => {
            view! { <button class="item" name="session" value=session.session_id.clone()>{facts}</button> }.into_any()
        }
    }
}
