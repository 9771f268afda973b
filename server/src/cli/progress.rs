//! A run as it unfolds, on standard error: word by word on a terminal, line by line in a log.

use std::collections::HashSet;
use std::io::IsTerminal;

use anstream::adapter::strip_str;
use belay_model::{
    Draft, Entry, Level, Outcome, Row, Run, Seq, Status, Step, Tone, Verdict, counted, dollars, duration_text,
    short_count, subject, visible,
};

use super::output::{BOLD, DIM, GREEN, RED, YELLOW, one_line, paint, say, say_line};

const SUBJECT_WIDTH: usize = 90;
const OUTPUT_LINES: usize = 8;
const OUTPUT_WIDTH: usize = 160;
const CLEAR_LINE: &str = "\r\x1b[2K";

pub struct Progress {
    folder: String,
    is_terminal: bool,
    /// The part of the reply in progress that has been printed.
    streamed: String,
    /// In a log, the latest reply waits, since it may be the answer, which goes to standard output.
    held: Option<String>,
    /// A line about a running step is on the screen, to be overwritten.
    transient: bool,
    shown: HashSet<Seq>,
}

impl Progress {
    pub fn start(run: &Run) -> Self {
        say_line(&paint(DIM, &format!("Run {} in {}, level {}", run.id, run.folder(), run.mode)));
        let (streamed, held, shown) = Default::default();
        let is_terminal = std::io::stderr().is_terminal() && std::io::stdout().is_terminal();
        Self { folder: run.folder().to_owned(), is_terminal, streamed, held, transient: false, shown }
    }

    pub fn has_shown_answer(&self) -> bool {
        self.is_terminal
    }

    pub fn show(&mut self, rows: &[Row], draft: Option<&Draft>) {
        rows.iter().for_each(|row| self.show_row(row));
        let draft = draft.filter(|draft| self.is_terminal && !draft.thinking);
        if let Some(new) = draft.and_then(|draft| draft.text.strip_prefix(&self.streamed)) {
            self.clear_transient();
            say(&visible(new));
            self.streamed.push_str(new);
        }
    }

    /// Leaves the cursor at the start of an empty line.
    pub fn pause(&mut self) {
        self.clear_transient();
        if let Some(reply) = self.held.take() {
            say_line(&visible(&reply));
        }
        if !std::mem::take(&mut self.streamed).is_empty() {
            say("\n");
        }
    }

    pub fn finish(&mut self, run: &Run) {
        self.held.take_if(|_| run.status == Status::Done);
        for work in &run.background {
            let text =
                format!("Step {} was still at work in the background, and ends here: {}", work.step, work.description);
            self.line(&paint(YELLOW, &text));
        }
        let style = if run.status == Status::Done { GREEN } else { RED };
        let facts = format!(
            "{}, {} changed, {} tokens, {}",
            counted(run.steps as usize, "step"),
            counted(run.files_changed.len(), "file"),
            short_count(run.usage.total()),
            dollars(run.total_cost_usd)
        );
        self.line(&format!("{} {}", paint(style.bold(), &format!("{}:", run.status)), paint(DIM, &facts)));
        if !run.files_changed.is_empty() {
            let undo = if run.worktree.is_some() { "merge" } else { "rewind" };
            say_line(&paint(DIM, &format!("Next: belay diff {0}, or belay {undo} {0}", run.id)));
        }
        if !run.would_allow.is_empty() {
            say_line(&paint(YELLOW, &format!("To let the denied steps run, add {}", remedy(run))));
        }
    }

    fn show_row(&mut self, row: &Row) {
        let indent = if row.parent.is_some() { "    " } else { "" };
        match &row.entry {
            Entry::Step(step) if step.outcome.is_none() => self.show_running(indent, step),
            _ if !self.shown.insert(row.seq) => {}
            Entry::Step(step) => {
                self.line(&format!("{indent}{}", step_line(step, &self.folder)));
                // It is the user's own command, and they may have mistyped it.
                if step.tool == "Verify" && step.outcome == Some(Outcome::Error) {
                    output_lines(step).iter().for_each(|line| say_line(line));
                }
            }
            Entry::Reply { text } if row.parent.is_none() => self.show_reply(text),
            Entry::Notice { tone, text } => self.line(&paint(tone_style(*tone), text)),
            Entry::Result(result) if result.is_error => {
                self.held.take_if(|reply| *reply == result.text);
                self.line(&paint(RED, &result.text));
            }
            _ => {}
        }
    }

