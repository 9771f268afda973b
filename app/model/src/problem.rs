//! The error that reaches a user: what went wrong, and what to do about it.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

/// The kind of a problem. It picks the HTTP status and the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The request is wrong in itself.
    Invalid,
    Unauthorized,
    Forbidden,
    NotFound,
    /// The request does not fit the present state.
    Conflict,
    TooLarge,
    /// Something that Belay needs is missing or broken.
    Unavailable,
    Internal,
}

impl Problem {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::Invalid, message, hint)
    }

    pub fn not_found(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message, hint)
    }

    pub fn conflict(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::Conflict, message, hint)
    }

    pub fn unavailable(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::Unavailable, message, hint)
    }

    /// A failure that the request did not cause. `action` completes "could not …".
    pub fn failed(action: &str, cause: impl fmt::Display) -> Self {
        Self::new(
            Code::Internal,
            format!("could not {action}: {cause}"),
            "check that the disk has room and the folder is writable, then try again",
        )
    }

    pub fn no_run(name: &str) -> Self {
        Self::not_found(format!("there is no run {name:?}"), "`belay history` lists the runs")
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (hint: {})", self.message, self.hint)
    }
}

impl std::error::Error for Problem {}

/// Turns a library's error into a [`Problem`] that says what Belay was doing.
pub trait OrProblem<T> {
    /// `action` completes "could not …".
    fn or_could_not(self, action: &str) -> Result<T>;
}

impl<T, E: fmt::Display> OrProblem<T> for Result<T, E> {
    fn or_could_not(self, action: &str) -> Result<T> {
        self.map_err(|cause| Problem::failed(action, cause))
    }
}
