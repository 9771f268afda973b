//! `/` completes commands and skills, and `@` completes paths.

use belay_model::Offer;
use leptos::html;
use leptos::prelude::*;
use leptos::server_fn::codec::Json;

use super::controls::Controls;
use crate::api::Reply;

const SHOWN: usize = 8;

#[server(prefix = "/ui", endpoint = "paths", input = Json)]
async fn find_paths(folder: String, query: String) -> Reply<Vec<String>> {
    Ok(crate::api::backend().find_files(&folder, &query, SHOWN).await?)
}

#[derive(Clone, Copy)]
pub struct Completion {
    area: NodeRef<html::Textarea>,
    /// The word before the caret, if it starts with `/` or `@`.
    word: RwSignal<String>,
    offers: RwSignal<Vec<Offer>>,
    chosen: RwSignal<usize>,
}

impl Completion {
    pub fn new(folder: String, area: NodeRef<html::Textarea>, controls: Controls) -> Self {
        let (word, offers, chosen) = Default::default();
        let completion = Self { area, word, offers, chosen };
        Effect::new(move |_| {
            let (typed, folder) = (word.get(), folder.clone());
            chosen.set(0);
            match typed.split_at_checked(1) {
                Some(("/", name)) => offers.set(commands(controls.commands(), name)),
                Some(("@", _)) => leptos::task::spawn_local(completion.offer_paths(folder, typed)),
                _ => offers.set(Vec::new()),
            }
        });
        completion
    }

    async fn offer_paths(self, folder: String, typed: String) {
        let paths = find_paths(folder, typed[1..].to_owned()).await.unwrap_or_default();
        let offer = |path: String| Offer {
            name: if path.contains(' ') { format!("@\"{path}\"") } else { format!("@{path}") },
            description: String::new(),
        };
        if self.word.try_get_untracked() == Some(typed) {
            self.offers.set(paths.into_iter().map(offer).collect());
        }
    }

    pub fn update(self) {
        let before = self.around_caret().unwrap_or_default().0;
        let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        let completes = word.starts_with('@') || (word.starts_with('/') && word.len() == before.len());
        self.word.set(if completes { word.to_owned() } else { String::new() });
    }

    pub fn close(self) {
        self.word.try_set(String::new());
    }

    /// Says whether the key was for the list.
    pub fn on_key(self, key: &str) -> bool {
        let (offers, chosen) = (self.offers.get_untracked(), self.chosen.get_untracked());
        let Some(offer) = offers.get(chosen).filter(|_| !self.word.read_untracked().is_empty()) else { return false };
        match key {
            "ArrowDown" => self.chosen.set((chosen + 1) % offers.len()),
            "ArrowUp" => self.chosen.set((chosen + offers.len() - 1) % offers.len()),
            "Escape" => self.close(),
            // A name that is typed out needs no completing.
            "Enter" if offer.name == *self.word.read_untracked() => {
                self.close();
                return false;
            }
            "Enter" | "Tab" => drop(self.accept(&offer.name)),
            _ => return false,
        }
        true
    }

    fn accept(self, name: &str) -> Option<()> {
        let (area, (before, after)) = (self.area.get_untracked()?, self.around_caret()?);
        let before = format!("{}{name} ", before.strip_suffix(self.word.read_untracked().as_str())?);
        super::set_text(&area, &format!("{before}{after}"));
        self.close();
        let caret = before.encode_utf16().count() as u32;
        area.set_selection_range(caret, caret).ok()
    }

    /// The browser counts in UTF-16.
    fn around_caret(self) -> Option<(String, String)> {
        let area = self.area.get_untracked()?;
        let units: Vec<u16> = area.value().encode_utf16().collect();
        let (before, after) = units.split_at_checked(area.selection_start().ok()?? as usize)?;
        Some((String::from_utf16_lossy(before), String::from_utf16_lossy(after)))
    }

    pub fn list(self) -> AnyView {
        let item = move |(index, Offer { name, description }): (usize, Offer)| {
            let label = name.clone();
            // On the press, since a click would first take the focus and close the list.
            let accept = move |press: web_sys::MouseEvent| {
                press.prevent_default();
                self.accept(&name);
            };
            view! {
                <li role="option" aria-selected=move || (self.chosen.get() == index).to_string() on:mousedown=accept>
                    <code>{label}</code><span class="clip muted">{description}</span>
                </li>
            }
        };
        view! {
            <ul class="completions" role="listbox" aria-label="Completions" hidden=move || self.offers.read().is_empty()>
                {move || self.offers.get().into_iter().enumerate().map(item).collect_view()}
            </ul>
        }
        .into_any()
    }
}

/// Names that start with what is typed come before names that only hold it.
fn commands(all: Vec<Offer>, typed: &str) -> Vec<Offer> {
    let (starting, other): (Vec<_>, Vec<_>) =
        all.into_iter().filter(|it| it.name.contains(typed)).partition(|it| it.name.starts_with(typed));
    starting.into_iter().chain(other).take(SHOWN).map(|it| Offer { name: format!("/{}", it.name), ..it }).collect()
}
