//! [`Workspaces`]: open folders, and their trust.

use async_trait::async_trait;
use belay_model::{FolderTrust, Result, TrustState, Workspace, Workspaces};

use crate::Engine;
use crate::claude::setup;
use crate::run::real_folder;

impl Engine {
    /// What a folder would add, whether it is trusted as it stands, and the fingerprint of what it executes.
    pub(crate) async fn survey(&self, folder: &str) -> Result<(FolderTrust, String)> {
        let folder = real_folder(&self.host, folder)?;
        let (host, path) = (self.host.clone(), folder.clone());
        let survey = crate::blocking(move || setup::survey(&host, path.as_ref())).await?;
        let state = match self.store.trusted_fingerprint(&folder).await? {
            None => TrustState::Unasked,
            Some(None) => TrustState::Isolated,
            Some(Some(trusted)) if trusted == survey.fingerprint => TrustState::Trusted,
            Some(Some(_)) => TrustState::Changed,
        };
        Ok((FolderTrust { folder, state, additions: survey.additions }, survey.fingerprint))
    }
}

#[async_trait]
impl Workspaces for Engine {
    async fn workspaces(&self) -> Result<Vec<Workspace>> {
        self.store.workspaces().await
    }

    async fn open_workspace(&self, folder: &str) -> Result<String> {
        let folder = real_folder(&self.host, folder)?;
        self.store.set_open(&folder, true).await?;
        self.changed.send_replace(());
        Ok(folder)
    }

    async fn close_workspace(&self, folder: &str) -> Result<()> {
        self.store.set_open(folder, false).await?;
        self.changed.send_replace(());
        Ok(())
    }

    async fn trust(&self, folder: &str) -> Result<FolderTrust> {
        Ok(self.survey(folder).await?.0)
    }

    async fn set_trust(&self, folder: &str, trusted: bool) -> Result<FolderTrust> {
        // Trust can be taken from a folder that is gone or unreadable.
        let (trust, fingerprint) = match self.survey(folder).await {
            Err(_) if !trusted && self.store.trusted_fingerprint(folder).await?.is_some() => (
                FolderTrust { folder: folder.to_owned(), state: TrustState::Isolated, additions: Vec::new() },
                String::new(),
            ),
            surveyed => surveyed?,
        };
        self.store.set_trust(&trust.folder, trusted.then_some(fingerprint.as_str())).await?;
        self.changed.send_replace(());
        Ok(FolderTrust { state: if trusted { TrustState::Trusted } else { TrustState::Isolated }, ..trust })
    }
}
