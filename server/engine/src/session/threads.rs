//! Matches a session's sub-agent files with the calls that started them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::claude::{SessionFile, is_session_id, parse_json};

/// Each file is handed out once.
pub struct Threads {
    left: Vec<PathBuf>,
    by_call: HashMap<String, PathBuf>,
    /// Where older versions of the CLI keep them.
    project: PathBuf,
    taken: Vec<PathBuf>,
}

impl Threads {
    pub fn of(transcript: &Path, files: &[SessionFile]) -> Self {
        let is_thread = |file: &&SessionFile| file.name.starts_with("subagents/") && file.name.ends_with(".jsonl");
        let left: Vec<_> = files.iter().filter(is_thread).map(|file| file.path.clone()).collect();
        let call = |file: &PathBuf| {
            let meta = parse_json(&std::fs::read(file.with_extension("meta.json")).ok()?).ok()?;
            Some((meta["toolUseId"].as_str()?.to_owned(), file.clone()))
        };
        let project = transcript.parent().unwrap_or(transcript).to_owned();
        Self { by_call: left.iter().filter_map(call).collect(), left, project, taken: Vec::new() }
    }

    pub fn of_call(&mut self, call: &str) -> Option<PathBuf> {
        let file = self.by_call.remove(call)?;
        self.take(file)
    }

    pub fn of_agent(&mut self, agent: &str) -> Option<PathBuf> {
        let name = is_session_id(agent).then(|| format!("agent-{agent}.jsonl"))?;
        let file = self.left.iter().find(|file| file.ends_with(&name)).cloned();
        self.take(file.or_else(|| Some(self.project.join(name)).filter(|file| file.is_file()))?)
    }

    /// A file that no call names.
    pub fn stray(&mut self) -> Option<PathBuf> {
        self.take(self.left.first()?.clone())
    }

    fn take(&mut self, file: PathBuf) -> Option<PathBuf> {
        self.left.retain(|other| *other != file);
        (!self.taken.contains(&file)).then(|| self.taken.push(file.clone()))?;
        Some(file)
    }
}

pub fn agent_id(file: &Path) -> Option<String> {
    Some(file.file_stem()?.to_str()?.strip_prefix("agent-")?.to_owned())
}