    fn show_reply(&mut self, text: &str) {
        let rest = text.strip_prefix(&self.streamed).filter(|_| self.is_terminal);
        if let Some(rest) = rest {
            self.clear_transient();
            say_line(&visible(rest));
            self.streamed.clear();
        } else if self.is_terminal {
            self.line(&visible(text));
        } else {
            self.pause();
            self.held = Some(text.to_owned());
        }
    }

    fn show_running(&mut self, indent: &str, step: &Step) {
        if self.is_terminal && step.decision == Some(Verdict::Allow) {
            self.pause();
            // Short enough not to wrap, or it could not be overwritten.
            say(&paint(
                DIM,
                &format!(
                    "{indent}… {}",
                    one_line(&format!("{} {}", step.tool, subject(&step.input, &self.folder)), 60)
                ),
            ));
            self.transient = true;
        }
    }

    fn line(&mut self, line: &str) {
        self.pause();
        say_line(line);
    }

    fn clear_transient(&mut self) {
        if std::mem::take(&mut self.transient) {
            // Not through `say`, which strips escapes under NO_COLOR.
            drop(std::io::Write::write_all(&mut std::io::stderr(), CLEAR_LINE.as_bytes()));
        }
    }
}

pub fn tone_style(tone: Tone) -> anstyle::Style {
    match tone {
        Tone::Info => DIM,
        Tone::Warning => YELLOW,
        Tone::Error => RED,
    }
}

pub fn step_line(step: &Step, folder: &str) -> String {
    let mark = match step.outcome {
        Some(Outcome::Ok) => paint(GREEN, "✓"),
        Some(Outcome::Error) => paint(RED, "✗"),
        Some(Outcome::Denied) => paint(YELLOW, "⊘"),
        Some(Outcome::Unknown) => paint(YELLOW, "?"),
        None => paint(DIM, "…"),
    };
    let mut facts = vec![step.decided()];
    facts.extend(step.outcome.filter(|it| matches!(it, Outcome::Error | Outcome::Unknown)).map(|it| it.to_string()));
    facts.extend(step.duration_ms.map(duration_text));
    let about = one_line(&subject(&step.input, folder), SUBJECT_WIDTH);
    format!("{mark} {:>2} {} {about}  {}", step.step, paint(BOLD, &step.tool), paint(DIM, &facts.join(", ")))
}

/// The flags that would have let the denied steps run, quoted for a shell.
fn remedy(run: &Run) -> String {
    let flags: Vec<_> =
        run.would_allow.iter().map(|rule| format!("--allow '{}'", rule.replace('\'', r"'\''"))).collect();
    // `//` and `~` start a path outside the workspace, and `.` may start a protected one.
    let is_plain_edit =
        |rule: &String| rule.starts_with("Edit(") && !["(//", "(~", "/.", "(."].iter().any(|it| rule.contains(it));
    let level = (run.mode == Level::Locked && run.would_allow.iter().all(is_plain_edit)).then_some(", or --mode edit");
    flags.join(" ") + level.unwrap_or_default()
}

/// The start of a step's output.
pub fn output_lines(step: &Step) -> Vec<String> {
    let shown: Vec<_> = step.output.split_inclusive('\n').take(OUTPUT_LINES).collect();
    let rest = step.output_bytes.saturating_sub(shown.iter().map(|line| line.len()).sum());
    let more = (rest > 0).then(|| format!("… {}", counted(rest, "more byte")));
    let lines = shown.into_iter().map(|line| one_line(&strip_str(line).to_string(), OUTPUT_WIDTH)).chain(more);
    lines.map(|line| paint(DIM, &format!("     {line}"))).collect()
}
