//! Deny rules: the first step of every decision.

use belay_model::{DecidedBy, Decision, Verdict};

use super::call::Request;
use super::path::Touch;
use super::programs::DOWNLOADERS;
use super::rule::{Rule, Scope};
use super::wildcard::listed;
use super::{Case, built_in, host, quoted};

impl Case<'_> {
    pub fn denial(&self) -> Option<Decision> {
        let deny = |decided_by, rule, reason| Decision {
            verdict: Verdict::Deny,
            decided_by,
            rule,
            reason,
            would_allow: Vec::new(),
        };
        if let Some((rule, part)) = built_in::broken_by(&self.request, &self.places) {
            let reason =
                format!("{} is denied at every level: {}.", quoted(part.as_ref().unwrap_or(&self.call.tool)), rule.why);
            return Some(deny(DecidedBy::Rule, Some(rule.name.to_owned()), reason));
        }
        if let Some(rule) = self.gate.deny.iter().find(|rule| self.breaks(rule)) {
            let reason =
                format!("The deny rule {rule} forbids this call, and no level, allow rule or card overrides it.");
            return Some(deny(DecidedBy::Rule, Some(rule.to_string()), reason));
        }
        matches!(self.request, Request::Malformed).then(|| {
            let reason = format!("The input of {} lacks a valid command, path, URL or host.", quoted(&self.call.tool));
            deny(DecidedBy::Level, None, reason)
        })
    }

    fn breaks(&self, rule: &Rule) -> bool {
        if rule.is_for_leaving_sandbox() && !self.leaves_sandbox() {
            return false;
        }
        let touches: Vec<&Touch> = match &self.request {
            Request::Shell(line) => line.touches().collect(),
            Request::Files(touches) => touches.iter().collect(),
            _ => Vec::new(),
        };
        let mut changed = touches.iter().copied().filter(|touch| touch.access.changes());
        match (&rule.scope, &self.request) {
            (Scope::Tool, _) if rule.tool == "Edit" => changed.next().is_some() || rule.names_call(self.call),
            (Scope::Tool | Scope::Name(_), _) => rule.names_call(self.call),
            // What may not be read may not be overwritten or moved either.
            (Scope::Read(pattern), _) => pattern.denies(touches.iter().copied(), &self.places),
            (Scope::Edit(pattern), _) => pattern.denies(changed, &self.places),
            (Scope::Command(pattern), Request::Shell(line)) => rule.names_tool(self.call) && pattern.denies(line),
            (Scope::Domain(_), Request::Fetch(host) | Request::Connect(host)) => rule.names_host(host),
            (Scope::Domain(_), Request::Shell(line)) => (line.commands.iter().map(|examined| &examined.command))
                .filter(|command| listed(DOWNLOADERS, command.program()))
                .flat_map(|command| command.arguments())
                .any(|word| host::of_url(&word.text).is_some_and(|host| rule.names_host(&host))),
            (Scope::Command(_) | Scope::Domain(_), _) => false,
        }
    }
}
