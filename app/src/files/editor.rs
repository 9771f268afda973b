//! The editor's tabs, and the editor.

use belay_model::{Problem, base_name, visible};
use leptos::html;
use leptos::prelude::*;

use super::tabs::{Editors, Key};
use super::{Place, codemirror};
use crate::address::use_field;
use crate::browser::{is_command, on_resize, on_window};
use crate::frame::use_frame;
use crate::widgets::problem;

pub fn tabs(place: Place, file: Memo<String>) -> AnyView {
    let (frame, editors) = (use_frame(), expect_context::<Editors>());
    let keys = Memo::new(move |_| {
        editors
            .tabs
            .read()
            .iter()
            .map(|tab| tab.key.clone())
            .filter(|key| key.0 == *place.folder.read_value())
            .collect::<Vec<_>>()
    });
    let tab = move |key: Key| {
        let (name, href, key) =
            (visible(base_name(&key.1)).into_owned(), place.link(&[("file", &key.1)]), StoredValue::new(key));
        let (is_dirty, is_shown) = (
            move || editors.tab(&key.read_value()).is_some_and(|tab| tab.is_dirty),
            move || *file.read() == key.read_value().1,
        );
        let close = move |_| {
            if !is_dirty() || window().confirm_with_message("Close it and lose your unsaved edits?") == Ok(true) {
                if is_shown() {
                    frame.go(place.link(&[]));
                }
                editors.close(&key.get_value());
            }
        };
        view! {
            <div class="tab" class:dirty=is_dirty class:shown=is_shown>
                <a href=href title=key.get_value().1>{name.clone()}</a>
                <button class="icon-button i-x" aria-label=format!("Close {name}") on:click=close></button>
            </div>
        }
    };
    view! {
        <div class="subtabs" hidden=move || keys.read().is_empty() && file.read().is_empty()>
            <div class="tab" class:shown=move || file.read().is_empty()><a class="i-folder" href=place.link(&[])>"All files"</a></div>
            <For each=move || keys.get() key=Key::clone children=tab />
        </div>
    }
    .into_any()
}

pub fn editor(place: Place, file: Memo<String>) -> AnyView {
    let (frame, editors, line) = (use_frame(), expect_context::<Editors>(), use_field("line"));
    let (host, refusal) = (NodeRef::<html::Div>::new(), RwSignal::new(None::<Problem>));
    let key = move || (place.folder.get_value(), file.get());
    let shown = StoredValue::new(None::<(Key, String)>);
    let show = async move |host: web_sys::Element, key: Key, line: String| {
        let view = codemirror::view(frame)
            .await
            .ok_or_else(|| Problem::unavailable("the editor did not load", "reload the page"))?;
        let buffer = editors.open(&key).await.map_err(|failure| failure.0)?;
        let wanted = Some((key.clone(), line.clone()));
        // A change on disk reloads the text, and must not take the focus.
        if file.try_get_untracked() == Some(key.1.clone()) && shown.get_value() != wanted {
            shown.set_value(wanted);
            if !host.has_child_nodes() {
                let resized = view.clone();
                on_resize(&host, move || resized.refresh());
            }
            view.show(&host, &key.1, &buffer, line.parse().ok());
        }
        Ok(())
    };
    Effect::new(move |_| {
        let (key, line, _) = (key(), line.get(), place.changes.get());
        match host.get().filter(|_| !key.1.is_empty()) {
            Some(host) => {
                leptos::task::spawn_local(
                    async move { drop(refusal.try_set(show(host.into(), key, line).await.err())) },
                )
            }
            None => shown.set_value(None),
        }
    });

    let tab = Memo::new(move |_| editors.tab(&key()));
    let save = move || {
        let key = untrack(key);
        frame.attempt(async move { editors.save(&key).await });
    };
    on_window(leptos::ev::keydown, move |press| {
        if is_command(&press) && press.key() == "s" && tab.read_untracked().is_some() {
            press.prevent_default();
            save();
        }
    });
    let is_dirty = move || tab.get().is_some_and(|tab| tab.is_dirty);
    let settle = move |keep_mine: bool| {
        let key = key();
        frame
            .attempt(async move { if keep_mine { editors.overwrite(&key).await } else { editors.reload(&key).await } });
    };
    view! {
        <div class="editor" hidden=move || file.read().is_empty()>
            {move || refusal.get().map(problem)}
            <div class="problem inline" role="alert" hidden=move || !tab.get().is_some_and(|tab| tab.is_stale)>
                <strong class="grow">"This file changed on disk while you were editing it."</strong>
                <button class="small" on:click=move |_| settle(true)>"Overwrite it"</button>
                <button class="small" on:click=move |_| settle(false)>"Discard my edits"</button>
            </div>
            <div class="host" node_ref=host hidden=move || refusal.read().is_some()></div>
            <div class="toolbar" hidden=move || refusal.read().is_some()>
                <span class="clip grow muted">{move || visible(&file.read()).into_owned()}</span>
                <button class="small" class:primary=is_dirty disabled=move || !is_dirty() title="Ctrl+S" on:click=move |_| save()>{move || if is_dirty() { "Save" } else { "Saved" }}</button>
            </div>
        </div>
    }
    .into_any()
}
