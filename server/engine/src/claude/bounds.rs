//! What holds an agent in beside the gate: a pin, a cap, a seal, a container and the form of its answer.

use std::path::PathBuf;

use belay_model::{Problem, Result, RunOptions, Sandbox};

use super::container::Container;
use super::host_tools::HostTool;
use super::pin::Pin;
use crate::{Config, Host, proxy};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bounds {
    pub pin: Option<Pin>,
    /// In dollars, for the whole run.
    pub cap: Option<f64>,
    pub search_allowance: Option<u64>,
    pub json_schema: Option<String>,
    pub seal: Option<Seal>,
    pub container: Option<Container>,
    /// The run's own home folder, where it has no use of the user's.
    pub home: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Seal {
    pub tools: Vec<HostTool>,
    pub web_search: bool,
}

impl Bounds {
    /// `sandbox` is the one that the run gets.
    pub fn new(host: &Host, config: &Config, options: &RunOptions, sandbox: Sandbox) -> Result<Self> {
        check(options, sandbox)?;
        let tools = options.tools.as_ref().map(HostTool::list).transpose()?.unwrap_or_default();
        let contained = sandbox == Sandbox::Container;
        Ok(Self {
            pin: options.pin.as_deref().map(str::parse).transpose()?.or(config.pin.clone()),
            cap: options.max_budget_usd,
            search_allowance: options.web_search_allowance.map(u64::from),
            json_schema: options.json_schema.as_ref().map(ToString::to_string),
            seal: options.sealed.then_some(Seal { tools, web_search: options.web_search }),
            container: contained.then(|| Container::new(host, config, options.image.as_deref())).transpose()?,
            home: None,
        })
    }

    /// The agent gets neither the user's home folder nor their environment.
    pub fn is_private(&self) -> bool {
        self.seal.is_some() || self.container.is_some()
    }

    /// If a key pays, that is.
    pub(super) fn wants_proxy(&self) -> bool {
        self.is_private() || self.cap.is_some()
    }

    /// The only tools of a sealed run, as the model knows them.
    pub fn sealed_tools(&self) -> Vec<String> {
        let Some(seal) = &self.seal else { return Vec::new() };
        let built_in = [("WebSearch", seal.web_search), ("StructuredOutput", self.json_schema.is_some())];
        let built_in = built_in.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.to_owned());
        seal.tools.iter().map(HostTool::wire_name).chain(built_in).collect()
    }

    pub(super) fn terms(&self, model: std::sync::Arc<std::sync::OnceLock<String>>) -> proxy::Terms {
        let seal = |seal: &Seal| proxy::Seal { model, tools: self.sealed_tools(), web_search: seal.web_search };
        let (capped, search_allowance) = (self.cap.is_some(), self.search_allowance);
        proxy::Terms { capped, seal: self.seal.as_ref().map(seal), search_allowance }
    }

    pub(super) fn args(&self, is_proxied: bool) -> Vec<String> {
        let mut args = Vec::from_iter(self.json_schema.iter().map(|schema| format!("--json-schema={schema}")));
        args.extend(self.cap.filter(|_| !is_proxied).map(|cap| format!("--max-budget-usd={cap}")));
        if let Some(seal) = &self.seal {
            args.push(format!("--tools={}", if seal.web_search { "WebSearch" } else { "" }));
            args.push("--disable-slash-commands".to_owned());
        }
        args
    }
}

fn check(options: &RunOptions, sandbox: Sandbox) -> Result<()> {
    let RunOptions { sealed, web_search, max_budget_usd: cap, web_search_allowance: allowance, .. } = *options;
    let mistakes = [
        (
            cap.is_some_and(|cap| !(cap.is_finite() && cap > 0.0)),
            "--max-budget-usd must be above 0",
            "give dollars, such as 2.50",
        ),
        (
            options.image.is_some() && sandbox != Sandbox::Container,
            "--image is for a run in a container",
            "add --sandbox container",
        ),
        (!sealed && options.tools.is_some(), "--tools is for a sealed run", "add --sealed"),
        (!sealed && web_search, "--web-search is for a sealed run", "add --sealed, or use --allow WebSearch"),
        (
            web_search && cap.is_some() && allowance.is_none(),
            "under a cap, --web-search needs --web-search-allowance",
            "give the input tokens to reserve for the results, such as 50000",
        ),
        (sealed && sandbox == Sandbox::Container, "a sealed run has no use for a container", "leave out --sandbox"),
        (
            sealed && (options.trust || options.teams || !options.add_dir.is_empty()),
            "a sealed run takes no --trust, --teams or --add-dir",
            "give it what it needs with --tools",
        ),
    ];
    let mistake = mistakes.into_iter().find(|(is_made, ..)| *is_made);
    mistake.map_or(Ok(()), |(_, message, hint)| Err(Problem::invalid(message, hint)))
}
