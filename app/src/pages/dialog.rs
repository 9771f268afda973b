//! What each dialog holds. Whatever takes something away says first what it will do.

use belay_model::{Content, Entry, Problem, Result, RewindOptions, RewindPlan, RowQuery, Run, Span, visible};
use leptos::prelude::*;

use crate::Backend;
use crate::address::Fields;
use crate::render::{escape, hidden, problem};
use crate::widgets::with_code;

const PATHS_SHOWN: usize = 200;

pub async fn dialog(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let run = async || backend.run(&fields.text("run")).await;
    let (path, place) = (fields.text("path"), || hidden("cwd", fields.text("cwd")));
    Ok(match fields.text("dialog").as_str() {
        "rewind" => rewind(backend, &run().await?, fields).await?,
        "undo-revert" => {
            let body = view! { {["run", "revert", "path"].map(|name| hidden(name, fields.text(name)))}<p>"This takes back what that step did to "<code>{visible(&path).into_owned()}</code>". Later work stays."</p> };
            form("Undo this revert?", "undo-revert", body.into_any(), ("primary", "Undo"))
        }
        "commit" => commit(backend, &run().await?).await?,
        "merge" => {
            let run = run().await?;
            let body = view! { {hidden("run", &run.id)}<p>"What is pending in the worktree is committed, and merged into the branch that is checked out in "<code>{backend.short(&run.cwd)}</code>". No rewind takes a merge back."</p> };
            form("Merge this run's work?", "merge", body.into_any(), ("primary", "Merge"))
        }
        "run" => manage(&run().await?),
        "delete" => {
            let run = run().await?;
            let force = run.worktree.as_ref().map(|_| {
                view! { <label class="check"><input type="checkbox" name="force" />"Discard its worktree's unmerged work"</label> }
            });
            let body = view! { {hidden("run", &run.id)}{hidden("cwd", &run.cwd)}<p>"Its timeline and checkpoints go for good. Your files stay as they are."</p>{force} };
            form("Delete this run?", "delete", body.into_any(), ("danger", "Delete"))
        }
        "create-file" => {
            let body = view! { {place()}{path_box("path", &path)}<p class="muted">"End the name with / to make a folder."</p> };
            form("New file or folder", "create-file", body.into_any(), ("primary", "Create"))
        }
        kind @ ("file" | "folder") => {
            let to = |dialog: &str, path: &str| {
                fields.clone().with("run", "").with("dialog", dialog).with("path", path).href()
            };
            let create = (kind == "folder")
                .then(|| view! { <a href=to("create-file", &format!("{path}/"))>"New file inside…"</a> });
            let body = view! { {place()}{hidden("path", &path)}{path_box("to", &path)}<p class="inline">{create}<a class="bad" href=to("delete-file", &path)>"Delete…"</a></p> };
            form("Rename or move", "rename-file", body.into_any(), ("primary", "Rename"))
        }
        "delete-file" => {
            let body = view! { {place()}{hidden("path", &path)}<p><code>{visible(&path).into_owned()}</code>" goes for good, with all that is in it. This is not a step, so no rewind brings it back."</p> };
            form("Delete?", "delete-file", body.into_any(), ("danger", "Delete"))
        }
        other => return Err(Problem::not_found(format!("there is no dialog {other:?}"), "close this one")),
    })
}

/// The button is a class and a label.
fn form(title: &str, action: &str, body: AnyView, (class, label): (&'static str, &'static str)) -> AnyView {
    view! {
        <form method="post" action=format!("{}{action}", crate::forms::PREFIX)>
            <h2>{title.to_owned()}</h2>
            {body}
            <p class="form-problem" role="alert"></p>
            <div class="buttons end"><button class=class>{label}</button></div>
        </form>
    }
    .into_any()
}

fn path_box(name: &'static str, value: &str) -> AnyView {
    view! { <input class="mono" name=name value=value.to_owned() aria-label="Path" required autofocus spellcheck="false" /> }.into_any()
}

