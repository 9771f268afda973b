//! Loops: fresh sessions on one prompt, until the agent says the agreed words or the user's command passes.

use belay_model::{
    DecidedBy, Decision, Entry, Iteration, Message, Outcome, Problem, Result, RunOptions, StepNumber, Tone, Verdict,
    counted,
};
use serde_json::json;

use super::side_command::{self, Finished};
use super::task::{Job, Task};
use crate::claude::{Anchor, Call};
use crate::store::Extras;

/// How much of the verify command's output is kept, and told to the next iteration.
const OUTPUT_BYTES: usize = 24_000;

/// It holds for the prompt that it came with. A follow-up is an ordinary turn.
pub struct Goal {
    message: Message,
    iteration: u32,
    max_iterations: u32,
    until: Option<String>,
    verify: Option<String>,
    is_said: bool,
    /// How the verify command ended, if the agent has done nothing since it began.
    verified: Option<Finished>,
    /// The agent has spoken since the verify command began.
    is_stale: bool,
}

pub fn check(options: &RunOptions) -> Result<()> {
    if options.resume.is_some() && options.max_iterations.is_some_and(|most| most.get() > 1) {
        let hint = "leave out --resume or --max-iterations";
        return Err(Problem::invalid("--resume continues one session, and each iteration is a fresh one", hint));
    }
    let texts = [("--until", &options.until), ("--verify", &options.verify)];
    match texts.iter().find(|(_, text)| text.as_ref().is_some_and(|text| text.trim().is_empty())) {
        Some((flag, _)) => Err(Problem::invalid(format!("{flag} is empty"), "give it some text, or leave it out")),
        None => Ok(()),
    }
}

impl Goal {
    pub fn new(options: &RunOptions, message: &Message) -> Option<Self> {
        let max_iterations = options.max_iterations.map_or(1, |most| most.get());
        (max_iterations > 1 || options.until.is_some() || options.verify.is_some()).then(|| Self {
            message: message.clone(),
            iteration: 1,
            max_iterations,
            until: options.until.clone(),
            verify: options.verify.clone(),
            is_said: false,
            verified: None,
            is_stale: false,
        })
    }

    pub fn heading(&self) -> Option<(Tone, String)> {
        let text = format!("Iteration {} of {}.", self.iteration, self.max_iterations);
        (self.max_iterations > 1).then_some((Tone::Info, text))
    }

    /// Only an answer counts: the words are in the prompt too, and the agent may quote them on its way.
    pub fn hear(&mut self, answer: &str) {
        self.is_said |= self.until.as_ref().is_some_and(|until| answer.contains(until));
        (self.verified, self.is_stale) = (None, true);
    }

    /// What is still missing, if anything is.
    fn lack(&self) -> Option<String> {
        let failure = self.verified.as_ref().map(|verified| verified.failure.as_ref());
        match (failure, &self.until) {
            _ if self.is_said => None,
            (Some(failure), _) => failure.map(|failure| format!("the verify command failed ({failure})")),
            (None, until) => until.as_ref().map(|until| format!("the agent did not say {until:?}")),
        }
    }

    fn next_message(&mut self) -> Message {
        let mut message = self.message.clone();
        if let (Some(command), Some(Finished { stdout, failure: Some(failure), .. })) =
            (&self.verify, self.verified.take())
        {
            message.text +=
                &format!("\n\nAfter the last attempt, `{command}` failed ({failure}). It printed:\n\n{stdout}");
        }
        message
    }
}

