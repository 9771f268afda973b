//! The engine: what one Belay process shares among its runs.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use belay_model::{OrProblem, Problem, Result, Run};
use tokio::sync::{OnceCell, watch};

use crate::checkpoint::{Checkpoints, Home, Rope};
use crate::claude::setup;
use crate::run::{Owned, Receipts, Spare};
use crate::store::Store;
use crate::terminal::OpenTerminals;
use crate::workspace::PathCache;
use crate::{Config, Host};

/// Implements [`belay_model::Workbench`]. Clones share everything.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

pub struct Shared {
    pub host: Host,
    pub(crate) store: Store,
    pub(crate) checkpoints: Checkpoints,
    pub(crate) owned: Owned,
    pub(crate) spare: Spare,
    pub receipts: Receipts,
    pub(crate) paths: PathCache,
    pub(crate) terminals: OpenTerminals,
    /// Signals that this process changed a run or a workspace.
    pub(crate) changed: watch::Sender<()>,
    sandbox: OnceCell<Option<Problem>>,
}

impl std::ops::Deref for Engine {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Engine {
    pub async fn open(host: Host) -> Result<Self> {
        Self::open_with(Config::load(&host)?, host).await
    }

    /// For stopping a run, which no mistake in the configuration may prevent.
    pub async fn open_to_stop(host: Host) -> Result<Self> {
        Self::open_with(Config::load(&host).unwrap_or_default(), host).await
    }

    async fn open_with(config: Config, host: Host) -> Result<Self> {
        crate::create_private_dir(&host.data_dir)?;
        let store = Store::open(&host.data_dir).await?;
        store.keep_out(&setup::secrets(&host));
        let private = std::fs::Permissions::from_mode(0o700);
        std::fs::set_permissions(&host.data_dir, private).or_could_not("make the data folder private")?;

        let checkpoints = Checkpoints::new(host.data_dir.join("checkpoints"), config.checkpoints);
        let user_config = host.var("XDG_CONFIG_HOME").map_or(host.home.join(".config"), Into::into);
        let engine = Self(Arc::new(Shared {
            store,
            checkpoints: checkpoints.with_home(Home { path: host.home.clone(), config: user_config }),
            owned: Owned::default(),
            spare: Spare::default(),
            receipts: Receipts::default(),
            paths: PathCache::default(),
            terminals: OpenTerminals::default(),
            changed: watch::Sender::new(()),
            sandbox: OnceCell::new(),
            host,
        }));
        engine.recover_orphans().await?;
        Ok(engine)
    }

    /// Ends this process's agents. Runs that were live become `interrupted`.
    pub async fn close(&self) {
        futures::join!(self.release_all(), self.spare.end());
        self.store.close().await;
    }

    /// From now on this value is never stored.
    pub fn keep_secret(&self, secret: &str) {
        self.store.keep_out(&[secret.to_owned()]);
    }

    pub(crate) async fn sandbox(&self) -> Option<Problem> {
        let host = self.host.clone();
        let check = async || crate::blocking(move || setup::check_sandbox(&host)).await.err();
        self.sandbox.get_or_init(check).await.clone()
    }

    pub(crate) fn rope(&self, run: &Run) -> Result<Rope> {
        self.checkpoints.rope(&run.id, run.folder().as_ref())
    }

    /// The user's environment without Belay's secrets, for `git` and the user's own commands.
    pub(crate) fn command_env(&self) -> Vec<(OsString, OsString)> {
        setup::command_env(&self.host).into_iter().collect()
    }
}
