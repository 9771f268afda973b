//! The MCP tools through which another agent hands work over. No tool answers a card.

mod input;
mod output;

use std::path::Path;
use std::time::Duration;

use belay_engine::{Delegate, Engine};
use belay_model::{Changes, History, Message, Problem, RowQuery, Run, RunQuery, Runs, Span};
use futures::{StreamExt, TryStreamExt};
use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::{
    ContentBlock, CustomRequest, CustomResult, ErrorCode, Implementation, IntoContents, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, tool, tool_handler, tool_router};
use serde_json::json;

use output::{DiffPage, HistoryPage, Report, TimelinePage};

/// The name that SenClaw's apps know.
pub const NAME: &str = "claude-code-mcp";
/// Clients commonly give up on a call after a minute.
const LONGEST_WAIT_SECS: u64 = 50;
const INSTRUCTIONS: &str = "Belay runs a coding agent in one of the user's workspaces, behind a gate, and records \
    every step. Start with coder_run, wait with coder_status, then check the work with coder_diff and coder_timeline. \
    Nobody can be asked during these runs: a call that neither the level nor an allow rule covers is denied.";

type Answer<T> = Result<Json<T>, Refusal>;

/// A problem, as a failed tool call that the model can read and correct.
struct Refusal(Problem);

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl IntoContents for Refusal {
    fn into_contents(self) -> Vec<ContentBlock> {
        json!({"error": self.0}).to_string().into_contents()
    }
}

/// A run is found and started only through `delegate`, which knows the bounds.
#[derive(Clone)]
pub struct Coder {
    engine: Engine,
    delegate: Delegate,
}

#[tool_router]
impl Coder {
    /// `folder` counts as a workspace, and is the default one.
    pub fn new(engine: &Engine, folder: Option<&Path>) -> Self {
        Self { engine: engine.clone(), delegate: Delegate::new(engine.clone(), folder) }
    }

    /// Hands a task to a coding agent, and returns the run at once. Wait for it with coder_status.
    /// By default the agent can only read: set `mode` to `edit` for changes, and allow the commands that it needs.
    #[tool]
    async fn coder_run(&self, Parameters(task): Parameters<input::Task>) -> Answer<Report> {
        Ok(Json(Report::new(self.delegate.start(task.into()).await?, 0)))
    }

    /// Reports a run: its status, its answer, the files that it changed and what was denied. It can wait for the end.
    #[tool(annotations(read_only_hint = true))]
    async fn coder_status(&self, Parameters(query): Parameters<input::Status>) -> Answer<Report> {
        let run = self.delegate.run(&query.run_id).await?;
        let wait = Duration::from_secs(query.wait_secs.min(LONGEST_WAIT_SECS));
        tokio::time::timeout(wait, self.rest(&run)).await.unwrap_or(Ok(()))?;
        Ok(Json(Report::new(self.engine.run(run.id.as_str()).await?, query.offset)))
    }

    /// Lists what a run did, oldest first: prompts, replies, and each tool call with its decision and outcome.
    /// Long texts are cut; give `step` to read one step's whole output.
    #[tool(annotations(read_only_hint = true))]
    async fn coder_timeline(&self, Parameters(query): Parameters<input::Timeline>) -> Answer<TimelinePage> {
        let id = self.delegate.run(&query.run_id).await?.id;
        if let Some(step) = query.step {
            let (row, output) = (self.engine.step(&id, step).await?, self.engine.output(&id, step).await?);
            return Ok(Json(TimelinePage::of_step(&row, &output, query.offset)));
        }
        let limit = input::page_size(query.limit);
        let rows = RowQuery { after: Some(query.after), limit: Some(limit + 1), before: None };
        Ok(Json(TimelinePage::new(&self.engine.timeline(&id, rows).await?, limit as usize)))
    }

    /// Lists runs, newest first, and the workspaces in which coder_run may work.
    #[tool(annotations(read_only_hint = true))]
    async fn coder_history(&self, Parameters(query): Parameters<input::History>) -> Answer<HistoryPage> {
        let limit = input::page_size(query.limit);
        let runs = self.delegate.runs(RunQuery { cwd: query.cwd, cursor: query.cursor, limit: Some(limit + 1) });
        Ok(Json(HistoryPage::new(runs.await?, limit as usize, self.delegate.workspaces().await?)))
    }

    /// Shows what a run, or one of its steps, changed: the files and a patch.
    #[tool(annotations(read_only_hint = true))]
    async fn coder_diff(&self, Parameters(query): Parameters<input::Diff>) -> Answer<DiffPage> {
        let (id, span) = (self.delegate.run(&query.run_id).await?.id, query.step.map_or(Span::Run, Span::step));
        let patch = self.engine.patch(&id, span).await?;
        Ok(Json(DiffPage::new(self.engine.diff(&id, span).await?.with_patch(&patch), query.offset)))
    }

    /// Sends a follow-up to a run, working or finished, and returns at once. The run keeps its level and its rules.
    #[tool]
    async fn coder_message(&self, Parameters(message): Parameters<input::FollowUp>) -> Answer<Report> {
        let input::FollowUp { run_id, text, when } = message;
        Ok(Json(Report::new(self.delegate.send(&run_id, Message { text, when, images: Vec::new() }).await?, 0)))
    }

    /// Stops a run and every command that it started. Its changes stay.
    #[tool]
    async fn coder_stop(&self, Parameters(target): Parameters<input::Target>) -> Answer<Report> {
        Ok(Json(Report::new(self.engine.stop(&self.delegate.run(&target.run_id).await?.id).await?, 0)))
    }

    async fn rest(&self, run: &Run) -> belay_model::Result<()> {
        let updates = self.engine.follow(&run.id, self.engine.log_end(&run.id).await?);
        let mut ends =
            updates.try_filter(|it| std::future::ready(it.run.as_ref().is_some_and(|it| !it.status.is_live())));
        ends.next().await.transpose().map(drop)
    }
}

#[tool_handler]
impl ServerHandler for Coder {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(NAME, env!("CARGO_PKG_VERSION")).with_title("Belay"))
            .with_instructions(INSTRUCTIONS)
    }

    /// The SenClaw daemon sends `notifications/initialized` as a request, and waits for a reply.
    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        if request.method.starts_with("notifications/") {
            return Ok(CustomResult(json!({})));
        }
        Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None))
    }
}
