//! A person's answer to a card. It is checked whole before any of it takes effect.

use belay_model::{
    Answer, Card, CardKind, Code, Consent, DecidedBy, Decision, Level, Problem, Result, SavedRule, Scope, Tone, Verdict,
};
use serde_json::{Value, json};

use super::policy;
use super::task::Task;
use crate::gate::Rule;

impl Task {
    pub(super) async fn answer(&mut self, id: &str, answer: Answer) -> Result<()> {
        let Some(card) = self.cards.iter().find(|open| open.card.id == id).map(|open| open.card.clone()) else {
            return Err(match self.engine.store.why_closed(&self.run.id, id).await? {
                Some(why) => Problem::conflict(format!("the card {why}"), "the timeline shows what was decided"),
                None => Problem::not_found(format!("the run has no card {id:?}"), "list the run's open cards"),
            });
        };
        if answer.decision == Consent::Deny {
            let said = answer.message.as_deref().map(str::trim).filter(|message| !message.is_empty());
            let reason = match (card.kind, said) {
                (CardKind::Plan, Some(said)) => format!("The user sent the plan back: {said}"),
                (_, Some(said)) => format!("The user denied this: {said}"),
                (_, None) => "The user denied this.".to_owned(),
            };
            return self.close_card(id, "has been answered", by_user(Verdict::Deny, reason, &[])).await;
        }

        let (mut call, mut input) = (self.open(card.step)?.tool_call(), answered_input(&card, &answer)?);
        self.log.hidden.reveal(&mut input, &call.input)?;
        let edited = card.kind == CardKind::Approval && input != call.input;
        let lets_out = answer.outside_sandbox && card.sandboxed;
        if lets_out {
            input["dangerouslyDisableSandbox"] = true.into();
        }
        let (asked, hidden) = (std::mem::replace(&mut call.input, input), self.log.hidden.clone());
        let working = self.working()?;
        if let Some(denial) = working.gate.forbids(&call) {
            return Err(Problem::new(
                Code::Forbidden,
                hidden.shown(&denial.reason),
                "no card loosens a deny rule: change the input, or deny it",
            ));
        }
        let proposed =
            if edited || lets_out { hidden.rules(working.gate.decide(&call).would_allow) } else { card.rules.clone() };
        let rules = granted_rules(&answer, proposed)?;
        let level = (card.kind == CardKind::Plan).then(|| answer.mode.unwrap_or(Level::Edit));
        level.map(|level| working.policy.permits(level)).transpose()?;

        self.grant(answer.scope, &rules).await?;
        let step = &mut self.open(card.step)?.step;
        (step.input, step.requested_input) = (call.input, edited.then_some(asked));
        self.close_card(id, "has been answered", by_user(Verdict::Allow, "The user allowed this.".to_owned(), &rules))
            .await?;
        if answer.scope == Scope::Always && matches!(self.run.mode, Level::Review | Level::Plan) {
            let text =
                format!("The rule is saved. Level `{}` ignores saved rules, so it will ask again.", self.run.mode);
            self.log.notice(Tone::Info, text).await?;
        }
        if let Some(level) = level {
            self.set_level(level).await?;
        }
        self.reconsider_cards().await
    }

    async fn grant(&mut self, scope: Scope, rules: &[Rule]) -> Result<()> {
        for rule in rules {
            if scope == Scope::Always {
                self.engine
                    .store
                    .save_rule(&SavedRule { workspace: self.run.cwd.clone(), rule: rule.to_string() })
                    .await?;
                self.working()?.gate.saved_allow.push(rule.clone());
            } else {
                self.state.options.allow.push(rule.to_string());
                self.working()?.gate.allow.push(rule.clone());
            }
        }
        Ok(())
    }
}

fn answered_input(card: &Card, answer: &Answer) -> Result<Value> {
    let mut input = answer.input.clone().unwrap_or(card.input.clone());
    let Some(fields) = input.as_object_mut() else {
        return Err(Problem::invalid("`input` is not an object", "send the card's whole input, with your change"));
    };
    if card.kind == CardKind::Question {
        fields.entry("answers").or_insert(json!(answer.answers));
        let is_answered = |question: &str| input["answers"][question].as_str().is_some_and(|it| !it.trim().is_empty());
        if let Some(open) = card.questions().iter().find(|question| !is_answered(&question.question)) {
            return Err(Problem::invalid(
                format!("{:?} has no answer", open.question),
                "choose an option or type your own",
            ));
        }
    } else if !card.editable && input != card.input {
        return Err(Problem::invalid(
            "this card's input cannot be edited",
            "allow it as it is, or deny it with a reason",
        ));
    } else if card.input["command"].is_string() && input["command"].as_str().is_none_or(|it| it.trim().is_empty()) {
        return Err(Problem::invalid("the command is empty", "type a command, or deny the card"));
    }
    Ok(input)
}

fn granted_rules(answer: &Answer, proposed: Vec<String>) -> Result<Vec<Rule>> {
    if answer.scope == Scope::Once {
        return Ok(Vec::new());
    }
    let rules = policy::rules(answer.rules.as_ref().unwrap_or(&proposed))?;
    if rules.is_empty() {
        return Err(Problem::invalid("no rule can cover this call", "allow it once"));
    }
    Ok(rules)
}

fn by_user(verdict: Verdict, reason: String, rules: &[Rule]) -> Decision {
    let rule = (!rules.is_empty()).then(|| rules.iter().map(Rule::to_string).collect::<Vec<_>>().join(", "));
    Decision { verdict, decided_by: DecidedBy::User, rule, reason, would_allow: Vec::new() }
}
