//! A run's history on disk: its marker, then what each step changed, one JSON line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::PathBuf;

use belay_model::{OrProblem, Result, Skipped, Span, StepNumber};
use serde::{Deserialize, Serialize};

use super::objects::Id;
use super::path::RelPath;
use super::store::if_exists;
use super::version::PathChange;

/// The first line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Start {
    pub commit: Id,
    pub head: Option<Id>,
    /// The git folder that holds the marker's ref, relative to `/`.
    pub git_dir: Option<RelPath>,
    /// Where the workspace lies in its repository.
    pub prefix: RelPath,
    pub skipped: Vec<Skipped>,
}

/// Every other line. A step has several if other steps looked at the workspace while it was open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub step: StepNumber,
    pub head: Option<Id>,
    pub changes: Vec<PathChange>,
    pub skipped: Vec<Skipped>,
    pub overlapped: bool,
    /// The step could write anywhere, also where checkpoints do not look.
    pub command: bool,
}

/// Everything recorded for a run, oldest first.
#[derive(Default)]
pub struct History {
    pub start: Option<Start>,
    pub checkpoints: Vec<Checkpoint>,
}

impl History {
    pub fn within(&self, span: Span) -> impl Iterator<Item = &Checkpoint> {
        self.checkpoints.iter().filter(move |checkpoint| match span {
            Span::Run => true,
            Span::Steps { first, last } => (first..=last).contains(&checkpoint.step),
        })
    }
}

pub struct Journal {
    pub file: PathBuf,
}

impl Journal {
    pub fn append(&self, line: &impl Serialize) -> Result<()> {
        let write = || {
            // The line end comes first, so a line that a crash tore never swallows the next.
            let mut bytes = vec![b'\n'];
            serde_json::to_writer(&mut bytes, line)?;
            File::options().create(true).append(true).open(&self.file)?.write_all(&bytes)
        };
        write().or_could_not("record a checkpoint")
    }

    /// The offset at which the next line will start.
    pub fn end(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }

    pub fn start(&self) -> Result<Option<Start>> {
        self.parse_from(0, 1).map(|mut starts| starts.pop())
    }

    pub fn checkpoints_from(&self, offset: u64) -> Result<Vec<Checkpoint>> {
        self.parse_from(offset, usize::MAX)
    }

    pub fn read(&self) -> Result<History> {
        Ok(History { start: self.start()?, checkpoints: self.checkpoints_from(0)? })
    }

    /// The first `count` lines that are a `T`.
    fn parse_from<T: serde::de::DeserializeOwned>(&self, offset: u64, count: usize) -> Result<Vec<T>> {
        let parse = || -> io::Result<Vec<T>> {
            let Some(mut file) = if_exists(File::open(&self.file))? else { return Ok(Vec::new()) };
            file.seek(SeekFrom::Start(offset))?;
            let lines = BufReader::new(file).split(b'\n');
            lines
                .filter_map(|line| line.map(|line| serde_json::from_slice(&line).ok()).transpose())
                .take(count)
                .collect()
        };
        parse().or_could_not("read the run's checkpoints")
    }
}
