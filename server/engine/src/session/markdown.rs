//! A run as Markdown.

use belay_model::{Entry, Row, Run, Step, counted, dollars, duration_text, short_count, subject_field};

pub fn heading(run: &Run) -> String {
    format!(
        "# {}\n\nRun `{}` in `{}`, begun {}: {}, {}, {} tokens, {}.\n\n",
        run.title,
        run.id,
        run.cwd,
        run.created_at,
        run.status,
        counted(run.steps as usize, "step"),
        short_count(run.usage.total()),
        dollars(run.total_cost_usd)
    )
}

/// `whole` is the row's text or output, if the row holds only its start. A sub-agent's rows are quoted.
pub fn row(row: &Row, whole: Option<String>, folder: &str) -> String {
    let text = match &row.entry {
        Entry::Prompt { text, images: 0 } => format!("## You\n\n{}", whole.as_ref().unwrap_or(text)),
        Entry::Prompt { text, images } => {
            format!("## You\n\n{}\n\n*With {}.*", whole.as_ref().unwrap_or(text), counted(*images, "image"))
        }
        Entry::Reply { text } => format!("**Claude**\n\n{}", whole.as_ref().unwrap_or(text)),
        Entry::Thinking { text } => {
            format!("<details><summary>Thinking</summary>\n\n{}\n\n</details>", whole.as_ref().unwrap_or(text))
        }
        Entry::Step(it) => step(it, whole.as_ref().unwrap_or(&it.output), folder),
        Entry::Notice { text, .. } => quoted(whole.as_ref().unwrap_or(text)),
        Entry::Result(result) if result.is_error => quoted(&format!("The turn failed: {}", result.text)),
        Entry::Result(result) => {
            format!("*The turn took {} and cost {}.*", duration_text(result.duration_ms), dollars(result.cost_usd))
        }
        Entry::Rewind(rewind) => format!("### Step {}: {}", rewind.step, rewind.summary()),
    };
    (if row.parent.is_some() { quoted(&text) } else { text }) + "\n\n"
}

/// `patch` is the diff, or why there is none.
pub fn changes(run: &Run, patch: Result<String, String>) -> String {
    let files: String = run.files_changed.iter().map(|file| format!("- `{file}`\n")).collect();
    let patch = match patch {
        Ok(patch) if patch.is_empty() => String::new(),
        Ok(patch) => fenced("diff", &patch),
        Err(why) => format!("There is no diff: {why}."),
    };
    format!("## Changes\n\n{files}\n{patch}\n")
}

fn step(step: &Step, output: &str, folder: &str) -> String {
    let outcome = step.outcome.map_or("open".to_owned(), |outcome| outcome.to_string());
    let mut parts = vec![format!("### Step {}: {} ({}, {outcome})", step.step, step.tool, step.decided())];
    let is_all = step.input.as_object().is_some_and(|fields| fields.len() == 1);
    parts.push(match subject_field(&step.input) {
        Some("command") => fenced("sh", &belay_model::subject(&step.input, folder)),
        Some(_) if is_all => fenced("text", &belay_model::subject(&step.input, folder)),
        _ => fenced("json", &format!("{:#}", step.input)),
    });
    parts.extend((!output.is_empty()).then(|| fenced("text", output)));
    parts.join("\n\n")
}

/// The fence is longer than any run of backticks inside it.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}
