//! The fields of each record that a value can reach. The others, such as ids and paths, must stay exact.

use std::borrow::Cow;

use belay_model::{Entry, Row, Run};

use super::Hidden;
use crate::run::State;

impl Hidden {
    /// A step's output and a turn's result are dealt with where they are made.
    pub fn row<'a>(&self, row: &'a Row) -> Cow<'a, Row> {
        self.copy(row, |row| match &mut row.entry {
            Entry::Prompt { text, .. } | Entry::Reply { text } | Entry::Thinking { text } => self.hide(text),
            Entry::Notice { text, .. } => self.hide(text),
            Entry::Step(step) => {
                step.requested_input.iter_mut().chain([&mut step.input]).for_each(|input| self.hide_in_json(input));
                step.reason.iter_mut().chain(&mut step.rule).for_each(|text| self.hide(text));
            }
            _ => {}
        })
    }

    pub fn run<'a>(&self, run: &'a Run) -> Cow<'a, Run> {
        self.copy(run, |run| {
            let queued = run.queue.iter_mut().map(|queued| &mut queued.message.text);
            let tasks = run.tasks.iter_mut().map(|task| &mut task.subject);
            let background = run.background.iter_mut().map(|work| &mut work.description);
            queued.chain(tasks).chain(background).chain(&mut run.result).for_each(|text| self.hide(text));
        })
    }

    /// An allow rule with a hidden value no longer matches, so the gate asks again.
    pub fn state<'a>(&self, state: &'a State) -> Cow<'a, State> {
        self.copy(state, |state| {
            let texts = state.unanswered.iter_mut().chain(&mut state.preface).chain(&mut state.options.allow);
            texts.for_each(|text| self.hide(text));
        })
    }

    /// Rules are proposed as a set, and none is if one would have to spell out a value.
    pub fn rules(&self, rules: Vec<String>) -> Vec<String> {
        let holds_value = |rule: &String| self.matches(rule.as_bytes()).next().is_some();
        if rules.iter().any(holds_value) { Vec::new() } else { rules }
    }

    fn copy<'a, T: Clone>(&self, record: &'a T, hide: impl FnOnce(&mut T)) -> Cow<'a, T> {
        let mut copy = Cow::Borrowed(record);
        if !self.is_empty() {
            hide(copy.to_mut());
        }
        copy
    }
}
