//! Getting the user's attention: a count in the tab's title, and notifications if they ask for them.

use std::time::Duration;

use belay_model::{RunSummary, Status};
use leptos::prelude::*;
use web_sys::{Notification, NotificationOptions, NotificationPermission};

use super::{Frame, use_frame};
use crate::browser::{callback, property, recall, remember};

const KEY: &str = "notify";
const MINUTE: Duration = Duration::from_secs(60);

pub fn watch(frame: Frame) {
    Effect::new(move |_| {
        let waiting = frame.overview.read().runs.iter().filter(|run| run.status == Status::Waiting).count();
        let count = if waiting > 0 { format!("({waiting}) ") } else { String::new() };
        let title = format!("{} · Belay", frame.place.read().1);
        document().set_title(&(count + title.trim_start_matches(" · ")));
    });
    Effect::new(move |before: Option<Vec<RunSummary>>| {
        let runs = frame.overview.read().runs.clone();
        let was = |run: &RunSummary| Some(before.as_ref()?.iter().find(|it| it.id == run.id).map(|it| it.status));
        for run in &runs {
            match (was(run), run.status) {
                (Some(None | Some(Status::Running)), Status::Waiting) => notify(frame, run, "Needs you"),
                (Some(Some(Status::Running | Status::Waiting)), Status::Done) => notify(frame, run, "Done"),
                (Some(Some(Status::Running | Status::Waiting)), Status::Failed | Status::Interrupted) => {
                    notify(frame, run, "Failed")
                }
                _ => {}
            }
        }
        runs
    });
    // Ages go on growing while nothing is pushed.
    Effect::new(move |_| {
        set_interval(move || frame.overview.update(|it| it.now.0 += MINUTE.as_millis() as i64), MINUTE)
    });
}

fn notify(frame: Frame, run: &RunSummary, news: &str) {
    let href = format!("/run/{}", run.id);
    let is_watched = document().has_focus() == Ok(true) && window().location().pathname().as_ref() == Ok(&href);
    if is_watched || !is_on() {
        return;
    }
    let options = NotificationOptions::new();
    options.set_body(&run.title);
    // With one tag, several tabs show one notification.
    options.set_tag(&format!("{href} {news}"));
    if let Ok(notification) = Notification::new_with_options(news, &options) {
        notification.set_onclick(Some(&callback(move |_| {
            drop(window().focus());
            frame.go(href.clone());
        })));
    }
}

fn is_offered() -> bool {
    !property(&window(), "Notification").is_undefined()
}

fn is_on() -> bool {
    recall(KEY).is_some() && is_offered() && Notification::permission() == NotificationPermission::Granted
}

#[component]
pub fn NotifySwitch() -> impl IntoView {
    let (frame, on) = (use_frame(), RwSignal::new(false));
    Effect::new(move |_| on.set(is_on()));
    let switch = move |event| {
        let wanted = event_target_checked(&event);
        remember(KEY, if wanted { "yes" } else { "" });
        frame.attempt(async move {
            if let Some(asking) = (wanted && is_offered()).then(Notification::request_permission).and_then(Result::ok) {
                drop(wasm_bindgen_futures::JsFuture::from(asking).await);
            }
            on.set(is_on());
            let hint = "allow them in the site's settings; they need localhost or HTTPS";
            if wanted == is_on() {
                Ok(())
            } else {
                Err(belay_model::Problem::unavailable("the browser refuses notifications", hint).into())
            }
        });
    };
    view! {
        <h2>"Notifications"</h2>
        <label class="check"><input type="checkbox" prop:checked=move || on.get() on:change=switch />"Notify me in this browser when a card opens or a run ends"</label>
    }
}
