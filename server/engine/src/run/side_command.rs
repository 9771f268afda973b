//! Runs one of the user's own commands beside the agent, with bounds on its silence and on its output.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

/// A process that the command left behind may hold its pipes open for ever.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

pub struct Finished {
    pub stdout: String,
    pub stderr: String,
    /// How it ended, unless with 0.
    pub failure: Option<String>,
}

/// The start and the end of an output.
struct Clipped {
    bytes: Vec<u8>,
    limit: usize,
    dropped: usize,
}

/// Keeps `limit` bytes of each output. If the future is dropped, the agent's watchdog ends what is left.
pub async fn run(command: Command, input: String, silence: Option<Duration>, limit: usize) -> Finished {
    let mut outputs = [0; 2].map(|_| Clipped { bytes: Vec::new(), limit, dropped: 0 });
    let failure = match watch(command, input, silence.unwrap_or(Duration::MAX), &mut outputs).await {
        Ok(failure) => failure,
        Err(error) => Some(format!("it could not be run: {error}")),
    };
    let [stdout, stderr] = outputs.map(Clipped::into_text);
    Finished { stdout, stderr, failure }
}

async fn watch(
    mut command: Command,
    input: String,
    silence: Duration,
    [kept_out, kept_err]: &mut [Clipped; 2],
) -> std::io::Result<Option<String>> {
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, mut stdout), mut stderr) = pipes.ok_or(std::io::ErrorKind::BrokenPipe)?;
    tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });

    let (mut status, mut drained_at, mut is_open) = (None, None, [true; 2]);
    while status.is_none() || (is_open.contains(&true) && drained_at > Some(std::time::Instant::now())) {
        tokio::select! {
            biased;
            exit = child.wait(), if status.is_none() => {
                (status, drained_at) = (Some(exit?), Some(std::time::Instant::now() + LAST_OUTPUT));
            }
            read = stdout.read_buf(kept_out.room()), if is_open[0] => is_open[0] = read? > 0,
            read = stderr.read_buf(kept_err.room()), if is_open[1] => is_open[1] = read? > 0,
            () = tokio::time::sleep(if status.is_some() { LAST_OUTPUT } else { silence }) => {
                let Some(group) = child.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed())) else { break };
                rustix::process::kill_process_group(group, rustix::process::Signal::KILL)?;
                return Ok(Some(format!("it was ended after {}s without output", silence.as_secs())));
            }
        }
    }
    Ok(status.filter(|status| !status.success()).map(|status| status.to_string()))
}

impl Clipped {
    /// With room for all that a pipe holds, so that one read after the exit gets the rest.
    fn room(&mut self) -> &mut Vec<u8> {
        self.clip();
        self.bytes.reserve(1 << 20);
        &mut self.bytes
    }

    fn clip(&mut self) {
        let excess = self.bytes.len().saturating_sub(self.limit);
        if excess > 0 {
            self.bytes.drain(self.limit / 4..self.limit / 4 + excess);
            self.dropped += excess;
        }
    }

    fn into_text(mut self) -> String {
        self.clip();
        if self.dropped > 0 {
            let gap = format!("\n[{} bytes left out]\n", self.dropped);
            self.bytes.splice(self.limit / 4..self.limit / 4, gap.into_bytes());
        }
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}
