//! Rules in `claude`'s syntax: how they are read, and which tools they name.

mod command;
mod path;

use std::fmt;
use std::str::FromStr;

use belay_model::Problem;
use serde_with::{DeserializeFromStr, SerializeDisplay};

pub use command::CommandPattern;
pub use path::PathPattern;

use super::call::{COMMAND_TOOLS, EDITING_TOOLS, READING_TOOLS, ToolCall};
use super::host;
use super::wildcard::{Wildcard, listed};

const MAX_RULE_BYTES: usize = 8192;
const EXAMPLES: &str =
    "a rule looks like Bash(cargo test *), Edit(src/**), WebFetch(domain:docs.rs) or mcp__host__lookup";

#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Rule {
    written: String,
    pub(super) tool: String,
    pub(super) scope: Scope,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every use of the tool.
    Tool,
    Command(CommandPattern),
    Read(PathPattern),
    Edit(PathPattern),
    Domain(Wildcard),
    /// A sub-agent type or a skill.
    Name(Wildcard),
}

impl Rule {
    /// Whether the rule is about this call's tool, whatever its input.
    pub(super) fn names_tool(&self, call: &ToolCall) -> bool {
        let tool = call.tool.as_str();
        match self.tool.as_str() {
            "Bash" | "Unsandboxed" => listed(COMMAND_TOOLS, tool),
            "Edit" => listed(EDITING_TOOLS, tool),
            "Read" => listed(READING_TOOLS, tool),
            "Agent" | "Task" => listed("Agent Task", tool),
            server if server.starts_with("mcp__") => {
                let is_whole_server = server.matches("__").count() == 1;
                Wildcard::stars(server).matches(tool) || (is_whole_server && tool.starts_with(&format!("{server}__")))
            }
            name => name == tool,
        }
    }

    /// Whether the rule is about the whole tool, or the very sub-agent or skill that the call starts.
    pub(super) fn names_call(&self, call: &ToolCall) -> bool {
        self.names_tool(call)
            && match &self.scope {
                Scope::Tool => true,
                Scope::Name(name) => call.name().is_some_and(|called| name.matches(called)),
                _ => false,
            }
    }

    pub(super) fn names_host(&self, host: &str) -> bool {
        matches!(&self.scope, Scope::Domain(domain) if domain.matches(host))
    }

    pub(super) fn is_for_leaving_sandbox(&self) -> bool {
        self.tool == "Unsandboxed"
    }

    pub(crate) fn is_for_commands(&self) -> bool {
        listed(COMMAND_TOOLS, &self.tool)
    }

    /// Whether, as an allow rule, it leads out of the sandbox, out of the workspace or to a protected path.
    pub(crate) fn reaches_out(&self) -> bool {
        match &self.scope {
            Scope::Read(pattern) | Scope::Edit(pattern) => !pattern.is_ordinary(),
            Scope::Domain(_) => self.names_host("localhost") || self.names_host("127.0.0.1"),
            _ => self.is_for_leaving_sandbox(),
        }
    }
}

impl FromStr for Rule {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let written = text.trim();
        let (tool, scope) = parse(written)
            .map_err(|(fault, hint)| Problem::invalid(format!("the rule {} {fault}", super::quoted(written)), hint))?;
        Ok(Self { written: written.to_owned(), tool: tool.to_owned(), scope })
    }
}

/// What is wrong with a rule, and a hint.
type Fault = (&'static str, &'static str);

fn parse(text: &str) -> Result<(&str, Scope), Fault> {
    if text.len() > MAX_RULE_BYTES {
        return Err(("is too long", "end it with * after the words that matter"));
    }
    let (tool, rest) = text.split_once('(').map_or((text, None), |(tool, rest)| (tool, Some(rest)));
    let is_mcp = tool.strip_prefix("mcp__").is_some_and(|name| {
        !name.is_empty()
            && !name.ends_with("__")
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.*".contains(c))
    });
    let is_built_in =
        tool.starts_with(|c: char| c.is_ascii_uppercase()) && tool.chars().all(|c| c.is_ascii_alphanumeric());
    if !is_mcp && !is_built_in {
        return Err(("does not start with a tool's name", EXAMPLES));
    }
    let Some(rest) = rest else { return Ok((tool, Scope::Tool)) };
    let content = rest.strip_suffix(')').ok_or(("does not end with its closing parenthesis", EXAMPLES))?.trim();
    let scope = match tool {
        _ if content.is_empty() => {
            return Err(("has empty parentheses", "leave them out to mean every use of the tool"));
        }
        _ if listed(COMMAND_TOOLS, tool) || tool == "Unsandboxed" => match content {
            "*" => Scope::Tool,
            _ => Scope::Command(CommandPattern::parse(content)?),
        },
        _ if listed(EDITING_TOOLS, tool) => Scope::Edit(PathPattern::parse(content)?),
        _ if listed(READING_TOOLS, tool) => Scope::Read(PathPattern::parse(content)?),
        "WebFetch" => Scope::Domain(domain(content)?),
        "Agent" | "Task" | "Skill" => {
            let name = content.strip_suffix(" *").unwrap_or(content);
            Scope::Name(Wildcard::stars(&name.trim_start_matches('/').replace(":*", "*")))
        }
        _ => {
            let hint = "only Bash, Unsandboxed, Read, Edit, WebFetch, Agent and Skill take one; check the spelling";
            return Err(("gives a pattern to a tool that takes none", hint));
        }
    };
    Ok((tool, scope))
}

fn domain(content: &str) -> Result<Wildcard, Fault> {
    let fault = ("does not name a domain", "write WebFetch(domain:docs.rs) or WebFetch(domain:*.example.com)");
    let name = content.strip_prefix("domain:").ok_or(fault)?.trim().trim_end_matches('.').to_ascii_lowercase();
    let example = name.replace('*', "x");
    if host::of_address(&example) == Some(example) { Ok(Wildcard::stars(&name)) } else { Err(fault) }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.written)
    }
}
