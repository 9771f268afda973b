//! A step, opened: a view that fits its tool, its output, and who decided.

use belay_model::{
    Entry, Outcome, Result, RowQuery, Run, Seq, Span, Step, counted, short_count, subject, subject_field,
};
use leptos::prelude::*;
use serde_json::Value;

use crate::Backend;
use crate::address::{Fields, link};
use crate::render::{ansi, code, diff, escape, local_time, markdown, off_thread};
use crate::widgets::with_code;

/// The most output that a page takes. The rest is a link to the plain text.
const MOST_SHOWN: usize = 256 * 1024;
const MOST_DIFF_LINES: usize = 400;

pub async fn step_body(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let run = backend.run(&fields.text("run")).await?;
    let row = backend.step(&run.id, fields.parsed("step").unwrap_or(0)).await?;
    let Entry::Step(mut step) = row.entry else { return Ok(().into_any()) };
    if step.starts_agent() && ends_thread(backend, &run, row.seq, &step.output).await? {
        (step.output, step.output_bytes) = Default::default();
    }
    let is_whole = fields.parsed("whole") == Some(true);
    if is_whole {
        step.output = backend.output(&run.id, step.step).await?;
        step.output.truncate(step.output.floor_char_boundary(MOST_SHOWN));
    }
    let edited = step.files_changed.first().filter(|_| step.input["file_path"].is_string());
    let hunks = match edited {
        Some(path) => backend.hunks(&run.id, Span::step(step.step), path).await.unwrap_or_default(),
        None => Vec::new(),
    };
    let rest = (step.output.len() < step.output_bytes).then(|| rest_of_output(&run, &step, is_whole));
    let footer = footer(&step, &run);
    let html = off_thread(move || match hunks.as_slice() {
        [] => input(&step.tool, &step.input) + &output(&step),
        hunks => {
            let lines = diff::to_html(&step.files_changed[0], hunks, 0..MOST_DIFF_LINES, &Default::default());
            format!("<div class=\"diff\">{lines}</div>")
        }
    });
    Ok(view! { <div inner_html=html.await?></div>{rest}{footer} }.into_any())
}

/// A sub-agent's report is usually its last reply, which its thread shows.
async fn ends_thread(backend: &Backend, run: &Run, parent: Seq, report: &str) -> Result<bool> {
    let last = backend.thread(&run.id, Some(parent), RowQuery { limit: Some(1), ..RowQuery::default() }).await?.pop();
    Ok(matches!(last.map(|row| row.entry), Some(Entry::Reply { text }) if text.starts_with(report)))
}

/// All that a call asks for, as HTML.
pub fn input(tool: &str, input: &Value) -> String {
    let field = |name: &str| input[name].as_str();
    let path = field("file_path").unwrap_or_default();
    let prose = |text: &str| format!("<div class=\"prose\">{}</div>", markdown::to_html(text));
    match tool {
        "Bash" | "Monitor" | "SkillShell" | "Verify" => code::block("sh", field("command").unwrap_or_default()),
        "Write" => code::block(path, field("content").unwrap_or_default()),
        "Edit" => ["old_string", "new_string"].map(|side| code::block(path, field(side).unwrap_or_default())).concat(),
        "Agent" | "Task" => {
            format!(
                "<details class=\"strip\"><summary>Its instructions</summary>{}</details>",
                prose(field("prompt").unwrap_or_default())
            )
        }
        "ExitPlanMode" => prose(field("plan").unwrap_or_default()),
        "Read" | "AskUserQuestion" | "TaskCreate" | "TaskUpdate" => String::new(),
        _ if input.as_object().is_some_and(|fields| fields.len() <= usize::from(subject_field(input).is_some())) => {
            String::new()
        }
        _ => code::block("json", &format!("{input:#}")),
    }
}

fn output(step: &Step) -> String {
    let path = step.input["file_path"].as_str().unwrap_or_default();
    match (step.tool.as_str(), step.outcome) {
        _ if step.output.trim().is_empty() => String::new(),
        ("Agent" | "Task" | "WebFetch" | "WebSearch", Some(Outcome::Ok)) => {
            format!("<div class=\"prose\">{}</div>", markdown::to_html(&step.output))
        }
        ("Read", Some(Outcome::Ok)) => {
            // The CLI puts a number and a tab before each line.
            let lines = step.output.lines().map(|line| line.split_once('\t').map_or(line, |(_, code)| code));
            code::block(path, &lines.collect::<Vec<_>>().join("\n"))
        }
        ("AskUserQuestion", _) => format!("<p>{}</p>", escape(&step.output)),
        _ => format!("<div class=\"output\">{}</div>", code::framed(&ansi::to_html(&step.output))),
    }
}

fn rest_of_output(run: &Run, step: &Step, is_whole: bool) -> AnyView {
    let size = format!("{}B", short_count(step.output_bytes as u64));
    if is_whole {
        let href = format!("/api/run/{}/steps/{}/output", run.id, step.step);
        return view! { <a class="button small" href=href target="_blank">"Open all "{size}" as text"</a> }.into_any();
    }
    view! { <button class="small whole">"Show all "{size}</button> }.into_any()
}

fn footer(step: &Step, run: &Run) -> AnyView {
    let when = step.decided_at.map(|at| format!(" at {}", local_time(at, "%H:%M:%S"))).unwrap_or_default();
    let asked = step
        .requested_input
        .as_ref()
        .map(|asked| view! { <p>"Claude asked for "<code>{subject(asked, run.folder()).into_owned()}</code></p> });
    let outside = (step.input["dangerouslyDisableSandbox"] == true).then_some(", outside the sandbox");
    let reason = step
        .reason
        .as_deref()
        .filter(|_| step.outcome == Some(Outcome::Denied))
        .map(|reason| view! { <p>{with_code(reason)}</p> });
    let changes = (!step.files_changed.is_empty()).then(|| {
        let files = format!("Changed {}", counted(step.files_changed.len(), "file"));
        view! { <a href=link(&[("panel", &"changes"), ("step", &step.step)])>{files}</a> }
    });
    view! {
        <footer>
            {reason}
            {asked}
            {step.overlapped.then(|| view! { <p class="warning">"Something else wrote to the workspace at the same time, so some changes may not be this step's."</p> })}
            <p class="inline"><span>{format!("Step {}, {}{when}", step.step, step.decided())}{outside}</span>{changes}</p>
        </footer>
    }
    .into_any()
}
