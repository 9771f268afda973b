//! Cards. Each is a row in the store and a request that the agent waits on, for as long as it takes.

use belay_model::{Card, CardKind, Decision, Outcome, Result, StepNumber, Verdict};

use super::preview;
use super::task::Task;
use crate::claude::Response;
use crate::gate::{Gate, ToolCall};

pub struct OpenCard {
    pub card: Card,
    pub parked: Parked,
}

/// The id of the request that waits, by its kind.
#[derive(Clone)]
pub enum Parked {
    /// The gate said "ask".
    Permission(String),
    /// The gate allowed the call, and the CLI asks all the same.
    Doubt(String),
    /// A sandboxed command wants a new host. Nothing else is heard of this step.
    Host(String),
    SkillLine(String),
}

impl Parked {
    pub fn decide(&self, gate: &Gate, call: &ToolCall) -> Decision {
        if matches!(self, Self::Doubt(_)) { gate.doubt(call) } else { gate.decide(call) }
    }

    fn request(&self) -> &str {
        let (Self::Permission(id) | Self::Doubt(id) | Self::Host(id) | Self::SkillLine(id)) = self;
        id
    }
}

impl Task {
    /// Tells the agent a committed decision, or opens a card if that is "ask".
    pub(super) async fn answer_or_park(
        &mut self,
        number: StepNumber,
        parked: Parked,
        decision: Decision,
    ) -> Result<()> {
        if decision.verdict == Verdict::Ask {
            return self.park(number, parked, decision).await;
        }
        let input = self.open(number)?.step.input.clone();
        let response = match (&parked, decision.verdict) {
            (Parked::SkillLine(_), verdict) => Response::SkillLine(verdict, &decision.reason),
            // The input that was judged and recorded is the input that runs.
            (_, Verdict::Allow) => Response::Permit(&input),
            _ => Response::Refuse(&decision.reason),
        };
        self.respond(parked.request(), response);
        if let Parked::Host(_) = parked {
            self.finish_step(number, Outcome::Ok, None, None).await?;
        }
        Ok(())
    }

    async fn park(&mut self, number: StepNumber, parked: Parked, decision: Decision) -> Result<()> {
        let open = self.open(number)?;
        let (call, agent_id) = (open.tool_call(), open.step.agent_id.clone());
        let kind = match call.tool.as_str() {
            "AskUserQuestion" => CardKind::Question,
            "ExitPlanMode" => CardKind::Plan,
            _ => CardKind::Approval,
        };
        let editable = kind == CardKind::Approval && matches!(parked, Parked::Permission(_) | Parked::Doubt(_));
        let sandboxed = editable && call.tool == "Bash" && self.working()?.gate.sandboxed && !call.leaves_sandbox();
        let diff = preview::edit(&call, &mut self.log.hidden)?;
        let hidden = &self.log.hidden;
        let mut card = Card {
            id: crate::fresh_id(),
            kind,
            step: number,
            reason: hidden.shown(&decision.reason),
            rules: hidden.rules(decision.would_allow),
            agent_id,
            editable,
            sandboxed,
            diff,
            tool: call.tool,
            input: call.input,
        };
        hidden.hide_in_json(&mut card.input);
        self.engine.store.open_card(&self.run.id, &card).await?;
        self.cards.push(OpenCard { card, parked });
        self.wake_readers();
        Ok(())
    }

    /// `why` completes "the card …".
    pub(super) async fn close_card(&mut self, id: &str, why: &str, decision: Decision) -> Result<()> {
        let Some(place) = self.cards.iter().position(|open| open.card.id == id) else { return Ok(()) };
        let number = self.cards[place].card.step;
        let decision = self.commit(number, decision).await?;
        self.engine.store.close_cards(&self.run.id, Some(id), why).await?;
        let open = self.cards.remove(place);
        self.answer_or_park(number, open.parked, decision).await
    }

    /// A new level or rule may settle cards that are open.
    pub(super) async fn reconsider_cards(&mut self) -> Result<()> {
        let approvals = self.cards.iter().filter(|open| open.card.kind == CardKind::Approval);
        for (id, number, parked) in
            approvals.map(|it| (it.card.id.clone(), it.card.step, it.parked.clone())).collect::<Vec<_>>()
        {
            let call = self.open(number)?.tool_call();
            let decision = parked.decide(&self.working()?.gate, &call);
            if decision.verdict != Verdict::Ask {
                self.close_card(&id, "was settled by a new level or rule", decision).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn withdraw_card(&mut self, request: &str) -> Result<()> {
        let Some(place) = self.cards.iter().position(|open| open.parked.request() == request) else { return Ok(()) };
        let card = self.cards.remove(place).card;
        self.engine.store.close_cards(&self.run.id, Some(&card.id), "was withdrawn by the agent").await?;
        self.abandon_step(card.step).await
    }
}
