//! Times a checkpoint of a 50,000-file repository with one change, beside `git stash create`.

#![allow(clippy::print_stdout, reason = "the figures are its output")]

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use belay_engine::checkpoint::{Checkpoints, Limits, Rope};
use belay_model::{RunId, Span};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const FILES: usize = 50_000;
const ROUNDS: u32 = 15;

fn main() -> Result {
    let scratch = tempfile::tempdir()?;
    let (workspace, data) = (scratch.path().join("workspace"), scratch.path().join("data"));
    create_repository(&workspace)?;
    let open = |run: &str| -> Result<Rope> {
        Ok(Checkpoints::new(data.clone(), Limits::default()).rope(&RunId::try_from(run.to_owned())?, &workspace)?)
    };
    let rope = open("first")?;
    report("first marker", time(|| Ok(rope.mark().map(drop)?))?);
    report("later marker, new process", time(|| Ok(open("second")?.mark().map(drop)?))?);

    let changed = workspace.join(name(FILES / 2));
    let (mut stash, mut command, mut edit) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        command.push(step(&rope, 2 * round + 1, None, &changed)?);
        edit.push(step(&rope, 2 * round + 2, Some(&changed), &changed)?);
        stash.push(time(|| git(&workspace, &["stash", "create"]))?);
    }
    let stash = median(stash.into_iter());
    report("git stash create", stash);
    let mut met = true;
    for (what, steps, target) in [("command", command, 2.0), ("edit", edit, 20.0)] {
        let end = median(steps.iter().map(|(_, end)| *end));
        let both = median(steps.iter().map(|(begin, end)| *begin + *end));
        let share = |time: Duration| stash.div_duration_f64(time);
        report(&format!("{what}: checkpoint (1/{:.1}, target 1/{target})", share(end)), end);
        report(&format!("{what}: with the look before (1/{:.1})", share(both)), both);
        met &= share(end) >= target;
    }
    large_diffs(&rope, &workspace, 2 * ROUNDS + 1)?;
    if met { Ok(()) } else { Err("a target was missed".into()) }
}

fn name(index: usize) -> String {
    format!("area{}/module{}/file{index}.rs", index / 1000, index / 25)
}

fn create_repository(workspace: &Path) -> Result {
    for index in 0..FILES {
        let file = workspace.join(name(index));
        fs::create_dir_all(file.parent().ok_or("no folder")?)?;
        fs::write(file, format!("pub const NUMBER: usize = {index};\n").repeat(20))?;
    }
    fs::write(workspace.join(".gitignore"), "/target\nnode_modules/\n*.log\n.env\n")?;
    // Git reads again any file that is as young as its index, which would slow it down unfairly.
    std::thread::sleep(Duration::from_secs(1));
    let commands: [&[&str]; 4] = [&["init"], &["add", "."], &["commit", "-m", "Start"], &["gc"]];
    commands.iter().try_for_each(|args| git(workspace, args))
}

/// How long the step's `begin` and its `end` take.
fn step(rope: &Rope, number: u32, named: Option<&Path>, changed: &Path) -> Result<(Duration, Duration)> {
    let begin = time(|| Ok(rope.begin(number, named)?))?;
    fs::write(changed, format!("step {number}\n"))?;
    let end = time(|| if rope.end(number)?.files.len() == 1 { Ok(()) } else { Err("the change was missed".into()) })?;
    Ok((begin, end))
}

fn large_diffs(rope: &Rope, workspace: &Path, number: u32) -> Result {
    rope.begin(number, None)?;
    (0..2000).try_for_each(|index| fs::write(workspace.join(name(index)), format!("{index}\n")))?;
    report("checkpoint of 2,000 changed files", time(|| Ok(rope.end(number).map(drop)?))?);
    report("diff of 2,000 files", time(|| Ok(rope.diff(Span::step(number)).map(drop)?))?);
    for (number, every) in [(number + 1, 3), (number + 2, 5)] {
        rope.begin(number, None)?;
        let lines: String = (0..50_000).map(|line| format!("{line} {}\n", line % every == 0)).collect();
        fs::write(workspace.join("long.txt"), lines)?;
        rope.end(number)?;
    }
    report(
        "hunks of 50,000 lines, 40% changed",
        time(|| Ok(rope.hunks(Span::step(number + 2), "long.txt").map(drop)?))?,
    );
    report("rewind of 2,000 files", time(|| Ok(rope.rewind(0, number + 3).map(drop)?))?);
    Ok(())
}

fn git(folder: &Path, args: &[&str]) -> Result {
    let mut git = Command::new("git");
    git.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    git.args(["-c", "user.name=Bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0"]);
    let output = git.args(args).output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

fn time(work: impl FnOnce() -> Result) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.collect();
    times.sort();
    times[times.len() / 2]
}

fn report(what: &str, time: Duration) {
    println!("{what:<48}{:>9.1} ms", time.as_secs_f64() * 1000.0);
}
