//! A run's team, put together from its rows and from the files that `claude` keeps.

use std::collections::HashMap;

use belay_model::{Entry, Result, Row, RowQuery, RunId, Seq, SubAgent, Team};

use crate::store::RowFilter;
use crate::{Engine, claude};

impl Engine {
    pub(crate) async fn team_of(&self, id: &RunId) -> Result<Team> {
        let run = self.store.run(id).await?;
        let steps = self.store.steps_by_thread(id).await?.into_iter().collect();
        let rows = self.store.rows(id, RowFilter::SubAgents, RowQuery::default()).await?;
        let agents = rows.into_iter().filter_map(|row| sub_agent(row, &steps)).collect();

        let (config_dir, session) = (self.host.claude_config_dir.clone(), run.session_id);
        let kept = crate::blocking(move || Ok(session.map(|session| claude::team::read(&config_dir, &session))));
        let kept = kept.await?.unwrap_or_default();
        // The files also hold what team members changed, so they win over the run's own list.
        let mut tasks = run.tasks;
        for task in kept.tasks {
            match tasks.iter_mut().rfind(|known| known.id == task.id) {
                Some(known) => *known = task,
                None => tasks.push(task),
            }
        }
        Ok(Team { agents, tasks, members: kept.members })
    }
}

fn sub_agent(row: Row, steps: &HashMap<Seq, u32>) -> Option<SubAgent> {
    let Entry::Step(step) = row.entry else { return None };
    let field = |name: &str| step.input[name].as_str();
    Some(SubAgent {
        seq: row.seq,
        step: step.step,
        name: field("name").or(field("subagent_type")).unwrap_or("general-purpose").to_owned(),
        description: field("description").unwrap_or_default().to_owned(),
        outcome: step.outcome,
        steps: steps.get(&row.seq).copied().unwrap_or(0),
    })
}
