//! The composer. Its text box is left to the browser, so what is typed before the WASM loads stays.

mod completion;
mod controls;
mod history;
mod images;

#[cfg(feature = "ssr")]
pub use controls::options;
pub use controls::{Choices, Offers};
use leptos::ev::{self, KeyboardEvent, SubmitEvent};
use leptos::html;
use leptos::prelude::*;
use leptos::wasm_bindgen::JsCast;
use web_sys::HtmlTextAreaElement;

use self::completion::Completion;
use self::controls::Controls;
use self::history::History;
use self::images::Images;
use crate::address::Fields;
use crate::browser::{closest, find, find_in_page, focus, is_command, is_composing, on_window, recall, remember};
use crate::forms::{self, fields_of};
use crate::frame::{Frame, use_frame};
use crate::run::OpenRun;

#[derive(Clone, Copy)]
struct Parts {
    frame: Frame,
    run: Option<OpenRun>,
    form: NodeRef<html::Form>,
    text: NodeRef<html::Textarea>,
    /// Under which the unsent text is remembered.
    draft_key: StoredValue<String>,
    sending: RwSignal<bool>,
    controls: Controls,
    completion: Completion,
    history: History,
    images: Images,
}

/// Without a run, it starts one in `folder`.
#[component]
pub fn Composer(folder: String, run: Option<OpenRun>, choices: Choices) -> impl IntoView {
    let (frame, form, text) = (use_frame(), NodeRef::new(), NodeRef::new());
    let controls = Controls::new(&folder, run, choices);
    let draft_key = StoredValue::new(format!("draft {}", run.map_or(folder.clone(), |run| run.id().to_string())));
    let completion = Completion::new(folder.clone(), text, controls);
    let (sending, history, images) = Default::default();
    let parts = Parts { frame, run, form, text, draft_key, sending, controls, completion, history, images };
    Effect::new(move |_| text.get().map(|text| parts.restore(&text)));
    on_window(ev::keydown, move |key| parts.on_page_key(&key));

    let is_live = move || run.is_some_and(OpenRun::is_live);
    let placeholder = move || match run {
        None => "Describe the work. Type / for commands and @ for files",
        Some(_) if is_live() => "Steer Claude, or queue a message",
        Some(_) => "Send a follow-up",
    };
    let (name, value) = run.map_or(("cwd", folder), |run| ("run", run.id().to_string()));
    view! {
        <form
            class="composer" method="post" action="/ui/form/send" node_ref=form aria-busy=move || sending.get().then_some("true")
            on:submit=move |event| parts.on_submit(&event)
            on:dragover=|drag| drag.prevent_default()
            on:drop=move |drop| images.take(frame, &drop, drop.data_transfer())
        >
            <input type="hidden" name=name value=value />
            {completion.list()}
            {images.list()}
            <textarea
                name="text" rows="1" aria-label="Prompt" placeholder=placeholder node_ref=text autofocus=run.is_none()
                on:input=move |_| parts.on_input() on:keydown=move |key| parts.on_key(&key) on:blur=move |_| completion.close()
                on:paste=move |paste| images.take(frame, &paste, paste.clipboard_data())
            ></textarea>
            <div class="controls">
                {controls.view()}
                <div class="actions">
                    <button class="i-stop" formaction="/ui/form/stop" hidden=move || !is_live() title="Esc">"Stop"</button>
                    <button name="when" value="queue" hidden=move || !is_live() title="After this turn (Alt+Enter)">"Queue"</button>
                    <button class="primary send" title="Enter">{move || if is_live() { "Steer" } else { "Send" }}</button>
                </div>
            </div>
        </form>
        {controls.readiness()}
    }
}

/// Puts a text in the open composer, before whatever is typed there.
pub fn fill(text: &str) {
    if let Some(area) = find_in_page(".composer textarea") {
        let typed = area.unchecked_ref::<HtmlTextAreaElement>().value();
        set_text(
            area.unchecked_ref(),
            &if typed.trim().is_empty() { text.to_owned() } else { format!("{text}\n\n{typed}") },
        );
        // After a dialog has closed and given the focus back.
        set_timeout(move || focus(&area), std::time::Duration::from_millis(100));
    }
}

