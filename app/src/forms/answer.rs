//! A card's form, as an answer.

use belay_model::{Answer, Card, Consent, Scope, visible};

use crate::address::Fields;

pub fn read(card: &Card, fields: &Fields) -> Answer {
    let choice = fields.text("choice");
    let scope = match choice.as_str() {
        "run" => Scope::Run,
        "always" => Scope::Always,
        _ => Scope::Once,
    };
    if scope == Scope::Once && !matches!(choice.as_str(), "allow" | "outside") {
        return Answer { message: fields.get("message").map(str::to_owned), ..Consent::Deny.into() };
    }
    let input = edited(card, fields);
    let rules = fields.all("rule");
    let answers = card.questions().into_iter().enumerate().map(|(index, question)| {
        let (mut chosen, typed) = (fields.all(&format!("option-{index}")), fields.all(&format!("other-{index}")));
        chosen.retain(|_| question.multi_select || typed.is_empty());
        (question.question, [chosen, typed].concat().join(", "))
    });
    Answer {
        // The form shows the rule that will be added, so that is the rule, even for an edited command.
        rules: Some(rules),
        input,
        scope,
        outside_sandbox: choice == "outside",
        answers: answers.collect(),
        mode: fields.parsed("mode"),
        ..Consent::Allow.into()
    }
}

fn edited(card: &Card, fields: &Fields) -> Option<serde_json::Value> {
    let typed = fields.0.iter().find(|(name, _)| name == "command").map(|(_, typed)| typed.as_str())?;
    let mut input = card.input.clone();
    input["command"] = typed.into();
    (typed != visible(card.input["command"].as_str()?)).then_some(input)
}
