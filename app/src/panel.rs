//! The right column, beside the conversation: its tabs and the handle that resizes it.

use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use crate::address::{use_field, use_query};
use crate::browser::{find_in_page, recall, remember};
use crate::changes::Changes;
use crate::files::Files;
use crate::fragment::{Part, rendered};
use crate::run::OpenRun;
use crate::terminal::Terminals;

const TABS: [(&str, &str); 5] =
    [("changes", "Changes"), ("files", "Files"), ("terminal", "Terminal"), ("timeline", "Timeline"), ("team", "Team")];
const WIDTH_KEY: &str = "panel-width";
const NARROWEST: i32 = 320;
const KEY_STEP: i32 = 32;

/// Without a run there are only the files and the terminal, and the panel is closed until one is asked for.
#[component]
pub fn Panel(folder: String, run: Option<OpenRun>) -> impl IntoView {
    let (asked, query) = (use_field("panel"), use_query());
    let tabs = if run.is_some() { &TABS[..] } else { &TABS[1..3] };
    let open = Memo::new(move |_| match asked.read().as_str() {
        "" => run.map(|_| "changes"),
        asked => tabs.iter().map(|(name, _)| *name).find(|name| *name == asked),
    });
    let href = move |name: &str| query.read().only(&["cwd", "step", "split"]).with("panel", name).href();
    let tab = move |&(name, label): &(&'static str, &'static str)| {
        let has_changes = move || name == "changes" && run.is_some_and(|run| !run.view.read().files_changed.is_empty());
        view! {
            <a href=move || href(name) aria-current=move || (open.get() == Some(name)).then_some("page")>
                {label}<span class="dot changed" hidden=move || !has_changes()></span>
            </a>
        }
    };
    let of_run = move |run: OpenRun, part, names| {
        rendered(part, "scroll", Signal::derive(move || (run.fields(query.read().only(names)), run.steps_seen.get())))
    };
    let body = move || {
        let (name, folder) = (open.get()?, folder.clone());
        Some(untrack(|| match (name, run) {
            ("changes", Some(run)) => view! { <Changes run=run /> }.into_any(),
            ("timeline", Some(run)) => of_run(run, Part::Timeline, &["tool", "decision", "path", "before"]),
            ("team", Some(run)) => of_run(run, Part::Team, &[]),
            ("terminal", _) => view! { <Terminals folder=folder /> }.into_any(),
            _ => view! { <Files folder=folder run=run /> }.into_any(),
        }))
    };
    view! {
        <aside class="panel" aria-label="Workspace" hidden=move || open.get().is_none() class:asked=move || !asked.read().is_empty()>
            <Handle />
            <nav class="bar tabs" aria-label="Panels">
                {tabs.iter().map(tab).collect_view()}
                <a class="icon-button i-x" href=move || href("none") aria-label="Close the panel" title="Close the panel"></a>
            </nav>
            {body}
        </aside>
    }
}

#[component]
fn Handle() -> impl IntoView {
    let width = RwSignal::new(NARROWEST);
    let resize = move |to: i32| {
        let Some(page) = document().document_element() else { return };
        width.set(to.min(page.client_width() - 2 * NARROWEST).max(NARROWEST));
        drop(
            HtmlElement::style(page.unchecked_ref())
                .set_property("--panel-width", &format!("{}px", width.get_untracked())),
        );
        remember(WIDTH_KEY, &width.get_untracked().to_string());
    };
    Effect::new(move |_| recall(WIDTH_KEY).and_then(|width| width.parse().ok()).map(resize));
    let on_move = move |pointer: PointerEvent| {
        if event_target::<Element>(&pointer).has_pointer_capture(pointer.pointer_id()) {
            resize(document().document_element().map_or(0, |page| page.client_width()) - pointer.client_x());
        }
    };
    let on_key = move |key: KeyboardEvent| {
        let now = find_in_page(".panel").map_or(NARROWEST, |panel| panel.offset_width());
        match key.key().as_str() {
            "ArrowLeft" => resize(now + KEY_STEP),
            "ArrowRight" => resize(now - KEY_STEP),
            _ => {}
        }
    };
    let grab =
        |pointer: PointerEvent| drop(event_target::<Element>(&pointer).set_pointer_capture(pointer.pointer_id()));
    view! {
        <div
            class="handle" role="separator" tabindex="0" aria-orientation="vertical" aria-label="Resize the panel"
            aria-valuemax="4000" aria-valuenow=move || width.get() on:pointerdown=grab on:pointermove=on_move on:keydown=on_key
        ></div>
    }
}
