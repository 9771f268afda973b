//! What a sealed run's requests may hold: one model, the host's tools, and nothing that the provider acts on itself.

use std::sync::{Arc, OnceLock};

use serde_json::Value;

pub struct Seal {
    /// Set once the CLI has resolved the model's alias, which is before its first request.
    pub model: Arc<OnceLock<String>>,
    /// As the model knows them.
    pub tools: Vec<String>,
    pub web_search: bool,
}

impl Seal {
    /// An error is the reason for a refusal.
    pub(super) fn apply(&self, request: &mut Value) -> Result<(), String> {
        if let Some(what) = provider_side(request, self.web_search) {
            return Err(format!("the run is sealed, and the provider would run or fetch {what}"));
        }
        request["model"] = self.model.get().ok_or("the run's model is not known")?.as_str().into();
        if let Some(fields) = request.as_object_mut() {
            // These name other models.
            fields.retain(|name, _| !name.starts_with("fallback"));
        }
        if let Some(tools) = request.get_mut("tools").and_then(Value::as_array_mut) {
            tools.retain(|tool| is_web_search(tool) || self.tools.iter().any(|name| tool["name"] == *name));
        }
        Ok(())
    }
}

/// The first thing in a request that the provider would run or fetch. Unknown kinds count.
pub(super) fn provider_side(request: &Value, but_web_search: bool) -> Option<String> {
    let is_given =
        |field: &&str| !request[field].is_null() && request[field].as_array().is_none_or(|it| !it.is_empty());
    let field = ["mcp_servers", "container"].into_iter().find(is_given).map(|field| format!("`{field}`"));
    let is_plain = |tool: &&Value| tool["type"].is_null() || tool["type"] == "custom";
    let mut tools = request["tools"].as_array().into_iter().flatten().filter(|tool| !is_plain(tool));
    let tool = tools.find(|tool| !(but_web_search && is_web_search(tool)));
    let is_inline = |source: &Value| ["base64", "text", "content"].iter().any(|kind| source["type"] == *kind);
    let is_remote = |block: &&Value| {
        block["type"] == "container_upload" || (block["source"].is_object() && !is_inline(&block["source"]))
    };
    let block = || blocks(request).into_iter().find(is_remote).map(|block| format!("a linked {}", block["type"]));
    field.or(tool.map(|tool| format!("the tool {}", tool["type"]))).or_else(block)
}

pub(super) fn is_web_search(tool: &Value) -> bool {
    tool["type"].as_str().is_some_and(|kind| kind.starts_with("web_search_"))
}

/// Every content block, nested ones too. A call's input is data, and is not looked into.
pub(super) fn blocks(request: &Value) -> Vec<&Value> {
    let (mut found, mut open) = (Vec::new(), vec![&request["system"], &request["messages"]]);
    while let Some(value) = open.pop() {
        match value {
            Value::Array(items) => open.extend(items),
            Value::Object(_) => {
                found.push(value);
                open.extend([&value["content"], &value["source"]["content"]]);
            }
            _ => {}
        }
    }
    found
}
