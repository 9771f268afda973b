//! `belay serve`.

use std::io::{ErrorKind, IsTerminal};
use std::net::{Ipv4Addr, SocketAddr};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use axum::serve::ListenerExt;
use belay_engine::{Config, Engine};
use belay_model::{Changes, OrProblem, Problem, Result, Workspaces};
use clap::CommandFactory;
use clap::error::{ContextKind, ContextValue};
use tokio::net::TcpListener;

use super::output::{self, DIM, YELLOW, paint, say_line};
use super::signals::Signals;
use super::{absolute, args, host};
use crate::http::{self, Guard};
use crate::space::Space;

const FIRST_PRUNE: Duration = Duration::from_secs(600);
/// Long enough for the first page to be served.
const FIRST_IMPORT: Duration = Duration::from_millis(200);
const IMPORT_GAP: Duration = Duration::from_secs(300);
const PRUNE_GAP: Duration = Duration::from_secs(24 * 3600);

pub async fn serve(args: args::Serve) -> Result<ExitCode> {
    let mut signals = Signals::catch()?;
    let folders = args.folders.iter().map(|folder| existing(folder)).collect::<Result<Vec<_>>>()?;
    let listener = bind(&args.host, args.port).await?;
    let address = listener.local_addr().or_could_not("listen")?;
    let engine = Engine::open(host()?).await?;
    for folder in &folders {
        engine.open_workspace(folder).await?;
    }
    let mut names = Config::load(&engine.host)?.server.hosts;
    names.push(args.host);
    let space = Space::join(&engine)?;
    let guard = Guard::new(&engine, address, names, space.as_ref().map(|space| space.daemon.clone()))?;
    // The daemon keeps what is printed in a log, which is no place for the token.
    let is_logged = space.is_some() && !std::io::stdout().is_terminal();
    announce(address, (!is_logged).then(|| guard.sign_in_path()), args.open)?;
    let router = http::router(&engine, guard, space.as_ref());

    tokio::spawn(prune_daily(engine.clone()));
    tokio::spawn(import_sessions(engine.clone()));
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    let served = tokio::select! {
        served = axum::serve(listener, router).into_future() => served.or_could_not("serve"),
        () = signals.next() => Ok(()),
    };
    match space {
        Some(space) => space.leave(&engine).await,
        None => engine.close().await,
    }
    served.map(|()| ExitCode::SUCCESS)
}

fn existing(folder: &str) -> Result<String> {
    if !folder.starts_with('~') && !std::path::Path::new(folder).is_dir() {
        return Err(Problem::invalid(format!("{folder:?} is neither a command nor a folder"), what_was_meant(folder)));
    }
    absolute(folder)
}

fn what_was_meant(typed: &str) -> String {
    // Clap suggests a command only where nothing else may stand.
    let commands = clap::Command::new("belay").subcommands(args::Cli::command().get_subcommands().cloned());
    let error = commands.try_get_matches_from(["belay", typed]).err();
    match error.as_ref().and_then(|error| error.get(ContextKind::SuggestedSubcommand)) {
        _ if typed.contains(' ') => "a task goes after `belay run`".to_owned(),
        Some(ContextValue::Strings(names)) if let Some(best) = names.last() => format!("did you mean `belay {best}`?"),
        _ => "`belay --help` lists the commands".to_owned(),
    }
}

async fn bind(host: &str, port: u16) -> Result<TcpListener> {
    TcpListener::bind((host, port)).await.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => Problem::conflict(
            format!("port {port} is in use"),
            "Belay may be running already; else choose another with --port",
        ),
        _ => Problem::unavailable(format!("could not listen on {host}:{port}: {error}"), "check --host and --port"),
    })
}

fn announce(mut address: SocketAddr, sign_in: Option<String>, open: bool) -> Result<()> {
    let is_shared = !address.ip().is_loopback();
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let url = format!("http://{address}{}", sign_in.as_deref().unwrap_or("/"));
    output::bytes(format!("Belay is at {url}\n").as_bytes())?;
    if sign_in.is_some() {
        say_line(&paint(DIM, "That address signs you in, so keep it to yourself. Ctrl-C stops the server."));
    }
    if is_shared {
        say_line(&paint(YELLOW, "Other machines can reach this server, and its traffic is not encrypted."));
    }
    if open {
        let mut opener = tokio::process::Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
        if let Err(error) = opener.arg(url).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            say_line(&paint(YELLOW, &format!("No browser could be started ({error}). Open the address yourself.")));
        }
    }
    Ok(())
}

async fn prune_daily(engine: Engine) {
    tokio::time::sleep(FIRST_PRUNE).await;
    loop {
        if let Err(problem) = engine.prune().await {
            tracing::warn!("{problem}");
        }
        tokio::time::sleep(PRUNE_GAP).await;
    }
}

/// Keeps `claude`'s own sessions searchable. A process of its own gives back all the memory that an import takes.
async fn import_sessions(engine: Engine) {
    tokio::time::sleep(FIRST_IMPORT).await;
    let host = &engine.host;
    loop {
        if host.claude_config_dir.exists() && Config::load(host).is_ok_and(|config| config.server.import_sessions) {
            let mut import = tokio::process::Command::new(&host.program);
            import.arg0("belay").args(["import", "--all", "--background"]).kill_on_drop(true);
            match import.stdin(Stdio::null()).output().await {
                Ok(output) if output.status.success() => {}
                Ok(output) => tracing::warn!("{}", String::from_utf8_lossy(&output.stderr).trim()),
                Err(error) => tracing::warn!("could not import claude's sessions: {error}"),
            }
        }
        tokio::time::sleep(IMPORT_GAP).await;
    }
}
