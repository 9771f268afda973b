//! Everything that Belay can do. The command line, REST, MCP and the web app all call these traits.

use async_trait::async_trait;
use futures::stream::BoxStream;

use crate::{
    Adjustment, Answer, Attendance, BlamedLine, Card, DailySpend, Decision, Defaults, Diff, ExportFormat, Files,
    FolderTrust, Health, Hit, Hunk, ImportSource, ImportStats, Message, Portion, Result, RewindOptions, RewindPlan,
    Row, RowQuery, Run, RunId, RunOptions, RunQuery, RunSummary, SavedRule, Seq, Session, Settings, Span, StepNumber,
    Team, Terminals, Update, Workspace,
};

pub trait Workbench: Runs + History + Sessions + Changes + Workspaces + Files + Terminals + Machine {}

impl<T: Runs + History + Sessions + Changes + Workspaces + Files + Terminals + Machine> Workbench for T {}

/// Drives runs, whichever Belay process owns them.
#[async_trait]
pub trait Runs: Send + Sync {
    /// Returns once the agent has the prompt. If it fails, nothing is stored.
    async fn start(&self, options: RunOptions, attendance: Attendance) -> Result<Run>;
    /// `attendance` applies if the message starts a turn.
    async fn send(&self, run: &RunId, message: Message, attendance: Attendance) -> Result<Run>;
    async fn answer(&self, run: &RunId, card: &str, answer: Answer) -> Result<Run>;
    /// Ends the agent and every command that it started.
    async fn stop(&self, run: &RunId) -> Result<Run>;
    async fn stop_background(&self, run: &RunId, id: &str) -> Result<Run>;
    async fn adjust(&self, run: &RunId, adjustment: Adjustment) -> Result<Run>;
    /// Rewrites a queued message; empty text removes it.
    async fn edit_queued(&self, run: &RunId, id: &str, text: String) -> Result<Run>;
    /// Deletes a run that is not live, with its checkpoints. Only `force` discards a worktree's unmerged work.
    async fn delete(&self, run: &RunId, force: bool) -> Result<()>;
}

/// Reads what runs have done.
#[async_trait]
pub trait History: Send + Sync {
    /// Finds a run by its id, a unique prefix of it, or `last`.
    async fn run(&self, name: &str) -> Result<Run>;
    async fn runs(&self, query: RunQuery) -> Result<Vec<Run>>;
    /// Every live run, and the latest `each` runs of every open workspace.
    async fn summaries(&self, each: u32) -> Result<Vec<RunSummary>>;
    async fn timeline(&self, run: &RunId, query: RowQuery) -> Result<Vec<Row>>;
    /// Like `timeline`, for one thread: the main conversation, or the sub-agent that row `parent` started.
    async fn thread(&self, run: &RunId, parent: Option<Seq>, query: RowQuery) -> Result<Vec<Row>>;
    /// The last rows of some kinds.
    async fn rows_of_kind(&self, run: &RunId, kinds: &[&str], query: RowQuery) -> Result<Vec<Row>>;
    /// The latest rows of steps and rewinds that changed files.
    async fn checkpoints(&self, run: &RunId, limit: u32) -> Result<Vec<Row>>;
    /// The `rev` from which [`Self::follow`] gives only what is new.
    async fn log_end(&self, run: &RunId) -> Result<Seq>;
    async fn step(&self, run: &RunId, step: StepNumber) -> Result<Row>;
    /// The whole of a step's output.
    async fn output(&self, run: &RunId, step: StepNumber) -> Result<String>;
    /// The open cards.
    async fn cards(&self, run: &RunId) -> Result<Vec<Card>>;
    /// The run's sub-agents and its task list.
    async fn team(&self, run: &RunId) -> Result<Team>;
    async fn spend(&self, days: u32) -> Result<Vec<DailySpend>>;
    /// Every change after `rev`, without end. The run and its cards come once the reader has caught up.
    fn follow(&self, run: &RunId, rev: Seq) -> BoxStream<'static, Result<Update>>;
    /// Yields at once, and then whenever a run or the list of workspaces may have changed.
    fn changes(&self) -> BoxStream<'static, ()>;
}

/// Finds conversations, and moves them in and out of the store.
#[async_trait]
pub trait Sessions: Send + Sync {
    /// `claude`'s own sessions, newest first.
    async fn sessions(&self) -> Result<Vec<Session>>;
    /// Importing again replaces the run, unless Belay made it or has continued it.
    async fn import(&self, source: ImportSource) -> Result<ImportStats>;
    /// Like [`History::run`], but `name` may also be a session, which is imported if it is new or has grown.
    async fn run_or_session(&self, name: &str) -> Result<Run>;
    /// Any text is a query. The newest hits come first.
    async fn search(&self, text: &str, limit: u32) -> Result<Vec<Hit>>;
    fn export(&self, run: &RunId, format: ExportFormat) -> BoxStream<'static, Result<String>>;
}

/// Shows and undoes what a run did to its workspace.
#[async_trait]
pub trait Changes: Send + Sync {
    async fn diff(&self, run: &RunId, span: Span) -> Result<Diff>;
    async fn hunks(&self, run: &RunId, span: Span, path: &str) -> Result<Vec<Hunk>>;
    /// A patch that `git apply` takes.
    async fn patch(&self, run: &RunId, span: Span) -> Result<Vec<u8>>;
    async fn blame(&self, run: &RunId, path: &str) -> Result<Vec<BlamedLine>>;
    async fn rewind(&self, run: &RunId, options: RewindOptions) -> Result<RewindPlan>;
    async fn revert(&self, run: &RunId, path: &str, portion: Portion) -> Result<Run>;
    /// Commits these paths with the user's own `git`, and returns the commit's id.
    async fn commit(&self, run: &RunId, paths: Vec<String>, message: String) -> Result<String>;
    /// Brings a worktree's work back to the user's folder.
    async fn merge(&self, run: &RunId) -> Result<Run>;
    /// Drops old checkpoints. Returns the runs that lost theirs, and the bytes freed.
    async fn prune(&self) -> Result<(Vec<RunId>, u64)>;
}

#[async_trait]
pub trait Workspaces: Send + Sync {
    /// Open workspaces and recent folders, in the order in which they were opened.
    async fn workspaces(&self) -> Result<Vec<Workspace>>;
    /// Returns the folder's real path.
    async fn open_workspace(&self, folder: &str) -> Result<String>;
    async fn close_workspace(&self, folder: &str) -> Result<()>;
    async fn trust(&self, folder: &str) -> Result<FolderTrust>;
    async fn set_trust(&self, folder: &str, trusted: bool) -> Result<FolderTrust>;
}

/// Belay's own set-up.
#[async_trait]
pub trait Machine: Send + Sync {
    /// Asks `claude` what it offers to a run with these options. Spends no tokens.
    /// The agent that answered is kept for a while, so that such a run starts sooner.
    async fn health(&self, options: RunOptions) -> Health;
    /// Why the sandbox cannot start.
    async fn sandbox_problem(&self) -> Option<crate::Problem>;
    /// What the gate would decide in an attended run. `input` is the command, path or URL.
    async fn check(&self, tool: &str, input: &str, options: RunOptions) -> Result<Decision>;
    async fn settings(&self) -> Result<Settings>;
    async fn set_defaults(&self, defaults: Defaults) -> Result<()>;
    async fn remove_rule(&self, rule: SavedRule) -> Result<()>;
}
