//! `health`, `check`, `rules` and `trust`.

use std::process::ExitCode;

use belay_engine::Engine;
use belay_model::{Auth, Health, Machine, Problem, Result, RunOptions, Verdict, Workspaces, counted, visible};

use super::absolute;
use super::args::{self, Format};
use super::output::{DIM, GREEN, RED, YELLOW, one_line, paint, say_line};

pub async fn health(engine: &Engine, auth: Option<Auth>, format: Format) -> Result<ExitCode> {
    let health = engine.health(RunOptions { auth, ..RunOptions::default() }).await;
    format.print(&health, health_lines)?;
    Ok(if health.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn health_lines(health: &Health) -> Vec<String> {
    let good = |what: &str, text: &str| format!("{} {what:<9} {}", paint(GREEN, "✓"), visible(text));
    let mut lines = vec![good("belay", &format!("{}, data in {}", health.version, health.data_dir))];
    if let Some(claude) = &health.claude {
        let offers = counted(claude.commands.len(), "command");
        lines.push(good("claude", &format!("{} at {}, with {offers} and skills", claude.version, claude.path)));
        lines.extend(health.pin.iter().map(|pin| good("pin", pin)));
        lines.extend(claude.payer.iter().map(|payer| good("who pays", payer)));
    }
    let failing = if health.claude.is_some() { "who pays" } else { "claude" };
    lines.extend(
        health
            .problem
            .iter()
            .map(|problem| format!("{} {failing:<9} {}", paint(RED, "✗"), visible(&problem.to_string()))),
    );
    lines.push(match &health.sandbox_problem {
        None => good("sandbox", "works"),
        Some(problem) => format!("{} {:<9} {problem}", paint(YELLOW, "!"), "sandbox"),
    });
    lines
}

pub async fn check(engine: &Engine, args: args::Check) -> Result<()> {
    let args::Check { tool, input, mode, allow, deny, cwd, sandbox, format } = args;
    let options = RunOptions { cwd: Some(absolute(&cwd)?), mode, allow, deny, sandbox, ..RunOptions::default() };
    format.print(&engine.check(&tool, &input, options).await?, |decision| {
        let style = match decision.verdict {
            Verdict::Allow => GREEN,
            Verdict::Ask => YELLOW,
            Verdict::Deny => RED,
        };
        let mut lines =
            vec![format!("{}  {}", paint(style.bold(), &decision.verdict.to_string()), visible(&decision.reason))];
        if decision.verdict == Verdict::Ask {
            lines.extend(
                decision.would_allow.iter().map(|rule| paint(DIM, &format!("It would run unasked with {rule}"))),
            );
        }
        lines
    })
}

pub async fn rules(engine: &Engine, folder: &str, remove: Option<String>, format: Format) -> Result<()> {
    let folder = engine.trust(&absolute(folder)?).await?.folder;
    let mut saved = engine.settings().await?.saved;
    saved.retain(|it| it.workspace == folder);
    if let Some(rule) = remove {
        let unknown =
            || Problem::not_found(format!("{rule} is not saved for {folder}"), "`belay rules` lists those that are");
        let place = saved.iter().position(|it| it.rule == rule).ok_or_else(unknown)?;
        engine.remove_rule(saved.remove(place)).await?;
    }
    if saved.is_empty() && !format.json {
        say_line(&format!("No rule is saved for {}.", visible(&folder)));
    }
    format.print(&saved, |saved| saved.iter().map(|it| visible(&it.rule).into_owned()).collect())
}

pub async fn trust(engine: &Engine, folder: &str, revoke: bool, format: Format) -> Result<()> {
    format.print(&engine.set_trust(&absolute(folder)?, !revoke).await?, |trust| {
        let folder = visible(&trust.folder);
        if revoke {
            return vec![format!("{folder} is isolated.")];
        }
        let heading = match trust.additions.len() {
            0 => format!("{folder} is trusted. It adds nothing today."),
            _ => format!("{folder} is trusted. Runs in it load:"),
        };
        let additions = trust
            .additions
            .iter()
            .map(|it| format!("  {:<12} {}  {}", it.kind.to_string(), one_line(&it.name, 200), paint(DIM, &it.source)));
        [heading].into_iter().chain(additions).collect()
    })
}
