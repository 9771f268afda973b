//! The page on which a run begins.

use belay_model::{Effort, Level, Problem, base_name};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};

use crate::address::{Fields, link, use_field};
use crate::api::Reply;
use crate::composer::{Choices, Composer};
use crate::fragment::{Part, of_query, rendered};
use crate::frame::{MenuButton, Page, use_frame};
use crate::panel::Panel;
use crate::widgets::{afresh, loaded};

#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    cwd: String,
    mode: Level,
    model: Option<String>,
    effort: Option<Effort>,
    no_sandbox: Option<Problem>,
}

/// Without `cwd`, the workspace that was used last. `None` if that folder is not open, or none is.
#[server(prefix = "/ui", endpoint = "start", input = Json)]
async fn start_page(cwd: String) -> Reply<Option<Start>> {
    let backend = crate::api::backend();
    let overview = crate::live::overview(&backend).await?;
    let open = || overview.workspaces.iter().map(|workspace| &workspace.path);
    let used = overview.runs.iter().map(|run| &run.cwd);
    let mut candidates = used.chain(open().rev()).filter(|it| cwd.is_empty() || **it == cwd);
    let wanted = candidates.find(|it| open().any(|open| open == *it));
    let Some(cwd) = wanted.cloned() else { return Ok(None) };

    let defaults = backend.settings().await?.defaults;
    let no_sandbox = backend.sandbox_problem().await.filter(|_| defaults.sandbox != Some(belay_model::Sandbox::Off));
    // Turning the sandbox off permits `auto`, but never makes it the default.
    let is_bounded = no_sandbox.is_none() && defaults.sandbox != Some(belay_model::Sandbox::Off);
    let mode = defaults.mode.filter(|mode| *mode != Level::Auto || no_sandbox.is_none());
    let mode = mode.unwrap_or(if is_bounded { Level::Auto } else { Level::Edit });
    Ok(Some(Start { cwd, mode, model: defaults.model, effort: defaults.effort, no_sandbox }))
}

#[component]
pub fn StartPage() -> impl IntoView {
    let (cwd, overview) = (use_field("cwd"), use_frame().overview);
    let open = Memo::new(move |_| overview.read().workspaces.iter().map(|it| it.path.clone()).collect::<Vec<_>>());
    let start = Resource::new(move || (cwd.get(), open.get()), |(cwd, _)| start_page(cwd));
    loaded(start, |start| match start {
        Some(start) => afresh(move || workspace(start.clone())),
        None => afresh(|| {
            view! { <Page title="Open a folder">{of_query(Part::Picker, "page", &["at", "cwd"])}</Page> }.into_any()
        }),
    })
}

fn workspace(Start { cwd, mode, model, effort, no_sandbox }: Start) -> AnyView {
    let (frame, name, place) = (use_frame(), base_name(&cwd).to_owned(), cwd.clone());
    Effect::new(move |_| frame.place.set((place.clone(), base_name(&place).to_owned())));
    let fields = Fields::default().with("cwd", &cwd);
    let panel = |name: &str| link(&[("cwd", &cwd), ("panel", &name)]);
    let (files, terminal, folder) = (panel("files"), panel("terminal"), cwd.clone());
    let choices = Choices { mode, model, effort };
    let no_sandbox = no_sandbox.map(|problem| {
        crate::widgets::problem(Problem {
            message: format!("commands ask first and run unsandboxed: {}", problem.message),
            ..problem
        })
    });
    view! {
        <main class="main">
            <header class="bar">
                <MenuButton />
                <h1>{name}</h1>
                <a class="icon-button i-file" href=files aria-label="Files" title="Files"></a>
                <a class="icon-button i-terminal" href=terminal aria-label="Terminal" title="Terminal"></a>
            </header>
            <div class="scroll start">
                <div class="column">
                    {rendered(Part::Welcome, "welcome", Signal::stored((fields, 0)))}
                    <Composer folder=folder run=None choices=choices />
                    {no_sandbox}
                </div>
            </div>
        </main>
        <Panel folder=cwd run=None />
    }
    .into_any()
}

#[cfg(feature = "ssr")]
pub use welcome::welcome;

#[cfg(feature = "ssr")]
mod welcome;
