//! `sessions`, `import`, `search`, `export`, `rename` and `delete`.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use belay_app::local_time;
use belay_engine::{Engine, Pace};
use belay_model::{
    Adjustment, ExportFormat, History, Hit, ImportSource, ImportStats, OrProblem, Problem, Result, Run, Runs, Session,
    Sessions, base_name, counted, limits, visible,
};
use clap::Subcommand;
use futures::TryStreamExt;
use indicatif::{ProgressBar, ProgressStyle};

use super::args::{Format, Target};
use super::output::{self, BOLD, DIM, YELLOW, one_line, paint, say_line};
use super::{absolute, replay};

#[derive(Subcommand)]
pub enum Command {
    /// List claude's own sessions, newest first
    Sessions(Format),
    /// Bring sessions, or an export, into the store
    Import {
        /// A session's id, or the path of a transcript, an export or a folder of them
        #[arg(value_name = "SESSION|PATH", required_unless_present = "all")]
        source: Option<String>,
        /// Every session that is new or has changed
        #[arg(long, conflicts_with = "source")]
        all: bool,
        /// At low priority, for the server
        #[arg(long, hide = true)]
        background: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Search prompts, replies, commands, paths and output
    Search {
        /// Words that must all occur, and phrases in double quotes
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// More words
        #[arg(hide = true)]
        more: Vec<String>,
        /// How many hits
        #[arg(long, default_value_t = limits::HITS)]
        limit: u32,
        #[command(flatten)]
        format: Format,
    },
    /// Print a run or a session as it unfolded
    Replay {
        #[arg(value_name = "RUN|SESSION|PATH")]
        name: String,
        #[command(flatten)]
        format: Format,
    },
    /// Write a run as Markdown, or as the JSON Lines that `import` reads
    Export {
        #[arg(value_name = "RUN|SESSION")]
        name: String,
        /// [default: jsonl if FILE ends in .jsonl, else markdown]
        #[arg(long)]
        format: Option<ExportFormat>,
        /// Write here, and not to standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Give a run another title
    Rename {
        #[command(flatten)]
        target: Target,
        title: String,
    },
    /// Delete a run with its checkpoints. claude's own session stays
    Delete {
        #[command(flatten)]
        target: Target,
        /// Also discard its worktree's unmerged work
        #[arg(long)]
        force: bool,
    },
}

pub async fn dispatch(engine: &Engine, command: Command) -> Result<()> {
    match command {
        Command::Sessions(format) => list(engine, format).await,
        Command::Import { source, background, format, .. } => {
            import(engine, source, if background { Pace::Background } else { Pace::Full }, format).await
        }
        Command::Search { text, more, limit, format } => {
            search(engine, &[vec![text], more].concat().join(" "), limit, format).await
        }
        Command::Replay { name, format } => replay::replay(engine, &find(engine, &name).await?, format).await,
        Command::Export { name, format, output } => export(engine, &name, format, output).await,
        Command::Rename { target, title } => {
            let renamed = Adjustment { title: Some(title), ..Adjustment::default() };
            let run = engine.adjust(&engine.run(&target.run).await?.id, renamed).await?;
            target.format.print(&run, |run| vec![format!("Run {} is now \"{}\".", run.id, visible(&run.title))])
        }
        Command::Delete { target, force } => {
            let run = engine.run(&target.run).await?;
            engine.delete(&run.id, force).await?;
            target.format.print(&run, |run| vec![format!("Deleted run {}, \"{}\".", run.id, visible(&run.title))])
        }
    }
}

async fn list(engine: &Engine, format: Format) -> Result<()> {
    let sessions = engine.sessions().await?;
    if sessions.is_empty() && !format.json {
        say_line(&format!("There is no session in {}.", engine.host.claude_config_dir.display()));
    }
    let line = |session: &Session| {
        let (at, folder) = (local_time(session.updated_at, "%b %d %H:%M"), session.cwd.as_deref().unwrap_or_default());
        let (folder, title) = (one_line(base_name(folder), 15), one_line(&session.title, 60));
        format!("{}  {}  {folder:<16}  {title}", session.session_id, paint(DIM, &at))
    };
    format.print(&sessions, |sessions| sessions.iter().map(line).collect())
}

async fn import(engine: &Engine, name: Option<String>, pace: Pace, format: Format) -> Result<()> {
    let source = name.as_deref().map_or(Ok(ImportSource::All), source)?;
    let style = ProgressStyle::with_template("Importing {wide_bar} {bytes}/{total_bytes}");
    let bar = ProgressBar::no_length().with_style(style.or_could_not("show progress")?);
    let show = |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    };
    let stats = engine.import_with(source, pace, &show).await;
    bar.finish_and_clear();
    let stats = stats?;
    stats.failed.iter().for_each(|why| say_line(&paint(YELLOW, why)));
    format.print(&stats, |stats| vec![outcome(stats)])?;
    match stats.failed.len() {
        0 => Ok(()),
        failed => {
            Err(Problem::unavailable(format!("{} could not be imported", counted(failed, "file")), "the rest were"))
        }
    }
}

fn outcome(stats: &ImportStats) -> String {
    let mut text = match (stats.runs.as_slice(), stats.imported, stats.skipped) {
        ([run], 1, _) => format!("Imported as run {run}."),
        ([run], ..) => format!("Run {run} holds it already."),
        (_, imported, 0) => format!("Imported {}.", counted(imported, "session")),
        (_, imported, skipped) => {
            format!("Imported {}; the store had {skipped} already.", counted(imported, "session"))
        }
    };
    if stats.torn_lines > 0 {
        text += &format!(" Left out {}.", counted(stats.torn_lines, "torn line"));
    }
    text
}

fn source(name: &str) -> Result<ImportSource> {
    let is_path = name.contains(['/', '.']) || Path::new(name).exists();
    Ok(if is_path { ImportSource::Path(absolute(name)?) } else { ImportSource::Session(name.to_owned()) })
}

async fn find(engine: &Engine, name: &str) -> Result<Run> {
    if !name.contains(['/', '.']) {
        return engine.run_or_session(name).await;
    }
    if Path::new(name).is_dir() {
        return Err(Problem::invalid(format!("{name:?} is a folder"), "name a run, a session or one file"));
    }
    let mut stats = engine.import(source(name)?).await?;
    if stats.torn_lines > 0 {
        say_line(&paint(YELLOW, &outcome(&stats)));
    }
    engine.run(stats.runs.pop().ok_or_else(|| Problem::no_run(name))?.as_str()).await
}

async fn search(engine: &Engine, text: &str, limit: u32, format: Format) -> Result<()> {
    let hits = engine.search(text, limit).await?;
    if hits.is_empty() && !format.json {
        say_line("Nothing was found. `belay import --all` adds claude's own sessions to what is searched.");
    }
    format.print(&hits, |hits| hits.iter().flat_map(hit_lines).collect())
}

fn hit_lines(hit: &Hit) -> [String; 2] {
    let (mut snippet, mut shown) = (String::new(), 0);
    for &(start, end) in &hit.matches {
        snippet += &format!("{}{}", visible(&hit.snippet[shown..start]), paint(BOLD, &hit.snippet[start..end]));
        shown = end;
    }
    let number = hit.step.map(|step| format!(" {step}")).unwrap_or_default();
    let place = format!("{}{number}, {}", hit.kind, local_time(hit.at, "%b %d %H:%M"));
    [
        format!("{}  {}  {}", hit.run_id, one_line(&hit.title, 50), paint(DIM, &place)),
        format!("    {snippet}{}", visible(&hit.snippet[shown..])),
    ]
}

async fn export(engine: &Engine, name: &str, format: Option<ExportFormat>, file: Option<PathBuf>) -> Result<()> {
    let is_jsonl = file.as_ref().is_some_and(|file| file.extension().is_some_and(|it| it == "jsonl"));
    let format = format.unwrap_or(if is_jsonl { ExportFormat::Jsonl } else { ExportFormat::Markdown });
    let mut pieces = engine.export(&find(engine, name).await?.id, format);
    let Some(file) = file else {
        let is_terminal = std::io::stdout().is_terminal();
        while let Some(piece) = pieces.try_next().await? {
            output::bytes(if is_terminal { visible(&piece) } else { piece.as_str().into() }.as_bytes())?;
        }
        return Ok(());
    };
    let action = format!("write {}", file.display());
    let mut file =
        File::options().write(true).create(true).truncate(true).mode(0o600).open(file).or_could_not(&action)?;
    while let Some(piece) = pieces.try_next().await? {
        file.write_all(piece.as_bytes()).or_could_not(&action)?;
    }
    Ok(())
}
