//! `history`, `timeline` and `stop`.

use belay_app::local_time;
use belay_engine::Engine;
use belay_model::{
    Entry, History, Result, Row, RowQuery, Run, RunId, RunQuery, Runs, Status, base_name, counted, dollars,
    duration_text, subject,
};

use super::args::{Format, Target};
use super::output::{self, BOLD, DIM, GREEN, RED, YELLOW, one_line, paint, say_line};
use super::progress::{step_line, tone_style};

const TEXT_WIDTH: usize = 100;
const PAGE_ROWS: u32 = 1000;

pub async fn history(engine: &Engine, limit: u32, format: Format) -> Result<()> {
    let runs = engine.runs(RunQuery { limit: Some(limit), ..RunQuery::default() }).await?;
    if runs.is_empty() && !format.json {
        say_line("There is no run yet. Start one with `belay run`, or in the web app with `belay`.");
    }
    format.print(&runs, |runs| runs.iter().map(run_line).collect())
}

pub async fn timeline(engine: &Engine, target: Target) -> Result<()> {
    let run = engine.run(&target.run).await?;
    print_rows(engine, &run.id, target.format, |row| row_lines(row, run.folder())).await
}

pub async fn stop(engine: &Engine, target: Target) -> Result<()> {
    let run = engine.stop(&engine.run(&target.run).await?.id).await?;
    target.format.print(&run, |run| vec![run_line(run)])
}

/// Page by page, so that a long run takes no more memory than a short one.
pub async fn print_rows(
    engine: &Engine,
    run: &RunId,
    format: Format,
    lines: impl Fn(&Row) -> Vec<String>,
) -> Result<()> {
    let mut after = 0;
    loop {
        let page = engine.timeline(run, RowQuery { after: Some(after), before: None, limit: Some(PAGE_ROWS) }).await?;
        let is_last = page.len() < PAGE_ROWS as usize;
        if format.json {
            output::json_items(&page, after == 0, is_last)?;
        } else {
            format.print(&page, |rows| rows.iter().flat_map(&lines).collect())?;
        }
        match page.last() {
            Some(row) if !is_last => after = row.seq,
            _ => return Ok(()),
        }
    }
}

fn run_line(run: &Run) -> String {
    let style = match run.status {
        Status::Done => GREEN,
        Status::Failed | Status::Interrupted => RED,
        Status::Running | Status::Waiting => YELLOW,
        Status::Stopped => DIM,
    };
    format!(
        "{}  {} {}  {:>7}  {:<16}  {}",
        run.id,
        paint(style, &format!("{:<11}", run.status.to_string())),
        paint(DIM, &local_time(run.created_at, "%b %d %H:%M")),
        dollars(run.total_cost_usd),
        one_line(base_name(&run.cwd), 15),
        one_line(&run.title, 60)
    )
}

fn row_lines(row: &Row, folder: &str) -> Vec<String> {
    let mut lines = vec![match &row.entry {
        Entry::Prompt { text, .. } => paint(BOLD, &format!("> {}", one_line(text, TEXT_WIDTH))),
        Entry::Reply { text } => one_line(text, TEXT_WIDTH),
        Entry::Thinking { .. } => return Vec::new(),
        Entry::Step(step) => step_line(step, folder),
        Entry::Notice { tone, text } => paint(tone_style(*tone), text),
        Entry::Result(result) if result.is_error => paint(RED, &format!("The turn failed: {}", result.text)),
        Entry::Result(result) => paint(
            DIM,
            &format!("The turn took {} and cost {}.", duration_text(result.duration_ms), dollars(result.cost_usd)),
        ),
        Entry::Rewind(rewind) => {
            let files = counted(rewind.files_changed.len(), "file");
            paint(YELLOW, &format!("↶ {:>2} {} ({files})", rewind.step, rewind.summary()))
        }
    }];
    if let Entry::Step(step) = &row.entry {
        let asked = step.requested_input.iter().map(|input| format!("asked for: {}", subject(input, folder)));
        let changed = (!step.files_changed.is_empty()).then(|| format!("changed: {}", step.files_changed.join(", ")));
        let overlap = step.overlapped.then(|| "something else wrote at the same time".to_owned());
        lines.extend(
            asked.chain(changed).chain(overlap).map(|it| paint(DIM, &format!("     {}", one_line(&it, TEXT_WIDTH)))),
        );
    }
    let (time, indent) = (paint(DIM, &local_time(row.at, "%H:%M:%S")), if row.parent.is_some() { "    " } else { "" });
    lines
        .iter()
        .enumerate()
        .map(|(index, line)| format!("{:8}  {indent}{line}", if index == 0 { &time } else { "" }))
        .collect()
}
