//! The choices that shape a run: level, sandbox, payer and effort.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// A trust level. The API and the command line call it `mode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    /// Ask before everything, reads too
    Review,
    /// Read and edit the workspace; ask before commands
    Edit,
    /// Read, edit and run commands in the sandbox; ask before leaving it
    Auto,
    /// Read only; deny whatever no rule allows
    Locked,
    /// Read and propose a plan; change nothing
    Plan,
}

impl Level {
    pub fn summary(self) -> &'static str {
        match self {
            Self::Review => "Asks before everything, reads too",
            Self::Edit => "Edits files; asks before commands",
            Self::Auto => "Edits files and runs commands in the sandbox",
            Self::Locked => "Reads only; denies whatever no rule allows",
            Self::Plan => "Reads and proposes a plan",
        }
    }
}

/// Where a run's commands execute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Sandbox {
    /// The operating system's sandbox: bubblewrap or Seatbelt
    Os,
    /// claude itself runs in Docker or Podman, and sees only the workspace
    Container,
    /// No sandbox: commands can do whatever you can
    Off,
}

/// Who pays for a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Auth {
    /// Your own login in `claude`
    Subscription,
    /// ANTHROPIC_API_KEY, or your `apiKeyHelper`
    ApiKey,
}

/// How hard the model thinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// Whether a person can answer a card. Where none can, "ask" means deny.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Attendance {
    Attended,
    #[default]
    Unattended,
}
