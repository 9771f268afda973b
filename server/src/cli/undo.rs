//! `diff`, `rewind`, `blame`, `merge` and `prune`.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::Path;

use belay_engine::Engine;
use belay_model::{
    Changes, Content, Entry, History, Problem, Result, RewindOptions, RewindPlan, RowQuery, Run, Span, StepNumber,
    counted, subject, visible,
};
use serde_json::json;

use super::args::{self, Format, Target};
use super::ask::Terminal;
use super::output::{self, BOLD, DIM, GREEN, RED, YELLOW, one_line, paint, say_line};

pub async fn diff(engine: &Engine, target: Target, step: Option<StepNumber>) -> Result<()> {
    let (run, span) = (engine.run(&target.run).await?, step.map_or(Span::Run, Span::step));
    if run.imported {
        say_line(&paint(YELLOW, "This run was imported, so it has no checkpoints and no diff."));
    }
    let run = run.id;
    let (diff, patch) = futures::try_join!(engine.diff(&run, span), engine.patch(&run, span))?;
    if target.format.json {
        return output::json(&diff.with_patch(&patch));
    }
    let private =
        diff.files.iter().filter(|file| file.content == Content::Private).map(|file| (&file.path, "it is ignored"));
    for (path, reason) in private.chain(diff.skipped.iter().map(|it| (&it.path, it.reason.as_str()))) {
        say_line(&paint(YELLOW, &format!("Not shown: {path} ({reason})")));
    }
    if !std::io::stdout().is_terminal() {
        return output::bytes(&patch);
    }
    let style = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'd', ..] => BOLD,
        [b'+', ..] => GREEN,
        [b'-', ..] => RED,
        [b' ', ..] => anstyle::Style::new(),
        _ => DIM,
    };
    target
        .format
        .print(&(), |()| String::from_utf8_lossy(&patch).lines().map(|line| paint(style(line), line)).collect())
}

pub async fn rewind(engine: &Engine, args: args::Rewind) -> Result<()> {
    let before = engine.run(&args.target.run).await?;
    let run = &before.id;
    let options = RewindOptions { to: args.to, before: None, dry_run: args.dry_run, files_only: args.files_only };
    let terminal = if args.dry_run || args.yes { None } else { Terminal::open() };
    if let Some(terminal) = &terminal {
        let plan = engine.rewind(run, RewindOptions { dry_run: true, ..options }).await?;
        plan_lines(&before, &plan).iter().for_each(|line| say_line(line));
        if plan.conflicts.is_empty()
            && !matches!(terminal.line("Rewind? [y/N]").await.as_deref(), Some("y" | "Y" | "yes"))
        {
            return Err(Problem::conflict("the rewind was declined", "nothing was changed"));
        }
    }
    let plan = engine.rewind(run, options).await?;
    let undo = engine.run(run.as_str()).await?.steps.saturating_sub(1);
    args.target.format.print(&plan, |plan| {
        let mut lines = if terminal.is_some() { Vec::new() } else { plan_lines(&before, plan) };
        lines.push(match args.dry_run {
            true => paint(DIM, "Nothing was changed."),
            false => format!("Rewound. To undo that: belay rewind {run} --to {undo}"),
        });
        lines
    })
}

fn plan_lines(run: &Run, plan: &RewindPlan) -> Vec<String> {
    let listed = |style, verb: &str, paths: &[String]| -> Vec<String> {
        paths.iter().map(|path| format!("{} {}", paint(style, &format!("{verb:<8}")), visible(path))).collect()
    };
    let lost: Vec<_> = plan.cannot_restore.iter().map(|it| format!("{} ({})", it.path, it.reason)).collect();
    let mut lines = [
        // `last` may be a run in another folder.
        vec![paint(DIM, &format!("Run {} in {}: {}", run.id, run.folder(), run.title))],
        Vec::from_iter(run.rewind_caveat().map(|caveat| paint(YELLOW, caveat))),
        listed(GREEN, "restore", &plan.restore),
        listed(RED, "remove", &plan.remove),
        listed(RED.bold(), "conflict", &plan.conflicts),
        listed(YELLOW, "not held", &lost),
    ]
    .concat();
    let is_empty = [&plan.restore, &plan.remove, &plan.conflicts].iter().all(|paths| paths.is_empty());
    lines.extend(is_empty.then(|| "No file differs.".to_owned()));
    lines.extend(plan.warnings().map(|warning| paint(YELLOW, warning)));
    lines
}

