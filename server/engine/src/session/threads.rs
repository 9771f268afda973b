//! Matches a session's sub-agent files with the calls that started them.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use crate::claude::{SessionFile, is_session_id, parse_json};

/// Each file is handed out once.
pub struct Threads {
    files: VecDeque<PathBuf>,
    by_call: HashMap<String, PathBuf>,
    by_agent: HashMap<String, PathBuf>,
    /// Where older versions of the CLI keep them.
    project: PathBuf,
    taken: HashSet<PathBuf>,
}

impl Threads {
    pub fn of(transcript: &Path, files: &[SessionFile]) -> Self {
        let is_thread = |file: &&SessionFile| file.name.starts_with("subagents/") && file.name.ends_with(".jsonl");
        let files: VecDeque<_> = files.iter().filter(is_thread).map(|file| file.path.clone()).collect();
        let call = |file: &PathBuf| {
            let meta = Some(file.with_extension("meta.json")).filter(|meta| meta.is_file())?;
            let meta = parse_json(&std::fs::read(meta).ok()?).ok()?;
            Some((meta["toolUseId"].as_str()?.to_owned(), file.clone()))
        };
        Self {
            by_call: files.iter().filter_map(call).collect(),
            by_agent: files.iter().filter_map(|file| Some((agent_id(file)?, file.clone()))).collect(),
            files,
            project: transcript.parent().unwrap_or(transcript).to_owned(),
            taken: HashSet::new(),
        }
    }

    pub fn of_call(&mut self, call: &str) -> Option<PathBuf> {
        self.by_call.remove(call).filter(|file| self.taken.insert(file.clone()))
    }

    pub fn of_agent(&mut self, agent: &str) -> Option<PathBuf> {
        let older = is_session_id(agent).then(|| self.project.join(format!("agent-{agent}.jsonl")))?;
        let file = self.by_agent.get(agent).cloned().or_else(|| older.is_file().then_some(older));
        file.filter(|file| self.taken.insert(file.clone()))
    }

    /// A file that no call names.
    pub fn stray(&mut self) -> Option<PathBuf> {
        std::iter::from_fn(|| self.files.pop_front()).find(|file| self.taken.insert(file.clone()))
    }
}

pub fn agent_id(file: &Path) -> Option<String> {
    Some(file.file_stem()?.to_str()?.strip_prefix("agent-")?.to_owned())
}
