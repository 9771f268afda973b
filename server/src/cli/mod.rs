//! The command line: parses, opens the engine, and turns the outcome into an exit code.

mod args;
mod ask;
mod mcp;
mod output;
mod progress;
mod reference;
mod replay;
mod report;
mod run;
mod serve;
mod sessions;
mod setup;
mod signals;
mod undo;

use std::path::Path;
use std::process::ExitCode;

use args::{Cli, Command};
use belay_engine::{Engine, Host, watchdog};
use belay_model::{Code, OrProblem, Problem, Result};
use clap::{CommandFactory, Parser};

pub fn main() -> ExitCode {
    let outcome = parse().and_then(|cli| match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Watchdog { folders, engine } => {
            watchdog::keep_watch(std::io::stdin(), &folders, engine.as_deref());
            Ok(ExitCode::SUCCESS)
        }
        Command::Reference => output::bytes(reference::markdown().as_bytes()).map(|()| ExitCode::SUCCESS),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "belay", &mut script);
            output::bytes(&script).map(|()| ExitCode::SUCCESS)
        }
        command => {
            tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN).init();
            let runtime = tokio::runtime::Runtime::new().or_could_not("start")?;
            let outcome = runtime.block_on(dispatch(command));
            // Blocked threads, such as one that reads the terminal, must not hold up the exit.
            runtime.shutdown_background();
            outcome
        }
    });
    outcome.unwrap_or_else(|problem| {
        output::problem(&problem);
        ExitCode::from(if problem.code == Code::Invalid { 2 } else { 1 })
    })
}

/// Clap explains a mistake over several lines. Belay's errors take one.
fn parse() -> Result<Cli> {
    Cli::try_parse().map_err(|error| {
        if !error.use_stderr() {
            error.exit();
        }
        let text = error.to_string();
        let mut paragraphs = text.split("\n\n").map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "));
        let message = paragraphs.next().unwrap_or_default();
        let tip = paragraphs.find_map(|it| it.strip_prefix("tip: ").map(str::to_owned));
        Problem::invalid(message.trim_start_matches("error: "), tip.unwrap_or("add --help to see the usage".to_owned()))
    })
}

async fn dispatch(command: Command) -> Result<ExitCode> {
    if let Command::Serve(args) = command {
        return serve::serve(args).await;
    }
    let engine = match command {
        Command::Stop(_) => Engine::open_to_stop(host()?).await?,
        _ => Engine::open(host()?).await?,
    };
    let outcome = match command {
        Command::Run(args) => run::run(&engine, *args).await,
        Command::Health { auth, format } => setup::health(&engine, auth, format).await,
        command => report(&engine, command).await.map(|()| ExitCode::SUCCESS),
    };
    engine.close().await;
    outcome
}

/// The commands that either succeed or return a problem.
async fn report(engine: &Engine, command: Command) -> Result<()> {
    match command {
        Command::History { limit, format } => report::history(engine, limit, format).await,
        Command::Timeline(target) => report::timeline(engine, target).await,
        Command::Stop(target) => report::stop(engine, target).await,
        Command::Diff { target, step } => undo::diff(engine, target, step).await,
        Command::Rewind(args) => undo::rewind(engine, args).await,
        Command::Blame { target, path } => undo::blame(engine, target, &path).await,
        Command::Merge(target) => undo::merge(engine, target).await,
        Command::Sessions(command) => sessions::dispatch(engine, command).await,
        Command::Prune(format) => undo::prune(engine, format).await,
        Command::Mcp { print_config: true } => mcp::print_config(engine),
        Command::Mcp { print_config: false } => mcp::serve(engine).await,
        Command::Check(args) => setup::check(engine, args).await,
        Command::Rules { folder, remove, format } => setup::rules(engine, &folder, remove, format).await,
        Command::Trust { folder, revoke, format } => setup::trust(engine, &folder, revoke, format).await,
        Command::Serve(_)
        | Command::Run(_)
        | Command::Health { .. }
        | Command::Completions { .. }
        | Command::Reference
        | Command::Watchdog { .. } => {
            unreachable!("handled before the engine is opened")
        }
    }
}

fn host() -> Result<Host> {
    Host::new(std::env::vars_os().collect(), &std::env::current_dir().unwrap_or("/".into()))
}

/// A folder as it was typed, as a full path.
fn absolute(folder: &str) -> Result<String> {
    if Path::new(folder).starts_with("~") {
        return Ok(folder.to_owned());
    }
    let path = std::path::absolute(folder)
        .map_err(|error| Problem::invalid(format!("{folder:?}: {error}"), "name a folder"))?;
    Ok(path.display().to_string())
}
