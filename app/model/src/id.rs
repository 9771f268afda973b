//! Identifiers.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A step's number in its run, from 1. As a place on the rope, 0 is the marker.
pub type StepNumber = u32;

/// A place in a run's log. It grows with every write, so it has gaps.
pub type Seq = i64;

/// Names a run. It holds only lower-case letters, digits and `-`, so it is safe in a path, a ref and a URL.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct RunId(String);

impl RunId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for RunId {
    type Error = crate::Problem;

    fn try_from(text: String) -> crate::Result<Self> {
        let plain = text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        if plain && (1..=64).contains(&text.len()) { Ok(Self(text)) } else { Err(crate::Problem::no_run(&text)) }
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
