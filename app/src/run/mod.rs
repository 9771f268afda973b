//! A run's page: its header, rope, conversation, cards and composer, with the panel beside them.

#[cfg(feature = "ssr")]
mod status;
#[cfg(feature = "ssr")]
mod team;
#[cfg(feature = "ssr")]
mod timeline;

use belay_model::{RunId, Seq, Status, base_name};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use leptos_router::hooks::use_params_map;
use serde::{Deserialize, Serialize};
#[cfg(feature = "ssr")]
pub use {team::team, timeline::timeline};

use crate::address::{Fields, link, use_query};
use crate::api::Reply;
use crate::composer::{Choices, Composer};
use crate::conversation::{CardView, Conversation, Cursor, RowPage, place_in};
use crate::fragment::{Part, rendered};
use crate::frame::{MenuButton, missing, use_frame};
use crate::panel::Panel;
use crate::widgets::{afresh, dot, loaded};

/// A run, as its page needs it. The last three fields are HTML.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunView {
    pub id: RunId,
    pub title: String,
    pub status: Status,
    pub cwd: String,
    pub folder: String,
    pub choices: Choices,
    pub files_changed: Vec<String>,
    pub meters: String,
    pub activity: String,
    pub queue: String,
}

/// The run that is open, kept up to date by the socket.
#[derive(Clone, Copy)]
pub struct OpenRun {
    pub view: RwSignal<RunView>,
    pub cards: RwSignal<Vec<CardView>>,
    /// Grows when a step changes.
    pub steps_seen: RwSignal<u32>,
    /// Grows when a step has changed files.
    pub checkpoints_seen: RwSignal<u32>,
}

impl OpenRun {
    pub fn id(self) -> RunId {
        self.view.read_untracked().id.clone()
    }

    pub fn fields(self, fields: Fields) -> Fields {
        fields.with("run", self.id())
    }

    pub fn is_live(self) -> bool {
        self.view.read().status.is_live()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Loaded {
    run: RunView,
    cards: Vec<CardView>,
    rows: RowPage,
}

#[server(prefix = "/ui", endpoint = "run", input = Json)]
async fn run_page(name: String, cursor: Cursor) -> Reply<Result<Loaded, belay_model::Problem>> {
    let backend = crate::api::backend();
    let run = match backend.run(&name).await {
        // Its session may have gone on in a terminal. If that cannot be read, what is stored still shows.
        Ok(run) if cursor == Cursor::End && !run.status.is_live() => {
            backend.run_or_session(run.id.as_str()).await.unwrap_or(run)
        }
        Ok(run) => run,
        Err(problem) => return Ok(Err(problem)),
    };
    let (rows, cards) =
        futures::try_join!(crate::conversation::read_page(&backend, &run, None, cursor), backend.cards(&run.id))?;
    let cards = cards.iter().map(|card| CardView::new(&run.id, card, run.folder())).collect();
    Ok(Ok(Loaded { run: RunView::new(&run), cards, rows }))
}

#[component]
pub fn RunPage() -> impl IntoView {
    let (params, query) = (use_params_map(), use_query());
    let name = Memo::new(move |_| params.read().get("id").unwrap_or_default());
    let source = move || {
        let name = name.get();
        let at = query.read_untracked().parsed::<Seq>("at").or_else(|| place_in(&name).map(|(seq, _)| seq));
        (name, at.map_or(Cursor::End, Cursor::Around))
    };
    loaded(Resource::new(source, |(name, cursor)| run_page(name, cursor)), |page| match page {
        Ok(page) => afresh(move || opened(page.clone())),
        Err(why) => missing(why),
    })
}

fn opened(Loaded { run, cards, rows }: Loaded) -> AnyView {
    let (frame, query, folder, choices) = (use_frame(), use_query(), run.folder.clone(), run.choices.clone());
    let (steps_seen, checkpoints_seen) = Default::default();
    let run = OpenRun { view: RwSignal::new(run), cards: RwSignal::new(cards), steps_seen, checkpoints_seen };
    let place = Memo::new(move |_| run.view.with(|run| (run.cwd.clone(), run.title.clone())));
    Effect::new(move |_| frame.place.set(place.get()));

    let rope = Signal::derive(move || (run.fields(query.read().only(&["step", "split"])), checkpoints_seen.get()));
    let card = |card: CardView| view! { <div inner_html=card.html></div> };
    view! {
        <main class="main">
            {header(run)}
            {rendered(Part::Rope, "rope-holder", rope)}
            <Conversation run=run page=rows />
            <div class="dock column">
                <div class="waiting">
                    <div inner_html=move || run.view.read().activity.clone()></div>
                    <div inner_html=move || run.view.read().queue.clone()></div>
                    <For each=move || run.cards.get() key=|card| card.id.clone() children=card />
                </div>
                <Composer folder=folder.clone() run=Some(run) choices=choices />
                <div class="meters" inner_html=move || run.view.read().meters.clone()></div>
            </div>
        </main>
        <Panel folder=folder run=Some(run) />
    }
    .into_any()
}

fn header(run: OpenRun) -> AnyView {
    let status = Memo::new(move |_| run.view.read().status);
    let cwd = run.view.read_untracked().cwd.clone();
    view! {
        <header class="bar">
            <MenuButton />
            <a class="muted wide-only" href=format!("/{}", link(&[("cwd", &cwd)]))>{base_name(&cwd).to_owned()}</a>
            <span class="muted wide-only" aria-hidden="true">"/"</span>
            <h1>{move || run.view.read().title.clone()}</h1>
            <span class="status">{move || dot(status.get())}<span class="wide-only">{move || status.get().to_string()}</span></span>
            <a class="icon-button i-more" href="?dialog=run" aria-label="Rename, export or delete" title="Rename, export or delete"></a>
            <a class="icon-button i-panel opens-panel" href="?panel=changes" aria-label="Changes" title="Changes"></a>
        </header>
    }
    .into_any()
}
