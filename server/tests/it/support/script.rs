//! Short ways to write what the model says.

pub use scripted_model::{Conversation, HttpError, Reply};
use serde_json::{Value, json};

pub fn on(prompt: &str, replies: impl Into<Vec<Reply>>) -> Conversation {
    Conversation { when: Some(prompt.to_owned()), replies: replies.into() }
}

pub fn say(text: &str) -> Reply {
    Reply::text(text)
}

pub fn tool(name: &str, input: Value) -> Reply {
    Reply::tool(name, input)
}

pub fn bash(command: &str) -> Reply {
    tool("Bash", json!({"command": command}))
}

pub fn background(command: &str) -> Reply {
    tool("Bash", json!({"command": command, "run_in_background": true}))
}

pub fn write(path: &str, content: &str) -> Reply {
    tool("Write", json!({"file_path": path, "content": content}))
}

pub fn read(path: &str) -> Reply {
    tool("Read", json!({"file_path": path}))
}

pub fn sub_agent(prompt: &str) -> Reply {
    tool("Agent", json!({"description": "a side task", "prompt": prompt}))
}

pub fn after(delay_ms: u64, reply: Reply) -> Reply {
    Reply { delay_ms, ..reply }
}

pub fn failing(status: u16, times: Option<u32>, then: Reply) -> Reply {
    Reply {
        error: Some(HttpError { status, message: "scripted failure".to_owned(), times, resets_in_secs: None }),
        ..then
    }
}
