//! The rows of a thread in the page. A step opens to its details, and a sub-agent's to its own thread.

use belay_model::{Seq, StepNumber};
use leptos::prelude::*;
use web_sys::Element;

use super::feed::{Cursor, Feed, Threads};
use super::{RowPage, RowView};
use crate::address::Fields;
use crate::browser::closest;
use crate::fragment::{Part, fragment};
use crate::frame::use_frame;

pub fn list(threads: Threads, feed: Feed) -> AnyView {
    let forgotten = Memo::new(move |_| forgotten(feed));
    let row = move |(seq, row): (Seq, ArcRwSignal<RowView>)| {
        let (row, step) = (RwSignal::from(row.clone()), row.read_untracked().step);
        let content = match step {
            Some(step) => view! { <Step threads=threads row=row step=step /> }.into_any(),
            None => view! { <div inner_html=move || row.read().html.clone()></div> }.into_any(),
        };
        let is_forgotten = move || forgotten.read().iter().any(|rows| rows.contains(&seq));
        view! { <div class="row" data-seq=seq class:focus=move || threads.focus.read().first() == Some(&seq) class:forgotten=is_forgotten>{content}</div> }
    };
    view! { <For each=move || feed.rows.get() key=|(seq, _)| *seq children=row /> }.into_any()
}

/// From the end backwards, since a rewind that was itself rewound no longer counts.
fn forgotten(feed: Feed) -> Vec<std::ops::Range<Seq>> {
    let mut ranges: Vec<std::ops::Range<Seq>> = Vec::new();
    for (seq, row) in feed.rows.read().iter().rev() {
        let counts = ranges.last().is_none_or(|last| *seq < last.start);
        ranges.extend(row.read_untracked().kept.filter(|_| counts).map(|kept| kept + 1..*seq));
    }
    ranges
}

#[component]
fn Step(threads: Threads, row: RwSignal<RowView>, step: StepNumber) -> impl IntoView {
    let (frame, seq, has_thread) = (use_frame(), row.read_untracked().seq, row.read_untracked().has_thread);
    let (open, whole, body) = (RwSignal::new(false), RwSignal::new(false), RwSignal::new(String::new()));
    Effect::new(move |_| threads.focus.read().contains(&seq).then(|| open.set(true)));
    Effect::new(move |_| {
        if open.get() {
            let rev = row.read().rev;
            let fields = threads.run.fields(Fields::default().with("step", step).with("whole", whole.get()));
            frame.attempt(async move {
                let html = fragment(Part::Step, fields).await?;
                row.try_with_untracked(|row| row.rev == rev)
                    .filter(|current| *current)
                    .inspect(|_| body.set(html.clone()));
                Ok(())
            });
        }
    });
    let toggle = move |event: web_sys::Event| open.set(event_target::<Element>(&event).has_attribute("open"));
    view! {
        <details class="step" open=move || open.get() on:toggle=toggle>
            <summary inner_html=move || row.read().html.clone()></summary>
            {move || (has_thread && open.get()).then(|| untrack(|| thread(threads, seq)))}
            <div class="step-body" inner_html=body on:click=move |click| _ = closest(&click, ".whole").map(|_| whole.set(true))></div>
        </details>
    }
}

fn thread(threads: Threads, parent: Seq) -> AnyView {
    let (frame, feed) = (use_frame(), threads.add(Some(parent), RowPage::default()));
    let load = move |cursor| {
        frame.attempt(async move { feed.read(threads.run.id(), cursor).await.map(|page| feed.take(cursor, page)) })
    };
    let focus = threads
        .focus
        .with_untracked(|focus| focus.first().copied().filter(|it| *it != parent && focus.contains(&parent)));
    load(focus.map_or(Cursor::End, Cursor::Around));
    view! {
        <div class="thread">
            <button class="item quiet" hidden=move || !feed.earlier.get() on:click=move |_| load(Cursor::Before(feed.first()))>"Earlier"</button>
            {list(threads, feed)}
            <button class="item quiet" hidden=move || !feed.later.get() on:click=move |_| load(Cursor::After(feed.last()))>"Later"</button>
        </div>
    }
    .into_any()
}