async fn rewind(backend: &Backend, run: &Run, fields: &Fields) -> Result<AnyView> {
    let (to, before) = (fields.parsed("to"), fields.parsed("before"));
    let plan = backend.rewind(&run.id, RewindOptions { to, before, dry_run: true, files_only: false }).await?;
    let prompt = match before {
        Some(seq) => backend
            .timeline(&run.id, RowQuery { after: Some(seq.saturating_sub(1)), before: None, limit: Some(1) })
            .await?
            .pop(),
        None => None,
    };
    let prompt =
        prompt.and_then(|row| if let Entry::Prompt { text, images } = row.entry { Some((text, images)) } else { None });
    let title = match (&prompt, plan.to) {
        (Some(_), _) => "Go back to before this prompt?".to_owned(),
        (None, 0) => "Rewind to the marker?".to_owned(),
        (None, step) => format!("Rewind to step {step}?"),
    };
    if !plan.conflicts.is_empty() {
        let message = format!(
            "someone else has since moved, deleted or changed the same lines of `{}`",
            plan.conflicts.join("`, `")
        );
        let refusal = problem(&Problem::conflict(
            message,
            "a rewind would lose that work; revert the other files one by one instead",
        ));
        return Ok(view! { <h2>"This cannot be rewound"</h2>{refusal} }.into_any());
    }
    let choice = match prompt {
        Some((text, images)) => view! { {hidden("draft", text)}<p>"The conversation goes back too, and the prompt's text returns to the composer."{(images > 0).then_some(" Attach its images again.")}</p> }.into_any(),
        None => view! { <label class="check"><input type="checkbox" name="files_only" />"Files only: keep the conversation, and tell Claude"</label> }.into_any(),
    };
    let body = view! {
        {hidden("run", &run.id)}{["to", "before"].map(|name| hidden(name, fields.text(name)))}
        {(plan.to + 1 < run.steps).then(|| view! { <p>{format!("This takes back steps {} to {}.", plan.to + 1, run.steps)}</p> })}
        {effects(&plan)}
        {run.rewind_caveat().map(|caveat| view! { <p class="warning">{caveat}</p> })}
        {choice}
        <p class="muted">"Other people's changes stay, and the rewind can itself be undone."</p>
    };
    Ok(form(&title, "rewind", body.into_any(), ("primary", "Rewind")))
}

fn effects(plan: &RewindPlan) -> AnyView {
    let line = |class: &'static str, verb: &'static str, path: &String| view! { <li class="inline"><span class=class>{verb}</span><code class="clip">{visible(path).into_owned()}</code></li> };
    let lines = plan
        .restore
        .iter()
        .map(|path| line("tag good", "restore", path))
        .chain(plan.remove.iter().map(|path| line("tag bad", "remove", path)));
    let count = plan.restore.len() + plan.remove.len();
    view! {
        <ul class="paths" tabindex="0">
            {lines.take(PATHS_SHOWN).collect_view()}
            {(count > PATHS_SHOWN).then(|| view! { <li>{format!("and {} more", count - PATHS_SHOWN)}</li> })}
            {(count == 0).then(|| view! { <li>"No file differs."</li> })}
        </ul>
        {crate::changes::skipped(&plan.cannot_restore)}
        {plan.warnings().map(|warning| view! { <p class="warning">{with_code(warning)}</p> }).collect_view()}
    }
    .into_any()
}

async fn commit(backend: &Backend, run: &Run) -> Result<AnyView> {
    let files = backend.diff(&run.id, Span::Run).await?.files;
    let file = |path: &String| {
        view! { <li><label class="check"><input type="checkbox" name="path" value=path.clone() checked /><code class="clip">{visible(path).into_owned()}</code></label></li> }
    };
    let body = view! {
        {hidden("run", &run.id)}
        <textarea name="message" rows="3" aria-label="Commit message" required autofocus inner_html=escape(&run.title)></textarea>
        <ul class="paths">{files.iter().filter(|it| it.content != Content::Private).map(|it| file(&it.path)).collect_view()}</ul>
        <p class="muted">"Each file is committed whole, with any uncommitted lines that are not this run's. Your own git does it, with your hooks. Whatever else you have staged stays staged."</p>
    };
    Ok(form("Commit", "commit", body.into_any(), ("primary", "Commit")))
}

fn manage(run: &Run) -> AnyView {
    let export = |format: &str, label: &'static str| view! { <a href=format!("/api/run/{}/export?format={format}", run.id) download="">{label}</a> };
    let body = view! {
        {hidden("run", &run.id)}
        <input name="title" value=run.title.clone() aria-label="Title" required autofocus />
        <dl><dt>"Id"</dt><dd><code>{run.id.to_string()}</code></dd>{run.session_id.clone().map(|id| view! { <dt>"Session"</dt><dd><code>{id}</code></dd> })}</dl>
        <p class="inline">{export("markdown", "Export Markdown")}{export("jsonl", "Export JSON Lines")}<a class="bad" href="?dialog=delete">"Delete…"</a></p>
    };
    form("This run", "rename", body.into_any(), ("primary", "Rename"))
}
