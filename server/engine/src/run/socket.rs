//! The Unix socket on which a run's owner takes commands from other Belay processes, and sends them pulses.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::time::Duration;

use belay_model::{OrProblem, Result, RunId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::{UnixListener, UnixStream};

use super::Command;
use super::lease::live_dir;
use super::owner::{Handle, Pulse};
use crate::Host;

/// A pulse carries the whole draft, so they are spaced.
const PULSE_GAP: Duration = Duration::from_millis(16);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Command(Command),
    Follow,
}

/// One JSON value on each line, both ways.
pub struct Connection(Lines<BufReader<UnixStream>>);

impl Connection {
    /// `None` if the owner went away without doing it.
    pub async fn command(host: &Host, run: &RunId, command: Command) -> Option<Result<Value>> {
        Self::request(host, run, Request::Command(command)).await?.read().await?
    }

    pub async fn follow(host: &Host, run: &RunId) -> Option<Self> {
        Self::request(host, run, Request::Follow).await
    }

    /// `None` once the owner is gone.
    pub async fn pulse(&mut self) -> Option<Pulse> {
        self.read().await
    }

    async fn request(host: &Host, run: &RunId, request: Request) -> Option<Self> {
        let (_folder, address) = address(host, run).ok()?;
        let mut connection = Self::from(UnixStream::connect(address).await.ok()?);
        connection.write(&request).await?;
        Some(connection)
    }

    async fn read<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.0.next_line().await.ok()??).ok()
    }

    async fn write(&mut self, value: &impl Serialize) -> Option<()> {
        let line = serde_json::to_string(value).ok()? + "\n";
        self.0.get_mut().write_all(line.as_bytes()).await.ok()
    }

    async fn serve(mut self, mut handle: Handle) -> Option<()> {
        match self.read().await? {
            Request::Command(command) => self.write(&handle.deliver(command).await).await,
            Request::Follow => loop {
                let pulse = handle.pulse.borrow_and_update().clone();
                self.write(&pulse).await?;
                tokio::time::sleep(PULSE_GAP).await;
                handle.pulse.changed().await.ok()?;
            },
        }
    }
}

impl From<UnixStream> for Connection {
    fn from(stream: UnixStream) -> Self {
        Self(BufReader::new(stream).lines())
    }
}

/// Only the holder of the run's lease may call this.
pub fn listen(host: &Host, run: &RunId, handle: Handle) -> Result<impl Future<Output = ()> + use<>> {
    let bind = || {
        let (_folder, address) = address(host, run)?;
        drop(std::fs::remove_file(&address));
        UnixListener::bind(address)
    };
    let listener = bind().or_could_not("open the run's socket")?;
    Ok(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(Connection::from(stream).serve(handle.clone()));
        }
    })
}

/// A socket's address holds about 100 bytes. On Linux, naming the folder by a descriptor keeps it short.
fn address(host: &Host, run: &RunId) -> io::Result<(File, PathBuf)> {
    let folder = File::open(live_dir(host))?;
    let path =
        if cfg!(target_os = "linux") { format!("/proc/self/fd/{}", folder.as_raw_fd()).into() } else { live_dir(host) };
    Ok((folder, path.join(format!("{run}.sock"))))
}
