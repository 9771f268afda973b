//! The composer's level, model and effort, and what `claude` says that it offers.

use std::collections::HashMap;
use std::time::Duration;

use belay_model::{Effort, Health, Level, Offer};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::address::Fields;
use crate::api::Reply;
use crate::frame::{Frame, use_frame};
use crate::run::OpenRun;
use crate::widgets::problem;

/// Well within the time for which the server keeps a spare agent.
const WARM_GAP_MS: f64 = 15_000.0;
/// Longer than the gap between two presses of a key.
const SETTLING: Duration = Duration::from_millis(800);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub mode: Level,
    pub model: Option<String>,
    pub effort: Option<Effort>,
}

/// The last health check of each folder.
#[derive(Clone, Copy, Default)]
pub struct Offers(RwSignal<HashMap<String, Health>>);

#[server(prefix = "/ui", endpoint = "probe", input = Json)]
async fn probe(fields: Fields) -> Reply<Health> {
    Ok(crate::api::backend().health(options(&fields)).await)
}

/// The options that a form's fields name.
#[cfg(feature = "ssr")]
pub fn options(fields: &Fields) -> belay_model::RunOptions {
    let (cwd, mode, model, effort) =
        (fields.parsed("cwd"), fields.parsed("mode"), fields.parsed("model"), fields.parsed("effort"));
    belay_model::RunOptions { cwd, mode, model, effort, ..Default::default() }
}

#[derive(Clone, Copy)]
pub struct Controls {
    frame: Frame,
    offers: Offers,
    run: Option<OpenRun>,
    /// `cwd`, and a field for each choice.
    fields: RwSignal<Fields>,
    health: Memo<Option<Health>>,
    probed_at: StoredValue<f64>,
    /// The level that shows, while it waits to be sent.
    settling: StoredValue<Option<String>>,
}

impl Controls {
    pub fn new(folder: &str, run: Option<OpenRun>, choices: Choices) -> Self {
        let (frame, offers) = (use_frame(), expect_context::<Offers>());
        let cwd = run.map_or(folder.to_owned(), |run| run.view.read_untracked().cwd.clone());
        let fields = RwSignal::new(with_choices(Fields::default().with("cwd", &cwd), &choices));
        let health = Memo::new(move |_| offers.0.read().get(&cwd).cloned());
        let (probed_at, settling) = Default::default();
        let controls = Self { frame, offers, run, fields, health, probed_at, settling };
        match run {
            Some(run) => Effect::new(move |_| {
                run.view.track();
                controls.show_choices(run);
            }),
            // Trusting the folder changes what it offers, and which agent is worth having ready.
            None => Effect::new(move |_| {
                frame.forms_sent.track();
                // An agent that starts takes a core, so the page is drawn first.
                request_animation_frame(move || set_timeout(move || controls.probe(), Duration::ZERO));
            }),
        };
        controls
    }

    /// The agent that answers a probe stays ready for a run with the same choices.
    fn probe(self) {
        let Some(fields) = self.fields.try_get_untracked() else { return };
        self.probed_at.set_value(js_sys::Date::now());
        leptos::task::spawn_local(async move {
            if let Ok(health) = probe(fields.clone()).await {
                self.offers.0.write().insert(fields.text("cwd"), health);
            }
        });
    }

    pub fn keep_warm(self) {
        let is_wanted = self.run.is_none() || self.health.read_untracked().is_none();
        if is_wanted && js_sys::Date::now() - self.probed_at.get_value() > WARM_GAP_MS {
            self.probe();
        }
    }

    pub fn commands(self) -> Vec<Offer> {
        self.health.get().and_then(|health| health.claude).unwrap_or_default().commands
    }

    pub fn next_level(self) -> bool {
        let now = self.fields.read_untracked().parsed::<Level>("mode");
        let next = Level::VARIANTS.iter().cycle().skip_while(|level| Some(**level) != now).nth(1);
        next.inspect(|level| self.choose("mode", level.to_string())).is_some()
    }

    fn choose(self, name: &'static str, value: String) {
        let Some(run) = self.run else {
            self.fields.update(|fields| *fields = fields.clone().with(name, value));
            return self.probe();
        };
        if name != "mode" {
            return self.adjust(run, name, value);
        }
        self.settling.set_value(None);
        self.fields.update(|fields| *fields = fields.clone().with(name, &value));
        // Keys go through the levels in turn, and one that is only passed must not run or deny anything.
        let is_loose = matches!(value.parse(), Ok(Level::Edit | Level::Auto))
            && run.view.read_untracked().choices.mode != Level::Auto;
        if !untrack(|| run.is_live()) || (!is_loose && run.cards.read_untracked().is_empty()) {
            return self.adjust(run, name, value);
        }
        self.settling.set_value(Some(value.clone()));
        let settle = move || {
            let settled = self.settling.try_update_value(|level| level.take_if(|it| *it == value)).flatten();
            settled.into_iter().for_each(|level| self.adjust(run, name, level));
        };
        set_timeout(settle, SETTLING);
    }

