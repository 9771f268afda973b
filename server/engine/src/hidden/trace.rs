//! How a process that was never given a value knows it when it meets it in `claude`'s transcript.

use std::path::PathBuf;

use belay_model::{Result, Run};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Hidden, escaped};
use crate::Engine;
use crate::claude::session_files;
use crate::session::{Lines, unreadable};

/// What is stored in place of one spelling of a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    name: String,
    length: usize,
    /// Of its bytes. It rules out most places without a hash.
    sum: u8,
    salt: String,
    sha256: [u8; 32],
}

impl Engine {
    /// Adds to `hidden` the traced values that the run's sessions hold. Returns their traces: no other is of use.
    pub(crate) async fn recall(&self, run: &Run, traces: &[Trace], hidden: &mut Hidden) -> Result<Vec<Trace>> {
        if traces.is_empty() {
            return Ok(Vec::new());
        }
        let sessions = self.store.sessions_of(&run.id).await?;
        let transcripts: Vec<_> = sessions.keys().filter_map(|session| self.transcript_of(run, session)).collect();
        let (traces, mut more) = (traces.to_vec(), hidden.clone());
        let met;
        (met, *hidden) = crate::blocking(move || Ok((more.recall(traces, &transcripts)?, more))).await?;
        Ok(met)
    }
}

impl Hidden {
    pub fn traces(&self) -> Vec<Trace> {
        let trace = |(text, name): &(String, String)| {
            let (salt, text) = (crate::fresh_id(), text.as_bytes());
            Trace { name: name.clone(), length: text.len(), sum: sum(text), sha256: hash(&salt, text), salt }
        };
        self.spellings.iter().map(trace).collect()
    }

    pub(super) fn recall(&mut self, mut traces: Vec<Trace>, transcripts: &[PathBuf]) -> Result<Vec<Trace>> {
        let mut met = Vec::new();
        for transcript in transcripts {
            for file in session_files(transcript).map_err(|error| unreadable(transcript, error))? {
                let mut lines = Lines::open(&file.path, 0).map_err(|error| unreadable(&file.path, error))?;
                while !traces.is_empty()
                    && let Some(line) = lines.next().map_err(|error| unreadable(&file.path, error))?
                {
                    traces.retain(|trace| trace.find(line).map(|text| met.push((trace.clone(), text))).is_none());
                }
            }
        }
        self.extend(met.iter().flat_map(|(trace, text)| {
            let unescaped = serde_json::from_str(&format!("\"{text}\"")).ok();
            [text.clone(), escaped(text)].into_iter().chain(unescaped).map(|spelling| (spelling, trace.name.clone()))
        }))?;
        Ok(met.into_iter().map(|(trace, _)| trace).collect())
    }
}

impl Trace {
    fn find(&self, text: &[u8]) -> Option<String> {
        let mut rolling = sum(text.get(..self.length - 1)?);
        let found = text.windows(self.length).find(|window| {
            let whole = rolling.wrapping_add(window[self.length - 1]);
            rolling = whole.wrapping_sub(window[0]);
            whole == self.sum && hash(&self.salt, window) == self.sha256
        });
        found.map(|window| String::from_utf8_lossy(window).into_owned())
    }
}

fn sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}

fn hash(salt: &str, text: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(salt).chain_update(text).finalize().into()
}
