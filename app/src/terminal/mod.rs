//! The Terminal panel. The server keeps each terminal and its screen, and the page only shows it.

mod xterm;

use belay_model::{Terminal, TerminalKind, TerminalSize};
use leptos::html;
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};

use crate::api::Reply;
use crate::frame::use_frame;
use crate::widgets::empty;

pub const PATH: &str = "/ui/terminal";

/// The page's text messages on a terminal's socket. Keys and output travel as binary ones.
#[derive(Debug, Serialize, Deserialize)]
pub enum Control {
    Resize(TerminalSize),
    /// This many more bytes have been drawn.
    Drawn(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change {
    None,
    Open(TerminalKind),
    Close(String),
}

/// Returns the folder's terminals after the change.
#[server(prefix = "/ui", endpoint = "terminals", input = Json)]
async fn change_terminals(folder: String, change: Change) -> Reply<Vec<Terminal>> {
    let backend = crate::api::backend();
    match change {
        Change::None => {}
        Change::Open(kind) => drop(backend.open_terminal(&folder, kind).await?),
        Change::Close(id) => backend.close_terminal(&id),
    }
    Ok(backend.terminals(&folder))
}

#[component]
pub(crate) fn Terminals(folder: String) -> impl IntoView {
    let (frame, folder, host) = (use_frame(), StoredValue::new(folder), NodeRef::<html::Div>::new());
    let (open, chosen) = (RwSignal::new(Vec::<Terminal>::new()), RwSignal::new(None::<String>));
    let shown = Memo::new(move |_| {
        let open = open.read();
        open.iter().find(|it| Some(&it.id) == chosen.read().as_ref()).or(open.last()).map(|it| it.id.clone())
    });
    let change = move |change: Change| {
        let Some(folder) = folder.try_get_value() else { return };
        if matches!(change, Change::Open(_)) {
            chosen.set(None);
        }
        frame.attempt(
            async move { change_terminals(folder, change).await.map(|terminals| drop(open.try_set(terminals))) },
        );
    };
    Effect::new(move |_| (frame.connected.get() != Some(false)).then(|| change(Change::None)));
    // Each new list shows the terminal again, which attaches one whose socket was lost.
    Effect::new(move |_| {
        host.get()
            .zip(shown.get())
            .filter(|_| !open.read().is_empty())
            .map(|(host, id)| xterm::show(frame, host.into(), id, move || change(Change::None)))
    });

    let tab = move |Terminal { id, kind }: Terminal| {
        let (id, name) = (StoredValue::new(id), if kind == TerminalKind::Shell { "shell" } else { "claude" });
        view! {
            <div class="tab" class:shown=move || shown.get() == Some(id.get_value())>
                <button on:click=move |_| chosen.set(Some(id.get_value()))>{name}</button>
                <button class="icon-button i-x" aria-label=format!("Close {name}") on:click=move |_| change(Change::Close(id.get_value()))></button>
            </div>
        }
    };
    view! {
        <div class="subtabs">
            <For each=move || open.get() key=Terminal::clone children=tab />
            <span class="grow"></span>
            <button class="small i-plus" on:click=move |_| change(Change::Open(TerminalKind::Shell))>"Shell"</button>
            <button class="small i-plus" on:click=move |_| change(Change::Open(TerminalKind::Claude))>"claude"</button>
        </div>
        <div class="terminal-host" node_ref=host hidden=move || shown.read().is_none()></div>
        <div class="scroll" hidden=move || shown.read().is_some()>
            {empty("No terminal is open", "Start a shell in this workspace, or your own interactive `claude`.")}
        </div>
        <p class="toolbar muted i-shield">"The gate and the timeline do not cover what you run here."</p>
    }
}
