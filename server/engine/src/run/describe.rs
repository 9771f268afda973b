//! The notice that says how a run is set up.

use belay_model::{Run, Sandbox, Tone, TrustState, counted};

use super::policy::Policy;

/// What the run loaded, what bounds its commands, and who pays.
pub fn describe(policy: &Policy, run: &Run) -> (Tone, String) {
    let loaded = match &policy.trust {
        Some(trust) if trust.state == TrustState::Trusted && trust.additions.is_empty() => "Trusted folder.".to_owned(),
        Some(trust) if trust.state == TrustState::Trusted => {
            let mut kinds: Vec<_> = trust.additions.iter().map(|addition| addition.kind.to_string()).collect();
            kinds.sort();
            let count =
                |same: &[String]| if same[0].ends_with('s') { same[0].clone() } else { counted(same.len(), &same[0]) };
            format!("Trusted folder: loaded {}.", kinds.chunk_by(String::eq).map(count).collect::<Vec<_>>().join(", "))
        }
        Some(_) => "Isolated: what this folder runs has changed since you trusted it (`belay trust`).".to_owned(),
        None if run.sealed => "Sealed: only the host's tools run.".to_owned(),
        None => "Isolated: no hooks, MCP servers or CLAUDE.md.".to_owned(),
    };
    let sandbox = match (&policy.no_sandbox, run.sandbox) {
        _ if run.sealed => String::new(),
        (Some(problem), _) => format!(" No sandbox: {problem}."),
        (None, Sandbox::Off) => " The sandbox is off.".to_owned(),
        (None, Sandbox::Os) => " Commands are sandboxed.".to_owned(),
        (None, Sandbox::Container) => " The agent is in a container.".to_owned(),
    };
    let degraded = run.degraded_reason.as_ref().map(|reason| format!(" ({})", reason.trim_end_matches('.')));
    let changed = policy.trust.as_ref().is_some_and(|trust| trust.state == TrustState::Changed);
    let tone = if changed || policy.no_sandbox.is_some() || degraded.is_some() { Tone::Warning } else { Tone::Info };
    let payer = run.payer.as_deref().unwrap_or_default();
    (tone, format!("{loaded}{sandbox} Paid by {payer}{}.", degraded.unwrap_or_default()))
}
