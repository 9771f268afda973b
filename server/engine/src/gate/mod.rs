//! The gate: a pure function from rules, level and call to a decision and its reason.
//!
//! It looks at the disk only to learn where paths and globs lead. The order is deny rules, allow rules, the level.

mod allow;
mod built_in;
mod call;
mod deny;
mod host;
mod line;
mod need;
mod path;
mod places;
mod programs;
mod rule;
mod shell;
mod suggest;
#[cfg(test)]
mod tests;
mod wildcard;

use std::path::PathBuf;

use belay_model::{DecidedBy, Decision, Level, Verdict};

pub use built_in::{built_in_rules, credential_stores};
pub use call::{DISABLED_TOOLS, ToolCall};
pub(crate) use path::lies_in;
pub use path::resolve;
pub use places::Places;
pub use rule::Rule;

pub(crate) use call::{EDITING_TOOLS, READING_TOOLS};
pub(crate) use wildcard::{escape, listed};

use call::Request;
use need::{Class, Need};

#[derive(Clone, Debug)]
pub struct Gate {
    pub level: Level,
    /// A person can answer a card.
    pub attended: bool,
    pub sandboxed: bool,
    /// The agent is in a container, which no command can leave.
    pub contained: bool,
    pub places: Places,
    /// The user's. The built-in rules always apply too.
    pub deny: Vec<Rule>,
    /// Given for this run. They apply at every level, except that `plan` never edits.
    pub allow: Vec<Rule>,
    /// They do not apply in `review` or `plan`.
    pub saved_allow: Vec<Rule>,
}

/// The files that a call can change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    Nothing,
    /// Absolute and resolved.
    Path(PathBuf),
    Anything,
}

impl Gate {
    /// In an unattended run the verdict is never `Ask`.
    pub fn decide(&self, call: &ToolCall) -> Decision {
        Case::new(self, call).decide()
    }

    /// Decides a call that the CLI asks about although the gate allowed it. The level alone no longer suffices.
    pub fn doubt(&self, call: &ToolCall) -> Decision {
        let case = Case::new(self, call);
        let first = case.decide();
        if first.verdict != Verdict::Allow || case.sandbox_decides() {
            return first;
        }
        let refusal = if self.level == Level::Locked { Verdict::Deny } else { Verdict::Ask };
        // As ever, a rule need not cover the `| tail` after its command.
        let has_rule = first.decided_by == DecidedBy::Rule;
        let verdict_for = |class| if has_rule && class == Class::Read { Verdict::Allow } else { refusal };
        case.weigh(verdict_for, "but the CLI wants it confirmed")
    }

    /// Applies the deny rules alone, to input that a person edited on a card. Malformed input is denied too.
    pub fn forbids(&self, call: &ToolCall) -> Option<Decision> {
        Case::new(self, call).denial()
    }

    /// Such as its plan: no part of the work, so nothing to undo.
    pub fn is_runs_own(&self, path: &std::path::Path) -> bool {
        self.places.resolved().zone(path, path::Access::Write) == places::Zone::Own
    }

    pub fn reach(&self, call: &ToolCall) -> Reach {
        match call.request(&self.places.home) {
            Request::Shell(line) if line.is_read_only() => Reach::Nothing,
            Request::Files(touches) => match touches.as_slice() {
                [first, ..] if !first.access.changes() => Reach::Nothing,
                [only] => Reach::Path(only.resolved.clone()),
                _ => Reach::Anything,
            },
            Request::Fetch(_) | Request::Connect(_) | Request::Bookkeeping | Request::Person => Reach::Nothing,
            Request::Other if call.tool == "WebSearch" => Reach::Nothing,
            Request::Shell(_) | Request::Other | Request::Disabled | Request::Malformed => Reach::Anything,
        }
    }
}

/// One call before the gate.
struct Case<'a> {
    gate: &'a Gate,
    call: &'a ToolCall,
    /// Resolved.
    places: Places,
    request: Request,
}

