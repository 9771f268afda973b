//! `belay replay`: a run's whole conversation, where `timeline` gives one line for each row.

use belay_app::local_time;
use belay_engine::Engine;
use belay_model::{Entry, Result, Row, Run, visible};

use super::args::Format;
use super::output::{BOLD, DIM, RED, YELLOW, paint};
use super::progress::{output_lines, step_line, tone_style};
use super::report::print_rows;

pub async fn replay(engine: &Engine, run: &Run, format: Format) -> Result<()> {
    let heading = paint(DIM, &format!("Run {} in {}: {}", run.id, run.cwd, run.title));
    if !format.json {
        format.print(&heading, |heading| vec![heading.clone()])?;
    }
    print_rows(engine, &run.id, format, |row| Vec::from_iter(block(row, run.folder()))).await
}

fn block(row: &Row, folder: &str) -> Option<String> {
    let text = match &row.entry {
        Entry::Prompt { text, .. } => {
            format!("\n{}\n{}", paint(DIM, &local_time(row.at, "%b %d %H:%M:%S")), paint(BOLD, &format!("> {text}")))
        }
        Entry::Reply { text } => visible(text).into_owned(),
        Entry::Thinking { text } => paint(DIM, text),
        Entry::Step(step) => {
            [step_line(step, folder)].into_iter().chain(output_lines(step)).collect::<Vec<_>>().join("\n")
        }
        Entry::Notice { tone, text } => paint(tone_style(*tone), text),
        Entry::Result(result) if result.is_error => paint(RED, &result.text),
        Entry::Result(_) => return None,
        Entry::Rewind(rewind) => paint(YELLOW, &format!("↶ {}", rewind.summary())),
    };
    Some(if row.parent.is_some() { format!("    {}", text.replace('\n', "\n    ")) } else { text })
}
