//! `belay run`: starts a run, follows it to its end, and reports it.

use std::io::Read;
use std::process::ExitCode;

use belay_engine::Engine;
use belay_model::{
    Attendance, Card, Code, History, Problem, Result, Run, RunId, RunOptions, Runs, Seq, Sessions, Status, limits,
};
use futures::StreamExt;
use serde_json::{Value, json};

use super::ask::Terminal;
use super::progress::Progress;
use super::signals::Signals;
use super::{absolute, args, output};

pub async fn run(engine: &Engine, args: args::Run) -> Result<ExitCode> {
    let options = options(&args)?;
    let terminal = Terminal::open();
    let attendance = if terminal.is_some() { Attendance::Attended } else { Attendance::Unattended };
    let known = match &options.resume {
        Some(name) => engine.log_end(&engine.run_or_session(name).await?.id).await?,
        None => 0,
    };

    let mut signals = Signals::catch()?;
    let run = tokio::select! {
        run = engine.start(options, attendance) => run?,
        () = signals.next() => std::process::exit(1),
    };
    let mut progress = Progress::start(&run);
    let mut follower = Follower { engine, id: run.id, stream: args.stream, terminal, signals };
    let run = follower.follow(known, &mut progress).await?;
    progress.finish(&run);

    if args.stream {
        let mut line = json!(run);
        line["kind"] = "run".into();
        output::json(&line)?;
    } else if args.format.json {
        output::json(&run)?;
    } else if let Some(answer) = run.result.filter(|_| run.status == Status::Done && !progress.has_shown_answer()) {
        output::bytes(format!("{}\n", belay_model::visible(&answer)).as_bytes())?;
    }
    Ok(if run.status == Status::Done { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn options(args: &args::Run) -> Result<RunOptions> {
    let given = &args.options;
    let here = (given.resume.is_none() && !given.sealed).then_some(".");
    let file = |name: Option<&str>| name.map(absolute).transpose();
    let text = args.text.clone().unwrap_or_default();
    Ok(RunOptions {
        prompt: if text == "-" { read_prompt(std::io::stdin())? } else { text },
        prompt_file: file(given.prompt_file.as_deref())?,
        env_file: file(given.env_file.as_deref())?,
        json_schema: file(given.json_schema.as_ref().and_then(Value::as_str))?.map(Value::from),
        tools: file(given.tools.as_ref().and_then(Value::as_str))?.map(Value::from),
        cwd: given.cwd.as_deref().or(here).map(absolute).transpose()?,
        add_dir: given.add_dir.iter().map(|folder| absolute(folder)).collect::<Result<_>>()?,
        ..given.clone()
    })
}

/// Reads one byte past the limit at most, which is enough for the engine to refuse it.
fn read_prompt(source: impl Read) -> Result<String> {
    std::io::read_to_string(source.take(limits::PROMPT_BYTES as u64 + 1))
        .map_err(|error| Problem::invalid(format!("could not read the prompt: {error}"), "give it as UTF-8 text"))
}

struct Follower<'a> {
    engine: &'a Engine,
    id: RunId,
    stream: bool,
    terminal: Option<Terminal>,
    signals: Signals,
}

impl Follower<'_> {
    async fn follow(&mut self, known: Seq, progress: &mut Progress) -> Result<Run> {
        let (engine, id, terminal) = (self.engine, &self.id, self.terminal.as_ref());
        let mut updates = engine.follow(id, known);
        let (mut asking, mut unshown) = (None, Vec::new());
        loop {
            let question = futures::future::OptionFuture::from(asking.as_mut().map(|(_, question)| question));
            let update = tokio::select! {
                Some(update) = updates.next() => update?,
                () = self.signals.next() => {
                    engine.stop(id).await?;
                    continue;
                }
                Some(()) = question => {
                    asking = None;
                    continue;
                }
            };
            if self.stream {
                update.rows.iter().try_for_each(output::json)?;
            }
            // A card may also be answered in the web app.
            let first = update.cards.map(|cards| cards.into_iter().next());
            asking.take_if(|(asked, _)| {
                first.as_ref().is_some_and(|it| it.as_ref().is_none_or(|card| card.id != *asked))
            });
            // What sub-agents do meanwhile would print over the question.
            unshown.extend(update.rows);
            if asking.is_none() {
                progress.show(&std::mem::take(&mut unshown), update.draft.as_ref());
                if let Some((terminal, card)) = terminal.zip(first.flatten()) {
                    progress.pause();
                    asking = Some((card.id.clone(), Box::pin(settle(engine, id, terminal, card))));
                }
            }
            if let Some(run) = update.run.filter(|run| !run.status.is_live()) {
                return Ok(run);
            }
        }
    }
}

async fn settle(engine: &Engine, run: &RunId, terminal: &Terminal, card: Card) {
    terminal.show(&card).await;
    loop {
        match engine.answer(run, &card.id, terminal.ask(&card).await).await {
            Err(problem) if matches!(problem.code, Code::Invalid | Code::Forbidden | Code::Unavailable) => {
                output::problem(&problem)
            }
            _ => return,
        }
    }
}
