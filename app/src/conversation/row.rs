//! Each kind of row, as HTML.

use belay_model::{
    DecidedBy, Draft, Entry, Outcome, Rewind, Row, Seq, Step, TurnResult, counted, dollars, duration_text, short_count,
    subject, visible,
};
use leptos::prelude::*;

use super::RowView;
use crate::address::link;
use crate::render::{html, markdown};
use crate::widgets::with_code;

/// A row can be megabytes long. The export has all of it.
const LONGEST_TEXT: usize = 100_000;
const LONGEST_SUBJECT: usize = 240;

impl RowView {
    pub fn new(row: &Row, folder: &str) -> Self {
        let (step, rewind) = match &row.entry {
            Entry::Step(step) => (Some(step), None),
            Entry::Rewind(rewind) => (None, Some(rewind)),
            _ => (None, None),
        };
        let view = match &row.entry {
            Entry::Prompt { text, images } => prompt(row.parent.is_none().then_some(row.seq), &cut(text), *images),
            Entry::Reply { text } => reply(&cut(text)),
            Entry::Thinking { text } => thinking(&cut(text)),
            Entry::Step(step) => step_line(step, folder),
            Entry::Notice { tone, text } => {
                view! { <p class=format!("notice {tone}")>{with_code(&visible(&cut(text)))}</p> }.into_any()
            }
            Entry::Result(result) => turn_end(result),
            Entry::Rewind(rewind) => rewound(rewind),
        };
        Self {
            seq: row.seq,
            rev: row.rev,
            parent: row.parent,
            html: html(view),
            step: step.map(|step| step.step),
            has_thread: row.entry.starts_agent(),
            changed_files: rewind.is_some() || !row.entry.files_changed().is_empty(),
            kept: rewind.and_then(|rewind| rewind.kept),
        }
    }
}

pub fn draft(draft: &Draft) -> String {
    let text = &draft.text;
    if !draft.thinking {
        return html(reply(&cut(text)));
    }
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_SUBJECT))..];
    html(view! { <p class="working">"Thinking"</p><p class="thought">{tail.to_owned()}</p> })
}

fn cut(text: &str) -> String {
    match text.floor_char_boundary(LONGEST_TEXT) {
        end if end == text.len() => text.to_owned(),
        end => format!(
            "{}\n\n… and {} more bytes, which the export holds.",
            &text[..end],
            short_count((text.len() - end) as u64)
        ),
    }
}

/// `seq` is given for a prompt that the user can send again.
fn prompt(seq: Option<Seq>, text: &str, images: usize) -> AnyView {
    let edit = seq.map(|seq| {
        let (href, label) = (link(&[("dialog", &"rewind"), ("before", &seq)]), "Edit and send again");
        view! { <a class="icon-button i-pencil" href=href aria-label=label title=label></a> }
    });
    let images = (images > 0).then(|| view! { <span class="chip i-image">{counted(images, "image")}</span> });
    view! { <div class="prompt"><div class="typed" tabindex="0" inner_html=markdown::typed_to_html(text)></div>{images}{edit}</div> }.into_any()
}

fn reply(text: &str) -> AnyView {
    view! { <div class="reply prose" inner_html=markdown::to_html(text)></div> }.into_any()
}

fn thinking(text: &str) -> AnyView {
    let start: String = text.trim().chars().take(LONGEST_SUBJECT).collect();
    view! {
        <details class="step thinking">
            <summary><span class="mark i-spark"></span><strong>"Thinking"</strong><span class="clip muted">{start}</span></summary>
            <div class="step-body prose thought" inner_html=markdown::to_html(text)></div>
        </details>
    }
    .into_any()
}

pub fn outcome_mark(outcome: Option<Outcome>) -> AnyView {
    let (class, label) = match outcome {
        Some(Outcome::Ok) => ("mark i-check good", "done"),
        Some(Outcome::Error) => ("mark i-x bad", "failed"),
        Some(Outcome::Denied) => ("mark i-ban warning", "denied"),
        Some(Outcome::Unknown) => ("mark i-help warning", "outcome unknown"),
        None => ("mark i-spinner", "in progress"),
    };
    view! { <span class=class role="img" aria-label=label title=label></span> }.into_any()
}

fn step_line(step: &Step, folder: &str) -> AnyView {
    let about: String = visible(&subject(&step.input, folder)).chars().take(LONGEST_SUBJECT).collect();
    let is_code = matches!(
        belay_model::subject_field(&step.input),
        Some("command" | "file_path" | "notebook_path" | "pattern" | "url" | "host")
    );
    let tag = match (step.outcome, step.decided_by) {
        (None, None) => Some("waiting for you"),
        (Some(Outcome::Denied), _) => Some("denied"),
        _ if step.input["dangerouslyDisableSandbox"] == true => Some("outside the sandbox"),
        _ if step.requested_input.is_some() => Some("edited"),
        (_, Some(DecidedBy::User)) if step.tool == "AskUserQuestion" => Some("answered"),
        (_, Some(DecidedBy::User)) => Some("approved"),
        _ => None,
    };
    let files = (!step.files_changed.is_empty())
        .then(|| view! { <small class="files">{counted(step.files_changed.len(), "file")}</small> });
    view! {
        {outcome_mark(step.outcome)}
        <strong>{tool_name(&step.tool)}</strong>
        <span class="clip" class:mono=is_code>{about}</span>
        {tag.map(|tag| view! { <small class="tag">{tag}</small> })}
        {files}
        {step.duration_ms.filter(|ms| *ms >= 500).map(|ms| view! { <small>{duration_text(ms)}</small> })}
    }
    .into_any()
}

pub fn tool_name(tool: &str) -> String {
    match tool {
        "SandboxNetworkAccess" => "Connect".to_owned(),
        "SkillShell" => "Skill command".to_owned(),
        "AskUserQuestion" => "Question".to_owned(),
        "ExitPlanMode" => "Plan".to_owned(),
        "TaskCreate" | "TaskUpdate" => "Task".to_owned(),
        _ => visible(tool.strip_prefix("mcp__").unwrap_or(tool)).replacen("__", " · ", 1),
    }
}

fn turn_end(result: &TurnResult) -> AnyView {
    let failure = result.is_error.then(|| {
        view! { <div class="problem"><strong>"The turn failed."</strong>" "<span>{cut(&result.text)}</span>" "<span>"Send a message to try again."</span></div> }
    });
    let facts = format!(
        "{} · {} tokens · {}",
        duration_text(result.duration_ms),
        short_count(result.usage.total()),
        dollars(result.cost_usd)
    );
    let changes = result.steps.map(|(first, last)| {
        view! { <a href=link(&[("panel", &"changes"), ("step", &format!("{first}-{last}"))])>"This turn's changes"</a> }
    });
    view! { {failure}<p class="turn-end"><span>{facts}</span>{changes}</p> }.into_any()
}

fn rewound(rewind: &Rewind) -> AnyView {
    let files = link(&[("panel", &"changes"), ("step", &rewind.step)]);
    let undo = match rewind.to {
        Some(_) => link(&[("dialog", &"rewind"), ("to", &(rewind.step - 1))]),
        None => link(&[("dialog", &"undo-revert"), ("revert", &rewind.step), ("path", &rewind.files_changed.concat())]),
    };
    view! {
        <p class="notice rewound i-undo">
            <span>{rewind.summary()}</span>
            <a href=files>{counted(rewind.files_changed.len(), "file")}</a>
            <a href=undo>"Undo"</a>
        </p>
    }
    .into_any()
}
