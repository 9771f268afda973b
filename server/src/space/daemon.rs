//! The daemon, as the variables that it sets describe it.

use std::time::Duration;

use belay_engine::Host;
use belay_model::{OrProblem, Problem, Result};
use reqwest::{Client, RequestBuilder, Url};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Daemon {
    url: Url,
    app_id: String,
    /// The daemon stamps it on whatever it forwards. An older daemon has none.
    pub token: Option<String>,
    client: Client,
}

impl Daemon {
    pub const TOKEN_HEADER: &str = "x-senclaw-app-token";

    pub fn find(host: &Host) -> Result<Option<Self>> {
        let var = |name| host.var(name).map(|value| value.to_string_lossy().into_owned());
        let (Some(url), Some(app_id)) = (var("SENCLAW_BASE_URL"), var("SENCLAW_SPACE_APP_ID")) else { return Ok(None) };
        let url = Url::parse(&url).ok().filter(Url::has_host).ok_or_else(|| {
            Problem::invalid(format!("SENCLAW_BASE_URL is {url:?}"), "set it like http://127.0.0.1:18788, or unset it")
        })?;
        let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).timeout(PATIENCE);
        let client = client.tls_built_in_root_certs(url.scheme() == "https");
        let client = client.build().or_could_not("set up the link to the SenClaw daemon")?;
        Ok(Some(Self { url, app_id, token: var("SENCLAW_TOKEN_ACCESS_APP"), client }))
    }

    /// Where its pages come from. The first is the one that it named; a browser may use either name of loopback.
    pub fn origins(&self) -> Vec<String> {
        let mut twin = self.url.clone();
        let has_twin = match self.url.host_str() {
            Some("127.0.0.1") => twin.set_host(Some("localhost")).is_ok(),
            Some("localhost") => twin.set_host(Some("127.0.0.1")).is_ok(),
            _ => false,
        };
        [&self.url].into_iter().chain(has_twin.then_some(&twin)).map(|url| url.origin().ascii_serialization()).collect()
    }

    /// The path on the daemon below which it forwards to Belay.
    pub fn proxy_path(&self) -> String {
        format!("/api/space/apps/{}/proxy", self.app_id)
    }

    /// Only a request through the proxy counts as activity.
    pub(super) async fn visit(&self, path: &str) -> reqwest::Result<()> {
        self.send(self.client.get(self.address(&format!("proxy{path}")))).await
    }

    pub(super) async fn bridge(&self, action: &str, payload: Value) -> reqwest::Result<()> {
        self.send(self.client.post(self.address("bridge")).json(&json!({"action": action, "payload": payload}))).await
    }

    fn address(&self, path: &str) -> String {
        format!("{}/api/space/apps/{}/{path}", self.url.as_str().trim_end_matches('/'), self.app_id)
    }

    async fn send(&self, mut request: RequestBuilder) -> reqwest::Result<()> {
        if let Some(token) = &self.token {
            request = request.header(Self::TOKEN_HEADER, token);
        }
        request.send().await?.error_for_status().map(drop)
    }
}
