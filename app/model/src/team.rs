//! Who works on a run beside its main agent, and what they have to do.

use serde::{Deserialize, Serialize};

use crate::{Outcome, Seq, StepNumber, Task};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Team {
    pub agents: Vec<SubAgent>,
    pub tasks: Vec<Task>,
    /// The names in the team that the run leads, if `claude` keeps one.
    pub members: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SubAgent {
    /// The row that started it, which is the `parent` of its own rows.
    pub seq: Seq,
    pub step: StepNumber,
    /// The name that it was given, else its type.
    pub name: String,
    pub description: String,
    /// Absent while it works.
    pub outcome: Option<Outcome>,
    /// How many steps it has taken.
    pub steps: u32,
}
