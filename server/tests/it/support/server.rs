//! `belay serve`, and a client for it.

use std::process::Stdio;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use super::{World, eventually, of_kind};

pub struct Server {
    pub url: String,
    pub token: String,
    pub process: Child,
    pub client: reqwest::Client,
    workspace: String,
}

impl Server {
    pub async fn start(world: &World) -> Self {
        let mut process = world.command(&["serve", "--port", "0", "."]).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let line = lines.next_line().await.unwrap().expect("the server did not start");
        let (url, token) = line[line.find("http").unwrap()..].split_once("/?token=").unwrap();
        let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
        let workspace = world.workspace.display().to_string();
        Self { url: url.to_owned(), token: token.to_owned(), process, client, workspace }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    /// The status and the JSON body.
    pub async fn call(&self, method: Method, path: &str, body: Value) -> (u16, Value) {
        let response = self.request(method, path).json(&body).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    pub async fn get(&self, path: &str) -> Value {
        let (status, body) = self.call(Method::GET, path, Value::Null).await;
        assert_eq!(status, 200, "{path}: {body}");
        body
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        let (status, body) = self.call(Method::POST, path, body).await;
        assert_eq!(status, 200, "{path}: {body}");
        body
    }

    /// Starts a run in the workspace, and returns its path: `/api/run/<id>`.
    pub async fn run(&self, mut options: Value) -> String {
        options["cwd"] = json!(self.workspace);
        let (status, run) = self.call(Method::POST, "/api/run", options).await;
        assert_eq!(status, 201, "{run}");
        format!("/api/run/{}", run["id"].as_str().unwrap())
    }

    /// Waits for the run's first open card.
    pub async fn card(&self, run: &str) -> Value {
        eventually("a card", async || {
            let status = self.get(run).await["status"].clone();
            let card = self.get(&format!("{run}/cards")).await.get(0).cloned();
            let ended = status != "running" && status != "waiting";
            assert!(!ended, "it is {status} with no card: {:#}", self.get(&format!("{run}/timeline")).await);
            card.filter(|_| status == "waiting")
        })
        .await
    }

    /// Answers the next card, and returns it.
    pub async fn answer(&self, run: &str, answer: Value) -> Value {
        let card = self.card(run).await;
        self.post(&format!("{run}/cards/{}", card["id"].as_str().unwrap()), answer).await;
        card
    }

    /// Waits until the run rests, which must be in this status.
    pub async fn reaches(&self, run: &str, status: &str) -> Value {
        let rested =
            eventually(status, async || Some(self.get(run).await).filter(|it| it["status"] != "running")).await;
        assert_eq!(rested["status"], status, "{:#}", self.get(&format!("{run}/timeline")).await);
        rested
    }

    pub async fn rows(&self, run: &str, kind: &str) -> Vec<Value> {
        of_kind(&self.get(&format!("{run}/timeline")).await, kind)
    }

    pub async fn kill(mut self) {
        self.process.kill().await.unwrap();
    }
}
