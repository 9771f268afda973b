//! The palette, on Ctrl/Cmd+K: one box for places, runs, files and anything that was ever said.

use leptos::ev::{self, KeyboardEvent};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};

use super::{Modal, use_frame};
use crate::api::Reply;
use crate::browser::{closest, find_in_page, is_command, is_composing, on_window};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub href: String,
    pub html: String,
}

/// `folder` and `path` say which page is open.
#[server(prefix = "/ui", endpoint = "palette", input = Json)]
async fn palette_items(text: String, folder: String, path: String) -> Reply<Vec<Item>> {
    let found = crate::pages::find(&crate::api::backend(), text.trim(), &folder, &path).await?;
    Ok(found.into_iter().map(|(href, html)| Item { href, html }).collect())
}

#[component]
pub fn Palette() -> impl IntoView {
    let open = use_frame().palette;
    on_window(ev::keydown, move |key| {
        // A shell has its own use for these keys.
        let is_taken = key.ctrl_key() && closest(&key, ".xterm").is_some();
        if is_command(&key) && !key.shift_key() && matches!(key.key().as_str(), "k" | "p") && !is_taken {
            key.prevent_default();
            open.set(!open.get_untracked());
        }
    });
    view! {
        <Show when=move || open.get()>
            <Modal class="palette" label="Search" on_close=Callback::new(move |()| open.set(false))><Finder /></Modal>
        </Show>
    }
}

#[component]
fn Finder() -> impl IntoView {
    let (frame, text, chosen) = (use_frame(), RwSignal::new(String::new()), RwSignal::new(0_usize));
    // With the text that they answer, so that Enter never takes a stale first item.
    let found = RwSignal::new(None::<(String, Vec<Item>)>);
    let entered = StoredValue::new(false);
    let pick = move |index: usize| {
        if let Some(item) = found.get_untracked().and_then(|(_, items)| items.into_iter().nth(index)) {
            frame.palette.set(false);
            frame.go(item.href);
        }
    };
    Effect::new(move |_| {
        let (typed, path) = (text.get(), window().location().pathname().unwrap_or_default());
        frame.attempt(async move {
            let items = palette_items(typed.clone(), frame.place.get_untracked().0, path).await?;
            if text.try_get_untracked().as_ref() == Some(&typed) {
                chosen.set(0);
                found.set(Some((typed, items)));
                entered.try_update_value(std::mem::take).filter(|entered| *entered).inspect(|_| pick(0));
            }
            Ok(())
        });
    });
    let on_key = move |key: KeyboardEvent| {
        let (answered, count) =
            found.with_untracked(|it| it.as_ref().map_or((None, 1), |it| (Some(it.0.clone()), it.1.len().max(1))));
        match key.key().as_str() {
            _ if is_composing(&key) => return,
            "ArrowDown" => chosen.update(|chosen| *chosen = (*chosen + 1) % count),
            "ArrowUp" => chosen.update(|chosen| *chosen = (*chosen + count - 1) % count),
            "Enter" if answered == Some(text.get_untracked()) => pick(chosen.get_untracked()),
            "Enter" => entered.set_value(true),
            _ => return,
        }
        key.prevent_default();
        request_animation_frame(|| {
            _ = find_in_page(".palette [aria-selected=true]").map(|it| it.scroll_into_view_with_bool(false))
        });
    };
    let item = move |(index, item): (usize, Item)| {
        let selected = move || (chosen.get() == index).to_string();
        view! { <li id=format!("found-{index}") role="option" aria-selected=selected on:click=move |_| pick(index) inner_html=item.html></li> }
    };
    view! {
        <input
            autofocus role="combobox" aria-label="Search" aria-expanded="true" aria-controls="found"
            aria-activedescendant=move || found.read().as_ref().filter(|it| !it.1.is_empty()).map(|_| format!("found-{}", chosen.get()))
            placeholder="Search runs, files and conversations…"
            on:input=move |event| text.set(event_target_value(&event)) on:keydown=on_key
        />
        <ul id="found" role="listbox" aria-label="Results" tabindex="-1">
            {move || found.get().unwrap_or_default().1.into_iter().enumerate().map(item).collect_view()}
        </ul>
        <Show when=move || found.read().as_ref().is_some_and(|it| it.1.is_empty())>
            <p class="loading">"Nothing matches. Try fewer words."</p>
        </Show>
    }
}
