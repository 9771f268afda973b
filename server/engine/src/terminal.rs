//! The user's terminals. Each keeps its screen, so a page that attaches gets a redraw and never old output,
//! whose queries the page would answer into the shell.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use async_trait::async_trait;
use belay_model::{OrProblem, Problem, Result, Terminal, TerminalKind, TerminalSize, Terminals, limits};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use parking_lot::Mutex;
use portable_pty::{ChildKiller, CommandBuilder, MasterPty, PtySize};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{Sender, channel};

use crate::Engine;
use crate::claude::{locate, setup};

const START: &str = "start the terminal";
const LONGEST_SIDE: u16 = 1000;
const CHUNK_BYTES: usize = 32 * 1024;
const CHUNKS_AHEAD: usize = 16;
/// A watcher that takes nothing for this long is dropped. It can attach again.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct OpenTerminals(Mutex<Vec<Pty>>);

impl OpenTerminals {
    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

struct Pty {
    terminal: Terminal,
    cwd: String,
    master: Box<dyn MasterPty + Send>,
    killer: Box<dyn ChildKiller + Send + Sync>,
    keys: mpsc::Sender<Vec<u8>>,
    screen: Arc<Mutex<Screen>>,
}

struct Screen {
    parser: vt100::Parser,
    watchers: Vec<Sender<Vec<u8>>>,
}

impl Drop for Pty {
    fn drop(&mut self) {
        drop(self.killer.kill());
        self.screen.lock().watchers.clear();
    }
}

#[async_trait]
impl Terminals for Engine {
    fn terminals(&self, cwd: &str) -> Vec<Terminal> {
        self.terminals.0.lock().iter().filter(|pty| pty.cwd == cwd).map(|pty| pty.terminal.clone()).collect()
    }

    async fn open_terminal(&self, cwd: &str, kind: TerminalKind) -> Result<Terminal> {
        let mut command = self.terminal_command(kind)?;
        command.cwd(self.root(cwd).await?.path);
        let mut open = self.terminals.0.lock();
        if open.len() >= limits::TERMINALS {
            return Err(Problem::conflict(
                format!("{} terminals are open, which is the limit", open.len()),
                "close one",
            ));
        }
        let pty = portable_pty::native_pty_system().openpty(PtySize::default()).or_could_not(START)?;
        let (output, mut input) =
            (pty.master.try_clone_reader().or_could_not(START)?, pty.master.take_writer().or_could_not(START)?);
        let mut child = pty.slave.spawn_command(command).or_could_not(START)?;

        let terminal = Terminal { id: crate::fresh_id(), kind };
        let parser = vt100::Parser::default();
        let screen = Arc::new(Mutex::new(Screen { parser, watchers: Vec::new() }));
        let (keys, typed) = mpsc::channel::<Vec<u8>>();
        let (killer, cwd) = (child.clone_killer(), cwd.to_owned());
        open.push(Pty { terminal: terminal.clone(), cwd, master: pty.master, killer, keys, screen: screen.clone() });

        let (engine, id, runtime) = (self.clone(), terminal.id.clone(), Handle::current());
        std::thread::spawn(move || typed.iter().try_for_each(|keys| input.write_all(&keys)));
        std::thread::spawn(move || {
            relay(output, &screen, &runtime);
            engine.close_terminal(&id);
            child.wait()
        });
        Ok(terminal)
    }

    fn watch_terminal(&self, id: &str) -> Result<BoxStream<'static, Vec<u8>>> {
        let (watcher, mut output) = channel(CHUNKS_AHEAD);
        let redraw = self.with_pty(id, |pty| {
            let mut screen = pty.screen.lock();
            screen.watchers.push(watcher);
            let screen = screen.parser.screen();
            let buffer: &[u8] = if screen.alternate_screen() { b"\x1b[?1049h" } else { b"" };
            [buffer, screen.state_formatted().as_bytes()].concat()
        })?;
        // A pty gives 4 KB at a time, and a page pays for each message.
        let output = stream::poll_fn(move |context| output.poll_recv(context)).ready_chunks(CHUNKS_AHEAD);
        Ok(stream::iter([redraw]).chain(output.map(|chunks| chunks.concat())).boxed())
    }

    fn type_into(&self, id: &str, keys: Vec<u8>) -> Result<()> {
        self.with_pty(id, |pty| pty.keys.send(keys))?.or_could_not("write to the terminal")
    }

    fn resize_terminal(&self, id: &str, size: TerminalSize) -> Result<()> {
        let fit = |length: u16| NonZeroU16::MIN.saturating_add(length.clamp(2, LONGEST_SIDE) - 1);
        let (rows, cols) = (fit(size.rows), fit(size.cols));
        let resize = |pty: &Pty| {
            pty.screen.lock().parser.set_size(rows, cols);
            pty.master.resize(PtySize { rows: rows.get(), cols: cols.get(), ..PtySize::default() })
        };
        self.with_pty(id, resize)?.or_could_not("resize the terminal")
    }

    fn close_terminal(&self, id: &str) {
        self.terminals.0.lock().retain(|pty| pty.terminal.id != id);
    }
}

impl Engine {
    fn with_pty<T>(&self, id: &str, act: impl FnOnce(&Pty) -> T) -> Result<T> {
        let found = self.terminals.0.lock().iter().find(|pty| pty.terminal.id == id).map(act);
        found.ok_or_else(|| Problem::not_found("that terminal has ended", "open a new one"))
    }

    fn terminal_command(&self, kind: TerminalKind) -> Result<CommandBuilder> {
        let mut command = match kind {
            TerminalKind::Shell => CommandBuilder::new_default_prog(),
            TerminalKind::Claude => CommandBuilder::new(locate(&self.host)?),
        };
        command.env_clear();
        let env = if kind == TerminalKind::Claude { setup::interactive_env } else { setup::command_env };
        env(&self.host).iter().for_each(|(name, value)| command.env(name, value));
        command.env("TERM", "xterm-256color");
        command.env("COLORTERM", "truecolor");
        Ok(command)
    }
}

/// Waiting for the watchers is what slows a program that prints faster than a page can draw.
fn relay(mut output: impl Read, screen: &Mutex<Screen>, runtime: &Handle) {
    let mut chunk = vec![0; CHUNK_BYTES];
    while let Ok(length @ 1..) = output.read(&mut chunk) {
        let watchers = {
            let mut screen = screen.lock();
            screen.parser.process(&chunk[..length]);
            screen.watchers.clone()
        };
        for watcher in watchers {
            if runtime.block_on(async { watcher.send_timeout(chunk[..length].to_vec(), PATIENCE).await }).is_err() {
                screen.lock().watchers.retain(|other| !other.same_channel(&watcher));
            }
        }
    }
}
