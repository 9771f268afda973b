//! What every server function shares: its error, and its way to the engine.

use belay_model::Problem;
use leptos::prelude::*;
use leptos::server_fn::codec::JsonEncoding;
use serde::{Deserialize, Serialize};

pub type Reply<T> = Result<T, Failure>;

/// For a request that is often refused. The refusal is an answer, and no failed request in the browser's console.
pub type Refusable<T> = Reply<belay_model::Result<T>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure(pub Problem);

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl FromServerFnError for Failure {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        Self(match error {
            ServerFnErrorErr::Request(_) => {
                Problem::unavailable("Belay did not answer", "check that it is running, and try again")
            }
            _ => Problem::unavailable("Belay refused the request", "reload the page; you may need to sign in again"),
        })
    }
}

#[cfg(feature = "ssr")]
pub use server::{Backend, backend};

#[cfg(feature = "ssr")]
mod server {
    use std::ops::Deref;
    use std::sync::Arc;

    use belay_model::Workbench;

    /// What the server gives the app, as context.
    #[derive(Clone)]
    pub struct Backend {
        pub workbench: Arc<dyn Workbench>,
        /// The path under which the assets are served.
        pub assets: &'static str,
        pub stylesheet: &'static str,
        pub home: String,
        /// Under the SenClaw daemon: the addresses at which it starts a stopped Belay.
        pub wake: Vec<String>,
    }

    impl Deref for Backend {
        type Target = dyn Workbench;

        fn deref(&self) -> &Self::Target {
            &*self.workbench
        }
    }

    impl Backend {
        /// A path as people write it, with `~` for the home folder.
        pub fn short(&self, path: &str) -> String {
            let rest = path.strip_prefix(&self.home).filter(|rest| rest.is_empty() || rest.starts_with('/'));
            rest.map_or(path.to_owned(), |rest| format!("~{rest}"))
        }
    }

    pub fn backend() -> Backend {
        leptos::prelude::expect_context()
    }
}
