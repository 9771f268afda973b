//! A tool call, and what it asks for once its input is understood.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::host;
use super::line::Line;
use super::path::{Access, Touch, expand_home, normalize};
use super::shell::MAX_PATH_BYTES;
use super::wildcard::listed;

/// Workflows, scheduled jobs and the CLI's own worktrees: they would act where no checkpoint follows.
pub const DISABLED_TOOLS: &[&str] = &[
    "Workflow",
    "CronCreate",
    "CronDelete",
    "CronList",
    "ScheduleWakeup",
    "RemoteTrigger",
    "EnterWorktree",
    "ExitWorktree",
];

pub const COMMAND_TOOLS: &str = "Bash Monitor PowerShell SkillShell";
pub const EDITING_TOOLS: &str = "Edit Write MultiEdit NotebookEdit";
pub const READING_TOOLS: &str = "Read Glob Grep";
/// They touch nothing themselves. What a skill or a sub-agent goes on to do passes the gate call by call.
const BOOKKEEPING_TOOLS: &str = "Agent Task Skill TaskCreate TaskUpdate TaskList TaskGet TaskOutput TaskStop TodoWrite \
    ToolSearch StructuredOutput";

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub tool: String,
    pub input: Value,
    /// The agent's folder at the time of the call.
    pub cwd: PathBuf,
}

#[derive(Debug)]
pub enum Request {
    Shell(Line),
    Files(Vec<Touch>),
    /// A page from this host.
    Fetch(String),
    /// A connection from the sandbox to this host.
    Connect(String),
    Bookkeeping,
    /// A question or a plan, which only a person can answer.
    Person,
    Other,
    Disabled,
    Malformed,
}

impl ToolCall {
    /// A call whose input is `text`: the command, path, URL, host or name, as the tool requires.
    /// A person typed it, so the tool's name may be in any case.
    pub fn from_text(tool: &str, text: &str, cwd: PathBuf) -> Self {
        let known = [COMMAND_TOOLS, EDITING_TOOLS, READING_TOOLS, BOOKKEEPING_TOOLS, "WebFetch WebSearch"];
        let tool =
            known.iter().flat_map(|names| names.split(' ')).find(|it| it.eq_ignore_ascii_case(tool)).unwrap_or(tool);
        Self { tool: tool.to_owned(), input: json!({ main_field(tool): text }), cwd }
    }

    pub fn command(&self) -> Option<&str> {
        self.main_text().filter(|_| listed(COMMAND_TOOLS, &self.tool))
    }

    pub fn leaves_sandbox(&self) -> bool {
        // The CLI coerces the string "true", so anything but a plain no counts.
        let flag = &self.input["dangerouslyDisableSandbox"];
        listed(COMMAND_TOOLS, &self.tool) && !matches!(flag, Value::Null | Value::Bool(false))
    }

    /// The sub-agent type or the skill that the call starts.
    pub(super) fn name(&self) -> Option<&str> {
        match self.tool.as_str() {
            "Agent" | "Task" => Some(self.main_text().unwrap_or("general-purpose")),
            "Skill" => self.main_text().map(|name| name.trim().trim_start_matches('/')),
            _ => None,
        }
    }

    fn main_text(&self) -> Option<&str> {
        self.input[main_field(&self.tool)].as_str()
    }

    pub(super) fn request(&self, home: &Path) -> Request {
        self.understand(home).unwrap_or(Request::Malformed)
    }

    fn understand(&self, home: &Path) -> Option<Request> {
        let tool = self.tool.as_str();
        let text = self.main_text();
        Some(match tool {
            _ if DISABLED_TOOLS.contains(&tool) => Request::Disabled,
            "Agent" | "Task" if !self.input["isolation"].is_null() => Request::Disabled,
            _ if !self.input.is_object() || !self.cwd.is_absolute() => return None,
            "AskUserQuestion" | "ExitPlanMode" => Request::Person,
            "Monitor" if !self.input["ws"].is_null() => {
                Request::Connect(host::of_url(self.input["ws"]["url"].as_str().filter(|_| text.is_none())?)?)
            }
            _ if listed(COMMAND_TOOLS, tool) => {
                let mut line = Line::read(text?, &self.cwd, home);
                line.unparsed |= tool == "PowerShell";
                Request::Shell(line)
            }
            _ if listed(EDITING_TOOLS, tool) => self.files(text?, Access::Write, home)?,
            "Read" => self.files(text?, Access::Read, home)?,
            "Grep" => self.files(self.search_folder()?, Access::Sweep, home)?,
            "Glob" => {
                let folder = expand_home(self.search_folder()?, home).join(expand_home(glob_root(text?), home));
                self.files(folder.to_str()?, Access::Read, home)?
            }
            "WebFetch" => Request::Fetch(host::of_url(text?)?),
            "SandboxNetworkAccess" => Request::Connect(host::of_address(text?)?),
            _ if listed(BOOKKEEPING_TOOLS, tool) => Request::Bookkeeping,
            _ => Request::Other,
        })
    }

    fn search_folder(&self) -> Option<&str> {
        match &self.input["path"] {
            Value::Null => Some("."),
            path => path.as_str().map(|path| if path.is_empty() { "." } else { path }),
        }
    }

    /// The CLI may tidy a path before it opens it, so both readings are judged.
    fn files(&self, text: &str, access: Access, home: &Path) -> Option<Request> {
        if text.trim().is_empty() || text.len() > MAX_PATH_BYTES || text.contains('\0') {
            return None;
        }
        let tidied = normalize(&self.cwd.join(expand_home(text.trim(), home)));
        let mut touches = [expand_home(text, home), tidied].map(|path| Touch::new(&self.cwd, &path, access)).to_vec();
        touches.dedup();
        Some(Request::Files(touches))
    }
}

fn main_field(tool: &str) -> &'static str {
    match tool {
        _ if listed(COMMAND_TOOLS, tool) => "command",
        "Read" | "Edit" | "Write" | "MultiEdit" => "file_path",
        "NotebookEdit" => "notebook_path",
        "Glob" => "pattern",
        "Grep" => "path",
        "WebFetch" => "url",
        "WebSearch" => "query",
        "SandboxNetworkAccess" => "host",
        "Agent" | "Task" => "subagent_type",
        "Skill" => "skill",
        _ => "input",
    }
}

/// The folder that holds all of a pattern's matches.
fn glob_root(pattern: &str) -> &str {
    let Some(wildcard) = pattern.find(['*', '?', '[', '{']) else { return pattern };
    let (root, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
    if ["..", "{/", ",/", "{~", ",~"].iter().any(|way_out| rest.contains(way_out)) { "/" } else { root }
}
