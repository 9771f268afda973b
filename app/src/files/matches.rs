//! The results of project search.

use belay_model::{LineMatch, Result, visible};
use leptos::prelude::*;

use crate::Backend;
use crate::address::Fields;
use crate::render::marked;
use crate::widgets::empty;

const SHOWN: usize = 300;

pub async fn matches(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let Some(text) = fields.get("q") else { return Ok(().into_any()) };
    let found = backend.grep(&fields.text("folder"), text, SHOWN).await?;
    if found.is_empty() {
        return Ok(empty(
            "No line matches",
            "Ignored and binary files are not searched. A capital letter makes the case count.",
        ));
    }
    let line = |it: &LineMatch| {
        let href =
            fields.only(&["cwd", "q"]).with("panel", "files").with("file", &it.path).with("line", it.line).href();
        view! { <a class="item" href=href><small>{it.line}</small><code class="clip" inner_html=marked(&it.text, [(it.start, it.end)])></code></a> }
    };
    let file = |lines: &[LineMatch]| view! { <h2 class="clip">{visible(&lines[0].path).into_owned()}</h2>{lines.iter().map(line).collect_view()} };
    let cut = (found.len() == SHOWN).then(
        || view! { <p class="loading">{format!("These are {SHOWN} of the matches. Type more to narrow them.")}</p> },
    );
    Ok((found.chunk_by(|a, b| a.path == b.path).map(file).collect_view(), cut).into_any())
}
