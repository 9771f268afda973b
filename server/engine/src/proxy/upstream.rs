//! The provider's address and the user's real key.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use belay_model::{OrProblem, Problem, Result};
use reqwest::{Certificate, Client, NoProxy, Url};
use tokio::sync::Mutex;

use crate::Environment;

/// How long a helper's key is used, as in `claude`.
const HELPER_LIFE: Duration = Duration::from_secs(300);
const HELPER_TIME: Duration = Duration::from_secs(60);

pub struct Upstream {
    pub url: Url,
    pub credential: Credential,
    /// Lines of `Name: value`, as in ANTHROPIC_CUSTOM_HEADERS.
    pub custom_headers: String,
    /// The user's HTTP proxy, and the hosts that it does not serve.
    pub via: Option<(String, String)>,
    pub extra_certificates: Option<PathBuf>,
}

pub enum Credential {
    Fixed { key: Option<String>, bearer: Option<String> },
    Helper { command: String, folder: PathBuf, env: Environment, last: Mutex<Option<(Instant, String)>> },
}

impl Upstream {
    pub(super) fn client(&self) -> Result<Client> {
        // A redirect would take the key to a host that the user did not name.
        let mut client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        if let Some((proxy, exempt)) = &self.via {
            let proxy = reqwest::Proxy::all(proxy)
                .map_err(|_| Problem::unavailable("the HTTP proxy's address is no URL", "check HTTPS_PROXY"))?;
            client = client.proxy(proxy.no_proxy(NoProxy::from_string(exempt)));
        }
        if let Some(file) = &self.extra_certificates {
            const READ: &str = "read NODE_EXTRA_CA_CERTS";
            let bundle = Certificate::from_pem_bundle(&std::fs::read(file).or_could_not(READ)?).or_could_not(READ)?;
            client = bundle.into_iter().fold(client, reqwest::ClientBuilder::add_root_certificate);
        }
        // A request on a kept connection that the provider has closed would look cut, and be booked as paid.
        client = client.pool_max_idle_per_host(0);
        client.connect_timeout(Duration::from_secs(30)).build().or_could_not("set up the model proxy")
    }

    /// The headers that pay for a request. An error never quotes one.
    pub(super) async fn headers(&self) -> Result<HeaderMap, String> {
        let (key, bearer) = self.credential.keys().await?;
        let custom = self.custom_headers.lines().filter_map(|line| line.split_once(':'));
        let pairs = (key.map(|key| ("x-api-key", key)).into_iter())
            .chain(bearer.map(|token| (header::AUTHORIZATION.as_str(), format!("Bearer {token}"))))
            .chain(custom.map(|(name, value)| (name.trim(), value.to_owned())));
        let header = |(name, value): (&str, String)| {
            HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok())
        };
        pairs.map(header).collect::<Option<_>>().ok_or("the API key or a custom header is not a valid header".into())
    }
}

impl Credential {
    /// The API key and the bearer token.
    async fn keys(&self) -> Result<(Option<String>, Option<String>), String> {
        let (command, folder, env, last) = match self {
            Self::Fixed { key, bearer } => return Ok((key.clone(), bearer.clone())),
            Self::Helper { command, folder, env, last } => (command, folder, env, last),
        };
        let mut last = last.lock().await;
        if last.as_ref().is_none_or(|(at, _)| at.elapsed() > HELPER_LIFE) {
            let mut helper = tokio::process::Command::new("/bin/sh");
            helper.args(["-c", command]).current_dir(folder).env_clear().envs(env);
            let output = helper.stdin(Stdio::null()).kill_on_drop(true).output();
            let output = tokio::time::timeout(HELPER_TIME, output).await.ok().and_then(Result::ok);
            let key = output.filter(|output| output.status.success()).map(|output| output.stdout);
            let key = String::from_utf8_lossy(&key.unwrap_or_default()).trim().to_owned();
            if key.is_empty() {
                return Err("your apiKeyHelper gave no key".to_owned());
            }
            *last = Some((Instant::now(), key));
        }
        let key = last.as_ref().map(|(_, key)| key.clone());
        Ok((key.clone(), key))
    }
}
