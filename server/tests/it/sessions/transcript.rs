//! Writes the transcripts that the pinned `claude` cannot be made to write: old ones, torn ones, huge ones.

use std::path::PathBuf;

use crate::support::*;

pub struct Transcript {
    pub id: String,
    pub cwd: String,
    pub lines: Vec<String>,
    /// The record that the next one follows.
    pub last: Value,
}

impl Transcript {
    pub fn new(cwd: &str) -> Self {
        Self { id: uuid::Uuid::new_v4().to_string(), cwd: cwd.to_owned(), lines: Vec::new(), last: Value::Null }
    }

    /// Adds the fields that every record has, where `fields` lacks them.
    pub fn record(&mut self, fields: Value) -> &mut Self {
        let mut record = json!({
            "parentUuid": self.last, "uuid": uuid::Uuid::new_v4().to_string(), "cwd": self.cwd, "sessionId": self.id,
            "timestamp": format!("2025-06-01T10:00:{:02}.000Z", self.lines.len() % 60),
        });
        record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.last = record["uuid"].clone();
        self.line(&record.to_string())
    }

    pub fn line(&mut self, line: &str) -> &mut Self {
        self.lines.push(line.to_owned());
        self
    }

    pub fn prompt(&mut self, text: &str) -> &mut Self {
        self.record(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    pub fn reply(&mut self, text: &str) -> &mut Self {
        self.block(&format!("msg_{}", uuid::Uuid::new_v4()), 10, json!({"type": "text", "text": text}))
    }

    /// One block of the message `id`, which has cost 100 tokens in and `out` tokens out so far.
    pub fn block(&mut self, id: &str, out: u32, block: Value) -> &mut Self {
        let usage = json!({"input_tokens": 100, "output_tokens": out});
        let message =
            json!({"id": id, "role": "assistant", "model": "claude-sonnet-4-5", "content": [block], "usage": usage});
        self.record(json!({"type": "assistant", "message": message}))
    }

    pub fn call(&mut self, id: &str, tool: &str, input: Value) -> &mut Self {
        self.block(&format!("msg_{id}"), 10, json!({"type": "tool_use", "id": id, "name": tool, "input": input}))
    }

    pub fn result(&mut self, id: &str, output: &str, details: Value) -> &mut Self {
        let content = json!([{"type": "tool_result", "tool_use_id": id, "content": output}]);
        self.record(json!({"type": "user", "message": {"role": "user", "content": content}, "toolUseResult": details}))
    }

    pub fn bash(&mut self, command: &str, output: &str) -> &mut Self {
        let id = format!("toolu_{}", self.lines.len());
        self.call(&id, "Bash", json!({"command": command})).result(&id, output, Value::Null)
    }

    pub fn text(&self) -> String {
        self.lines.join("\n") + "\n"
    }

    pub fn save(&self, world: &World) -> PathBuf {
        let project = self.cwd.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        let path = world.home.join(format!(".claude/projects/{project}/{}.jsonl", self.id));
        world.put(&path, self.text());
        path
    }

    /// Returns the run's id.
    pub async fn import(&self, world: &World) -> String {
        self.save(world);
        world.json(&["import", &self.id]).await["runs"][0].as_str().unwrap().to_owned()
    }
}
