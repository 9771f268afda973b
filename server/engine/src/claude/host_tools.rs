//! The tools that a host declares for a sealed run, and the MCP server that offers them over the control channel.

use std::path::Path;

use belay_model::{Problem, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub(super) const SERVER: &str = "host";
const PREFIX: &str = "mcp__host__";
/// The API takes names of 64 characters.
const NAME_CHARS: usize = 64 - PREFIX.len();
/// How much of a tool's output the model gets.
pub const OUTPUT_BYTES: usize = 200_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostTool {
    pub name: String,
    description: String,
    #[serde(alias = "inputSchema", alias = "schema", alias = "parameters")]
    input_schema: Map<String, Value>,
    command: Program,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`command` must be a shell line or a list of words")]
enum Program {
    Line(String),
    Words(Vec<String>),
}

impl HostTool {
    /// Reads a list of tools, bare or under `tools`.
    pub fn list(declared: &Value) -> Result<Vec<Self>> {
        let hint = "list objects with `name`, `description`, `input_schema` and `command`";
        let list = declared.get("tools").unwrap_or(declared).as_array();
        let list = list.ok_or_else(|| Problem::invalid("the tools are not a list", hint))?;
        let mut tools: Vec<Self> = Vec::new();
        for (index, tool) in list.iter().enumerate() {
            let refuse = |why: &str| Problem::invalid(format!("tool {}: {why}", index + 1), hint);
            let tool = Self::deserialize(tool).map_err(|error| refuse(&error.to_string()))?;
            let is_plain = tool.name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
            if !is_plain || !(1..=NAME_CHARS).contains(&tool.name.len()) {
                return Err(refuse(&format!("a name has 1 to {NAME_CHARS} letters, digits, `_` or `-`")));
            } else if tools.iter().any(|other| other.name == tool.name) {
                return Err(refuse(&format!("the name {} is taken", tool.name)));
            } else if tool.input_schema.get("type").is_none_or(|kind| kind != "object") {
                return Err(refuse(r#"its schema needs "type": "object""#));
            } else if matches!(&tool.command, Program::Line(line) if line.trim().is_empty()) || tool.words().is_empty()
            {
                return Err(refuse("its command is empty"));
            }
            tools.push(tool);
        }
        Ok(tools)
    }

    /// A program that is named as `./x` or `../x` lies beside the file that declares it.
    pub fn anchor(&mut self, folder: &Path) {
        let is_relative = |program: &str| program.starts_with("./") || program.starts_with("../");
        match &mut self.command {
            Program::Line(line) if is_relative(line) => {
                *line = format!("{}/{line}", super::setup::quoted(folder));
            }
            Program::Words(words) if is_relative(&words[0]) => words[0] = folder.join(&words[0]).display().to_string(),
            _ => {}
        }
    }

    pub fn wire_name(&self) -> String {
        format!("{PREFIX}{}", self.name)
    }

    pub(super) fn words(&self) -> Vec<String> {
        match &self.command {
            Program::Line(line) => ["/bin/sh", "-c", line].map(str::to_owned).into(),
            Program::Words(words) => words.clone(),
        }
    }
}

/// The reply to any JSON-RPC message but a call, which is the run's to answer.
pub(super) fn answer(tools: &[HostTool], message: &Value) -> Option<Value> {
    let offer = |tool: &HostTool| {
        // Or the CLI would save a long result to a file, which the model has no tool to read.
        let meta = json!({"anthropic/maxResultSizeChars": 2 * OUTPUT_BYTES});
        json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema, "_meta": meta})
    };
    let result = match message["method"].as_str().unwrap_or_default() {
        "tools/call" => return None,
        "initialize" => json!({
            "protocolVersion": message["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": SERVER, "version": env!("CARGO_PKG_VERSION")},
        }),
        "tools/list" => json!({"tools": tools.iter().map(offer).collect::<Vec<_>>()}),
        method if method == "ping" || method.starts_with("notifications/") => json!({}),
        _ => {
            return Some(
                json!({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "unknown"}}),
            );
        }
    };
    Some(json!({"jsonrpc": "2.0", "id": message.get("id").unwrap_or(&json!(0)), "result": result}))
}

/// The id of the model's call that a `tools/call` message carries out.
pub fn call_id(message: &Value) -> &str {
    message["params"]["_meta"]["claudecode/toolUseId"].as_str().unwrap_or_default()
}

pub fn result(message: &Value, text: &str, is_error: bool) -> Value {
    let result = json!({"content": [{"type": "text", "text": text}], "isError": is_error});
    json!({"jsonrpc": "2.0", "id": message["id"], "result": result})
}
