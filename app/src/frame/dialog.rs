//! Dialogs. The query's `dialog` names the one that is open, and the server renders it.

use leptos::html;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::use_frame;
use crate::address::use_query;
use crate::browser::{find, focus};
use crate::fragment::{Part, fragment};
use crate::widgets::problem;

/// What stays in the query when a dialog closes.
const VIEW: &[&str] = &["cwd", "panel", "step", "split"];

#[component]
pub fn Dialog() -> impl IntoView {
    let (frame, query, path) = (use_frame(), use_query(), use_location().pathname);
    let wanted = move || {
        let fields = query.get().with("run", path.read().strip_prefix("/run/").unwrap_or_default());
        fields.get("dialog").is_some().then_some(fields)
    };
    let html = Resource::new(wanted, async |fields| Some(fragment(Part::Dialog, fields?).await));
    let close = Callback::new(move |()| frame.go(query.read_untracked().only(VIEW).href()));
    let show = move |html: crate::api::Reply<String>| {
        let content =
            html.map_or_else(|failure| problem(failure.0), |html| view! { <div inner_html=html></div> }.into_any());
        view! {
            <Modal class="dialog" label="Confirm" on_close=close>
                {content}
                <a class="icon-button i-x close" href=query.read_untracked().only(VIEW).href() aria-label="Close"></a>
            </Modal>
        }
    };
    view! { <Transition>{move || html.get().flatten().map(show)}</Transition> }
}

/// The browser's own modal dialog, which traps the focus and closes on Esc.
#[component]
pub fn Modal(class: &'static str, label: &'static str, on_close: Callback<()>, children: Children) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    Effect::new(move |_| {
        if let Some(dialog) = dialog.get() {
            // The server renders it open, for a page without the WASM.
            drop(dialog.remove_attribute("open"));
            drop(dialog.show_modal());
            find(&dialog, "[autofocus]").inspect(focus);
        }
    });
    let on_backdrop = move |click: web_sys::MouseEvent| {
        if click.target() == dialog.get_untracked().map(Into::into) {
            on_close.run(());
        }
    };
    view! {
        <dialog open class=class aria-label=label node_ref=dialog on:close=move |_| on_close.run(()) on:click=on_backdrop>
            {children()}
        </dialog>
    }
}
