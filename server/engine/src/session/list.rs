//! Finds sessions in `claude`'s config folder.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use belay_model::{Code, ImportSource, Problem, Result, Run, Session, Sessions};

use super::glance::Glance;
use crate::claude::{all_transcripts, is_session_id};
use crate::{Engine, Host};

impl Engine {
    pub(crate) async fn list_sessions(&self) -> Result<Vec<Session>> {
        let (engine, claims) = (self.clone(), self.store.claims(None).await?);
        let describe = move |(session_id, file): (String, PathBuf), engine: &Engine| {
            let (glance, metadata) = (Glance::at(&file).ok()??, file.metadata().ok()?);
            let claim = claims.get(&session_id);
            Some(Session {
                title: claim.and_then(|it| it.title.clone()).unwrap_or_else(|| glance.short_title(&engine.store)),
                run_id: claim.and_then(|claim| claim.run.clone()),
                cwd: glance.cwd,
                updated_at: metadata.modified().ok()?.into(),
                bytes: metadata.len(),
                session_id,
            })
        };
        crate::blocking(move || {
            Ok(newest_first(&engine.host).into_iter().filter_map(|it| describe(it, &engine)).collect())
        })
        .await
    }

    pub(crate) async fn find_or_import(&self, name: &str) -> Result<Run> {
        let known = match belay_model::History::run(self, name).await {
            Ok(run) if !run.imported => {
                self.catch_up(&run.id).await?;
                return self.store.run(&run.id).await;
            }
            Ok(run) => Some(run),
            Err(problem) if problem.code == Code::NotFound && name != "last" => None,
            Err(problem) => return Err(problem),
        };
        let session = known.as_ref().and_then(|run| run.session_id.as_deref()).unwrap_or(name);
        let id = match self.import(ImportSource::Session(session.to_owned())).await {
            Ok(mut stats) => stats.runs.pop(),
            Err(problem) if problem.code == Code::NotFound => None,
            Err(problem) => return Err(problem),
        };
        let id = id.or(known.map(|run| run.id)).ok_or_else(|| {
            Problem::not_found(
                format!("there is no run or session {name:?}"),
                "`belay history` lists the runs, and `belay sessions` the sessions",
            )
        })?;
        self.store.run(&id).await
    }
}

/// Each session's id and transcript. Of two copies, the later one counts.
pub fn newest_first(host: &Host) -> Vec<(String, PathBuf)> {
    latest_copies(all_transcripts(host))
}

fn latest_copies(mut files: Vec<PathBuf>) -> Vec<(String, PathBuf)> {
    files.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|file| file.modified()).ok()));
    let mut seen = HashSet::new();
    let named = files.into_iter().filter_map(|file| Some((stem(&file)?, file)));
    named.filter(|(session, _)| seen.insert(session.clone())).collect()
}

/// The session whose id is `name`, or the only one whose id starts with it.
pub fn find(host: &Host, name: &str) -> Result<(String, PathBuf)> {
    let mut files = all_transcripts(host);
    files.retain(|file| !name.is_empty() && stem(file).is_some_and(|session| session.starts_with(name)));
    let mut found = latest_copies(files);
    if found.iter().any(|(session, _)| session == name) {
        found.retain(|(session, _)| session == name);
    }
    if found.len() > 1 {
        return Err(Problem::conflict(format!("more than one session starts with {name:?}"), "give more of the id"));
    }
    found
        .pop()
        .ok_or_else(|| Problem::not_found(format!("there is no session {name:?}"), "`belay sessions` lists them"))
}

pub fn stem(file: &Path) -> Option<String> {
    file.file_stem()?.to_str().filter(|stem| is_session_id(stem)).map(str::to_owned)
}
