//! The Timeline panel: each step, how long it took and who allowed it.

use std::collections::BTreeSet;

use belay_model::{Entry, Outcome, Result, Row, RowQuery, Run, Step, Verdict, duration_text, subject, visible};
use leptos::prelude::*;

use crate::Backend;
use crate::address::Fields;
use crate::conversation::outcome_mark;
use crate::render::{hidden, local_time};
use crate::widgets::empty;

const SHOWN: usize = 200;
const BATCH: u32 = 1000;
const DECISIONS: [(&str, &str); 4] =
    [("allow", "Allowed"), ("deny", "Denied"), ("user", "Decided by you"), ("error", "Failed")];

pub async fn timeline(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let run = backend.run(&fields.text("run")).await?;
    let query = fields.clone().with("run", "").with("panel", "timeline");
    let (mut rows, mut tools, mut before) = (Vec::new(), BTreeSet::new(), fields.parsed("before"));
    let shows_all = ["decision", "tool", "path"].iter().all(|filter| fields.get(filter).is_none());
    while rows.len() <= SHOWN {
        let batch = backend
            .rows_of_kind(&run.id, &["step", "rewind"], RowQuery { before, after: None, limit: Some(BATCH) })
            .await?;
        let Some(first) = batch.first() else { break };
        before = Some(first.seq);
        tools.extend(batch.iter().filter_map(|row| Some(step_of(row)?.tool.clone())));
        rows.extend(
            batch.into_iter().rev().filter(|row| step_of(row).map_or(shows_all, |step| passes(step, fields, &run))),
        );
    }
    if tools.is_empty() {
        return Ok(empty("No steps yet", "Each tool call appears here before it runs, with who allowed it."));
    }
    let earlier = (rows.len() > SHOWN).then(|| query.clone().with("before", rows[SHOWN - 1].seq).href());
    rows.truncate(SHOWN);
    Ok(view! {
        {filters(&query.clone().with("before", ""), &tools)}
        {earlier.map(|href| view! { <a class="item quiet" href=href>"Earlier steps"</a> })}
        {rows.is_empty().then(|| empty("No step matches", "Loosen a filter above."))}
        <ol class="timeline">{rows.iter().rev().filter_map(|row| line(row, &run, &query)).collect_view()}</ol>
    }
    .into_any())
}

fn step_of(row: &Row) -> Option<&Step> {
    if let Entry::Step(step) = &row.entry { Some(step) } else { None }
}

fn passes(step: &Step, filter: &Fields, run: &Run) -> bool {
    let decided = match filter.get("decision") {
        Some("allow") => step.decision == Some(Verdict::Allow),
        Some("deny") => step.outcome == Some(Outcome::Denied),
        Some("user") => step.decided_by == Some(belay_model::DecidedBy::User),
        Some("error") => step.outcome == Some(Outcome::Error),
        _ => true,
    };
    let named = step.input.get("file_path").map(|_| subject(&step.input, run.folder()));
    let touches = |path: &str| {
        step.files_changed.iter().map(String::as_str).chain(named.as_deref()).any(|file| file.contains(path))
    };
    decided && filter.get("tool").is_none_or(|tool| tool == step.tool) && filter.get("path").is_none_or(touches)
}

fn filters(query: &Fields, tools: &BTreeSet<String>) -> AnyView {
    let chip = |name: &str, value: &str, label: &str| {
        let on = query.get(name) == Some(value);
        view! { <a class="chip" aria-current=on.then_some("true") href=query.clone().with(name, if on { "" } else { value }).href()>{label.to_owned()}</a> }
    };
    view! {
        <div class="filters">
            {DECISIONS.map(|(value, label)| chip("decision", value, label))}
            {tools.iter().map(|tool| chip("tool", tool, tool)).collect_view()}
            <form>
                {["panel", "tool", "decision"].map(|name| hidden(name, query.text(name)))}
                <input type="search" name="path" value=query.text("path") placeholder="Filter by file" aria-label="Filter by file" />
            </form>
        </div>
    }
    .into_any()
}

fn line(row: &Row, run: &Run, query: &Fields) -> Option<AnyView> {
    let href = query.clone().with("at", row.seq).href();
    if let Entry::Rewind(rewind) = &row.entry {
        let view = view! {
            <li>
                <a class="item i-undo" href=href><small>{rewind.step}</small><span>{visible(&rewind.summary()).into_owned()}</span></a>
                <p>{local_time(row.at, "%H:%M:%S")}" · by you"</p>
            </li>
        };
        return Some(view.into_any());
    }
    let step = step_of(row)?;
    let about = |input| visible(&subject(input, run.folder())).chars().take(300).collect::<String>();
    let when = step.decided_at.unwrap_or(row.at);
    let facts = [Some(local_time(when, "%H:%M:%S")), Some(step.decided()), step.duration_ms.map(duration_text)];
    let changes = crate::address::link(&[("panel", &"changes"), ("step", &step.step)]);
    let view = view! {
        <li>
            <a class="item" href=href>
                {outcome_mark(step.outcome)}<small>{step.step}</small><strong>{step.tool.clone()}</strong><code class="clip">{about(&step.input)}</code>
            </a>
            {step.requested_input.as_ref().map(|asked| view! { <p>"Claude asked for "<code>{about(asked)}</code></p> })}
            <p title=step.reason.clone()>{facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")}</p>
            {(!step.files_changed.is_empty()).then(|| view! { <p class="clip"><a href=changes>{step.files_changed[..step.files_changed.len().min(8)].join(", ")}</a></p> })}
        </li>
    };
    Some(view.into_any())
}