    fn adjust(self, run: OpenRun, name: &'static str, value: String) {
        let fields = run.fields(Fields::default().with(name, value));
        self.frame.attempt(async move {
            // The level shown is the level in force, so a refused one springs back.
            crate::forms::send(self.frame, "adjust", fields).await.inspect_err(|_| self.show_choices(run))
        });
    }

    fn show_choices(self, run: OpenRun) {
        if self.settling.try_get_value().is_some_and(|settling| settling.is_none()) {
            self.fields.set(with_choices(self.fields.get_untracked(), &run.view.read_untracked().choices));
        }
    }

    pub fn view(self) -> AnyView {
        let levels = || {
            Level::VARIANTS
                .iter()
                .map(|level| (level.to_string(), level.to_string(), level.summary().to_owned()))
                .collect()
        };
        let efforts = || {
            let efforts =
                Effort::VARIANTS.iter().map(|effort| (effort.to_string(), format!("{effort} effort"), String::new()));
            [(String::new(), "default effort".to_owned(), String::new())].into_iter().chain(efforts).collect()
        };
        let worktree = self.run.is_none().then(|| {
            view! { <label class="check" title="Work on a branch and in a folder of the run's own"><input type="checkbox" name="worktree" />"worktree"</label> }
        });
        view! {
            {self.select("mode", "Level", Signal::derive(levels))}
            {self.select("model", "Model", Memo::new(move |_| self.models()).into())}
            {self.select("effort", "Effort", Signal::derive(efforts))}
            {worktree}
        }
        .into_any()
    }

    fn models(self) -> Vec<(String, String, String)> {
        let mut models = self.health.get().and_then(|health| health.claude).unwrap_or_default().models;
        for name in ["default".to_owned(), self.fields.read().text("model")] {
            if !name.is_empty() && models.iter().all(|model| model.name != name) {
                models.push(Offer { name, description: String::new() });
            }
        }
        let label = |name: &str| if name == "default" { "default model".to_owned() } else { name.to_owned() };
        models.into_iter().map(|model| (model.name.clone(), label(&model.name), model.description)).collect()
    }

    /// Each option is a value, a label and a longer description.
    fn select(
        self,
        name: &'static str,
        label: &'static str,
        options: Signal<Vec<(String, String, String)>>,
    ) -> AnyView {
        let option = move |(value, label, title): (String, String, String)| {
            let is_chosen = self.fields.read_untracked().text(name) == value;
            view! { <option value=value title=title selected=is_chosen>{label}</option> }
        };
        let element = NodeRef::<leptos::html::Select>::new();
        Effect::new(move |shown: Option<Option<()>>| {
            let (element, wanted, _) = (element.get()?, self.fields.read().text(name), options.track());
            // What was chosen before the WASM loaded stands.
            if shown.flatten().is_none() && element.value() != wanted {
                self.choose(name, element.value());
            } else {
                element.set_value(&wanted);
            }
            Some(())
        });
        let title = move || {
            options.get().into_iter().find(|(value, ..)| self.fields.read().get(name) == Some(value)).map(|it| it.2)
        };
        view! {
            <select node_ref=element name=name aria-label=label title=title on:focus=move |_| self.keep_warm() on:change=move |event| self.choose(name, event_target_value(&event))>
                <For each=move || options.get() key=|option| option.0.clone() children=option />
            </select>
        }
        .into_any()
    }

    /// Before a run starts: what the level means and who pays, or what stands in the way.
    pub fn readiness(self) -> Option<AnyView> {
        let level = move || self.fields.read().parsed::<Level>("mode").map(Level::summary);
        let payer = move || self.health.get()?.claude?.payer.map(|payer| view! { <span>"Paid by "{payer}</span> });
        let obstacle = move || self.health.get()?.problem.map(problem);
        self.run.is_none().then(|| view! { <div class="meters"><span>{level}</span>{payer}</div>{obstacle} }.into_any())
    }
}

fn with_choices(fields: Fields, choices: &Choices) -> Fields {
    let effort = choices.effort.map(|effort| effort.to_string()).unwrap_or_default();
    fields
        .with("mode", choices.mode)
        .with("model", choices.model.as_deref().unwrap_or("default"))
        .with("effort", effort)
}
