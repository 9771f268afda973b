//! Where a run stands: what it has cost, what it is working on, and what waits in its queue.

use belay_model::{Background, Queued, Run, Sandbox, Task, dollars, short_count, visible};
use leptos::prelude::*;

use super::RunView;
use crate::composer::Choices;
use crate::render::{hidden, html, local_time};

impl RunView {
    pub fn new(run: &Run) -> Self {
        Self {
            id: run.id.clone(),
            title: visible(&run.title).into_owned(),
            status: run.status,
            cwd: run.cwd.clone(),
            folder: run.folder().to_owned(),
            choices: Choices { mode: run.mode, model: run.model.clone(), effort: run.effort },
            files_changed: run.files_changed.clone(),
            meters: html(meters(run)),
            activity: html((tasks(run), run.background.iter().map(|it| background(run, it)).collect_view())),
            queue: html(run.queue.iter().map(|it| queued(run, it)).collect_view()),
        }
    }
}

fn meters(run: &Run) -> AnyView {
    let usage = run.usage;
    let tokens = format!(
        "{} in, {} out, {} read from the cache, {} written to it",
        usage.input_tokens, usage.output_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    );
    let gauge = |label: String, share: f64| {
        view! { <span><meter value=share high="0.8" optimum="0" aria-label=label.clone()></meter>{format!("{:.0}% of {label}", share * 100.0)}</span> }
    };
    let context = (run.context.window > 0)
        .then(|| gauge("context".to_owned(), run.context.used as f64 / run.context.window as f64));
    let limit = run.subscription_limit.as_ref().map(|limit| {
        let reset = limit.resets_at.map(|at| format!(", until {}", local_time(at, "%a %H:%M"))).unwrap_or_default();
        gauge(format!("the {} limit{reset}", limit.window.replace('_', " ")), limit.used)
    });
    view! {
        <span title=run.degraded_reason.clone()>{dollars(run.total_cost_usd)}{run.payer.as_ref().map(|payer| format!(" on {payer}"))}</span>
        <span title=tokens>{format!("{} tokens", short_count(usage.total()))}</span>
        {context}
        {limit}
        {run.worktree.as_ref().map(|worktree| view! { <span class="i-branch">{worktree.branch.clone()}</span> })}
        {(run.sandbox == Sandbox::Off).then(|| view! { <span class="warning">"no sandbox"</span> })}
    }
    .into_any()
}

/// The list goes once all of it is done. The Team panel still has it.
fn tasks(run: &Run) -> Option<AnyView> {
    let done = run.tasks.iter().filter(|task| task.status == "completed").count();
    let heading = format!("{done} of {} tasks done", run.tasks.len());
    (done < run.tasks.len()).then(|| {
        view! { <details class="strip" open><summary>{heading}</summary>{task_list(&run.tasks)}</details> }.into_any()
    })
}

pub fn task_list(tasks: &[Task]) -> AnyView {
    let task = |task: &Task| {
        let class = match task.status.as_str() {
            "completed" => "i-check done",
            "in_progress" => "i-play doing",
            _ => "i-circle",
        };
        view! {
            <li class=class>
                <span>{task.subject.clone()}</span>
                <span class="unseen">{task.status.replace('_', " ")}</span>
                {task.owner.clone().map(|owner| view! { <small>{owner}</small> })}
            </li>
        }
    };
    view! { <ul class="tasks">{tasks.iter().map(task).collect_view()}</ul> }.into_any()
}

fn background(run: &Run, work: &Background) -> AnyView {
    view! {
        <form class="strip inline" method="post" action="/ui/form/stop-background">
            {hidden("run", &run.id)}
            <span class="dot running"></span>
            <span class="muted">"In the background"</span>
            <span class="grow clip">{visible(&work.description).into_owned()}</span>
            <button class="small" name="id" value=work.id.clone()>"Stop"</button>
        </form>
    }
    .into_any()
}

fn queued(run: &Run, queued: &Queued) -> AnyView {
    view! {
        <form class="strip inline queued" method="post" action="/ui/form/queued">
            {hidden("run", &run.id)}{hidden("id", &queued.id)}
            <span class="muted">{if run.status.is_live() { "Queued" } else { "After your next message" }}</span>
            <textarea class="grow" name="text" rows="1" aria-label="Queued message" data-enter=".save" inner_html=crate::render::escape(&queued.message.text)></textarea>
            <button class="small save">"Save"</button>
            <button class="icon-button i-x" name="remove" value="yes" aria-label="Remove from the queue" title="Remove"></button>
        </form>
    }
    .into_any()
}
