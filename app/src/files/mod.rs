//! The Files panel: the tree, project search, and the editor.

mod codemirror;
mod editor;
#[cfg(feature = "ssr")]
mod matches;
mod tabs;
mod tree;

use leptos::prelude::*;
#[cfg(feature = "ssr")]
pub use matches::matches;
pub use tabs::Editors;

use crate::address::{Fields, use_field, use_query};
use crate::fragment::{Part, rendered};
use crate::frame::use_frame;
use crate::run::OpenRun;

/// What the panel's parts share.
#[derive(Clone, Copy)]
struct Place {
    folder: StoredValue<String>,
    query: Memo<Fields>,
    run: Option<OpenRun>,
    /// Grows when something may have changed on disk.
    changes: Signal<u32>,
}

impl Place {
    /// A link within the panel.
    fn link(self, fields: &[(&str, &str)]) -> String {
        let base = self.query.read_untracked().only(&["cwd"]).with("panel", "files");
        fields.iter().fold(base, |all, (name, value)| all.with(name, value)).href()
    }

    fn dialog(self, name: &str, path: &str) -> String {
        self.link(&[("dialog", name), ("path", path), ("cwd", &self.folder.read_value())])
    }
}

#[component]
pub fn Files(folder: String, run: Option<OpenRun>) -> impl IntoView {
    let (frame, query, file, outside) = (use_frame(), use_query(), use_field("file"), RwSignal::new(0));
    // Other runs show only as news in the overview, and the user's other tools not at all.
    let latest = Memo::new(move |_| frame.overview.read().runs.iter().map(|run| run.updated_at).max());
    Effect::watch(move || latest.get(), move |_, _, _| outside.update(|count| *count += 1), false);
    crate::browser::on_window(leptos::ev::focus, move |_| outside.update(|count| *count += 1));
    let changes = Signal::derive(move || {
        outside.get() + frame.forms_sent.get() + run.map_or(0, |run| run.checkpoints_seen.get())
    });
    let place = Place { folder: StoredValue::new(folder), query, run, changes };

    let search = RwSignal::new(query.read_untracked().text("q"));
    let is_searching = Memo::new(move |_| !search.read().is_empty());
    let found = Signal::derive(move || {
        (
            query.read_untracked().only(&["cwd"]).with("folder", place.folder.get_value()).with("q", search.get()),
            changes.get(),
        )
    });
    let list = move || match is_searching.get() {
        true => untrack(|| rendered(Part::Matches, "matches", found)),
        false => untrack(|| tree::folder(place, String::new())),
    };
    view! {
        {editor::tabs(place, file)}
        <div class="explorer" hidden=move || !file.read().is_empty()>
            <div class="toolbar">
                <input
                    class="grow" type="search" placeholder="Search in files" aria-label="Search in files" value=search.get_untracked()
                    on:input=move |event| search.set(event_target_value(&event))
                />
                <button class="icon-button i-file" aria-label="Go to a file" title="Go to a file (Ctrl+P)" on:click=move |_| frame.palette.set(true)></button>
                <a class="icon-button i-plus" href=place.dialog("create-file", "") aria-label="New file or folder" title="New file or folder"></a>
            </div>
            <div class="scroll tree">{list}</div>
        </div>
        {editor::editor(place, file)}
    }
}
