//! The agent's own task list, kept from the calls that change it.

use belay_model::Task;
use serde_json::Value;

use crate::claude::Call;

pub fn update(tasks: &mut Vec<Task>, call: &Call, response: &Value) {
    let field = |name: &str| call.input[name].as_str().map(str::to_owned);
    match call.tool.as_str() {
        "TaskCreate" => tasks.extend(response["task"]["id"].as_str().map(|id| Task {
            id: id.to_owned(),
            subject: field("subject").unwrap_or_default(),
            status: "pending".to_owned(),
            owner: None,
        })),
        "TaskUpdate" => {
            if let Some(task) = tasks.iter_mut().rfind(|task| call.input["taskId"] == task.id.as_str()) {
                task.subject = field("subject").unwrap_or(task.subject.clone());
                task.status = field("status").unwrap_or(task.status.clone());
                task.owner = field("owner").or(task.owner.take());
            }
            tasks.retain(|task| task.status != "deleted");
        }
        _ => {}
    }
}
