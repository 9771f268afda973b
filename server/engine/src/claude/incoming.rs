//! What the CLI writes on its standard output, in Belay's words.

use std::path::PathBuf;

use belay_model::{Spend, SubscriptionLimit, Timestamp, Tone, Usage, duration_text, short_count};
use serde::Deserialize;
use serde_json::Value;

use super::message::{Said, parse_json, text, usage};
use crate::gate::ToolCall;

#[derive(Debug)]
pub enum Event {
    /// The CLI waits for an answer.
    Request {
        id: String,
        request: Request,
    },
    /// It no longer waits for that answer.
    Withdrawn {
        id: String,
    },
    Answered {
        id: String,
        answer: Result<Value, String>,
    },
    /// A turn begins.
    Began {
        session: String,
        loaded: Vec<String>,
    },
    Busy,
    /// No turn is in progress, and no sub-agent works.
    Idle,
    /// It is done with the message of this id.
    Heard {
        id: String,
    },
    Delta {
        thinking: bool,
        text: String,
    },
    /// The model is writing something that is not shown until it is whole.
    Progress,
    /// A streamed message ended. This is its whole usage.
    Paid {
        message: String,
        usage: Usage,
    },
    Said(Said),
    TaskStarted {
        task: String,
        call: String,
        description: String,
    },
    TaskEnded {
        task: String,
        failed: bool,
        summary: String,
        output_file: Option<PathBuf>,
    },
    Limit(SubscriptionLimit),
    Notice {
        tone: Tone,
        text: String,
    },
    /// `/clear` emptied the conversation.
    Cleared,
    Result(Outcome),
}

#[derive(Debug)]
pub enum Request {
    /// The hook before a tool call.
    Before(Call),
    /// The hook before a skill's shell line. No permission request can follow it.
    SkillLine(Call),
    Permission {
        call: Call,
        why: Option<String>,
    },
    /// The hook after a tool call. It has a response unless it failed.
    After {
        call: Call,
        response: Option<Value>,
    },
    /// A JSON-RPC message for the host's tools.
    Host(Value),
    Unknown,
}

#[derive(Debug)]
pub struct Call {
    pub id: String,
    pub tool: String,
    pub input: Value,
    pub agent_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
}

/// The end of a turn.
#[derive(Debug)]
pub struct Outcome {
    pub is_error: bool,
    pub text: String,
    pub structured: Option<Value>,
    /// The API, or the proxy, answered 429.
    pub is_limited: bool,
    pub requests: u32,
    pub duration_ms: u64,
    /// Since the last result.
    pub spend: Vec<Spend>,
    pub context_window: u64,
}

impl Call {
    pub fn in_folder(&self, folder: &str) -> ToolCall {
        let cwd = self.cwd.clone().unwrap_or_else(|| folder.into());
        ToolCall { tool: self.tool.clone(), input: self.input.clone(), cwd }
    }
}

/// As much of a line as can be read however deeply the rest is nested.
#[derive(Deserialize)]
struct Envelope {
    r#type: String,
    request_id: String,
}