pub async fn blame(engine: &Engine, target: Target, path: &Path) -> Result<()> {
    let run = engine.run(&target.run).await?;
    let lines = engine.blame(&run.id, &in_workspace(&run, path)).await?;
    let mut origins = BTreeMap::new();
    for step in lines.iter().filter_map(|line| line.step) {
        if let std::collections::btree_map::Entry::Vacant(slot) = origins.entry(step) {
            slot.insert(origin(engine, &run, step).await?);
        }
    }
    let prompt = |step: Option<StepNumber>| origins.get(&step?).map(|(_, prompt)| prompt);
    let told: Vec<_> = lines
        .iter()
        .map(|it| json!({"line": it.line, "text": it.text, "step": it.step, "prompt": prompt(it.step)}))
        .collect();
    target.format.print(&told, |_| {
        let code = lines.iter().map(|line| {
            let step = line.step.map(|step| format!("step {step}")).unwrap_or_default();
            format!(
                "{} {} {}",
                paint(GREEN, &format!("{step:<9}")),
                paint(DIM, &format!("{:>4}", line.line)),
                visible(&line.text)
            )
        });
        let key = origins.iter().map(|(step, (call, prompt))| {
            format!(
                "\n{} {}\n{}",
                paint(GREEN, &format!("step {step}:")),
                one_line(call, 90),
                paint(DIM, &format!("> {}", one_line(prompt, 100)))
            )
        });
        code.chain(key).collect()
    })
}

/// What a step did, and the prompt that led to it.
async fn origin(engine: &Engine, run: &Run, step: StepNumber) -> Result<(String, String)> {
    let row = engine.step(&run.id, step).await?;
    let last = RowQuery { before: Some(row.seq), limit: Some(1), after: None };
    let prompt = match engine.rows_of_kind(&run.id, &["prompt"], last).await?.pop().map(|row| row.entry) {
        Some(Entry::Prompt { text, .. }) => text,
        _ => String::new(),
    };
    Ok(match row.entry {
        Entry::Step(step) => (format!("{} {}", step.tool, subject(&step.input, run.folder())), prompt),
        Entry::Rewind(rewind) => (rewind.summary(), prompt),
        _ => (String::new(), prompt),
    })
}

/// A path is taken from the present folder if that leads into the workspace, and else from the workspace.
fn in_workspace(run: &Run, path: &Path) -> String {
    let here = belay_engine::gate::resolve(&std::env::current_dir().unwrap_or_default(), path);
    let inside = [run.folder(), &run.cwd].into_iter().find_map(|folder| here.strip_prefix(folder).ok());
    inside.unwrap_or(path).display().to_string()
}

pub async fn merge(engine: &Engine, target: Target) -> Result<()> {
    let run = engine.merge(&engine.run(&target.run).await?.id).await?;
    let last = engine.rows_of_kind(&run.id, &["notice"], RowQuery { limit: Some(1), ..RowQuery::default() }).await?;
    let told =
        last.into_iter().filter_map(|row| if let Entry::Notice { text, .. } = row.entry { Some(text) } else { None });
    target.format.print(&run, |_| told.collect())
}

pub async fn prune(engine: &Engine, format: Format) -> Result<()> {
    let (runs, bytes) = engine.prune().await?;
    let told =
        format!("Dropped the checkpoints of {} and freed {:.1} MB.", counted(runs.len(), "run"), bytes as f64 / 1e6);
    format.print(&json!({"runs": runs, "bytes_freed": bytes}), |_| vec![told])
}
