//! Comments on ranges of lines, which go to the agent together, with their code.

use std::collections::HashMap;

use belay_model::{RunId, counted};
use leptos::html;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use web_sys::{Element, MouseEvent};

use crate::address::Fields;
use crate::browser::{closest, find, find_in_page, focus, is_composing, recall, remember};
use crate::frame::{Frame, use_frame};
use crate::run::OpenRun;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Comment {
    /// Such as `src/main.rs:3-7`.
    place: String,
    /// The lines, as in a patch.
    code: String,
    text: String,
}

/// Each run's comments that have not been sent.
#[derive(Clone, Copy, Default)]
pub struct Comments(RwSignal<HashMap<RunId, Vec<Comment>>>);

impl Comments {
    /// The browser keeps them across a reload.
    fn change(self, run: RunId, change: impl FnOnce(&mut Vec<Comment>)) {
        let (key, mut all) = (format!("comments {run}"), self.0.write());
        let kept = || recall(&key).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        let comments = all.entry(run).or_insert_with(kept);
        change(comments);
        remember(&key, &serde_json::to_string(comments).ok().filter(|_| !comments.is_empty()).unwrap_or_default());
    }
}

#[derive(Clone, Copy)]
pub struct Review {
    frame: Frame,
    run: OpenRun,
    all: Comments,
    writing: RwSignal<Option<Comment>>,
    area: NodeRef<html::Textarea>,
}

impl Review {
    pub fn new(run: OpenRun) -> Self {
        let all: Comments = expect_context();
        Effect::new(move |_| all.change(run.id(), |_| {}));
        Self { frame: use_frame(), run, all, writing: RwSignal::new(None), area: NodeRef::new() }
    }

    /// A click on a line's number picks it, and with Shift the range up to it. A hunk's button picks the hunk.
    pub fn on_click(self, click: &MouseEvent) {
        let Some(hunk) = closest(click, ".n, .comment").and_then(|it| it.closest(".hunk").ok()?) else { return };
        let lines = std::iter::successors(hunk.first_element_child(), Element::next_element_sibling);
        let lines: Vec<_> = lines.filter(|line| line.matches(".line:not(.left)") == Ok(true)).collect();
        let clicked = closest(click, ".line")
            .and_then(|it| if it.class_name().contains("left") { it.next_element_sibling() } else { Some(it) });
        let is_end = |line: &Element| match &clicked {
            Some(clicked) => line == clicked || (click.shift_key() && line.has_attribute("data-picked")),
            None => !line.class_name().contains("same"),
        };
        let Some((first, last)) = lines.iter().position(is_end).zip(lines.iter().rposition(is_end)) else { return };
        unpick();
        lines[first..=last].iter().for_each(|line| drop(line.set_attribute("data-picked", "")));
        let path =
            hunk.closest(".file").ok().flatten().and_then(|file| file.get_attribute("data-path")).unwrap_or_default();
        self.writing.set(Some(describe(&path, &lines[first..=last])));
        request_animation_frame(move || drop(self.area.try_get_untracked().flatten().inspect(|area| focus(area))));
    }

    fn comments(self) -> Vec<Comment> {
        self.all.0.read().get(&self.run.id()).cloned().unwrap_or_default()
    }

    fn change(self, change: impl FnOnce(&mut Vec<Comment>)) {
        self.all.change(self.run.id(), change);
    }

    fn finish(self, keep: bool) {
        let Some((area, comment)) = self.area.get_untracked().zip(self.writing.get_untracked()) else { return };
        let text = area.value().trim().to_owned();
        self.change(|all| all.extend((keep && !text.is_empty()).then_some(Comment { text, ..comment })));
        area.set_value("");
        self.writing.set(None);
        unpick();
    }

    fn send(self) {
        let (id, comments) = (self.run.id(), untrack(|| self.comments()));
        let text: String = comments.iter().map(Comment::to_markdown).collect();
        let fields = Fields::default()
            .with("text", format!("Please address these review comments.\n{text}"))
            .with("when", "queue");
        let fields = self.run.fields(fields);
        self.frame.attempt(async move {
            crate::forms::send(self.frame, "send", fields).await?;
            self.all.change(id, |all| all.retain(|comment| !comments.contains(comment)));
            Ok(())
        });
    }

    pub fn view(self) -> AnyView {
        let on_key = move |key: web_sys::KeyboardEvent| {
            if !is_composing(&key) && !key.shift_key() && matches!(key.key().as_str(), "Enter" | "Escape") {
                key.prevent_default();
                self.finish(key.key() == "Enter");
            }
        };
        let listed = move |(index, comment): (usize, Comment)| {
            view! {
                <li class="inline">
                    <code>{comment.place}</code><span class="grow clip">{comment.text}</span>
                    <button class="icon-button i-x" aria-label="Remove the comment" on:click=move |_| self.change(|all| drop(all.remove(index)))></button>
                </li>
            }
        };
        let is_writing = move || self.writing.read().is_some();
        view! {
            <section class="review" aria-label="Review" hidden=move || !is_writing() && self.comments().is_empty()>
                <ul>{move || self.comments().into_iter().enumerate().map(listed).collect_view()}</ul>
                <div hidden=move || !is_writing()>
                    <p class="muted"><code>{move || self.writing.get().map(|it| it.place)}</code>" Shift-click a line number to extend."</p>
                    <textarea node_ref=self.area rows="2" aria-label="Comment" placeholder="What should change here?" on:keydown=on_key></textarea>
                    <div class="buttons">
                        <button class="primary" on:click=move |_| self.finish(true)>"Add comment"</button>
                        <button on:click=move |_| self.finish(false)>"Cancel"</button>
                    </div>
                </div>
                <button class="primary" hidden=is_writing on:click=move |_| self.send()>{move || format!("Send {}", counted(self.comments().len(), "comment"))}</button>
            </section>
        }
        .into_any()
    }
}

impl Comment {
    fn to_markdown(&self) -> String {
        let longest = self.code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        format!("\n{}\n{fence}diff\n{}{fence}\n{}\n", self.place, self.code, self.text)
    }
}

fn describe(path: &str, lines: &[Element]) -> Comment {
    let is = |line: &Element, class: &str| line.class_name().ends_with(class);
    let code = lines.iter().map(|line| {
        let sign = if is(line, "old") {
            '-'
        } else if is(line, "new") {
            '+'
        } else {
            ' '
        };
        format!("{sign}{}\n", find(line, "code").and_then(|code| code.text_content()).unwrap_or_default())
    });
    // Removed lines have numbers of the old file, which count only if there are no others.
    let all_removed = lines.iter().all(|line| is(line, "old"));
    let numbered = lines.iter().filter(|line| all_removed || !is(line, "old"));
    let mut numbers = numbered.filter_map(|line| line.first_element_child()?.get_attribute("data-line"));
    let range = [numbers.next(), numbers.next_back()].into_iter().flatten().collect::<Vec<_>>().join("-");
    Comment { place: format!("{path}:{range}"), code: code.collect(), text: String::new() }
}

fn unpick() {
    while let Some(line) = find_in_page("[data-picked]") {
        drop(line.remove_attribute("data-picked"));
    }
}
