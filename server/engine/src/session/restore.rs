//! Puts a captured session back where the CLI finds it.

use std::path::{Path, PathBuf};

use belay_model::{OrProblem, Result, Run};
use futures::TryStreamExt;
use tokio::io::AsyncWriteExt;

use super::Relabel;
use super::relabel::draft_of;
use crate::Engine;
use crate::claude::{file_of, session_file, session_place};
use crate::hidden::Hidden;

const RESTORE: &str = "restore the session";

impl Engine {
    /// Writes the files that are gone, or that lack lines. Returns the transcript, unless there is none anywhere.
    pub(crate) async fn restore(&self, run: &Run, session: &str, hidden: &Hidden) -> Result<Option<PathBuf>> {
        let host = self.host.keeping(run);
        let found = session_file(&host, session);
        let is_captured = !self.store.cursors(session).await?.is_empty();
        let is_own = self.store.sessions_of(&run.id).await?.contains_key(session);
        if let Some(transcript) = found.as_ref().filter(|_| is_captured && is_own) {
            // It may have grown in a terminal.
            self.mirror(&run.id, session, transcript, &Relabel::folder(run.folder(), &run.cwd).hiding(hidden)).await?;
        }
        let transcript = found.unwrap_or_else(|| session_place(&host, &run.cwd, session));
        for (name, cursor) in self.store.cursors(session).await? {
            let target = file_of(&transcript, &name);
            if target.exists() && !(cursor.partial && is_own) {
                continue;
            }
            self.write_out(session, &name, &target).await?;
            self.store.reset_cursor(session, &name).await?;
        }
        Ok(Some(transcript).filter(|transcript| transcript.is_file()))
    }

    /// Writes the store's copy of a session to another place. Returns whether there is one.
    pub(crate) async fn copy_captured(&self, session: &str, transcript: &Path) -> Result<bool> {
        let files = self.store.cursors(session).await?;
        for name in files.keys() {
            self.write_out(session, name, &file_of(transcript, name)).await?;
        }
        Ok(!files.is_empty())
    }

    async fn write_out(&self, session: &str, name: &str, target: &Path) -> Result<()> {
        let draft = draft_of(target)?;
        let mut file = tokio::fs::File::from_std(draft.reopen().or_could_not(RESTORE)?);
        let mut chunks = self.store.file_text(session, name);
        while let Some(text) = chunks.try_next().await? {
            file.write_all(text.as_bytes()).await.or_could_not(RESTORE)?;
        }
        file.flush().await.or_could_not(RESTORE)?;
        draft.persist(target).map(drop).or_could_not(RESTORE)
    }
}
