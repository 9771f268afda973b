//! Forms. Each posts to `/ui/form/<action>`, and works without the WASM. With it, the page stays where it is.

#[cfg(feature = "ssr")]
mod actions;
#[cfg(feature = "ssr")]
mod answer;

#[cfg(feature = "ssr")]
pub use actions::perform;
use leptos::ev;
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use leptos::wasm_bindgen::JsCast;
use serde::{Deserialize, Serialize};
use web_sys::{FocusEvent, FormData, HtmlElement, HtmlFormElement, HtmlTextAreaElement, KeyboardEvent, SubmitEvent};

pub use crate::address::Fields;
use crate::api::{Refusable, Reply};
use crate::browser::{closest, find, is_command, is_composing, on_window};
use crate::frame::Frame;

pub const PREFIX: &str = "/ui/form/";

/// What follows a form that worked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Next {
    pub go: Option<String>,
    pub say: Option<String>,
    /// Text for the composer.
    pub draft: Option<String>,
}

#[server(prefix = "/ui", endpoint = "submit", input = Json)]
async fn submit_form(action: String, fields: Fields) -> Refusable<Next> {
    Ok(perform(&crate::api::backend(), &action, fields).await)
}

pub(crate) async fn send(frame: Frame, action: &str, fields: Fields) -> Reply<()> {
    let next = submit_form(action.to_owned(), fields).await??;
    frame.forget_problem();
    // What a message changes arrives over the socket.
    if action != "send" && !next.go.as_deref().is_some_and(leaves_the_page) {
        frame.forms_sent.update(|count| *count += 1);
    }
    next.go.into_iter().for_each(|href| frame.go(href));
    next.say.into_iter().for_each(|text| frame.tell(Ok(text)));
    next.draft.iter().for_each(|text| crate::composer::fill(text));
    Ok(())
}

fn leaves_the_page(href: &str) -> bool {
    let path = href.split('?').next().filter(|path| !path.is_empty());
    path.is_some_and(|path| window().location().pathname().is_ok_and(|here| here != path))
}

/// What the browser would send, with the button that was pressed.
pub(crate) fn fields_of(form: &HtmlFormElement, button: Option<HtmlElement>) -> Fields {
    let entries = FormData::new_with_form(form).ok().and_then(|data| js_sys::try_iter(&data).ok().flatten());
    let pair = |entry| {
        let entry = js_sys::Array::from(&entry);
        entry.get(0).as_string().zip(entry.get(1).as_string())
    };
    let pressed = button.and_then(|button| button.get_attribute("name").zip(button.get_attribute("value")));
    Fields(entries.into_iter().flatten().flatten().filter_map(pair).chain(pressed).collect())
}

pub(crate) fn enhance(frame: Frame) {
    on_window(ev::submit, move |event| _ = intercept(frame, &event));
    on_window(ev::focusout, |left| _ = save_queued(&left));
    on_window(ev::keydown, |key| _ = press_for(&key));
}

fn intercept(frame: Frame, event: &SubmitEvent) -> Option<()> {
    let form: HtmlFormElement = event.target().filter(|_| !event.default_prevented())?.dyn_into().ok()?;
    event.prevent_default();
    let (target, fields) = (form.get_attribute("action").unwrap_or_default(), fields_of(&form, event.submitter()));
    let Some(action) = target.strip_prefix(PREFIX).map(str::to_owned) else {
        frame.go(target + &fields.href());
        return None;
    };
    (!form.has_attribute("aria-busy")).then(|| form.set_attribute("aria-busy", "true").ok())?;
    frame.attempt(async move {
        let sent = send(frame, &action, fields).await;
        drop(form.remove_attribute("aria-busy"));
        // A toast would be behind a modal dialog.
        match (sent, find(&form, ".form-problem")) {
            (Err(failure), Some(place)) => {
                let sentence = crate::widgets::sentence;
                place.set_text_content(Some(&format!(
                    "{} {}",
                    sentence(&failure.0.message),
                    sentence(&failure.0.hint)
                )));
                Ok(())
            }
            (sent, _) => sent,
        }
    });
    Some(())
}

/// The queued text that shows is the text that will be sent.
fn save_queued(left: &FocusEvent) -> Option<()> {
    let area: HtmlTextAreaElement = closest(left, ".queued textarea")?.dyn_into().ok()?;
    let (form, to) = (area.form()?, left.related_target().and_then(|to| to.dyn_into().ok()));
    let is_due = !form.contains(to.as_ref()) && area.default_value().ok()? != area.value();
    find(&form, ".save").filter(|_| is_due).map(|save| save.click())
}

/// Enter in a box presses the button that the box names in `data-enter`, and Ctrl/Cmd+Enter the main one.
fn press_for(key: &KeyboardEvent) -> Option<()> {
    let field =
        closest(key, "form input, form textarea").filter(|_| key.key() == "Enter" && !key.default_prevented())?;
    if is_composing(key) {
        // Safari would submit the form.
        (field.tag_name() == "INPUT" && !key.is_composing()).then(|| key.prevent_default());
        return None;
    }
    let button = field.get_attribute("data-enter").or(is_command(key).then(|| ".primary".to_owned()))?;
    key.prevent_default();
    find(&field.closest("form").ok()??, &button).map(|button| button.click())
}
