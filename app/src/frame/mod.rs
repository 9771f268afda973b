//! What is around every page: the sidebar, the palette, dialogs, and word of the connection.

mod attention;
mod dialog;
mod palette;
mod sidebar;

use std::time::Duration;

use belay_model::Problem;
pub use dialog::Modal;
use leptos::ev;
use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::components::{Route, Router, Routes};
use leptos_router::hooks::use_navigate;
use leptos_router::path;

use crate::address::use_field;
use crate::browser::{self, closest, find_in_page, on_window};
use crate::fragment::{Part, of_query};
use crate::live::{self, Overview};
use crate::widgets::problem;
use crate::{changes, composer, files, forms, run, start};

const NEWS_TIME: Duration = Duration::from_secs(3);
const PROBLEM_TIME: Duration = Duration::from_secs(12);

/// State that outlives the page that is open.
#[derive(Clone, Copy)]
pub struct Frame {
    pub overview: RwSignal<Overview>,
    /// `None` until the first try.
    pub connected: RwSignal<Option<bool>>,
    pub outdated: RwSignal<bool>,
    /// The folder that the open page is about, and its title.
    pub place: RwSignal<(String, String)>,
    pub forms_sent: RwSignal<u32>,
    pub palette: RwSignal<bool>,
    toast: RwSignal<Option<Result<String, Problem>>>,
    navigate: Callback<String>,
}

pub fn use_frame() -> Frame {
    expect_context()
}

impl Frame {
    pub fn go(self, href: String) {
        self.navigate.run(href);
    }

    pub fn tell(self, news: Result<String, Problem>) {
        let time = if news.is_ok() { NEWS_TIME } else { PROBLEM_TIME };
        self.toast.set(Some(news.clone()));
        set_timeout(move || self.toast.update(|toast| drop(toast.take_if(|it| *it == news))), time);
    }

    /// For when something has worked since.
    pub fn forget_problem(self) {
        self.toast.maybe_update(|toast| toast.take_if(|news| news.is_err()).is_some());
    }

    /// Does something in the background, and says so if it fails.
    pub fn attempt(self, action: impl Future<Output = crate::api::Reply<()>> + 'static) {
        leptos::task::spawn_local(async move { action.await.unwrap_or_else(|failure| self.tell(Err(failure.0))) });
    }

    pub fn asset(self, name: &str) -> String {
        format!("{}/{name}", self.overview.read_untracked().assets)
    }
}

#[component]
pub fn App() -> impl IntoView {
    view! { <Router><Layout /></Router> }
}

#[component]
fn Layout() -> impl IntoView {
    let frame = new_frame();
    provide_context(frame);
    provide_context(changes::Comments::default());
    provide_context(composer::Offers::default());
    provide_context(files::Editors::new());
    Effect::new(move |_| live::connect(frame));
    attention::watch(frame);
    forms::enhance(frame);
    on_window(ev::click, move |event| copy_code(frame, &event));

    let menu = use_field("menu");
    let page = |title, part, names| move || view! { <Page title=title>{of_query(part, "page", names)}</Page> };
    view! {
        <div class="app" class:menu-open=move || !menu.read().is_empty() class:live=move || frame.connected.get() == Some(true)>
            <sidebar::Sidebar />
            <Routes fallback=|| missing(Problem::not_found("there is no such page", "choose a run, or start a new one"))>
                <Route path=path!("") view=start::StartPage />
                <Route path=path!("run/:id") view=run::RunPage />
                <Route path=path!("open") view=page("Open a folder", Part::Picker, &["at"]) />
                <Route path=path!("sessions") view=page("Sessions", Part::Sessions, &["q", "page"]) />
                <Route path=path!("usage") view=page("Usage", Part::Usage, &["days", "by"]) />
                <Route path=path!("settings") view=SettingsPage />
            </Routes>
        </div>
        <Notices />
        <palette::Palette />
        <dialog::Dialog />
    }
}

fn new_frame() -> Frame {
    let overview = SharedValue::new(|| use_context::<Overview>().unwrap_or_default()).into_inner();
    let navigate = use_navigate();
    let go = move |href: String| {
        let path =
            if href.starts_with('?') { window().location().pathname().unwrap_or_default() } else { String::new() };
        // Back must not lead to a dialog that has been answered.
        let replace = find_in_page("dialog.dialog").is_some();
        navigate(&(path + &href), NavigateOptions { resolve: false, replace, ..NavigateOptions::default() });
    };
    Frame {
        overview: RwSignal::new(overview),
        connected: RwSignal::default(),
        outdated: RwSignal::default(),
        place: RwSignal::default(),
        forms_sent: RwSignal::default(),
        palette: RwSignal::default(),
        toast: RwSignal::default(),
        navigate: Callback::new(go),
    }
}

#[component]
pub fn Page(title: &'static str, children: Children) -> impl IntoView {
    let frame = use_frame();
    Effect::new(move |_| frame.place.update(|place| place.1 = title.to_owned()));
    view! {
        <main class="main">
            <header class="bar"><MenuButton /><h1>{title}</h1></header>
            <div class="scroll" tabindex="0">{children()}</div>
        </main>
    }
}

pub fn missing(why: Problem) -> AnyView {
    crate::widgets::not_found();
    view! { <Page title="Not found"><div class="page">{problem(why)}</div></Page> }.into_any()
}

#[component]
fn SettingsPage() -> impl IntoView {
    // The health check starts `claude`, so the rest of the page does not wait for it.
    let (frame, hydrated) = (use_frame(), RwSignal::new(false));
    Effect::new(move |_| hydrated.set(true));
    let folder =
        Signal::derive(move || (crate::address::Fields::default().with("cwd", frame.place.get_untracked().0), 0));
    view! {
        <Page title="Settings">
            <div class="page health">
                <h2>"Health"</h2>
                {move || hydrated.get().then(|| untrack(|| crate::fragment::rendered(Part::Health, "", folder)))}
                <attention::NotifySwitch />
            </div>
            {of_query(Part::Settings, "page", &["tool", "input", "mode", "cwd"])}
        </Page>
    }
}

/// On a phone the sidebar is a view of its own.
#[component]
pub fn MenuButton() -> impl IntoView {
    view! { <a class="icon-button i-menu narrow-only" href="?menu=1" aria-label="Workspaces and runs"></a> }
}

#[component]
fn Notices() -> impl IntoView {
    let frame = use_frame();
    let assets = frame.asset("");
    let outdated = move || frame.outdated.get() || !assets.starts_with(&frame.overview.read().assets);
    let toast = move |news: Result<String, Problem>| {
        view! {
            <div class="toast">
                {news.map_or_else(problem, |text| view! { <span>{text}</span> }.into_any())}
                <button class="icon-button i-x" aria-label="Dismiss" on:click=move |_| frame.toast.set(None)></button>
            </div>
        }
    };
    view! {
        <div class="notices" role="status">
            <Show when=move || frame.connected.get() == Some(false)>
                <div class="toast offline"><span class="dot failed"></span>"The connection to Belay is lost. Reconnecting…"</div>
            </Show>
            <Show when=outdated>
                <div class="toast">"Belay was updated."<a href="" rel="external">"Reload"</a></div>
            </Show>
            {move || frame.toast.get().map(toast)}
        </div>
    }
}

fn copy_code(frame: Frame, click: &web_sys::Event) {
    if let Some(code) = closest(click, ".copy").and_then(|button| button.next_element_sibling()) {
        browser::copy(&code);
        frame.tell(Ok("Copied.".to_owned()));
    }
}
