//! The scripted model as a program.

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use scripted_model::{Script, ScriptedModel};

/// Plays a script as the Messages API, on loopback. Prints the value for ANTHROPIC_BASE_URL.
#[derive(Parser)]
#[command(name = "scripted-model", version)]
struct Args {
    /// The script, as JSON. Without it, POST one to /script
    script: Option<PathBuf>,
    /// 0 picks a free port
    #[arg(long, default_value_t = 0)]
    port: u16,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(error) = serve(Args::parse()).await;
    drop(writeln!(std::io::stderr(), "error: {error}"));
    ExitCode::FAILURE
}

async fn serve(args: Args) -> Result<std::convert::Infallible, Box<dyn Error>> {
    let script = match &args.script {
        Some(path) => read(path).map_err(|error| format!("{}: {error}", path.display()))?,
        None => Script::default(),
    };
    let model = ScriptedModel::start(script, args.port).await?;
    writeln!(std::io::stdout(), "{}", model.url())?;
    std::future::pending().await
}

fn read(path: &PathBuf) -> Result<Script, Box<dyn Error>> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)?)
}
