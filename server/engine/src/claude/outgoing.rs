//! What Belay writes to the CLI's standard input.

use belay_model::{Image, Level, Verdict};
use serde_json::{Value, json};

/// About 23 days: JavaScript's timers take no more.
const LONGEST_WAIT_SECS: u64 = 2_000_000;

/// Something that Belay asks of the CLI.
pub enum Control<'a> {
    /// A sealed agent is told of the host's tools.
    Initialize {
        sealed: bool,
    },
    GetSettings,
    Interrupt,
    SetLevel(Level),
    StopTask(&'a str),
}

/// An answer to one of the CLI's requests.
pub enum Response<'a> {
    /// To the hook before a call.
    Hook(Verdict, &'a str),
    /// To the hook before a skill's shell line.
    SkillLine(Verdict, &'a str),
    /// To a permission request, with the input to run.
    Permit(&'a Value),
    Refuse(&'a str),
    /// To the hook after a call.
    Noted,
    /// The same, with something that the model should know of a call that succeeded or failed.
    Remark {
        text: &'a str,
        failed: bool,
    },
    /// To a message for the host's tools: the JSON-RPC reply.
    Host(Value),
    Unsupported,
}

/// Belay enforces every level itself. The CLI only needs to know when it should plan.
pub(super) fn permission_mode(level: Level) -> &'static str {
    if level == Level::Plan { "plan" } else { "default" }
}

impl Control<'_> {
    pub(super) fn record(&self, id: &str) -> Value {
        let request = match self {
            Self::Initialize { sealed } => {
                // Without `onFailure`, a hook that goes wrong lets the call run.
                let gate = json!([{"hookCallbackIds": ["gate"], "onFailure": "block", "timeout": LONGEST_WAIT_SECS}]);
                let record = json!([{"hookCallbackIds": ["record"]}]);
                let hooks = json!({
                    "PreToolUse": gate, "PreSkillShellCommand": gate, "PostToolUse": record, "PostToolUseFailure": record,
                });
                let servers = Vec::from_iter(sealed.then_some(super::host_tools::SERVER));
                json!({"subtype": "initialize", "hooks": hooks, "sdkMcpServers": servers})
            }
            Self::GetSettings => json!({"subtype": "get_settings"}),
            Self::Interrupt => json!({"subtype": "interrupt", "cancel_queued": true}),
            Self::SetLevel(level) => json!({"subtype": "set_permission_mode", "mode": permission_mode(*level)}),
            Self::StopTask(task) => json!({"subtype": "stop_task", "task_id": task}),
        };
        json!({"type": "control_request", "request_id": id, "request": request})
    }
}

impl Response<'_> {
    pub(super) fn record(&self, id: &str) -> Value {
        let hook = |event: &str, verdict: &Verdict, reason: &str| {
            let output =
                json!({"hookEventName": event, "permissionDecision": verdict, "permissionDecisionReason": reason});
            json!({"hookSpecificOutput": output})
        };
        let response = match self {
            Self::Hook(verdict, reason) => hook("PreToolUse", verdict, reason),
            Self::SkillLine(verdict, reason) => hook("PreSkillShellCommand", verdict, reason),
            Self::Permit(input) => json!({"behavior": "allow", "updatedInput": input}),
            Self::Refuse(message) => json!({"behavior": "deny", "message": message}),
            Self::Host(reply) => json!({"mcp_response": reply}),
            Self::Noted => json!({}),
            Self::Remark { text, failed } => {
                let event = if *failed { "PostToolUseFailure" } else { "PostToolUse" };
                json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
            }
            Self::Unsupported => {
                let error =
                    json!({"subtype": "error", "request_id": id, "error": "Belay does not support this request"});
                return json!({"type": "control_response", "response": error});
            }
        };
        json!({"type": "control_response", "response": {"subtype": "success", "request_id": id, "response": response}})
    }
}

/// The CLI takes only the last block for a slash command, so what Belay has to add comes first.
pub(super) fn prompt(id: &str, preface: Option<&str>, text: &str, images: &[Image]) -> Value {
    let words = |text: &str| json!({"type": "text", "text": text});
    let image = |it: &Image| json!({"type": "image", "source": {"type": "base64", "media_type": it.media_type, "data": it.data}});
    let content: Vec<_> = preface.map(words).into_iter().chain(images.iter().map(image)).chain([words(text)]).collect();
    json!({"type": "user", "uuid": id, "message": {"role": "user", "content": content}})
}
