//! What a run's owner must remember, beside the run itself, to carry on after a restart.

use std::collections::BTreeMap;
use std::path::PathBuf;

use belay_model::{Attendance, RunOptions, Sandbox, Seq, Skipped, Spend, StepNumber, Timestamp};
use serde::{Deserialize, Serialize};

use super::variables;
use crate::checkpoint::Worktree;
use crate::claude::Anchor;
use crate::hidden::Trace;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The options that last, without the prompt. A card's grants for the run are among the allow rules.
    #[serde(serialize_with = "variables::without_values")]
    pub options: RunOptions,
    /// Of the hidden values that the run has been given.
    pub traces: Vec<Trace>,
    pub attendance: Attendance,
    /// It was last started with a verify command, which executes the agent's work outside the gate.
    pub is_verified: bool,
    /// Where the next agent takes up the conversation.
    pub resume: Anchor,
    /// Prompts that the model has not answered, in case the session does not hold them.
    pub unanswered: Vec<String>,
    /// What the model is told before the next prompt.
    pub preface: Vec<String>,
    /// The last notice of how the run is set up.
    pub described: String,
    pub worktree: Option<Worktree>,
    /// What is in the `spend` table.
    pub booked: Spend,
    /// Replies that the CLI has not yet priced, by message id.
    pub estimated: BTreeMap<String, Spend>,
    /// The last row and step that came from a session, an export or another run. No checkpoint covers them.
    pub inherited: (Seq, StepNumber),
    /// A folder that the run changed and then left, and its last step there.
    pub moved_from: Option<(String, StepNumber)>,
    /// The user chose the title, so an import leaves it alone.
    pub renamed: bool,
    /// The folders of the agent, while there is one. They also mark its processes.
    pub agent: Vec<PathBuf>,
    /// The engine of its container.
    pub engine: Option<PathBuf>,
    /// The time up to which the session's records are rows, and the transcript's size when that was last checked.
    pub left: Option<(Timestamp, u64)>,
    /// The worst case of each request that has left the proxy and not ended.
    pub reserved: BTreeMap<String, Spend>,
    /// Calls of the host's tools whose outcome is unknown: the tool and its input, with values hidden.
    pub cut_off: Vec<(String, serde_json::Value)>,
}

impl State {
    /// Checkpoints belong to a folder, so those from before a move are out of reach.
    pub fn left_behind(&self, after: StepNumber) -> Option<Skipped> {
        let (folder, last) = self.moved_from.as_ref().filter(|(_, last)| after < *last)?;
        let reason = format!("the run was in {folder} then, and reaches them again if it is continued there");
        Some(Skipped { path: format!("the changes up to step {last}"), reason })
    }

    /// Takes what `new` says, and keeps the rest.
    pub fn options_with(&self, new: RunOptions) -> RunOptions {
        let old = self.options.clone();
        let joined = |mut old: Vec<String>, new: Vec<String>| {
            old.retain(|item| !new.contains(item));
            old.extend(new);
            old
        };
        let is_replaced = |pair: &String| new.env.iter().any(|it| variables::name(it) == variables::name(pair));
        let env = old.env.into_iter().filter(|pair| !is_replaced(pair)).chain(new.env.clone()).collect();
        RunOptions {
            cwd: new.cwd.or(old.cwd),
            add_dir: joined(old.add_dir, new.add_dir),
            mode: new.mode.or(old.mode),
            allow: joined(old.allow, new.allow),
            deny: joined(old.deny, new.deny),
            sandbox: new.sandbox.or(old.sandbox),
            model: new.model.or(old.model),
            effort: new.effort.or(old.effort),
            auth: new.auth.or(old.auth),
            teams: new.teams || old.teams,
            no_capture: new.no_capture || old.no_capture,
            max_turns: new.max_turns.or(old.max_turns),
            env,
            idle_timeout: new.idle_timeout.or(old.idle_timeout),
            json_schema: new.json_schema.or(old.json_schema),
            max_budget_usd: new.max_budget_usd.or(old.max_budget_usd),
            pin: new.pin.or(old.pin),
            image: new.image.or(old.image.filter(|_| new.sandbox.is_none_or(|it| it == Sandbox::Container))),
            tools: new.tools.or(old.tools),
            web_search_allowance: new.web_search_allowance.or(old.web_search_allowance),
            sealed: new.sealed || old.sealed,
            web_search: new.web_search || old.web_search,
            ..RunOptions::default()
        }
    }
}
