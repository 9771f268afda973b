//! What the palette offers for a text: places, runs, files, and lines from any conversation.

use belay_model::{Result, base_name};

use crate::Backend;
use crate::address::Fields;
use crate::render::{escape, marked};

const EACH: usize = 6;
const HITS: u32 = 20;

/// Links and their HTML. `folder` and `path` say which page is open.
pub async fn find(backend: &Backend, text: &str, folder: &str, path: &str) -> Result<Vec<(String, String)>> {
    let overview = crate::live::overview(backend).await?;
    let run = match path.strip_prefix("/run/") {
        Some(name) => backend.run(name).await.ok(),
        None => None,
    };
    let here = |fields: Fields| match &run {
        Some(_) => format!("{path}{}", fields.href()),
        None => format!("/{}", fields.with("cwd", folder).href()),
    };
    let panel = |name: &str| Fields::default().with("panel", name);
    let start = |cwd: &str| format!("/{}", Fields::default().with("cwd", cwd).href());

    let mut places = Vec::from_iter(
        overview
            .workspaces
            .iter()
            .map(|it| (start(&it.path), "compose", format!("New run in {}", base_name(&it.path)))),
    );
    let panels: &[_] =
        if run.is_some() { &["Changes", "Files", "Terminal", "Timeline", "Team"] } else { &["Files", "Terminal"] };
    places.extend(panels.iter().map(|name| (here(panel(&name.to_lowercase())), "panel", format!("Show {name}"))));
    let dialogs = [
        ("commit", "check", "Commit the changes"),
        ("rewind", "undo", "Rewind to the marker"),
        ("run", "more", "Rename, export or delete the run"),
    ];
    places.extend(
        dialogs
            .iter()
            .filter(|_| run.is_some())
            .map(|(name, icon, label)| (here(Fields::default().with("dialog", name)), *icon, label.to_string())),
    );
    let pages = [
        ("/open", "folder", "Open a folder"),
        ("/sessions", "history", "Sessions"),
        ("/usage", "chart", "Usage"),
        ("/settings", "sliders", "Settings"),
    ];
    places.extend(pages.map(|(href, icon, label)| (href.to_owned(), icon, label.to_owned())));

    let words = text.to_lowercase();
    let fits = |label: &str| words.split_whitespace().all(|word| label.to_lowercase().contains(word));
    let places = places
        .into_iter()
        .filter(|(.., label)| fits(label))
        .map(|(href, icon, label)| (href, item(icon, &escape(&label), "")));
    let runs = overview.runs.iter().filter(|it| fits(&it.title)).take(EACH);
    let runs = runs.map(|it| (format!("/run/{}", it.id), item("message", &escape(&it.title), base_name(&it.cwd))));
    if text.is_empty() {
        return Ok(runs.chain(places).collect());
    }

    let (files, hits) = futures::join!(
        backend.find_files(run.as_ref().map_or(folder, |run| run.folder()), text, EACH),
        backend.search(text, HITS)
    );
    // A page about no workspace has no files.
    let files = files
        .unwrap_or_default()
        .into_iter()
        .map(|file| (here(panel("files").with("file", &file)), item("file", &escape(&file), "")));
    let hits = hits?.into_iter().map(|hit| {
        (format!("/run/{}?at={}", hit.run_id, hit.seq), item("search", &marked(&hit.snippet, hit.matches), &hit.title))
    });
    Ok(places.chain(runs).chain(files).chain(hits).collect())
}

fn item(icon: &str, html: &str, aside: &str) -> String {
    format!(
        "<span class=\"mark i-{icon}\"></span><span class=\"clip grow\">{html}</span><small class=\"clip\">{}</small>",
        escape(aside)
    )
}
