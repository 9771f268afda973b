//! The `teams/` and `tasks/` folders that `claude` keeps. A file that is missing or half written is skipped.

use std::path::Path;

use belay_model::{Task, Team};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::session::entries;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TeamFile {
    lead_session_id: String,
    members: Vec<Member>,
}

#[derive(Deserialize)]
struct Member {
    name: String,
}

/// The members and tasks of a session. Its tasks lie under its own id, or under the name of the team that it leads.
pub fn read(config_dir: &Path, session: &str) -> Team {
    let led = entries(&config_dir.join("teams")).find_map(|folder| {
        let team = json::<TeamFile>(&folder.join("config.json")).filter(|team| team.lead_session_id == session)?;
        Some((folder.file_name()?.to_owned(), team.members))
    });
    let (list, members) = led.unwrap_or((session.into(), Vec::new()));
    let lists = entries(&config_dir.join("tasks")).filter(|folder| folder.file_name() == Some(&list));
    let mut tasks: Vec<Task> = lists.flat_map(|folder| entries(&folder)).filter_map(|file| json(&file)).collect();
    tasks.retain(|task| task.status != "deleted");
    tasks.sort_by_key(|task| (task.id.len(), task.id.clone()));
    Team { tasks, members: members.into_iter().map(|member| member.name).collect(), agents: Vec::new() }
}

fn json<T: DeserializeOwned>(file: &Path) -> Option<T> {
    file.is_file().then(|| serde_json::from_slice(&std::fs::read(file).ok()?).ok())?
}
