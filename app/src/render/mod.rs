//! Turns text from models, tools and files into safe HTML. It runs on the server only, so the WASM stays small.

pub mod ansi;
pub mod code;
pub mod diff;
pub mod markdown;

use belay_model::{Problem, Timestamp};
use leptos::prelude::*;

/// Text that is safe between tags and in a quoted attribute, with hiding characters spelled out.
pub fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&belay_model::visible(text)).into_owned()
}

/// Erasing the view's type first keeps it from being compiled twice.
pub fn html(view: impl IntoAny) -> String {
    view.into_any().to_html()
}

pub fn problem(problem: &Problem) -> AnyView {
    crate::widgets::problem(problem.clone())
}

pub fn hidden(name: &'static str, value: impl ToString) -> AnyView {
    view! { <input type="hidden" name=name value=value.to_string() /> }.into_any()
}

/// In the server's time zone, which is nearly always the user's.
pub fn local_time(time: Timestamp, format: &str) -> String {
    let time = jiff::Timestamp::from_millisecond(time.0).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}

/// `text`, with the given byte ranges marked.
pub fn marked(text: &str, ranges: impl IntoIterator<Item = (usize, usize)>) -> String {
    let (mut html, mut done) = (String::new(), 0);
    for (start, end) in ranges {
        if let Some((before, inside)) = text.get(done..start).zip(text.get(start..end)) {
            html += &format!("{}<mark>{}</mark>", escape(before), escape(inside));
            done = end;
        }
    }
    html + &escape(&text[done..])
}

/// Rendering can take long enough to hold up other requests.
pub async fn off_thread<T: Send + 'static>(render: impl FnOnce() -> T + Send + 'static) -> belay_model::Result<T> {
    belay_model::OrProblem::or_could_not(tokio::task::spawn_blocking(render).await, "render the page")
}
