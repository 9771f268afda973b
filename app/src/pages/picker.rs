//! The folder picker: a typed path, recent folders, and a browser that marks repositories.

use std::path::Path;

use belay_model::{Folder, Result, base_name};
use leptos::prelude::*;

use crate::Backend;
use crate::address::{Fields, link};
use crate::render::problem;

const RECENT: usize = 6;
const SHOWN: usize = 500;

pub async fn picker(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let workspaces = backend.workspaces().await?;
    let recent: Vec<_> = workspaces.iter().rev().filter(|it| !it.open).take(RECENT).collect();
    let recent = (!recent.is_empty()).then(|| {
        let item = |path: &str| view! { <button class="item i-history" name="cwd" value=path.to_owned()><span>{backend.short(path)}</span></button> };
        view! { <h2>"Recent"</h2><form method="post" action="/ui/form/open">{recent.iter().map(|it| item(&it.path)).collect_view()}</form> }
    });
    let browser = match backend.browse(fields.get("at").or(fields.get("cwd")).unwrap_or("~")).await {
        Ok((here, inside)) => browser(backend, &here, &inside),
        Err(failure) => view! { {problem(&failure)}<a href="/open">"Back to your home folder"</a> }.into_any(),
    };
    Ok(view! {
        <p class="muted">"Choose the folder that Claude should work in. Opening it runs nothing."</p>
        <form method="post" action="/ui/form/open">
            <div class="inline">
                <input class="grow mono" name="cwd" placeholder="~/code/project" aria-label="Path of a folder" required autofocus spellcheck="false" />
                <button class="primary">"Open"</button>
            </div>
            <p class="form-problem" role="alert"></p>
        </form>
        {recent}
        {browser}
    }
    .into_any())
}

fn browser(backend: &Backend, here: &Folder, inside: &[Folder]) -> AnyView {
    let into = |path: &str| format!("/open{}", link(&[("at", &path)]));
    let open = |folder: &Folder, label: &'static str| {
        view! { <button class="small" name="cwd" value=folder.path.clone() aria-label=format!("Open {}", base_name(&folder.path))>{label}</button> }
    };
    let mark = |folder: &Folder| folder.is_repository.then(|| view! { <small class="tag i-branch">"git"</small> });
    let parent = Path::new(&here.path).parent().and_then(Path::to_str);
    let entry = |folder: &Folder| {
        view! { <li class="inline"><a class="item i-folder" href=into(&folder.path)><span>{base_name(&folder.path).to_owned()}</span>{mark(folder)}</a>{open(folder, "Open")}</li> }
    };
    view! {
        <h2>"Browse"</h2>
        <form class="box" method="post" action="/ui/form/open">
            <div class="toolbar">
                {parent.map(|parent| view! { <a class="icon-button i-up" href=into(parent) aria-label="The folder above" title="The folder above"></a> })}
                <strong class="clip">{backend.short(&here.path)}</strong>{mark(here)}<span class="grow"></span>{open(here, "Open this folder")}
            </div>
            <ul class="folders">{inside.iter().take(SHOWN).map(entry).collect_view()}</ul>
            {inside.is_empty().then(|| view! { <p class="loading">"There is no folder inside."</p> })}
            {(inside.len() > SHOWN).then(|| view! { <p class="loading">"There are more. Type the path above."</p> })}
        </form>
    }
    .into_any()
}
