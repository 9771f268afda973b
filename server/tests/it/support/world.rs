//! The scratch folders, and the command line.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use scripted_model::{Conversation, Script, ScriptedModel};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use super::{PATIENCE, of_kind};

pub const KEY: &str = "sk-dummy-key-for-tests-0123456789";

/// The pinned test dependency. No test runs any other.
pub fn claude() -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../end2end/node_modules/.bin/claude");
    path.canonicalize().expect("the tests' claude is missing: run ./dev setup")
}

pub struct World {
    pub root: PathBuf,
    pub home: PathBuf,
    /// A git repository with one commit, which holds `README.md`.
    pub workspace: PathBuf,
    pub data: PathBuf,
    pub model: ScriptedModel,
    /// The whole environment of every command.
    pub env: BTreeMap<String, String>,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub async fn new(conversations: impl Into<Vec<Conversation>>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (home, workspace) = (root.join("home"), root.join("project"));
        let model = ScriptedModel::start(Script { conversations: conversations.into() }, 0).await.unwrap();
        let env = [
            ("HOME", home.display().to_string()),
            ("PATH", std::env::var("PATH").unwrap()),
            ("BELAY_CLAUDE", claude().display().to_string()),
            ("ANTHROPIC_BASE_URL", model.url()),
            ("ANTHROPIC_API_KEY", KEY.to_owned()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".to_owned()),
            ("DISABLE_AUTOUPDATER", "1".to_owned()),
            ("npm_config_update_notifier", "false".to_owned()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let data = home.join(".senclaw/space-apps/claude-code");
        let world = Self { root, home, workspace, data, model, env, _folder: folder };
        world
            .put("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
        world.put("README.md", "# Project\n");
        world.sh("git init -q && git add . && git commit -qm first").await;
        world
    }

    pub async fn play(&self, conversations: impl Into<Vec<Conversation>>) {
        self.model.play(Script { conversations: conversations.into() }).await;
    }

    /// Writes a file. The path starts in the workspace.
    pub fn put(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.workspace.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn put_program(&self, path: impl AsRef<Path>, script: &str) {
        self.put(&path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.workspace.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn file(&self, path: impl AsRef<Path>) -> Option<String> {
        fs::read_to_string(self.workspace.join(path)).ok()
    }

    pub fn configure(&self, toml: &str) {
        self.put(self.data.join("config.toml"), toml);
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.workspace).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_belay"));
        command.args(args);
        command
    }

    /// Runs a shell line as the user, and returns what it printed.
    pub async fn sh(&self, line: &str) -> String {
        Output::of(self.program("sh").args(["-c", line]).spawn().unwrap()).await.ok().stdout
    }

    pub async fn belay(&self, args: &[&str]) -> Output {
        Output::of(self.command(args).spawn().unwrap()).await
    }

    /// A command that must succeed, with `--json`.
    pub async fn json(&self, args: &[&str]) -> Value {
        self.belay(&[args, &["--json"]].concat()).await.ok().json()
    }

    /// `belay run`, which must end as `done`.
    pub async fn run(&self, args: &[&str]) -> Value {
        self.json(&[&["run"], args].concat()).await
    }

    /// `belay run`, which must end as `failed`.
    pub async fn fail(&self, args: &[&str]) -> Value {
        let output = self.belay(&[&["run", "--json"], args].concat()).await;
        assert_eq!((output.code, &output.json()["status"]), (1, &Value::from("failed")), "{output:#?}");
        output.json()
    }

    /// Pays with a dummy login in place of the key.
    pub fn log_in(&mut self) {
        self.env.remove("ANTHROPIC_API_KEY");
        self.env.insert("CLAUDE_CODE_OAUTH_TOKEN".to_owned(), "sk-ant-oat01-dummy-token-for-tests".to_owned());
    }

    /// The files in and below `folder` that hold `text`.
    pub async fn files_with(&self, text: &str, folder: &Path) -> String {
        let mut grep = self.program("grep");
        Output::of(grep.args(["-rlaF", text]).arg(folder).spawn().unwrap()).await.stdout
    }

    /// The latest run's rows of one kind.
    pub async fn rows(&self, kind: &str) -> Vec<Value> {
        of_kind(&self.json(&["timeline", "last"]).await, kind)
    }

    pub async fn notices(&self) -> String {
        super::column(&self.rows("notice").await, "text").to_string()
    }

    /// The conversation in the model's latest request.
    pub async fn last_request(&self) -> String {
        self.model.requests().await.last().expect("the model got no request").body["messages"].to_string()
    }
}

impl Output {
    pub async fn of(child: tokio::process::Child) -> Self {
        let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await.expect("it did not end").unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// It failed with this code and one line, which has `part` and a hint.
    #[track_caller]
    pub fn assert_refused(&self, code: i32, part: &str) {
        assert_eq!((self.code, self.stdout.as_str(), self.stderr.lines().count()), (code, "", 1), "{self:#?}");
        super::assert_has(&self.stderr, part);
        super::assert_has(&self.stderr, "(hint: ");
    }
}
