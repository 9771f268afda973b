//! Holds a run to one version of `claude`, or to one build of it.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Stdio;
use std::str::FromStr;
use std::time::Duration;

use belay_model::{OrProblem, Problem, Result};
use ring::digest;
use serde_with::DeserializeFromStr;
use tokio::process::Command;

use super::container::Container;
use super::setup::command_env;
use crate::Host;

const HASH: &str = "hash claude";
const VERSION_TIME: Duration = Duration::from_secs(60);
/// A file that changed as lately as this could change again and keep its times.
const SETTLED_SECS: i64 = 2;

#[derive(Clone, Debug, PartialEq, DeserializeFromStr)]
pub struct Pin {
    version: String,
    sha256: Option<String>,
}

impl FromStr for Pin {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let (version, sha256) = text.trim().split_once(':').map_or((text.trim(), None), |(a, b)| (a, Some(b)));
        let is_version = version.starts_with(|first: char| first.is_ascii_digit())
            && version.chars().all(|it| it.is_ascii_alphanumeric() || ".-+".contains(it));
        let is_hash = |hash: &str| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !is_version || !sha256.is_none_or(is_hash) {
            let hint = "write VERSION or VERSION:SHA256, as `belay health` prints it";
            return Err(Problem::invalid(format!("{text:?} is not a pin"), hint));
        }
        Ok(Self { version: version.to_owned(), sha256: sha256.map(str::to_ascii_lowercase) })
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.version)?;
        self.sha256.iter().try_for_each(|sha256| write!(f, ":{sha256}"))
    }
}

impl Pin {
    /// The pin that only `program`, whose version is known, would meet.
    pub async fn of(host: &Host, program: &Path, version: &str) -> Result<Self> {
        Ok(Self { version: version.to_owned(), sha256: Some(sha256(host, program).await?) })
    }

    /// The hash comes first, so that a file which fails it is never executed.
    pub(super) async fn check(&self, host: &Host, program: &Path) -> Result<()> {
        let name = program.display().to_string();
        if let Some(expected) = &self.sha256 {
            self.compare(&name, "SHA-256", expected, &sha256(host, program).await?)?;
        }
        let mut command = Command::new(program);
        command.arg("--version").env_clear().envs(command_env(host)).current_dir("/");
        self.compare(&name, "version", &self.version, &first_word(command).await)
    }

    pub(super) async fn check_image(&self, host: &Host, container: &Container) -> Result<()> {
        let name = format!("claude in {}", container.image);
        if let Some(expected) = &self.sha256 {
            let found = first_word(container.once(host, r#"sha256sum < "$(command -v claude)""#)).await;
            self.compare(&name, "SHA-256", expected, &found)?;
        }
        self.compare(&name, "version", &self.version, &first_word(container.once(host, "claude --version")).await)
    }

    fn compare(&self, program: &str, what: &str, expected: &str, found: &str) -> Result<()> {
        if expected == found {
            return Ok(());
        }
        Err(Problem::unavailable(
            format!("{program} does not match the pin {self}: expected {what} {expected}, found {found}"),
            "install that claude, or change the pin",
        ))
    }
}

async fn first_word(mut command: Command) -> String {
    let output = tokio::time::timeout(VERSION_TIME, command.stdin(Stdio::null()).kill_on_drop(true).output()).await;
    let stdout = output.ok().and_then(Result::ok).map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&stdout).split_whitespace().next().unwrap_or("none").to_owned()
}

/// The file has hundreds of megabytes, so its hash is kept in the data folder while it stays the same.
async fn sha256(host: &Host, program: &Path) -> Result<String> {
    let (data_dir, program) = (host.data_dir.clone(), program.to_owned());
    crate::blocking(move || {
        let mut file = File::open(program).or_could_not(HASH)?;
        let (metadata, cache) = (file.metadata().or_could_not(HASH)?, data_dir.join("claude.sha256"));
        let cached = std::fs::read_to_string(&cache).unwrap_or_default();
        if let Some(hash) = cached.strip_prefix(&stamp(&metadata)) {
            return Ok(hash.to_owned());
        }
        let is_settled = crate::now().0 / 1000 - metadata.ctime() >= SETTLED_SECS;
        let hash = hash_of(&mut file).or_could_not(HASH)?;
        if is_settled {
            let mut entry = tempfile::NamedTempFile::new_in(&data_dir).or_could_not(HASH)?;
            write!(entry, "{}{hash}", stamp(&metadata)).or_could_not(HASH)?;
            entry.persist(cache).or_could_not(HASH)?;
        }
        Ok(hash)
    })
    .await
}

/// The change time is the one that nobody can set back.
fn stamp(file: &Metadata) -> String {
    format!("{} {} {} {}.{}\n", file.dev(), file.ino(), file.len(), file.ctime(), file.ctime_nsec())
}

fn hash_of(file: &mut File) -> std::io::Result<String> {
    let (mut context, mut buffer) = (digest::Context::new(&digest::SHA256), vec![0; 1 << 20]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()),
            read => context.update(&buffer[..read]),
        }
    }
}
