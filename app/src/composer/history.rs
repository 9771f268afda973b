//! Earlier prompts, on the Up key. The browser keeps them.

use leptos::prelude::*;
use web_sys::HtmlTextAreaElement;

use crate::browser::{recall, remember};

const KEY: &str = "prompts";
const KEPT: usize = 50;
const LONGEST: usize = 20_000;

/// How many prompts back the box is.
#[derive(Clone, Copy, Default)]
pub struct History(StoredValue<usize>);

impl History {
    pub fn add(self, prompt: String) {
        let mut prompts = prompts();
        prompts.retain(|known| *known != prompt);
        prompts.splice(..0, Some(prompt).filter(|prompt| prompt.len() <= LONGEST));
        prompts.truncate(KEPT);
        remember(KEY, &serde_json::to_string(&prompts).unwrap_or_default());
        self.0.try_set_value(0);
    }

    /// Moves only from an empty box or an untouched prompt, so that no typing is lost.
    pub fn step(self, area: &HtmlTextAreaElement, by: isize) -> bool {
        let (text, prompts) = (area.value(), [vec![String::new()], prompts()].concat());
        let back = if text.is_empty() { 0 } else { self.0.get_value() };
        let next = back.checked_add_signed(by).filter(|next| *next < prompts.len() && prompts.get(back) == Some(&text));
        next.inspect(|next| {
            self.0.set_value(*next);
            area.set_value(&prompts[*next]);
        })
        .is_some()
    }
}

fn prompts() -> Vec<String> {
    recall(KEY).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}
