//! The tree. A folder is read when it is opened.

use belay_model::{FileEntry, visible};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;

use super::{Editors, Place};
use crate::api::{Refusable, Reply};
use crate::widgets::{empty, problem};

const FIRST_ENTRIES: usize = 500;

#[server(prefix = "/ui", endpoint = "folder", input = Json)]
async fn list_folder(folder: String, path: String) -> Refusable<Vec<FileEntry>> {
    Ok(crate::api::backend().list_files(&folder, &path).await)
}

/// `path` is empty, or ends with a slash.
pub fn folder(place: Place, path: String) -> AnyView {
    let (path, shown) = (StoredValue::new(path), RwSignal::new(FIRST_ENTRIES));
    let reply = RwSignal::new(None::<Reply<Vec<FileEntry>>>);
    Effect::new(move |_| {
        place.changes.track();
        let asked = list_folder(place.folder.get_value(), path.get_value());
        let listed = async { Ok(asked.await??) };
        leptos::task::spawn_local(async move { drop(reply.try_set(Some(listed.await))) });
    });
    let entries = Memo::new(move |_| reply.get().and_then(Result::ok).unwrap_or_default());
    let state = move || match reply.get() {
        Some(Err(failure)) => Some(problem(failure.0)),
        Some(Ok(entries)) if entries.is_empty() && path.read_value().is_empty() => {
            Some(empty("The folder is empty", "Create a file with the + above."))
        }
        _ => None,
    };
    view! {
        {state}
        <ul>
            <For
                each=move || entries.get().into_iter().take(shown.get()) key=FileEntry::clone
                children=move |entry| item(place, format!("{}{}", path.read_value(), entry.name), entry)
            />
            <li hidden=move || entries.read().len() <= shown.get()>
                <button class="item quiet" on:click=move |_| shown.update(|shown| *shown += FIRST_ENTRIES)>"Show more"</button>
            </li>
        </ul>
    }
    .into_any()
}

fn item(place: Place, path: String, entry: FileEntry) -> AnyView {
    let (expanded, inside) = (expect_context::<Editors>().expanded, format!("{path}/"));
    let key = StoredValue::new(format!("{}/{path}", place.folder.read_value()));
    let is_open = Memo::new(move |_| expanded.read().contains(&*key.read_value()));
    let toggle = move |_| expanded.update(|open| _ = open.remove(&key.get_value()) || open.insert(key.get_value()));
    let (own, below) = (path.clone(), inside.clone());
    let is_changed = move || {
        place.run.is_some_and(|run| run.view.read().files_changed.iter().any(|it| *it == own || it.starts_with(&below)))
    };

    let name = visible(&entry.name).into_owned();
    let label = view! { <span>{name.clone()}</span><Show when=is_changed><span class="dot changed" role="img" aria-label="changed" title="Changed in this run"></span></Show> };
    let main = match entry.is_folder {
        true => view! { <button class="item i-chevron" aria-expanded=move || is_open.get().to_string() on:click=toggle>{label}</button> }.into_any(),
        false => view! { <a class="item i-file" href=place.link(&[("file", &path)])>{label}</a> }.into_any(),
    };
    let menu = place.dialog(if entry.is_folder { "folder" } else { "file" }, &path);
    view! {
        <li class:ignored=entry.is_ignored>
            <div class="entry">{main}<a class="icon-button i-more" href=menu aria-label=format!("Rename or delete {name}")></a></div>
            {move || is_open.get().then(|| untrack(|| folder(place, inside.clone())))}
        </li>
    }
    .into_any()
}
