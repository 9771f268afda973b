//! The left column: what needs you, and each workspace with its runs.

use belay_model::{RunSummary, Status, Workspace, base_name};
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::use_frame;
use crate::address::link;
use crate::widgets::dot;

const FIRST_RUNS: usize = 8;

#[component]
pub fn Sidebar() -> impl IntoView {
    let frame = use_frame();
    let waiting = runs_where(|run| run.status == Status::Waiting);
    let new_run = move || format!("/{}", link(&[("cwd", &frame.place.read().0)]));
    view! {
        <nav class="sidebar" aria-label="Workspaces and runs">
            <div class="bar brand">
                <i aria-hidden="true" inner_html=include_str!("../../../frontend/assets/icon.svg")></i>
                <span>"Belay"</span>
                <button class="icon-button i-search" aria-label="Search" title="Search (Ctrl+K)" on:click=move |_| frame.palette.set(true)></button>
                <a class="icon-button i-compose" href=new_run aria-label="New run" title="New run"></a>
                <a class="icon-button i-x narrow-only" href="?" aria-label="Close the menu"></a>
            </div>
            <div class="scroll">
                <Show when=move || !waiting.read().is_empty()>
                    <section class="needs-you"><h2>"Needs you"</h2>{run_list(waiting.into(), true)}</section>
                </Show>
                <For each=move || frame.overview.read().workspaces.clone() key=|it| (it.path.clone(), it.trusted) children=workspace />
                <a class="item quiet i-plus" href="/open">"Open a folder"</a>
            </div>
            <footer>
                {page_link("/sessions", "item i-history", "Sessions")}
                {page_link("/usage", "item i-chart", "Usage")}
                {page_link("/settings", "item i-sliders", "Settings")}
            </footer>
        </nav>
    }
}

fn runs_where(wanted: impl Fn(&RunSummary) -> bool + Send + Sync + 'static) -> Memo<Vec<RunSummary>> {
    let overview = use_frame().overview;
    Memo::new(move |_| overview.read().runs.iter().filter(|run| wanted(run)).cloned().collect())
}

fn workspace(Workspace { path, .. }: Workspace) -> AnyView {
    let (cwd, name) = (path.clone(), base_name(&path).to_owned());
    let (runs, all) = (runs_where(move |run| run.cwd == cwd), RwSignal::new(false));
    let shown = Signal::derive(move || {
        let runs = runs.get().into_iter().enumerate();
        runs.filter(|(index, run)| all.get() || *index < FIRST_RUNS || run.status.is_live())
            .map(|(_, run)| run)
            .collect::<Vec<_>>()
    });
    view! {
        <section class="workspace">
            <header>
                <h2><a class="item i-folder" href=format!("/{}", link(&[("cwd", &path)])) title=path.clone()><span>{name.clone()}</span></a></h2>
                <form method="post" action="/ui/form/close">
                    <button class="icon-button i-x" name="cwd" value=path.clone() aria-label=format!("Close {name}") title="Close the workspace"></button>
                </form>
            </header>
            {run_list(shown, false)}
            <Show when=move || shown.read().len() != runs.read().len()>
                <button class="item quiet more" on:click=move |_| all.set(true)>"Show more"</button>
            </Show>
        </section>
    }
    .into_any()
}

fn run_list(runs: Signal<Vec<RunSummary>>, with_folder: bool) -> AnyView {
    let overview = use_frame().overview;
    let item = move |run: RunSummary| {
        let (href, id, cwd) = (format!("/run/{}", run.id), run.id.clone(), run.cwd.clone());
        let aside = move || {
            let overview = overview.read();
            let age = overview.runs.iter().find(|run| run.id == id).map(|run| run.updated_at.age(overview.now));
            if with_folder { base_name(&cwd).to_owned() } else { age.unwrap_or_default() }
        };
        view! {
            <a class="item run" aria-current=current(href.clone()) href=href.clone() title=run.title.clone()>
                {dot(run.status)}<span>{run.title.clone()}</span><small>{aside}</small>
            </a>
        }
    };
    view! { <For each=move || runs.get() key=|run| (run.id.clone(), run.status as u8, run.title.clone()) children=item /> }.into_any()
}

fn page_link(href: &'static str, class: &'static str, label: &'static str) -> AnyView {
    view! { <a class=class href=href aria-current=current(href.to_owned())>{label}</a> }.into_any()
}

fn current(href: String) -> impl Fn() -> Option<&'static str> {
    let path = use_location().pathname;
    move || (*path.read() == href).then_some("page")
}
