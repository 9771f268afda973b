//! `belay` on a pseudo-terminal, as a person would use it.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::{World, eventually};

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    screen: Arc<Mutex<Vec<u8>>>,
    seen: usize,
    _pty: Box<dyn MasterPty + Send>,
}

impl Terminal {
    pub fn start(world: &World, args: &[&str]) -> Self {
        let pty = portable_pty::native_pty_system().openpty(PtySize { cols: 120, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_belay"));
        command.args(args);
        command.cwd(&world.workspace);
        command.env_clear();
        world.env.iter().for_each(|(name, value)| command.env(name, value));
        let child = pty.slave.spawn_command(command).unwrap();

        let screen = Arc::<Mutex<Vec<u8>>>::default();
        let (mut output, shown) = (pty.master.try_clone_reader().unwrap(), screen.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(read @ 1..) = output.read(&mut chunk) {
                shown.lock().unwrap().extend(&chunk[..read]);
            }
        });
        Self { child, keyboard: pty.master.take_writer().unwrap(), screen, seen: 0, _pty: pty.master }
    }

    pub fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    /// Waits for `text` to appear after what was last waited for.
    pub async fn expect(&mut self, text: &str) {
        self.seen += eventually(text, async || self.screen().get(self.seen..)?.find(text)).await + text.len();
    }

    pub async fn reply(&mut self, prompt: &str, keys: &str) {
        self.expect(prompt).await;
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    pub async fn exit_code(&mut self) -> u32 {
        eventually("the exit", async || self.child.try_wait().unwrap()).await.exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            drop(self.child.kill());
        }
    }
}
