//! Standard output is for results, and standard error for everything else.

use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use belay_model::{OrProblem, Problem, Result, visible};
use serde::Serialize;

use super::args::Format;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

impl Format {
    /// Prints `value` as JSON, or the lines that `text` makes of it.
    pub fn print<T: Serialize>(self, value: &T, text: impl FnOnce(&T) -> Vec<String>) -> Result<()> {
        if self.json {
            return json(value);
        }
        let text: String = text(value).into_iter().map(|line| line + "\n").collect();
        written(anstream::stdout().write_all(text.as_bytes()))
    }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    bytes((serde_json::to_string(value).or_could_not("print the result")? + "\n").as_bytes())
}

/// One part of a JSON array.
pub fn json_items(items: &[impl Serialize], is_first: bool, is_last: bool) -> Result<()> {
    let array = serde_json::to_string(items).or_could_not("print the result")?;
    let start = match (is_first, items) {
        (true, _) => "[",
        (false, []) => "",
        (false, _) => ",",
    };
    bytes([start, &array[1..array.len() - 1], if is_last { "]\n" } else { "" }].concat().as_bytes())
}

pub fn bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = std::io::stdout();
    written(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// A reader such as `head` may leave early, and that is no failure.
fn written(result: std::io::Result<()>) -> Result<()> {
    result
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
        .or_could_not("print")
}

/// Progress is not worth failing for.
pub fn say(text: &str) {
    drop(anstream::stderr().write_all(text.as_bytes()));
}

pub fn say_line(line: &str) {
    say(&format!("{line}\n"));
}

pub fn problem(problem: &Problem) {
    say_line(&format!("{} {}", paint(RED.bold(), "error:"), one_line(&problem.to_string(), usize::MAX)));
}

/// Text from a model, a tool or a file name, in a style. It cannot move the cursor or hide anything.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", visible(text))
}

pub fn one_line(text: &str, width: usize) -> String {
    let line = visible(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned();
    line.char_indices().nth(width).map_or(line.clone(), |(end, _)| format!("{}…", &line[..end]))
}
