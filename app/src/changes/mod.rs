//! The Changes panel: a run's diff, file by file, to read, comment on, revert and commit.

#[cfg(feature = "ssr")]
mod list;
mod review;
#[cfg(feature = "ssr")]
mod rope;

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
#[cfg(feature = "ssr")]
pub use list::skipped;
pub use review::Comments;
#[cfg(feature = "ssr")]
pub use rope::rope;
use serde::{Deserialize, Serialize};
use web_sys::Element;

use self::review::Review;
use crate::address::{Fields, use_query};
use crate::api::{Refusable, Reply};
use crate::browser::{closest, find};
use crate::frame::use_frame;
use crate::run::OpenRun;
use crate::widgets::problem;

/// The panel's heading and each file, as HTML.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    head: String,
    files: Vec<String>,
}

#[server(prefix = "/ui", endpoint = "changes", input = Json)]
async fn list_changes(fields: Fields) -> Refusable<Listing> {
    Ok(list::listing(&crate::api::backend(), &fields).await)
}

/// A page of one file's lines, from `from`.
#[server(prefix = "/ui", endpoint = "lines", input = Json)]
async fn more_lines(fields: Fields) -> Reply<String> {
    Ok(list::lines(&crate::api::backend(), &fields, &fields.text("path"), fields.parsed("from").unwrap_or(0)).await?)
}

#[component]
pub fn Changes(run: OpenRun) -> impl IntoView {
    let (frame, query) = (use_frame(), use_query());
    let fields = Memo::new(move |_| run.fields(query.read().only(&["step", "split", "page", "show"])));
    let is_live = Memo::new(move |_| run.is_live());
    let source = move || (fields.get(), run.checkpoints_seen.get(), is_live.get(), frame.forms_sent.get());
    let reply = Resource::new(source, async |(fields, ..)| Reply::Ok(list_changes(fields).await??));
    let review = Review::new(run);

    let load = move |placeholder: Element| {
        let Some(path) = placeholder.closest(".file").ok().flatten().and_then(|file| file.get_attribute("data-path"))
        else {
            return;
        };
        let fields = fields
            .get_untracked()
            .with("path", path)
            .with("from", placeholder.get_attribute("data-from").unwrap_or_default());
        drop(placeholder.remove_attribute("data-from"));
        frame.attempt(async move { more_lines(fields).await.map(|html| placeholder.set_outer_html(&html)) });
    };
    let on_click = move |click: web_sys::MouseEvent| {
        let opened = closest(&click, ".file:not([open]) > summary")
            .and_then(|summary| find(&summary.parent_element()?, "[data-from='0']"));
        match (closest(&click, "[data-from]"), opened) {
            (Some(more), _) => {
                click.prevent_default();
                load(more);
            }
            (_, Some(first)) => load(first.into()),
            _ => review.on_click(&click),
        }
    };
    let shown = move || reply.get().and_then(Result::ok).unwrap_or_default();
    view! {
        <div class="scroll changes" on:click=on_click tabindex="0" role="region" aria-label="Changes">
            <Transition fallback=|| view! { <p class="loading">"Loading…"</p> }>
                {move || reply.get().and_then(Result::err).map(|failure| problem(failure.0))}
                <div inner_html=move || shown().head></div>
                // A file whose diff is as it was keeps its element, open or closed.
                <For each=move || shown().files key=String::clone children=|html| view! { <div inner_html=html></div> } />
            </Transition>
        </div>
        {review.view()}
    }
}
