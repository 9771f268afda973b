//! A running `claude` process, and the two pipes to it.

use std::collections::VecDeque;
use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use belay_model::{Claude, Image, OrProblem, Problem, Result};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::{Child, ChildStderr, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::host_tools::{self, HostTool};
use super::launch::{greeting, too_old};
use super::setup::{Setup, command_env};
use super::{Anchor, Control, Event, Launch, Request, Response, outgoing};
use crate::Host;
use crate::proxy::{self, Door, Proxy};
use crate::watchdog::Watchdog;

const START: &str = "start claude";
const GREETING_TIME: Duration = Duration::from_secs(60);
const STDERR_KEPT: usize = 2048;

/// Dropping it ends the process, and all that it started, in the background. [`Agent::end`] waits for that.
pub struct Agent {
    pub launch: Launch,
    pub setup: Setup,
    pub claude: Claude,
    /// For the run to take. No request leaves until the run answers it.
    pub proxy: Option<Proxy>,
    /// The model's full name.
    pub model: String,
    process: Child,
    input: mpsc::UnboundedSender<Value>,
    output: mpsc::Receiver<Event>,
    /// What came while an answer was awaited.
    early: VecDeque<Event>,
    stderr: JoinHandle<String>,
    pub(super) watchdog: Watchdog,
}

impl Agent {
    /// Returns once the hook and the settings are known to be in force.
    pub async fn launch(host: &Host, launch: Launch, from: &Anchor) -> Result<Self> {
        let program = launch.program(host).await?;
        let bounds = &launch.bounds;
        let door = bounds.wants_proxy().then(Door::open).transpose()?;
        let own_dir = host.work_dir.join("agents").join(format!("belay-{}", crate::fresh_id()));
        crate::create_private_dir(&own_dir)?;
        let setup = launch.setup(host, &own_dir, door.as_ref());
        let mut setup = setup.inspect_err(|_| drop(std::fs::remove_dir_all(&own_dir)))?;
        let (its_input, stdin) = std::io::pipe().or_could_not(START)?;
        let folders = vec![own_dir, setup.temp_dir().to_owned()];
        let engine = bounds.container.as_ref().map(|container| (container.engine.clone(), command_env(host)));
        let watchdog = Watchdog::start(&host.program, folders, engine, stdin.try_clone().or_could_not(START)?)?;
        let stdin = pipe::Sender::from_owned_fd(stdin.into()).or_could_not(START)?;

        let model = Arc::new(OnceLock::new());
        let socket = bounds.container.as_ref().map(|_| setup.temp_dir().join(proxy::SOCKET));
        let start = |(door, upstream)| Proxy::start(door, socket.as_deref(), upstream, bounds.terms(model.clone()));
        let proxy = door.zip(setup.upstream.take()).map(start).transpose()?;

        let mut command = Command::new(&program);
        command.env_clear().envs(&setup.env).current_dir(&launch.folder);
        if let Some(container) = &bounds.container {
            command = container.run(host, watchdog.name(), &launch.folder, &setup).await;
        }
        command.args(launch.args(from)).args(bounds.args(proxy.is_some())).args(&setup.args).env(watchdog.mark(), "1");
        // Its own group, so that Ctrl-C reaches Belay alone and the run stops in order.
        command.process_group(0).stdin(its_input).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().map_err(|error| {
            Problem::unavailable(
                format!("could not start {}: {error}", program.display()),
                "check that `claude --version` works",
            )
        })?;
        let pipes = process.stdout.take().zip(process.stderr.take());
        let (stdout, stderr) = pipes.ok_or("a pipe is missing").or_could_not(START)?;

        let (input, lines) = mpsc::unbounded_channel();
        let (events, output) = mpsc::channel(256);
        tokio::spawn(write_lines(stdin, lines));
        let tools = bounds.seal.as_ref().map(|seal| seal.tools.clone());
        let sealed = tools.is_some();
        tokio::spawn(read_events(stdout, events, tools.unwrap_or_default(), input.clone()));
        let stderr = tokio::spawn(keep_tail(stderr));
        let (claude, early) = Default::default();
        let mut agent = Self {
            launch,
            setup,
            claude,
            proxy,
            model: String::new(),
            process,
            input,
            output,
            early,
            stderr,
            watchdog,
        };

        let answer = agent.ask(Control::Initialize { sealed }).await?;
        agent.claude = greeting(&program, &answer, &agent.setup)?;
        let settings = agent.ask(Control::GetSettings).await?;
        agent.setup.verify(&settings)?;
        // A suffix such as `[1m]` is the CLI's own.
        let applied = settings["applied"]["model"].as_str().and_then(|model| model.split('[').next());
        agent.model = applied.map(|applied| model.get_or_init(|| applied.to_owned()).clone()).unwrap_or_default();
        Ok(agent)
    }

    /// `None` once the process has closed its output. Safe to cancel.
    pub async fn next(&mut self) -> Option<Event> {
        match self.early.pop_front() {
            Some(event) => Some(event),
            None => self.output.recv().await,
        }
    }

    /// What [`crate::watchdog::keep_watch`] needs to end this agent.
    pub fn folders(&self) -> Vec<std::path::PathBuf> {
        self.watchdog.folders.clone()
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    /// Returns the id that [`Event::Heard`] will carry.
    pub fn prompt(&self, preface: Option<&str>, text: &str, images: &[Image]) -> String {
        let id = uuid::Uuid::new_v4().to_string();
        let mut record = outgoing::prompt(&id, preface, text, images);
        if self.launch.bounds.seal.is_some() {
            // Or `@path` would attach a file.
            record["client_composed"] = true.into();
        }
        self.write(record);
        id
    }

    pub fn respond(&self, request: &str, response: Response<'_>) {
        self.write(response.record(request));
    }

    /// Returns the id that [`Event::Answered`] will carry.
    pub fn tell(&self, control: Control<'_>) -> String {
        let id = crate::fresh_id();
        // A sealed agent has no tools to plan with.
        if !(matches!(control, Control::SetLevel(_)) && self.launch.bounds.seal.is_some()) {
            self.write(control.record(&id));
        }
        id
    }

    /// Ends the process and all that it started. Returns how it exited, with its last words.
    pub async fn end(mut self) -> String {
        self.finish().await
    }

    async fn finish(&mut self) -> String {
        self.setup.note_litter();
        self.watchdog.end().await;
        drop(self.process.start_kill());
        let exit = self.process.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
        let stderr = tokio::time::timeout(Duration::from_millis(200), &mut self.stderr).await;
        let stderr = stderr.ok().and_then(Result::ok).unwrap_or_default();
        stderr
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .map_or(exit.clone(), |line| format!("{exit}: {}", line.trim()))
    }

    async fn ask(&mut self, control: Control<'_>) -> Result<Value> {
        let asked = self.tell(control);
        let deadline = tokio::time::Instant::now() + GREETING_TIME;
        while let Ok(Some(event)) = tokio::time::timeout_at(deadline, self.output.recv()).await {
            match event {
                Event::Answered { id, answer } if id == asked => {
                    return answer.map_err(|error| too_old("claude", &format!("refused Belay's set-up: {error}")));
                }
                Event::Result(outcome) if outcome.is_error => {
                    return Err(Problem::unavailable(
                        format!("claude did not start: {}", outcome.text),
                        "start a new run",
                    ));
                }
                event => self.early.push_back(event),
            }
        }
        let why = format!("did not start ({})", self.finish().await);
        Err(match why.contains("--json-schema") {
            true => Problem::invalid(format!("claude {why}"), "correct the JSON schema"),
            false => too_old("claude", &why),
        })
    }

    /// A process that no longer reads also closes its output, which is where its end is noticed.
    fn write(&self, record: Value) {
        drop(self.input.send(record));
    }
}

async fn write_lines(mut stdin: pipe::Sender, mut records: mpsc::UnboundedReceiver<Value>) {
    while let Some(record) = records.recv().await {
        if stdin.write_all(format!("{record}\n").as_bytes()).await.is_err() {
            return;
        }
    }
}

/// The host's tools are listed from here, since the CLI asks for them before any run listens.
async fn read_events(
    stdout: ChildStdout,
    events: mpsc::Sender<Event>,
    tools: Vec<HostTool>,
    input: mpsc::UnboundedSender<Value>,
) {
    let mut lines = BufReader::with_capacity(64 * 1024, stdout).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        let Some(event) = Event::parse(&line) else { continue };
        if let Event::Request { id, request: Request::Host(message) } = &event
            && let Some(reply) = host_tools::answer(&tools, message)
        {
            drop(input.send(Response::Host(reply).record(id)));
        } else if events.send(event).await.is_err() {
            return;
        }
    }
}

async fn keep_tail(mut stderr: ChildStderr) -> String {
    let mut tail = Vec::new();
    while stderr.read_buf(&mut tail).await.is_ok_and(|read| read > 0) {
        tail.drain(..tail.len().saturating_sub(STDERR_KEPT));
    }
    String::from_utf8_lossy(&tail).into_owned()
}
