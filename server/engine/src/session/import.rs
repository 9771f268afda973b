//! Decides which files an import reads, and counts what came of them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use belay_model::{ImportSource, ImportStats, Problem, Result, RunId};
use futures::StreamExt;

use super::transcript::no_conversation;
use super::{archive, list};
use crate::Engine;
use crate::claude::transcripts_in;
use crate::run::Lease;

/// Enough for one file to be parsed while another is written.
const AT_ONCE: usize = 3;
const LEASE_TRIES: u32 = 3000;
const LEASE_GAP: Duration = Duration::from_millis(20);

/// Told how many bytes are done, and how many there are.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Full,
    /// Nobody waits for it.
    Background,
}

impl Pace {
    /// Call it on a thread that ends with the work, since a priority cannot be raised again.
    pub(super) fn apply(self) {
        // Elsewhere the whole process would be slowed.
        if self == Self::Background && cfg!(target_os = "linux") {
            rustix::process::nice(10).ok();
        }
    }
}

pub enum Imported {
    Read { run: RunId, torn_lines: usize },
    Skipped(Option<RunId>),
    Empty,
}

impl Engine {
    /// [`belay_model::Sessions::import`], for a caller that shows progress or is in no hurry.
    pub async fn import_with(&self, source: ImportSource, pace: Pace, progress: Progress<'_>) -> Result<ImportStats> {
        let mut stats = ImportStats::default();
        let host = self.host.clone();
        let files: Vec<(Option<String>, PathBuf)> = match source {
            ImportSource::Session(name) => {
                let wanted = name.clone();
                let outcome = match crate::blocking(move || list::find(&host, &wanted)).await {
                    Ok((session, path)) => self.import_named(Some(session), &path).await?,
                    Err(problem) => {
                        Imported::Skipped(Some(self.store.claim(&name).await?.and_then(|it| it.run).ok_or(problem)?))
                    }
                };
                count(&mut stats, outcome);
                Vec::new()
            }
            ImportSource::Path(path) => match self.existing(&path)? {
                folder if folder.is_dir() => transcripts_in(&folder).into_iter().map(|file| (None, file)).collect(),
                file => {
                    count(&mut stats, self.import_named(None, &file).await?);
                    Vec::new()
                }
            },
            ImportSource::All => {
                let claims = self.store.claims(None).await?;
                let mut found = crate::blocking(move || Ok(list::newest_first(&host))).await?;
                found.retain(|(session, _)| claims.get(session).is_none_or(|claim| claim.run.is_some()));
                // Search reads the latest rows in the store first.
                found.into_iter().rev().map(|(session, path)| (Some(session), path)).collect()
            }
        };
        self.import_many(files, pace, progress, &mut stats).await;
        if stats.imported > 0 {
            self.changed.send_replace(());
        }
        Ok(stats)
    }

    async fn import_many(
        &self,
        files: Vec<(Option<String>, PathBuf)>,
        pace: Pace,
        progress: Progress<'_>,
        stats: &mut ImportStats,
    ) {
        let size = |path: &Path| path.metadata().map_or(0, |file| file.len());
        let (mut done, total) = (0, files.iter().map(|(_, path)| size(path)).sum());
        let import = |(session, path): (Option<String>, PathBuf)| async move {
            (self.import_file(session, &path, pace).await, path)
        };
        let mut outcomes = futures::stream::iter(files).map(import).buffered(AT_ONCE);
        while let Some((outcome, path)) = outcomes.next().await {
            match outcome {
                Ok(outcome) => count(stats, outcome),
                Err(problem) => stats.failed.push(format!("{}: {}", path.display(), problem.message)),
            }
            done += size(&path);
            progress(done, total);
        }
    }

    async fn import_named(&self, session: Option<String>, path: &Path) -> Result<Imported> {
        match self.import_file(session, path, Pace::Full).await? {
            Imported::Empty => Err(no_conversation(path)),
            outcome => Ok(outcome),
        }
    }

    async fn import_file(&self, session: Option<String>, path: &Path, pace: Pace) -> Result<Imported> {
        match session {
            Some(session) => self.import_transcript(&session, path, pace).await,
            None if archive::is_export(path) => self.import_export(path).await,
            None => self.import_transcript(&self.session_in(path).await?, path, pace).await,
        }
    }

    fn existing(&self, typed: &str) -> Result<PathBuf> {
        let path = Path::new(typed).strip_prefix("~").map_or_else(|_| typed.into(), |rest| self.host.home.join(rest));
        if !path.is_absolute() {
            return Err(Problem::invalid(format!("{typed:?} is not a full path"), "give it from `/` or `~`"));
        }
        if !path.is_file() && !path.is_dir() {
            return Err(Problem::not_found(
                format!("there is no file {typed:?}"),
                "check the path; a pipe cannot be imported",
            ));
        }
        Ok(path)
    }

    /// Waits for another import of the same run.
    pub(super) async fn lease_when_free(&self, run: &RunId) -> Result<Lease> {
        for _ in 0..LEASE_TRIES {
            if let Some(lease) = Lease::take(&self.host, run)? {
                return Ok(lease);
            }
            tokio::time::sleep(LEASE_GAP).await;
        }
        Err(Problem::conflict(format!("another Belay process holds run {run}"), "try again when it has finished"))
    }
}

fn count(stats: &mut ImportStats, outcome: Imported) {
    match outcome {
        Imported::Read { run, torn_lines } => {
            stats.runs.push(run);
            stats.imported += 1;
            stats.torn_lines += torn_lines;
        }
        Imported::Skipped(run) => {
            stats.runs.extend(run);
            stats.skipped += 1;
        }
        Imported::Empty => {}
    }
}