/// A key that is held down would allow one card after another.
fn allow_card(key: &KeyboardEvent) -> bool {
    find_in_page(".card .primary").filter(|_| !key.repeat()).inspect(|allow| allow.click()).is_some()
}

fn set_text(area: &HtmlTextAreaElement, text: &str) {
    area.set_value(text);
    drop(web_sys::Event::new("input").map(|input| area.dispatch_event(&input)));
}

impl Parts {
    fn restore(self, area: &HtmlTextAreaElement) {
        if let Some(draft) = recall(&self.draft_key.read_value()).filter(|_| area.value().is_empty()) {
            area.set_value(&draft);
        }
        // On a phone the keyboard would cover the conversation.
        let is_wide = document().document_element().is_some_and(|page| page.client_width() > 900);
        if is_wide && document().active_element().is_none_or(|it| matches!(it.tag_name().as_str(), "BODY" | "A")) {
            focus(area);
        }
    }

    fn on_input(self) {
        let text = self.text.get_untracked().map(|area| area.value()).unwrap_or_default();
        remember(&self.draft_key.read_value(), &text);
        self.completion.update();
        self.controls.keep_warm();
    }

    fn on_key(self, key: &KeyboardEvent) {
        let Some(area) = self.text.get_untracked().filter(|_| !is_composing(key)) else { return };
        let taken = self.completion.on_key(&key.key())
            || match key.key().as_str() {
                "Enter" if key.shift_key() => false,
                "Enter" if key.alt_key() => self.press("[value=queue]"),
                // With nothing typed, Ctrl/Cmd+Enter is for the open card.
                "Enter" if area.value().trim().is_empty() => !is_command(key) || allow_card(key),
                "Enter" => self.press(".send"),
                "Tab" if key.shift_key() => self.controls.next_level(),
                "ArrowUp" => self.history.step(&area, 1),
                "ArrowDown" => self.history.step(&area, -1),
                _ => false,
            };
        if taken {
            key.prevent_default();
        }
    }

    fn on_page_key(self, key: &KeyboardEvent) {
        let has_own_keys = closest(key, "dialog, .panel, .card, .queued, select").is_some();
        if key.default_prevented() || is_composing(key) || has_own_keys {
            return;
        }
        match key.key().as_str() {
            "Escape" if untrack(|| self.run.is_some_and(OpenRun::is_live)) => drop(self.press(".i-stop")),
            "Enter" if is_command(key) => {
                key.prevent_default();
                allow_card(key);
            }
            _ => {}
        }
    }

    fn press(self, button: &str) -> bool {
        self.form.get_untracked().and_then(|form| find(&form, button)).inspect(|button| button.click()).is_some()
    }

    fn on_submit(self, event: &SubmitEvent) {
        event.prevent_default();
        let Some((form, area)) = self.form.get_untracked().zip(self.text.get_untracked()) else { return };
        let (fields, frame) = (fields_of(&form, event.submitter()), self.frame);
        if event.submitter().is_some_and(|button| button.has_attribute("formaction")) {
            return frame.attempt(async move { forms::send(frame, "stop", fields.only(&["run"])).await });
        }
        if fields.text("text").trim().is_empty() || self.sending.get_untracked() {
            return focus(&area);
        }
        self.sending.set(true);
        frame.attempt(self.send(area, fields));
    }

    /// The text leaves the box only once the server has it.
    async fn send(self, area: HtmlTextAreaElement, fields: Fields) -> crate::api::Reply<()> {
        let (text, key) = (area.value(), self.draft_key.get_value());
        let sent = forms::send(self.frame, "send", fields).await;
        self.sending.try_set(false);
        sent?;
        let typed_since = area.value().strip_prefix(&text).map_or(area.value(), str::to_owned);
        area.set_value(&typed_since);
        remember(&key, &typed_since);
        self.history.add(text);
        self.images.clear();
        find_in_page(".to-end a:not([hidden])").inspect(|latest| latest.click());
        Ok(())
    }
}