impl<'a> Case<'a> {
    fn new(gate: &'a Gate, call: &'a ToolCall) -> Self {
        let places = gate.places.resolved();
        Self { gate, call, request: call.request(&places.home), places }
    }

    fn leaves_sandbox(&self) -> bool {
        self.gate.sandboxed && self.call.leaves_sandbox()
    }

    /// In `auto` the sandbox, not a card, stops a command from writing where it should not.
    fn sandbox_decides(&self) -> bool {
        let is_command = matches!(self.request, Request::Shell(_));
        let is_bounded = self.gate.sandboxed || self.gate.contained;
        is_command && self.gate.level == Level::Auto && is_bounded && !self.leaves_sandbox()
    }

    fn decide(&self) -> Decision {
        let level = self.gate.level;
        self.denial()
            .unwrap_or_else(|| self.weigh(|class| class.at(level), &format!("so the {level} level asks first")))
    }

    /// Applies the allow rules, and `verdict_for` to what they leave. `why_ask` ends the reason for asking.
    fn weigh(&self, verdict_for: impl Fn(Class) -> Verdict, why_ask: &str) -> Decision {
        let needs = self.needs();
        let allow = self.allow_rules();
        let rule_for = |need| allow.iter().copied().find(|rule| self.covers(rule, need));
        let rules: Vec<Option<&Rule>> = needs.iter().map(rule_for).collect();
        let uncovered = needs.iter().zip(&rules).filter(|(_, rule)| rule.is_none()).map(|(need, _)| need);
        let unmet: Vec<&Need> = uncovered.filter(|need| verdict_for(need.class) != Verdict::Allow).collect();
        let denied = unmet.iter().find(|need| verdict_for(need.class) == Verdict::Deny);
        let acting = unmet.iter().find(|need| need.class != Class::Read);
        let Some(worst) = denied.or(acting).or(unmet.first()) else {
            return self.allowance(&needs, rules.into_iter().flatten().next());
        };

        let (what, would_allow) = (self.describe(worst), self.suggest(&unmet));
        let remedy = match would_allow.as_slice() {
            [] => String::new(),
            [rule] => format!("; the allow rule {rule} would let it run"),
            rules => format!("; the allow rules {} would let it run", rules.join(" and ")),
        };
        let (verdict, reason) = match (denied, self.gate.attended) {
            (Some(_), _) => (Verdict::Deny, format!("{what}, and the {} level denies it{remedy}.", self.gate.level)),
            (None, false) => (Verdict::Deny, format!("{what}, and nobody is there to ask{remedy}.")),
            (None, true) if worst.class == Class::Person => (Verdict::Ask, format!("{what}.")),
            (None, true) => (Verdict::Ask, format!("{what}, {why_ask}.")),
        };
        Decision { verdict, decided_by: DecidedBy::Level, rule: None, reason, would_allow }
    }

    fn allowance(&self, needs: &[Need], rule: Option<&Rule>) -> Decision {
        let (decided_by, reason) = match rule {
            Some(rule) => (DecidedBy::Rule, format!("The allow rule {rule} lets this call run.")),
            None => {
                let main = needs.iter().find(|need| need.class != Class::Read).or(needs.first());
                let what = main.map(|need| self.describe(need)).unwrap_or_default();
                (DecidedBy::Level, format!("{what}, and the {} level lets it run.", self.gate.level))
            }
        };
        Decision {
            verdict: Verdict::Allow,
            decided_by,
            rule: rule.map(Rule::to_string),
            reason,
            would_allow: Vec::new(),
        }
    }
}

/// The start of `text` in backquotes, short enough for a sentence.
fn quoted(text: &str) -> String {
    let start: String = text.chars().take_while(|char| *char != '\n').take(100).collect();
    format!("`{start}{}`", if start.len() < text.len() { "…" } else { "" })
}
