//! Allow rules: whether one covers a need.

use std::path::Path;

use belay_model::Level;

use super::Case;
use super::call::Request;
use super::line::Examined;
use super::need::{Class, Need, Subject};
use super::path::{Access, resolve};
use super::rule::{Rule, Scope};

impl Case<'_> {
    /// Those in force. A pattern that fits no command of the line is left out, since a glob has a need for each match.
    pub fn allow_rules(&self) -> Vec<&Rule> {
        let saved = self.gate.saved_allow.iter().filter(|_| !matches!(self.gate.level, Level::Review | Level::Plan));
        let may_cover = |rule: &&Rule| match (&rule.scope, &self.request) {
            (Scope::Command(_), Request::Shell(line)) => {
                line.commands.iter().map(Some).chain([None]).any(|examined| self.covers_command(rule, examined))
            }
            _ => true,
        };
        self.gate.allow.iter().chain(saved).filter(may_cover).collect()
    }

    pub fn covers(&self, rule: &Rule, need: &Need) -> bool {
        match &need.subject {
            Subject::Unparsed => false,
            Subject::Line => self.covers_command(rule, None),
            Subject::Command(examined) => self.covers_command(rule, Some(examined)),
            Subject::Path { access, .. }
                if access.changes() && self.gate.level == Level::Plan && need.class != Class::OwnEdit =>
            {
                false
            }
            Subject::Path { path, access, by } => self.covers_path(rule, path, *access, *by),
            Subject::Host(host) => rule.names_host(host) || (need.class == Class::Act && rule.names_call(self.call)),
            Subject::Tool => need.class != Class::Person && rule.names_call(self.call),
        }
    }

    /// With no command, whether the rule covers the line as a whole.
    fn covers_command(&self, rule: &Rule, examined: Option<&Examined>) -> bool {
        let Request::Shell(line) = &self.request else { return false };
        rule.names_tool(self.call)
            && (rule.is_for_leaving_sandbox() || !self.leaves_sandbox())
            && match &rule.scope {
                Scope::Tool => true,
                Scope::Command(pattern) => {
                    pattern.spells(line) || examined.is_some_and(|examined| pattern.allows(&examined.command))
                }
                _ => false,
            }
    }

    fn covers_path(&self, rule: &Rule, path: &Path, access: Access, by: Option<&Examined>) -> bool {
        let places = &self.places;
        let zone = places.zone(path, access);
        match &rule.scope {
            Scope::Read(pattern) => !access.changes() && pattern.allows(path, access, places),
            Scope::Edit(pattern) => pattern.allows(path, access, places),
            Scope::Tool if zone.is_guarded() => false,
            Scope::Tool if matches!(self.request, Request::Files(_)) => rule.names_tool(self.call),
            Scope::Tool => rule.tool == "Edit" || self.covers_command(rule, by),
            Scope::Command(pattern) => {
                let names_it = |named: std::path::PathBuf| {
                    places.zone(&named, access) == zone && path.starts_with(resolve(&named, Path::new("")))
                };
                self.covers_command(rule, by)
                    && (!zone.is_guarded() || pattern.named_paths(&places.workspace, &places.home).any(names_it))
            }
            Scope::Domain(_) | Scope::Name(_) => false,
        }
    }
}
