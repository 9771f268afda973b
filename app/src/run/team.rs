//! The Team panel: a run's sub-agents and their tasks.

use belay_model::{Result, SubAgent, counted};
use leptos::prelude::*;

use super::status::task_list;
use crate::Backend;
use crate::address::{Fields, link};
use crate::conversation::outcome_mark;
use crate::widgets::empty;

pub async fn team(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let team = backend.team(&fields.text("run").try_into()?).await?;
    if team.agents.is_empty() && team.tasks.is_empty() && team.members.is_empty() {
        let next = "Ask Claude to split the work among sub-agents, or to keep a task list. Named teams are opt-in: `belay run --teams`.";
        return Ok(empty("Claude works alone so far", next));
    }
    let section = |title: &'static str, shown: bool, body: AnyView| shown.then(|| view! { <h2>{title}</h2>{body} });
    Ok(view! {
        <div class="team">
            {section("Sub-agents", !team.agents.is_empty(), team.agents.iter().map(agent).collect_view().into_any())}
            {section("Tasks", !team.tasks.is_empty(), task_list(&team.tasks))}
            {section("Members", !team.members.is_empty(), team.members.join(", ").into_any())}
        </div>
    }
    .into_any())
}

fn agent(agent: &SubAgent) -> AnyView {
    view! {
        <a class="item" href=link(&[("panel", &"team"), ("at", &agent.seq)])>
            {outcome_mark(agent.outcome)}
            <strong>{agent.name.clone()}</strong>
            <span>{agent.description.clone()}</span>
            <small>{counted(agent.steps as usize, "step")}</small>
        </a>
    }
    .into_any()
}