impl Task {
    /// Called when the agent rests without an error. Says whether it has settled what the run does next.
    pub(super) async fn pursue_goal(&mut self) -> Result<bool> {
        let Some(goal) = &mut self.goal else { return Ok(false) };
        if let Some(command) = goal.verify.clone().filter(|_| goal.verified.is_none()) {
            goal.is_stale = false;
            self.verify(&command).await?;
            return Ok(true);
        }
        let (iterations, is_last) =
            (counted(goal.iteration as usize, "iteration"), goal.iteration == goal.max_iterations);
        match (goal.lack(), goal.until.is_some() || goal.verify.is_some()) {
            (Some(lack), _) if is_last => {
                self.give_up(&format!("The goal was not met in {iterations}: {lack}.")).await?;
            }
            (None, true) => {
                let (tone, but) = match goal.verified.as_ref().is_some_and(|it| it.failure.is_some()) {
                    true => (Tone::Warning, ", says the agent, though the verify command failed"),
                    false => (Tone::Info, ""),
                };
                self.log.notice(tone, format!("The goal was met in {iterations}{but}.")).await?;
                return Ok(false);
            }
            (None, false) if is_last => return Ok(false),
            _ => self.iterate().await?,
        }
        Ok(true)
    }

    async fn iterate(&mut self) -> Result<()> {
        let Some(goal) = &mut self.goal else { return Ok(()) };
        goal.iteration += 1;
        let (message, heading) = (goal.next_message(), goal.heading());
        self.dismiss_agent().await?;
        if !self.run.status.is_live() {
            // The session could not be captured.
            return Ok(());
        }
        let last = std::mem::replace(&mut self.state.resume, Anchor::Start);
        self.state.unanswered.clear();
        let notices = match self.prepare(self.state.attendance).await {
            Ok(notices) => notices,
            Err(problem) => {
                self.state.resume = last;
                return self.give_up(&format!("The next iteration did not start: {problem}")).await;
            }
        };
        if let Some((tone, text)) = heading {
            let fresh = Extras { anchor: Some(Anchor::Start), output: None };
            self.log.append(Entry::Notice { tone, text }, None, fresh).await?;
        }
        self.run.iterations.push(Iteration::default());
        self.run.tasks.clear();
        let would_allow = self.run.would_allow.clone();
        self.begin_turn(message, notices).await?;
        self.run.would_allow = would_allow;
        Ok(())
    }

    /// A step like any other, so what the command writes can be rewound.
    async fn verify(&mut self, line: &str) -> Result<()> {
        let (id, tool, input) = (crate::fresh_id(), "Verify".to_owned(), json!({"command": line}));
        let call = Call { id, tool, input, agent_id: None, cwd: None, transcript: None };
        let step = self.open_step(call, None).await?;
        let reason = "This is the verify command that you gave the run.".to_owned();
        let (verdict, decided_by) = (Verdict::Allow, DecidedBy::User);
        let decision = self.commit(step, Decision { verdict, decided_by, rule: None, reason, would_allow: Vec::new() });
        if let Decision { verdict: Verdict::Deny, reason, .. } = decision.await? {
            self.finish_step(step, Outcome::Denied, None, None).await?;
            return self.give_up(&reason).await;
        }
        let (engine, silence) = (self.engine.clone(), self.idle_timeout());
        let command = self.working()?.agent.user_command(&engine.host, &format!("exec 2>&1\n{line}"));
        self.jobs.spawn(async move {
            Job::Verified(step, side_command::run(command, String::new(), silence, OUTPUT_BYTES).await)
        });
        Ok(())
    }

    pub(super) async fn on_verified(&mut self, step: StepNumber, mut finished: Finished) -> Result<()> {
        // Only the container's engine writes there, when it cannot run the command.
        finished.stdout += &finished.stderr;
        self.log.hidden.learn(finished.stdout.as_bytes())?;
        self.log.hidden.hide(&mut finished.stdout);
        let outcome = if finished.failure.is_some() { Outcome::Error } else { Outcome::Ok };
        let output =
            format!("{}{}", finished.stdout, finished.failure.as_ref().map_or(String::new(), |it| format!("\n({it})")));
        self.finish_step(step, outcome, Some(output), None).await?;
        self.turn_start = self.turn_start.max(step);
        if let Some(goal) = self.goal.as_mut().filter(|goal| !goal.is_stale) {
            goal.verified = Some(finished);
        }
        self.finish_if_idle().await
    }
}
