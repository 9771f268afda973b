//! Breaks a call into the permissions that it needs, each in a column of the level table.

use std::path::PathBuf;

use belay_model::{Level, Verdict};

use super::call::Request;
use super::line::{Examined, Line};
use super::path::{Access, Touch};
use super::places::Zone;
use super::{Case, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Read,
    Edit,
    /// A write to the run's own folders.
    OwnEdit,
    /// A command, the web or another tool.
    Act,
    /// Outside the workspace, protected, a new host, or past undoing.
    Beyond,
    LeaveSandbox,
    Person,
}

impl Class {
    /// The level table.
    pub fn at(self, level: Level) -> Verdict {
        match (self, level) {
            (Self::LeaveSandbox | Self::Person, _) | (_, Level::Review) => Verdict::Ask,
            (Self::Read, _) => Verdict::Allow,
            (_, Level::Locked) | (Self::Edit, Level::Plan) => Verdict::Deny,
            (Self::Edit | Self::OwnEdit, _) | (Self::Act, Level::Auto) => Verdict::Allow,
            (Self::Act | Self::Beyond, _) => Verdict::Ask,
        }
    }
}

pub struct Need<'a> {
    pub class: Class,
    pub subject: Subject<'a>,
}

pub enum Subject<'a> {
    Command(&'a Examined),
    /// A line that is more than its commands.
    Line,
    Unparsed,
    /// `by` is the command that has the path as an operand; a redirection or a file tool has none.
    Path {
        path: PathBuf,
        access: Access,
        by: Option<&'a Examined>,
    },
    Host(&'a str),
    Tool,
}

impl Case<'_> {
    /// Never empty.
    pub fn needs(&self) -> Vec<Need<'_>> {
        let (class, subject) = match &self.request {
            Request::Shell(line) if line.unparsed => (Class::Beyond, Subject::Unparsed),
            Request::Shell(line) => return self.line_needs(line),
            Request::Files(touches) => return touches.iter().map(|touch| self.path_need(touch, None)).collect(),
            Request::Fetch(host) => (Class::Act, Subject::Host(host)),
            Request::Connect(host) => (Class::Beyond, Subject::Host(host)),
            Request::Bookkeeping => (Class::Read, Subject::Tool),
            Request::Person => (Class::Person, Subject::Tool),
            Request::Other | Request::Disabled | Request::Malformed => (Class::Act, Subject::Tool),
        };
        vec![Need { class, subject }]
    }

    fn path_need<'a>(&self, touch: &Touch, by: Option<&'a Examined>) -> Need<'a> {
        let class = match self.places.zone(&touch.resolved, touch.access) {
            Zone::Protected | Zone::Outside => Class::Beyond,
            _ if !touch.access.changes() => Class::Read,
            Zone::Own => Class::OwnEdit,
            Zone::Workspace => Class::Edit,
        };
        Need { class, subject: Subject::Path { path: touch.resolved.clone(), access: touch.access, by } }
    }

    /// The most specific come first, since a rule suggested for them may cover the rest.
    fn line_needs<'a>(&self, line: &'a Line) -> Vec<Need<'a>> {
        let mut needs = Vec::new();
        let acting = if self.leaves_sandbox() { Class::LeaveSandbox } else { Class::Act };
        if line.indirect {
            needs.push(Need { class: acting, subject: Subject::Line });
        }
        for examined in &line.commands {
            needs.extend(examined.touches.iter().filter_map(|touch| self.named_path_need(touch, Some(examined))));
        }
        // Outside the sandbox, reads go along with a command that a rule lets out, but never go alone.
        let reading = if line.has_acting_command() || !self.leaves_sandbox() { Class::Read } else { acting };
        for examined in &line.commands {
            let class = match &examined.usage {
                usage if usage.irreversible.is_some() && !self.leaves_sandbox() => Class::Beyond,
                _ if examined.command.transparent => continue,
                usage if usage.read_only => reading,
                _ => acting,
            };
            needs.push(Need { class, subject: Subject::Command(examined) });
        }
        if !needs.iter().any(|need| matches!(need.subject, Subject::Command(_) | Subject::Line)) {
            needs.push(Need { class: reading, subject: Subject::Line });
        }
        needs.extend(line.redirections.iter().filter_map(|touch| self.named_path_need(touch, None)));
        needs
    }

    /// What a path in a command line needs, beyond what the command does.
    fn named_path_need<'a>(&self, touch: &Touch, by: Option<&'a Examined>) -> Option<Need<'a>> {
        if touch.access == Access::Remove
            && let Some(path) = self.places.history_lost_with(&touch.resolved)
        {
            return Some(Need { class: Class::Beyond, subject: Subject::Path { path, access: Access::Remove, by } });
        }
        // A container cannot guard a protected path that does not exist yet.
        let is_unguarded = self.gate.contained && self.places.zone(&touch.resolved, touch.access) == Zone::Protected;
        if (self.sandbox_decides() && !is_unguarded) || (touch.access == Access::Mention && !could_be_path(touch)) {
            return None;
        }
        let need = self.path_need(touch, by);
        match need.class {
            Class::Beyond => Some(need),
            // A rule for a command covers its operands, but not its redirections, and no edit in `plan`.
            Class::Edit if by.is_none() || self.gate.level == Level::Plan => Some(Need { class: Class::Act, ..need }),
            Class::OwnEdit if by.is_none() => Some(need),
            _ => None,
        }
    }

    /// The start of a sentence on what is needed.
    pub fn describe(&self, need: &Need) -> String {
        match &need.subject {
            Subject::Command(Examined { command, usage, .. }) => {
                let command = quoted(&command.written());
                match (need.class, usage.irreversible) {
                    (Class::LeaveSandbox, None) => format!("{command} would run outside the sandbox"),
                    (Class::LeaveSandbox, Some(loss)) => format!("{command} {loss}, from outside the sandbox"),
                    (_, Some(loss)) => format!("{command} {loss}, which no rewind brings back"),
                    (Class::Read, None) => format!("{command} only reads"),
                    (_, None) => format!("{command} is a command"),
                }
            }
            Subject::Line => match need.class {
                Class::LeaveSandbox => "This line would run outside the sandbox".to_owned(),
                Class::Read => "This line runs no command".to_owned(),
                _ => "This line can do more than its commands show".to_owned(),
            },
            Subject::Unparsed => "This line could not be parsed in full".to_owned(),
            Subject::Path { path, access, .. } => {
                let verb = match access {
                    Access::Mention => "names",
                    Access::Read | Access::Sweep => "reads",
                    Access::Write => "writes",
                    Access::Remove => "removes",
                };
                let place = match self.places.zone(path, *access) {
                    Zone::Workspace => "in the workspace",
                    Zone::Own => "among the run's own files",
                    Zone::Protected => "in a protected place",
                    Zone::Outside => "outside the workspace",
                };
                format!("This call {verb} {} {place}", quoted(&self.places.shown(path)))
            }
            Subject::Host(host) if need.class == Class::Beyond => format!("{} is a new host", quoted(host)),
            Subject::Host(host) => format!("This call fetches from {}", quoted(host)),
            Subject::Tool if need.class == Class::Person => {
                format!("{} needs a person's answer", quoted(&self.call.tool))
            }
            Subject::Tool if need.class == Class::Read => format!("{} changes nothing itself", quoted(&self.call.tool)),
            Subject::Tool => format!("{} is a tool that may act", quoted(&self.call.tool)),
        }
    }
}

/// Tells `/etc/hosts` from the `/repos/owner/name` of an API.
fn could_be_path(touch: &Touch) -> bool {
    touch.is_listed || touch.resolved.iter().take(2).collect::<PathBuf>().exists()
}
