//! The conversation. Only a window of its rows is in the page, which slides as the user scrolls.

#[cfg(feature = "ssr")]
mod card;
mod feed;
#[cfg(feature = "ssr")]
mod row;
mod rows;
mod scroll;
#[cfg(feature = "ssr")]
mod step;

use belay_model::{Seq, Status, StepNumber};
#[cfg(feature = "ssr")]
pub use feed::read_page;
pub use feed::{Cursor, RowPage};
use leptos::html;
use leptos::prelude::*;
pub use scroll::place_in;
use serde::{Deserialize, Serialize};
#[cfg(feature = "ssr")]
pub use {
    row::{draft, outcome_mark},
    step::step_body,
};

use self::feed::{Feed, Threads};
use self::scroll::Scroller;
use crate::address::use_field;
use crate::live::{self, RunPush};
use crate::run::OpenRun;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowView {
    pub seq: Seq,
    pub rev: Seq,
    pub parent: Option<Seq>,
    /// For a step, its one line. The rest loads when it is opened.
    pub html: String,
    pub step: Option<StepNumber>,
    pub has_thread: bool,
    pub changed_files: bool,
    /// A rewind made the model forget the rows between that one and this.
    pub kept: Option<Seq>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CardView {
    pub id: String,
    pub html: String,
}

#[component]
pub fn Conversation(run: OpenRun, page: RowPage) -> impl IntoView {
    let (rev, at) = (page.rev, use_field("at"));
    let focus = RwSignal::new(if at.read_untracked().is_empty() { Vec::new() } else { page.focus.clone() });
    let threads = Threads { run, focus, feeds: StoredValue::default() };
    let feed = threads.add(None, page);
    let (element, draft) = (NodeRef::<html::Div>::new(), RwSignal::new(String::new()));
    let scroller = Scroller::new(element, threads, feed);

    let id = run.id();
    Effect::new(move |_| live::follow(run.id(), rev, move |push| _ = receive(push, threads, scroller, draft)));
    on_cleanup(move || live::unfollow(&id));
    Effect::watch(move || at.get(), move |at, _, _| at.parse().map(|seq| scroller.jump(Cursor::Around(seq))), false);

    let is_thinking = move || run.view.read().status == Status::Running && draft.read().is_empty();
    view! {
        <div class="conversation scroll" node_ref=element tabindex="0" role="region" aria-label="Conversation" on:scroll=move |_| scroller.on_scroll()>
            <div class="column rows" on:click=move |click| scroller.on_click(&click)>
                <Show when=move || feed.earlier.get()>
                    <a class="item quiet" href=move || format!("?at={}", feed.first())>"Earlier"</a>
                </Show>
                {rows::list(threads, feed)}
                <div class="draft" hidden=move || feed.later.get() inner_html=draft></div>
                <p class="working" hidden=move || feed.later.get() || !is_thinking()>"Working"</p>
            </div>
        </div>
        <div class="to-end">
            <a class="button i-down" href="?" hidden=move || scroller.following.get() on:click=move |click| {
                click.prevent_default();
                scroller.jump(Cursor::End);
            }>"Latest"</a>
        </div>
    }
}

/// `None` if the page has been left meanwhile.
fn receive(push: RunPush, threads: Threads, scroller: Scroller, draft: RwSignal<String>) -> Option<()> {
    let run = threads.run;
    if draft.try_with_untracked(|old| *old != push.draft)? {
        draft.set(push.draft);
    }
    if push.rows.iter().any(|row| row.step.is_some()) {
        run.steps_seen.update(|seen| *seen += 1);
    }
    if push.rows.iter().any(|row| row.changed_files) {
        run.checkpoints_seen.update(|seen| *seen += 1);
    }
    for row in push.rows {
        threads.feed(row.parent).inspect(|feed: &Feed| feed.apply(row.clone(), scroller.following.get_untracked()));
    }
    push.cards.into_iter().for_each(|cards| run.cards.set(cards));
    push.run.map(|view| run.view.set(view))
}
