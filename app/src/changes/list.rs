//! The diff as HTML. A page holds a bounded number of files and lines; the rest loads when it is asked for.

use belay_model::{
    Change, Content, Diff, Entry, FileChange, Result, RowQuery, Run, RunId, Skipped, Span, StepNumber, counted,
    subject, visible,
};
use leptos::prelude::*;

use super::Listing;
use crate::Backend;
use crate::address::{Fields, link};
use crate::render::diff::{self, DiffStyle};
use crate::render::{hidden, html, off_thread};
use crate::widgets::empty;

const PAGE_FILES: usize = 200;
const PAGE_LINES: usize = 500;
/// Files are open from the start until they add up to this many changed lines.
const OPEN_LINES: u32 = 400;
const OPEN_FILES: usize = 20;

pub async fn listing(backend: &Backend, fields: &Fields) -> Result<Listing> {
    let run = backend.run(&fields.text("run")).await?;
    let diff = backend.diff(&run.id, fields.span()).await?;
    let page: usize = fields.parsed("page").unwrap_or(0);
    let (mut files, mut budget) = (Vec::new(), OPEN_LINES);
    for (index, file) in diff.files.iter().skip(page.saturating_mul(PAGE_FILES)).take(PAGE_FILES).enumerate() {
        let left = budget.checked_sub(file.added + file.removed).filter(|_| index < OPEN_FILES);
        budget = left.unwrap_or(budget);
        let is_open = left.is_some() || diff.files.len() == 1 || fields.get("show") == Some(&file.path);
        let body = match file.content {
            Content::Text if is_open => lines(backend, fields, &file.path, 0).await?,
            Content::Text => html(more(fields, &file.path, 0, "Show the diff".to_owned())),
            Content::Binary => html(view! { <p class="loading">"A binary file."</p> }),
            Content::Private => {
                html(view! { <p class="loading">"An ignored file. It can be restored, but is never shown."</p> })
            }
        };
        files.push(html(entry(&run.id, fields.span(), file, body, is_open)));
    }
    files.push(html(pages(fields, page, diff.files.len())));
    let origin = match fields.span() {
        Span::Steps { last, .. } => Some(origin(backend, &run, fields, last).await?),
        Span::Run => None,
    };
    Ok(Listing {
        head: html((origin, toolbar(&run, fields, &diff), skipped(&diff.skipped), nothing(&run, &diff, fields.span()))),
        files,
    })
}

pub async fn lines(backend: &Backend, fields: &Fields, path: &str, from: usize) -> Result<String> {
    let (run, span): (RunId, _) = (fields.text("run").try_into()?, fields.span());
    let hunks = backend.hunks(&run, span, path).await?;
    // A deleted file has no lines to blame.
    let blamed = if span == Span::Run { backend.blame(&run, path).await.unwrap_or_default() } else { Vec::new() };
    let blame = blamed.into_iter().filter_map(|line| Some((line.line, line.step?))).collect();

    let (total, end): (usize, _) = (hunks.iter().map(|hunk| hunk.lines.len()).sum(), from.saturating_add(PAGE_LINES));
    let rest = html(
        (end < total).then(|| more(fields, path, end, format!("Show more ({} left)", counted(total - end, "line")))),
    );
    let (path, split) = (path.to_owned(), fields.get("split").is_some());
    off_thread(move || {
        let controls = |hunk| html(hunk_controls(&run, &path, (span == Span::Run).then_some(hunk)));
        diff::to_html(&path, &hunks, from..end, &DiffStyle { split, blame, controls: Some(&controls) }) + &rest
    })
    .await
}

/// The page loads the lines in place. Without the WASM it is a link.
fn more(fields: &Fields, path: &str, from: usize, label: String) -> AnyView {
    view! { <a class="item quiet" data-from=from href=view_of(fields).with("show", path).href()>{label}</a> }.into_any()
}

fn view_of(fields: &Fields) -> Fields {
    fields.only(&["step", "split", "page"]).with("panel", "changes")
}

fn entry(run: &RunId, span: Span, file: &FileChange, body: String, is_open: bool) -> AnyView {
    let (folder, name) = file
        .path
        .rsplit_once('/')
        .map_or((String::new(), file.path.as_str()), |(folder, name)| (format!("{folder}/"), name));
    let modes = file.old_mode.as_ref().zip(file.new_mode.as_ref()).filter(|(old, new)| old != new);
    let notes = [
        file.old_path.as_ref().map(|old| format!("from {}", visible(old))),
        modes.map(|(old, new)| format!("mode {old} → {new}")),
    ];
    let edit = (file.change != Change::Deleted && file.content == Content::Text).then(|| {
        view! { <a class="icon-button i-pencil" href=link(&[("panel", &"files"), ("file", &file.path)]) aria-label=format!("Edit {name}") title="Edit"></a> }
    });
    let revert = (span == Span::Run).then(|| {
        revert_form(run, &file.path, None, view! { <button class="icon-button i-undo" aria-label=format!("Revert {name}") title="Revert the file"></button> }.into_any())
    });
    view! {
        <div class="file-controls">{edit}{revert}</div>
        <details class="file" open=is_open data-path=file.path.clone()>
            <summary>
                <span class=format!("letter {}", file.change) title=file.change.to_string()>{file.change.to_string()[..1].to_uppercase()}</span>
                <span class="clip path"><span class="muted">{visible(&folder).into_owned()}</span>{visible(name).into_owned()}</span>
                {notes.map(|note| note.map(|note| view! { <small class="clip">{note}</small> }))}
                {counts(file.added, file.removed)}
            </summary>
            <div class="diff" inner_html=body></div>
        </details>
    }
    .into_any()
}