impl Event {
    /// A request that is too deep to parse still needs its refusal, or the CLI would wait for ever.
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        let Ok(record) = parse_json(line) else {
            let Envelope { r#type, request_id: id } = serde_json::from_slice(line).ok()?;
            return (r#type == "control_request").then_some(Self::Request { id, request: Request::Unknown });
        };
        Self::new(record)
    }

    /// `None` for a record that means nothing to Belay.
    pub(super) fn new(mut record: Value) -> Option<Self> {
        Some(match record["type"].as_str()? {
            "control_request" => {
                Self::Request { id: text(&record["request_id"])?, request: request(record["request"].take()) }
            }
            "control_cancel_request" => Self::Withdrawn { id: text(&record["request_id"])? },
            "control_response" => {
                let response = &mut record["response"];
                let id = text(&response["request_id"])?;
                let answer = text(&response["error"]).map_or_else(|| Ok(response["response"].take()), Err);
                Self::Answered { id, answer }
            }
            "assistant" | "user" => Self::Said(Said::new(record)),
            "stream_event" => streamed(&record).unwrap_or(Self::Progress),
            "system" => return system(&record),
            "result" => Self::Result(outcome(&record)),
            "command_lifecycle" if !matches!(record["state"].as_str(), Some("queued" | "started")) => {
                Self::Heard { id: text(&record["command_uuid"])? }
            }
            "rate_limit_event" => Self::Limit(limit(&record["rate_limit_info"])?),
            "conversation_reset" => Self::Cleared,
            _ => return None,
        })
    }
}

fn request(mut request: Value) -> Request {
    let call = |fields: &mut Value, input: &str| Call {
        id: text(&fields["tool_use_id"]).unwrap_or_default(),
        tool: text(&fields["tool_name"]).unwrap_or_default(),
        input: fields.get_mut(input).map(Value::take).unwrap_or_default(),
        agent_id: text(&fields["agent_id"]),
        cwd: text(&fields["cwd"]).map(PathBuf::from),
        transcript: text(&fields["transcript_path"]).map(PathBuf::from),
    };
    if request["subtype"] == "can_use_tool" {
        let outside = text(&request["blocked_path"]).map(|path| format!("it touches {path}"));
        return Request::Permission {
            why: text(&request["decision_reason"]).or(outside),
            call: call(&mut request, "input"),
        };
    }
    if request["subtype"] == "mcp_message" {
        return Request::Host(request["message"].take());
    }
    let Some(hook) = request.get_mut("input") else { return Request::Unknown };
    match hook["hook_event_name"].as_str() {
        Some("PreToolUse") => Request::Before(call(hook, "tool_input")),
        Some("PreSkillShellCommand") => {
            Request::SkillLine(Call { tool: "SkillShell".to_owned(), ..call(hook, "tool_input") })
        }
        Some("PostToolUse" | "PostToolUseFailure") => {
            Request::After { response: hook.get_mut("tool_response").map(Value::take), call: call(hook, "tool_input") }
        }
        _ => Request::Unknown,
    }
}

fn streamed(record: &Value) -> Option<Event> {
    let event = &record["event"];
    if event["type"] == "message_delta" {
        return Some(Event::Paid { message: text(&record["api_message_id"])?, usage: usage(&event["usage"]) });
    }
    if !record["parent_tool_use_id"].is_null() {
        return None;
    }
    let thinking = event["delta"]["type"] == "thinking_delta";
    Some(Event::Delta { thinking, text: text(&event["delta"][if thinking { "thinking" } else { "text" }])? })
}

fn system(record: &Value) -> Option<Event> {
    let number = |value: &Value| value.as_f64().unwrap_or_default() as u64;
    let notice = |tone, text| Event::Notice { tone, text };
    Some(match record["subtype"].as_str()? {
        "init" => Event::Began { session: text(&record["session_id"])?, loaded: loaded(record) },
        "session_state_changed" if record["state"] == "idle" => Event::Idle,
        "session_state_changed" => Event::Busy,
        "task_started" => Event::TaskStarted {
            task: text(&record["task_id"])?,
            call: text(&record["tool_use_id"])?,
            description: text(&record["description"]).unwrap_or_default(),
        },
        "task_notification" => Event::TaskEnded {
            task: text(&record["task_id"])?,
            failed: record["status"] != "completed",
            summary: text(&record["summary"]).unwrap_or_default(),
            output_file: text(&record["output_file"]).map(PathBuf::from),
        },
        "api_retry" => {
            let cause = record["error_status"]
                .as_u64()
                .map_or("did not answer".to_owned(), |status| format!("answered {status}"));
            let wait = duration_text(number(&record["retry_delay_ms"]));
            notice(
                Tone::Warning,
                format!("The API {cause}. Retry {} of {} in {wait}.", record["attempt"], record["max_retries"]),
            )
        }
        "compact_boundary" => {
            // The stream spells it one way, and the transcript the other.
            let tokens = number(&record["compact_metadata"]["pre_tokens"]);
            let tokens = short_count(tokens.max(number(&record["compactMetadata"]["preTokens"])));
            notice(Tone::Info, format!("The conversation was compacted from {tokens} tokens."))
        }
        "model_fallback" | "model_refusal_fallback" => {
            notice(Tone::Warning, format!("claude changed the model to {}.", record["fallback_model"]))
        }
        "informational" | "local_command_output" => notice(Tone::Info, text(&record["content"])?),
        _ => return None,
    })
}

/// The MCP servers that started, or failed to.
fn loaded(init: &Value) -> Vec<String> {
    let servers = init["mcp_servers"].as_array().into_iter().flatten();
    servers
        .filter_map(|server| Some(format!("{} ({})", server["name"].as_str()?, server["status"].as_str()?)))
        .collect()
}

fn outcome(result: &Value) -> Outcome {
    let count = |value: &Value| value.as_u64().unwrap_or_default();
    let by_model = |field: &str| result[field].as_object().into_iter().flatten();
    let spend = |(model, spent): (&String, &Value)| Spend {
        model: model.clone(),
        cost_usd: spent["costUSD"].as_f64().unwrap_or_default(),
        usage: Usage {
            input_tokens: count(&spent["inputTokens"]),
            output_tokens: count(&spent["outputTokens"]),
            cache_read_input_tokens: count(&spent["cacheReadInputTokens"]),
            cache_creation_input_tokens: count(&spent["cacheCreationInputTokens"]),
        },
    };
    let errors =
        || result["errors"].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
    Outcome {
        // An API error has the subtype `success`, so only this flag tells.
        is_error: result["is_error"] != false,
        text: text(&result["result"]).unwrap_or_else(errors),
        structured: result.get("structured_output").filter(|output| !output.is_null()).cloned(),
        is_limited: result["api_error_status"] == 429,
        requests: count(&result["num_turns"]) as u32,
        duration_ms: count(&result["duration_ms"]),
        // `total_cost_usd` counts again what earlier turns, and sometimes earlier processes, have reported.
        spend: by_model("model_usage_since_last_result").map(spend).collect(),
        context_window: by_model("modelUsage")
            .map(|(_, model)| count(&model["contextWindow"]))
            .max()
            .unwrap_or_default(),
    }
}

fn limit(info: &Value) -> Option<SubscriptionLimit> {
    Some(SubscriptionLimit {
        window: text(&info["rateLimitType"])?,
        used: (info["status"] == "rejected").then_some(1.0).or(info["utilization"].as_f64())?,
        resets_at: info["resetsAt"].as_i64().map(|seconds| Timestamp(seconds.saturating_mul(1000))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_that_is_too_deep_to_parse_is_still_a_request() {
        let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
        let parse = |kind| Event::parse(format!(r#"{{"type":"{kind}","request":{deep},"request_id":"7"}}"#).as_bytes());
        assert!(
            matches!(parse("control_request"), Some(Event::Request { id, request: Request::Unknown }) if id == "7")
        );
        assert!(parse("assistant").is_none());
    }

    #[test]
    fn a_limit_may_reset_at_any_time() {
        let info = serde_json::json!({"rateLimitType": "five_hour", "utilization": 0.5, "resetsAt": i64::MAX});
        assert_eq!(limit(&info).unwrap().resets_at, Some(Timestamp(i64::MAX)));
    }
}
