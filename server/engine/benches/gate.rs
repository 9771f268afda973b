//! Times the gate's decisions: everyday calls, and every command line in the gate's own tests. None is run.

#![allow(clippy::print_stdout, reason = "the figures are its output")]

use std::error::Error;
use std::fs;
use std::hint::black_box;
use std::time::{Duration, Instant};

use belay_engine::gate::{Gate, Places, ToolCall};
use belay_model::Level;

const TARGET: Duration = Duration::from_millis(1);
const ROUNDS: usize = 101;
const EVERYDAY: [(&str, &str); 4] = [
    ("Read", "src/main.rs"),
    ("Edit", "src/main.rs"),
    ("Bash", "cargo test"),
    ("Bash", "cd src && grep -n main *.rs | sort > ../found.txt"),
];

fn main() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let home = scratch.path().canonicalize()?;
    let workspace = home.join("app");
    fs::create_dir_all(workspace.join("src"))?;
    fs::write(workspace.join("src/main.rs"), "")?;
    let (added, readable, writable) = Default::default();
    let (data_dir, claude_config_dir) = (home.join("data"), home.join(".claude"));
    let places = Places { workspace: workspace.clone(), home, data_dir, claude_config_dir, added, readable, writable };
    let rules = |tool: &str| (0..20).map(|index| format!("Bash({tool}{index} *)").parse()).collect::<Result<_, _>>();
    let (deny, saved_allow) = (rules("denied")?, rules("allowed")?);
    let gate = Gate {
        level: Level::Edit,
        attended: true,
        sandboxed: true,
        contained: false,
        places,
        deny,
        allow: vec![],
        saved_allow,
    };
    let time = |tool: &str, text: &str| median_time(&gate, &ToolCall::from_text(tool, text, workspace.clone()));

    let mut slowest = Duration::ZERO;
    let mut report = |what: &str, time: Duration| {
        println!("gate: {what:<58}{:>7.3} ms", time.as_secs_f64() * 1000.0);
        slowest = slowest.max(time);
    };
    for (tool, text) in EVERYDAY {
        report(&format!("{tool} {text}"), time(tool, text));
    }
    let table = include_str!("../src/gate/tests/commands.txt").lines().skip_while(|line| !line.starts_with("## "));
    let lines = table.filter(|line| !line.is_empty() && !line.starts_with("## "));
    let mut times: Vec<_> = lines.map(|line| (time("Bash", &line.replace('⏎', "\n")), line)).collect();
    times.sort();
    report(&format!("the median of the tests' {} command lines", times.len()), times[times.len() / 2].0);
    for (time, line) in &times[times.len() - 3..] {
        report(&format!("among the slowest: {line:.38}"), *time);
    }
    println!("gate: the target of {TARGET:?} is {}", if slowest < TARGET { "met" } else { "missed" });
    Ok(())
}

fn median_time(gate: &Gate, call: &ToolCall) -> Duration {
    let mut times = [(); ROUNDS].map(|()| {
        let start = Instant::now();
        black_box(gate.decide(black_box(call)));
        start.elapsed()
    });
    times.sort();
    times[ROUNDS / 2]
}
