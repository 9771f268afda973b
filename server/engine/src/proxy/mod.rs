//! The model proxy: it stands between an agent and the provider, so that the agent never holds the real key.
//!
//! It keeps no accounts. A paid request leaves only once the run has stored a reservation for it, and each
//! reservation is closed by exactly one [`Toll::Closed`].

mod forward;
mod quote;
mod receipt;
mod seal;
#[cfg(test)]
mod tests;
mod upstream;

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::Arc;

use axum::serve::ListenerExt;
use belay_model::{OrProblem, Result};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;

pub use self::quote::{Fit, Quote};
pub use self::receipt::Receipt;
pub use self::seal::Seal;
pub use self::upstream::{Credential, Upstream};

const START: &str = "start the model proxy";
/// In the agent's temporary folder, for an agent that cannot reach loopback.
pub const SOCKET: &str = "proxy.sock";

/// Where an agent finds its proxy, and the key that only this proxy takes.
pub struct Door {
    listener: TcpListener,
    pub port: u16,
    pub key: String,
}

/// What the proxy holds requests to.
pub struct Terms {
    pub capped: bool,
    pub seal: Option<Seal>,
    /// The input tokens to reserve for what a request's web searches bring in.
    pub search_allowance: Option<u64>,
}

/// What the proxy needs of its run.
#[derive(Debug)]
pub enum Toll {
    Ask(Ask),
    Closed { id: String, receipt: Receipt },
    Refused(String),
}

/// A request that waits for its reservation.
#[derive(Debug)]
pub struct Ask {
    pub id: String,
    pub quote: Quote,
    /// The `max_tokens` to send, or why the request may not leave.
    pub answer: oneshot::Sender<Result<u64, String>>,
}

/// Once it is dropped, no request leaves.
pub struct Proxy {
    pub tolls: mpsc::UnboundedReceiver<Toll>,
    _servers: JoinSet<std::io::Result<()>>,
}

impl Door {
    pub fn open() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).or_could_not(START)?;
        let port = listener.local_addr().or_could_not(START)?.port();
        Ok(Self { listener, port, key: format!("belay-run-{}", uuid::Uuid::new_v4().simple()) })
    }
}

impl Proxy {
    pub fn start(door: Door, socket: Option<&Path>, upstream: Upstream, terms: Terms) -> Result<Self> {
        let (run, tolls) = mpsc::unbounded_channel();
        let client = upstream.client()?;
        let routes = forward::routes(Arc::new(forward::Shared { key: door.key, client, upstream, terms, run }));
        let mut servers = JoinSet::new();
        if let Some(socket) = socket {
            let listener = UnixListener::bind(socket).or_could_not(START)?;
            listener.set_nonblocking(true).or_could_not(START)?;
            let listener = tokio::net::UnixListener::from_std(listener).or_could_not(START)?;
            servers.spawn(axum::serve(listener, routes.clone()).into_future());
        }
        door.listener.set_nonblocking(true).or_could_not(START)?;
        let listener = tokio::net::TcpListener::from_std(door.listener).or_could_not(START)?;
        servers.spawn(axum::serve(listener.tap_io(|socket| drop(socket.set_nodelay(true))), routes).into_future());
        Ok(Self { tolls, _servers: servers })
    }
}
