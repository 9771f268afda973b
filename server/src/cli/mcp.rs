//! `belay mcp`.

use belay_engine::Engine;
use belay_model::{OrProblem, Problem, Result};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use serde_json::json;

use super::output;
use super::signals::Signals;
use crate::mcp::{self, Coder};

/// Serves until the client leaves. The runs that it started end with it.
pub async fn serve(engine: &Engine) -> Result<()> {
    let mut signals = Signals::catch()?;
    let coder = Coder::new(engine, std::env::current_dir().ok().as_deref());
    let session = async {
        match coder.serve(rmcp::transport::stdio()).await {
            Ok(session) => session.waiting().await.map(drop).or_could_not("serve MCP"),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Problem::invalid(error.to_string(), "this command is for an MCP client to start")),
        }
    };
    tokio::select! {
        served = session => served,
        () = signals.next() => Ok(()),
    }
}

/// A client may start its servers with few variables, so those that say where things are come along.
pub fn print_config(engine: &Engine) -> Result<()> {
    let program = std::env::current_exe().or_could_not("find this program")?;
    let mut server = json!({"type": "stdio", "command": program.to_string_lossy(), "args": ["mcp"]});
    if engine.host.var("SENCLAW_DATA_DIR").is_some() {
        server["env"]["SENCLAW_DATA_DIR"] = engine.host.data_dir.to_string_lossy().into();
    }
    if let Some(claude) = engine.host.var("BELAY_CLAUDE") {
        server["env"]["BELAY_CLAUDE"] = claude.to_string_lossy().into();
    }
    output::json(&json!({"mcpServers": {mcp::NAME: server}}))
}