fn counts(added: u32, removed: u32) -> AnyView {
    let count = |class: &'static str, sign: char, count: u32| {
        (count > 0).then(|| view! { <small class=class>{format!("{sign}{count}")}</small> })
    };
    (count("good", '+', added), count("bad", '−', removed)).into_any()
}

fn hunk_controls(run: &RunId, path: &str, revertible: Option<usize>) -> AnyView {
    let revert = revertible
        .map(|hunk| revert_form(run, path, Some(hunk), view! { <button class="link">"Revert"</button> }.into_any()));
    view! { <button type="button" class="link comment">"Comment"</button>{revert} }.into_any()
}

fn revert_form(run: &RunId, path: &str, hunk: Option<usize>, button: AnyView) -> AnyView {
    view! { <form method="post" action="/ui/form/revert">{hidden("run", run)}{hidden("path", path)}{hunk.map(|hunk| hidden("hunk", hunk))}{button}</form> }
        .into_any()
}

fn toolbar(run: &Run, fields: &Fields, diff: &Diff) -> Option<AnyView> {
    let (added, removed) =
        diff.files.iter().fold((0, 0), |(added, removed), file| (added + file.added, removed + file.removed));
    let is_split = fields.get("split").is_some();
    let layout = view_of(fields).with("split", if is_split { "" } else { "1" }).href();
    let dialog = |name: &str| view_of(fields).with("dialog", name).href();
    let finish = match &run.worktree {
        Some(worktree) if worktree.merged => {
            view! { <button class="small primary" disabled>"Merged"</button> }.into_any()
        }
        Some(_) => view! { <a class="button small primary" href=dialog("merge")>"Merge…"</a> }.into_any(),
        None => view! { <a class="button small primary" href=dialog("commit")>"Commit…"</a> }.into_any(),
    };
    let actions = (fields.span() == Span::Run && !run.status.is_live())
        .then(|| view! { <a class="button small" href=dialog("rewind")>"Rewind all…"</a>{finish} });
    let toolbar = view! {
        <div class="toolbar">
            <strong>{counted(diff.files.len(), "file")}</strong>{counts(added, removed)}
            <span class="grow"></span>
            <a class="button small" href=layout>{if is_split { "Unified" } else { "Side by side" }}</a>
            {actions}
        </div>
    };
    (!diff.files.is_empty()).then(|| toolbar.into_any())
}

/// Which steps these are, and the prompt that led to them.
async fn origin(backend: &Backend, run: &Run, fields: &Fields, last: StepNumber) -> Result<AnyView> {
    let row = backend.step(&run.id, last).await?;
    let prompt = backend
        .rows_of_kind(&run.id, &["prompt"], RowQuery { before: Some(row.seq), after: None, limit: Some(1) })
        .await?;
    let prompt =
        prompt.into_iter().find_map(|row| if let Entry::Prompt { text, .. } = row.entry { Some(text) } else { None });
    let (title, call) = match (fields.span(), &row.entry) {
        (Span::Steps { first, .. }, _) if first != last => (format!("Steps {first} to {last}"), String::new()),
        (_, Entry::Step(step)) => {
            (format!("Step {last}"), format!("{} {}", step.tool, subject(&step.input, run.folder())))
        }
        (_, Entry::Rewind(rewind)) => (format!("Step {last}"), rewind.summary()),
        _ => Default::default(),
    };
    let start = |text: &str| visible(text).chars().take(300).collect::<String>();
    let overlapped = matches!(&row.entry, Entry::Step(step) if step.overlapped);
    Ok(view! {
        <div class="origin">
            <p class="inline">
                <strong>{title}</strong><code class="clip grow">{start(&call)}</code>
                <a class="button small" href=view_of(fields).with("dialog", "rewind").with("to", last).href()>"Rewind to here…"</a>
                <a class="icon-button i-x" href=view_of(fields).with("step", "").href() aria-label="All changes" title="All changes"></a>
            </p>
            <a class="clip asked-by" href=view_of(fields).with("at", row.seq).href() title="Show in the conversation">{start(&prompt.unwrap_or("Show in the conversation".to_owned()))}</a>
            {overlapped.then(|| view! { <p class="warning">"Something else wrote at the same time, so some of this may not be the step's."</p> })}
        </div>
    }
    .into_any())
}

pub fn skipped(skipped: &[Skipped]) -> Option<AnyView> {
    let item = |it: &Skipped| view! { <li><code>{visible(&it.path).into_owned()}</code>" "<span class="muted">{it.reason.clone()}</span></li> };
    let heading = format!("Checkpoints do not hold {}", counted(skipped.len(), "path"));
    let list = view! { <details class="strip"><summary class="warning">{heading}</summary><ul>{skipped.iter().take(PAGE_FILES).map(item).collect_view()}</ul></details> };
    (!skipped.is_empty()).then(|| list.into_any())
}

fn nothing(run: &Run, diff: &Diff, span: Span) -> Option<AnyView> {
    diff.files.is_empty().then(|| match span {
        _ if run.imported => {
            empty("No checkpoints", "This run was imported. What Claude changes from now on appears here.")
        }
        Span::Run => {
            empty("No changes", "Whatever Claude changes appears here, step by step, from shell commands too.")
        }
        Span::Steps { .. } => empty("No file changed here", "Choose a knot on the rope to see a step that did."),
    })
}

fn pages(fields: &Fields, page: usize, files: usize) -> AnyView {
    let to = |page: usize, label: &'static str| view! { <a class="item quiet" href=view_of(fields).with("page", page).href()>{label}</a> };
    let has_more = page.saturating_add(1).saturating_mul(PAGE_FILES) < files;
    (page.checked_sub(1).map(|page| to(page, "Earlier files")), has_more.then(|| to(page + 1, "More files"))).into_any()
}
