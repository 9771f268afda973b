//! Cards, as forms. Each shows all that is asked for, without a click.

use belay_model::{Card, CardKind, Level, Question, RunId, subject, visible};
use leptos::prelude::*;

use super::row::tool_name;
use super::{CardView, step};
use crate::render::{code, diff, escape, hidden, html};
use crate::widgets::with_code;

impl CardView {
    pub fn new(run: &RunId, card: &Card, folder: &str) -> Self {
        let (title, body, buttons) = match card.kind {
            CardKind::Approval => (title(card, folder), request(card), approvals(card)),
            CardKind::Question => {
                let questions = card.questions().into_iter().enumerate().map(question).collect_view().into_any();
                ("Claude has a question".to_owned(), questions, answer_or_skip())
            }
            CardKind::Plan => {
                ("Claude proposes a plan".to_owned(), raw(step::input(&card.tool, &card.input)), approve_plan())
            }
        };
        let reason = (card.kind == CardKind::Approval)
            .then(|| view! { <p class="muted">{with_code(&visible(&card.reason))}</p> });
        let view = view! {
            <form class="card" method="post" action="/ui/form/answer" aria-label=title.clone()>
                {hidden("run", run)}{hidden("card", &card.id)}
                <h2>{title.clone()}{card.agent_id.as_ref().map(|_| view! { <small class="tag">"sub-agent"</small> })}</h2>
                {reason}
                <div class="asked" tabindex="0">{body}</div>
                <p class="form-problem" role="alert"></p>
                {buttons}
            </form>
        };
        Self { id: card.id.clone(), html: html(view) }
    }
}

fn raw(html: String) -> AnyView {
    view! { <div inner_html=html></div> }.into_any()
}

fn title(card: &Card, folder: &str) -> String {
    let about = visible(&subject(&card.input, folder)).into_owned();
    match card.tool.as_str() {
        _ if card.input["dangerouslyDisableSandbox"] == true => "Run this command outside the sandbox?".to_owned(),
        "Bash" | "Monitor" | "PowerShell" => "Run this command?".to_owned(),
        "SkillShell" => "Let a skill run this command?".to_owned(),
        "SandboxNetworkAccess" => format!("Let a command connect to {about}?"),
        tool @ ("Read" | "Edit" | "Write") => format!("{tool} {about}?"),
        tool => format!("Use {}?", tool_name(tool)),
    }
}

fn request(card: &Card) -> AnyView {
    match (card.input["command"].as_str().filter(|_| !card.tool.starts_with("mcp__")), card.input["file_path"].as_str()) {
        (Some(command), _) => view! {
            // The parser drops a line end at the very start of a text box.
            <textarea class="mono" name="command" rows=command.lines().count().max(1) readonly=!card.editable spellcheck="false" aria-label="Command" inner_html=format!("\n{}", escape(command))></textarea>
        }
        .into_any(),
        (_, Some(path)) if !card.diff.is_empty() => raw(diff::whole(path, &card.diff)),
        _ if matches!(card.tool.as_str(), "Read" | "SandboxNetworkAccess") => ().into_any(),
        _ => raw(code::block("json", &format!("{:#}", card.input))),
    }
}

fn approvals(card: &Card) -> AnyView {
    let rule = |rule: &String| view! { <input class="mono" name="rule" value=rule.clone() spellcheck="false" aria-label="Rule" data-enter="[value=run]" /> };
    let wider = (!card.rules.is_empty()).then(|| {
        view! {
            <div class="buttons wider">
                <div class="rules grow">{card.rules.iter().map(rule).collect_view()}</div>
                <button class="small" name="choice" value="run">"Allow for this run"</button>
                <button class="small" name="choice" value="always">"Always allow here"</button>
            </div>
        }
    });
    view! {
        <div class="buttons">
            <button class="primary" name="choice" value="allow" title="Ctrl+Enter">"Allow"</button>
            {card.sandboxed.then(|| view! { <button name="choice" value="outside">"Allow outside the sandbox"</button> })}
            {refusal("Deny", "Or tell Claude what to do instead")}
        </div>
        {wider}
    }
    .into_any()
}

/// A text area, since Enter in an input would press Allow on a page without the WASM.
fn refusal(label: &'static str, hint: &'static str) -> AnyView {
    view! {
        <textarea class="grow" name="message" rows="1" placeholder=hint aria-label=hint data-enter="[value=deny]"></textarea>
        <button name="choice" value="deny">{label}</button>
    }
    .into_any()
}

fn question((index, question): (usize, Question)) -> AnyView {
    let kind = if question.multi_select { "checkbox" } else { "radio" };
    let option = |choice: belay_model::Choice| {
        view! {
            <label class="check">
                <input type=kind name=format!("option-{index}") value=choice.label.clone() />
                <strong>{choice.label.clone()}</strong><span class="muted">{choice.description}</span>
            </label>
            {choice.preview.map(|preview| view! { <div class="code"><pre tabindex="0">{preview}</pre></div> })}
        }
    };
    view! {
        <fieldset>
            <legend>{question.question}</legend>
            {question.options.into_iter().map(option).collect_view()}
            <input name=format!("other-{index}") placeholder="Or your own answer" aria-label="Your own answer" data-enter=".primary" />
        </fieldset>
    }
    .into_any()
}

fn answer_or_skip() -> AnyView {
    view! { <div class="buttons"><button class="primary" name="choice" value="allow">"Answer"</button><button name="choice" value="deny">"Skip"</button></div> }
        .into_any()
}

fn approve_plan() -> AnyView {
    let level = |level: Level| view! { <option value=level.to_string()>{format!("at level {level}")}</option> };
    view! {
        <div class="buttons">
            <button class="primary" name="choice" value="allow">"Carry it out"</button>
            <select name="mode" aria-label="Level for the work">{[Level::Edit, Level::Auto, Level::Review].map(level)}</select>
            {refusal("Send back", "Or say what should change")}
        </div>
    }
    .into_any()
}
