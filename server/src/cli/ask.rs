//! Cards, on a terminal.

use std::io::IsTerminal;

use belay_model::{Answer, Card, CardKind, Consent, Level, Question, Scope, Side, subject_field, visible};
use tokio::sync::{Mutex, mpsc};

use super::output::{BOLD, DIM, GREEN, RED, YELLOW, paint, say, say_line};

/// The lines that the user types.
pub struct Terminal(Mutex<mpsc::UnboundedReceiver<String>>);

impl Terminal {
    /// `None` if nobody is at one.
    pub fn open() -> Option<Self> {
        if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
            return None;
        }
        let (typed, lines) = mpsc::unbounded_channel();
        std::thread::spawn(move || {
            std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| typed.send(line))
        });
        Some(Self(Mutex::new(lines)))
    }

    /// `None` at the end of the input.
    pub async fn line(&self, prompt: &str) -> Option<String> {
        say(&format!("{prompt} "));
        self.0.lock().await.recv().await.map(|line| line.trim().to_owned())
    }

    pub async fn show(&self, card: &Card) {
        // What was typed before the card appeared is no answer to it.
        while self.0.lock().await.try_recv().is_ok() {}
        let title = match card.kind {
            CardKind::Approval => format!("{} needs your approval", card.tool),
            CardKind::Question => return,
            CardKind::Plan => "The plan".to_owned(),
        };
        say_line(&format!("\n{}  {}", paint(YELLOW.bold(), &title), paint(DIM, &card.reason)));
        let field = if card.kind == CardKind::Plan { Some("plan") } else { subject_field(&card.input) };
        let whole = field.filter(|_| !card.tool.starts_with("mcp__")).and_then(|field| card.input[field].as_str());
        say_line(&visible(&whole.map_or_else(|| format!("{:#}", card.input), str::to_owned)));
        for line in card.diff.iter().flat_map(|hunk| &hunk.lines) {
            let (style, sign) = match line.side {
                Side::Both => (DIM, ' '),
                Side::Old => (RED, '-'),
                Side::New => (GREEN, '+'),
            };
            say_line(&paint(style, &format!("{sign} {}", line.text)));
        }
        if !card.rules.is_empty() {
            say_line(&paint(DIM, &format!("Rule for [r] and [a]: {}", card.rules.join(", "))));
        }
    }

    /// The end of the input denies.
    pub async fn ask(&self, card: &Card) -> Answer {
        let answer = match card.kind {
            CardKind::Approval => self.approve(card).await,
            CardKind::Question => self.choose(&card.questions()).await,
            CardKind::Plan => self.review_plan().await,
        };
        answer.unwrap_or(Consent::Deny.into())
    }

    async fn approve(&self, card: &Card) -> Option<Answer> {
        let allow = Answer::from(Consent::Allow);
        let (has_rules, has_command) = (!card.rules.is_empty(), card.editable && card.input["command"].is_string());
        let choices = [
            (true, "[y]es"),
            (has_rules, "this [r]un, [a]lways"),
            (has_command, "[e]dit"),
            (card.sandboxed, "[o]utside sandbox"),
            (true, "[n]o"),
        ];
        let choices: Vec<_> = choices.into_iter().filter_map(|(offered, choice)| offered.then_some(choice)).collect();
        loop {
            return Some(match self.line(&format!("Allow? {}:", choices.join(", "))).await?.to_lowercase().as_str() {
                "y" | "yes" => allow,
                "r" if has_rules => Answer { scope: Scope::Run, ..allow },
                "a" if has_rules => Answer { scope: Scope::Always, ..allow },
                "o" if card.sandboxed => Answer { outside_sandbox: true, ..allow },
                "e" if has_command => {
                    let mut input = card.input.clone();
                    input["command"] = self.line("Run instead:").await?.into();
                    Answer { input: Some(input), ..allow }
                }
                "n" | "no" => self.deny("Tell the model why (optional):").await,
                _ => continue,
            });
        }
    }

    async fn review_plan(&self) -> Option<Answer> {
        loop {
            let level = match self.line("Carry it out at level [e]dit, [a]uto or [r]eview, or [n]o:").await?.as_str() {
                "e" | "y" => Level::Edit,
                "a" => Level::Auto,
                "r" => Level::Review,
                "n" => return Some(self.deny("What should change?").await),
                _ => continue,
            };
            return Some(Answer { mode: Some(level), ..Consent::Allow.into() });
        }
    }

    async fn choose(&self, questions: &[Question]) -> Option<Answer> {
        let mut answer = Answer::from(Consent::Allow);
        for question in questions {
            say_line(&format!("\n{}", paint(BOLD, &question.question)));
            for (number, choice) in (1..).zip(&question.options) {
                say_line(&format!("  {number}. {}  {}", visible(&choice.label), paint(DIM, &choice.description)));
            }
            let typed = self
                .line(if question.multi_select {
                    "Numbers, or your own words:"
                } else {
                    "A number, or your own words:"
                })
                .await?;
            let label = |number: &str| {
                Some(question.options.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.label.as_str())
            };
            let labels: Option<Vec<_>> = typed.split([',', ' ']).filter(|it| !it.is_empty()).map(label).collect();
            answer.answers.insert(question.question.clone(), labels.map_or(typed.clone(), |labels| labels.join(", ")));
        }
        Some(answer)
    }

    async fn deny(&self, prompt: &str) -> Answer {
        Answer { message: self.line(prompt).await, ..Consent::Deny.into() }
    }
}
