//! The commands and their flags.

use std::path::PathBuf;

use belay_model::{Auth, Level, RunOptions, Sandbox, StepNumber};
use clap::{Args, Parser, Subcommand};

/// A workbench for your own `claude`: every tool call passes a gate, is recorded and can be undone.
#[derive(Parser)]
#[command(name = "belay", version, args_conflicts_with_subcommands = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub serve: Serve,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve the web app and the API (the default)
    Serve(Serve),
    /// Check claude, who pays and the sandbox. Spends no tokens
    Health {
        /// Who should pay
        #[arg(long)]
        auth: Option<Auth>,
        #[command(flatten)]
        format: Format,
    },
    /// Give the agent a task, and wait for it
    Run(Box<Run>),
    /// List runs, newest first
    History {
        /// How many
        #[arg(long, default_value_t = 50)]
        limit: u32,
        #[command(flatten)]
        format: Format,
    },
    /// List what a run did, and who allowed it
    Timeline(Target),
    /// Stop a run and every command that it started
    Stop(Target),
    /// Print a run's changes as a patch
    Diff {
        #[command(flatten)]
        target: Target,
        /// Only this step's
        #[arg(long, value_name = "N")]
        step: Option<StepNumber>,
    },
    /// Take a run's files and conversation back to a step
    Rewind(Rewind),
    /// Show the step, and the prompt, that wrote each line of a file, as the run left it
    Blame {
        #[command(flatten)]
        target: Target,
        /// A file that the run changed
        path: PathBuf,
    },
    /// Bring the work in a run's worktree back to your folder
    Merge(Target),
    #[command(flatten)]
    Sessions(super::sessions::Command),
    /// Drop checkpoints that are older than the retention setting
    Prune(Format),
    /// Say what the gate would decide in an attended run, and why
    Check(Check),
    /// List the allow rules that "always" on a card has saved for a folder
    Rules {
        #[arg(default_value = ".")]
        folder: String,
        /// Remove this one first
        #[arg(long, value_name = "RULE")]
        remove: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Let runs in a folder load its hooks, MCP servers and instructions
    Trust {
        #[arg(default_value = ".")]
        folder: String,
        /// Isolate the folder again
        #[arg(long)]
        revoke: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Serve MCP on standard input and output, so that another agent can hand work over
    Mcp {
        /// Only print what `claude --mcp-config` takes
        #[arg(long)]
        print_config: bool,
    },
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Reference,
    #[command(name = belay_engine::watchdog::COMMAND, hide = true)]
    Watchdog {
        #[arg(required = true)]
        folders: Vec<PathBuf>,
        #[arg(long)]
        engine: Option<PathBuf>,
    },
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print one JSON value
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Target {
    /// A run's id, a unique prefix of one, or `last`
    pub run: String,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Serve {
    /// Folders to open
    #[arg(value_name = "FOLDER")]
    pub folders: Vec<String>,
    /// 0 picks a free port
    #[arg(long, env = "PORT", default_value_t = 4790)]
    pub port: u16,
    /// The address to listen on
    #[arg(long, env = "SENCLAW_BIND_HOST", default_value = "127.0.0.1")]
    pub host: String,
    /// Open the web app in a browser
    #[arg(long)]
    pub open: bool,
}

#[derive(Args)]
pub struct Run {
    /// The task; `-` reads it from standard input
    #[arg(value_name = "PROMPT", required_unless_present = "prompt_file")]
    pub text: Option<String>,
    #[command(flatten)]
    pub options: RunOptions,
    #[command(flatten)]
    pub format: Format,
    /// Print each row as a line of JSON when it appears or changes, and then the run
    #[arg(long, conflicts_with = "json")]
    pub stream: bool,
}

#[derive(Args)]
pub struct Rewind {
    #[command(flatten)]
    pub target: Target,
    /// The last step to keep [default: the marker]
    #[arg(long, value_name = "N")]
    pub to: Option<StepNumber>,
    /// Only say what would happen
    #[arg(long)]
    pub dry_run: bool,
    /// Keep the conversation, and tell the model that the files went back
    #[arg(long)]
    pub files_only: bool,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Check {
    /// Such as Bash, Read, Edit or WebFetch
    pub tool: String,
    /// The command, path or URL
    #[arg(allow_hyphen_values = true)]
    pub input: String,
    /// The trust level [default: locked]
    #[arg(long, value_name = "LEVEL")]
    pub mode: Option<Level>,
    /// An allow rule
    #[arg(long, value_name = "RULE")]
    pub allow: Vec<String>,
    /// A deny rule
    #[arg(long, value_name = "RULE")]
    pub deny: Vec<String>,
    /// The workspace
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub cwd: String,
    /// Where commands would execute
    #[arg(long, value_name = "KIND")]
    pub sandbox: Option<Sandbox>,
    #[command(flatten)]
    pub format: Format,
}
