//! Where the CLI keeps a session.

use std::path::PathBuf;

use crate::Host;

/// The CLI resumes a session from whichever project's folder holds it.
pub fn session_file(host: &Host, session: &str) -> Option<PathBuf> {
    let projects = std::fs::read_dir(host.claude_config_dir.join("projects")).ok()?;
    projects.flatten().map(|project| project.path().join(format!("{session}.jsonl"))).find(|file| file.is_file())
}
