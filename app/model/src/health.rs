//! Whether Belay can work here, and what the user's `claude` offers.

use serde::{Deserialize, Serialize};

use crate::Problem;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Health {
    /// A run can start.
    pub ok: bool,
    pub version: String,
    pub data_dir: String,
    pub claude: Option<Claude>,
    /// The pin that only this `claude` meets.
    pub pin: Option<String>,
    /// Why a run cannot start.
    pub problem: Option<Problem>,
    /// Why the sandbox cannot start.
    pub sandbox_problem: Option<Problem>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Claude {
    pub path: String,
    pub version: String,
    /// Who pays, in words. Absent with no key and no login.
    pub payer: Option<String>,
    /// Commands and skills.
    pub commands: Vec<Offer>,
    pub models: Vec<Offer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Offer {
    pub name: String,
    pub description: String,
}
