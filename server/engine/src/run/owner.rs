//! Gets a command to a run's task: in this process, in another, or in one that is started for it.

use std::collections::HashMap;
use std::time::Duration;

use belay_model::{Draft, OrProblem, Problem, Result, Run, RunId};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};

use super::Command;
use super::lease::Lease;
use super::socket::{self, Connection};
use super::task::Task;
use crate::Engine;

/// An owner that is leaving is gone well within this many tries.
const TRIES: u32 = 500;
const RETRY_GAP: Duration = Duration::from_millis(10);

/// The runs that this process owns.
#[derive(Default)]
pub struct Owned(Mutex<HashMap<RunId, Handle>>);

#[derive(Clone)]
pub struct Handle {
    mailbox: mpsc::UnboundedSender<Letter>,
    pub pulse: watch::Receiver<Pulse>,
}

/// The reply is `None` if the task ended before it came to the command.
pub type Letter = (Command, oneshot::Sender<Option<Result<Value>>>);

/// Tells readers that there is more in the store, and carries what is never stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pulse {
    pub writes: u64,
    pub draft: Option<Draft>,
}

impl Owned {
    pub fn get(&self, run: &RunId) -> Option<Handle> {
        self.0.lock().get(run).cloned()
    }

    pub fn ids(&self) -> Vec<RunId> {
        self.0.lock().keys().cloned().collect()
    }

    pub fn count(&self) -> usize {
        self.0.lock().len()
    }
}

impl Handle {
    pub async fn deliver(&self, command: Command) -> Option<Result<Value>> {
        let (reply, replied) = oneshot::channel();
        self.mailbox.send((command, reply)).ok()?;
        replied.await.unwrap_or_else(|_| Some(Err(Problem::failed("reach the run", "its task ended"))))
    }
}

impl Engine {
    pub(crate) async fn command<T: DeserializeOwned>(&self, run: &RunId, command: Command) -> Result<T> {
        for _ in 0..TRIES {
            if let Some(reply) = self.try_command(run, command.clone()).await? {
                return serde_json::from_value(reply?).or_could_not("decode the answer");
            }
            tokio::time::sleep(RETRY_GAP).await;
        }
        Err(Problem::conflict(format!("another Belay process holds run {run} and does not answer"), "end that process"))
    }

    async fn try_command(&self, run: &RunId, command: Command) -> Result<Option<Result<Value>>> {
        if let Some(handle) = self.owned.get(run) {
            return Ok(handle.deliver(command).await);
        }
        if let Some(lease) = Lease::take(&self.host, run)? {
            let task = Task::load(self.clone(), self.store.run(run).await?, self.store.run_state(run).await?).await?;
            return self.own(task, lease, command).await.map(Some);
        }
        if let Command::Start(..) = command {
            // The run must have this process's environment, and end when it ends.
            return Connection::command(&self.host, run, Command::Release).await.transpose().map(|_| None);
        }
        Ok(Connection::command(&self.host, run, command).await)
    }

    /// Spawns a run's task with its first command. The task lives for as long as it has an agent or commands.
    pub(super) async fn own(&self, task: Task, lease: Lease, first: Command) -> Result<Result<Value>> {
        let (engine, id) = (self.clone(), task.run.id.clone());
        let (mailbox, mut letters) = mpsc::unbounded_channel();
        let handle = Handle { mailbox, pulse: task.pulse.subscribe() };
        let listener = tokio::spawn(socket::listen(&self.host, &id, handle.clone())?);
        let (reply, replied) = oneshot::channel();
        self.owned.0.lock().insert(id.clone(), handle);
        tokio::spawn(async move {
            // A task of its own, so that the run is given up even after a panic.
            let work = tokio::spawn(async move {
                task.work((first, reply), &mut letters).await;
                letters.close();
                while let Ok((_, reply)) = letters.try_recv() {
                    drop(reply.send(None));
                }
            });
            drop(work.await);
            listener.abort();
            engine.owned.0.lock().remove(&id);
            drop(lease);
        });
        replied.await.ok().flatten().ok_or("its task ended").or_could_not("reach the run")
    }

    /// Marks the runs whose owner died as `interrupted`. Runs that another process drives are left alone.
    pub(crate) async fn recover_orphans(&self) -> Result<()> {
        for run in self.store.live_runs().await? {
            if self.owned.get(&run).is_none() && Lease::take(&self.host, &run)?.is_some() {
                self.command::<Run>(&run, Command::Touch).await?;
            }
        }
        Ok(())
    }

    pub(crate) async fn release_all(&self) {
        let handles: Vec<_> = self.owned.0.lock().values().cloned().collect();
        futures::future::join_all(handles.iter().map(|handle| handle.deliver(Command::Shutdown))).await;
    }
}
