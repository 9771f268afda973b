//! Parts of a page that the server renders whole.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};

use crate::address::Fields;
use crate::api::Reply;
use crate::frame::use_frame;
use crate::widgets::loaded;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Picker,
    Welcome,
    Sessions,
    Usage,
    Settings,
    Health,
    Rope,
    Step,
    Timeline,
    Team,
    Matches,
    Dialog,
}

/// `fields` are the part's arguments: the page's query, and the run's id as `run`.
#[server(prefix = "/ui", endpoint = "fragment", input = Json)]
pub async fn fragment(part: Part, fields: Fields) -> Reply<String> {
    use crate::{changes, conversation, files, pages, run, start};
    let backend = &crate::api::backend();
    let view = match part {
        Part::Picker => pages::picker(backend, &fields).await,
        Part::Welcome => start::welcome(backend, &fields).await,
        Part::Sessions => pages::sessions(backend, &fields).await,
        Part::Usage => pages::usage(backend, &fields).await,
        Part::Settings => pages::settings(backend, &fields).await,
        Part::Health => pages::health(backend, &fields).await,
        Part::Rope => changes::rope(backend, &fields).await,
        Part::Step => conversation::step_body(backend, &fields).await,
        Part::Timeline => run::timeline(backend, &fields).await,
        Part::Team => run::team(backend, &fields).await,
        Part::Matches => files::matches(backend, &fields).await,
        Part::Dialog => pages::dialog(backend, &fields).await,
    };
    Ok(crate::render::html(view.unwrap_or_else(|problem| crate::render::problem(&problem))))
}

/// Loads a part again when `source` changes, and after any form has been sent.
/// The number in `source` is for changes that the fields do not show.
pub fn rendered(part: Part, class: &'static str, source: Signal<(Fields, u32)>) -> AnyView {
    let sent = use_frame().forms_sent;
    let html = Resource::new(move || (source.get(), sent.get()), move |((fields, _), _)| fragment(part, fields));
    loaded(html, move |html| view! { <div class=class inner_html=html></div> }.into_any())
}

/// The same, for a part that depends on some of the query alone.
pub fn of_query(part: Part, class: &'static str, names: &'static [&'static str]) -> AnyView {
    let query = crate::address::use_query();
    rendered(part, class, Signal::derive(move || (query.read().only(names), 0)))
}
