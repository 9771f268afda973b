//! How a process that was never given a value knows it when it meets it.

use std::path::Path;

use belay_model::{Result, Run};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Hidden;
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
    /// What a run hides: its traces, and the values that they find in its sessions.
    pub(crate) async fn recall(&self, run: &Run, traces: &[Trace]) -> Result<Hidden> {
        let mut hidden = Hidden::traced(traces);
        if traces.is_empty() {
            return Ok(hidden);
        }
        let sessions = self.store.sessions_of(&run.id).await?;
        let transcripts: Vec<_> = sessions.keys().filter_map(|session| self.transcript_of(run, session)).collect();
        crate::blocking(move || {
            // What cannot be read cannot be captured or resumed either, and must not keep the run from being deleted.
            transcripts.iter().for_each(|transcript| drop(hidden.learn_from(transcript)));
            Ok(hidden)
        })
        .await
    }
}

impl Hidden {
    pub fn traced(traces: &[Trace]) -> Self {
        Self { unmet: traces.to_vec(), ..Self::default() }
    }

    pub fn traces(&self) -> Vec<Trace> {
        let trace = |(text, name): &(String, String)| {
            let (salt, text) = (crate::fresh_id(), text.as_bytes());
            Trace { name: name.clone(), length: text.len(), sum: sum(text), sha256: hash(&salt, text), salt }
        };
        self.spellings.iter().map(trace).chain(self.unmet.clone()).collect()
    }

    /// From now on, also hides the traced values that `text` holds.
    pub fn learn(&mut self, text: &[u8]) -> Result<()> {
        let met: Vec<_> = self.unmet.iter().filter_map(|trace| Some((trace.find(text)?, trace.name.clone()))).collect();
        if met.is_empty() {
            return Ok(());
        }
        // It may have been met as it is written in JSON.
        let unescaped =
            |(text, name): &(String, String)| Some((serde_json::from_str(&format!("\"{text}\"")).ok()?, name.clone()));
        self.extend(met.iter().filter_map(unescaped).chain(met.clone()))
    }

    fn learn_from(&mut self, transcript: &Path) -> Result<()> {
        for file in session_files(transcript).map_err(|error| unreadable(transcript, error))? {
            let mut lines = Lines::open(&file.path, 0).map_err(|error| unreadable(&file.path, error))?;
            while !self.unmet.is_empty()
                && let Some(line) = lines.next().map_err(|error| unreadable(&file.path, error))?
            {
                self.learn(line)?;
            }
        }
        Ok(())
    }
}

impl Trace {
    pub(super) fn is_of(&self, text: &str) -> bool {
        text.len() == self.length && hash(&self.salt, text.as_bytes()) == self.sha256
    }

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
