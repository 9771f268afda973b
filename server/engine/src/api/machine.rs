//! [`Machine`]: health, the gate's tester and the settings.

use async_trait::async_trait;
use belay_model::{
    Attendance, Auth, Claude, Decision, Defaults, Health, Machine, Offer, OrProblem, Problem, Result, RunOptions,
    SavedRule, Settings,
};

use crate::claude::Pin;
use crate::gate::{self, Rule, ToolCall};
use crate::run::Policy;
use crate::{Config, Engine};

pub fn no_payer(auth: Option<Auth>) -> Problem {
    match auth {
        Some(Auth::Subscription) => Problem::unavailable(
            "`auth` is set to `subscription`, and claude has no login",
            "run `claude` once and log in, or use a key with `--auth api-key` or in config.toml",
        ),
        _ => Problem::unavailable(
            "claude has no API key and no login",
            "run `claude` once and log in, or set ANTHROPIC_API_KEY",
        ),
    }
}

impl Engine {
    async fn probe(&self, mut options: RunOptions) -> Result<Claude> {
        if options.cwd.is_none() {
            crate::create_private_dir(&self.host.work_dir)?;
            options.cwd = Some(self.host.work_dir.display().to_string());
        }
        self.prepare_spare(
            Policy::new(self, &RunOptions { mode: None, max_budget_usd: None, ..options }, None).await?.launch,
        )
        .await
    }
}

#[async_trait]
impl Machine for Engine {
    async fn health(&self, options: RunOptions) -> Health {
        let defaults = Config::load(&self.host).map(|config| config.defaults).unwrap_or_default();
        let (sandbox, auth) = (options.sandbox.or(defaults.sandbox), options.auth.or(defaults.auth));
        let contained = sandbox == Some(belay_model::Sandbox::Container);
        let (claude, problem) = match self.probe(options).await {
            Ok(claude) => (Some(claude.clone()), claude.payer.is_none().then(|| no_payer(auth))),
            Err(problem) => (None, Some(problem)),
        };
        let pin = match claude.as_ref().filter(|_| !contained) {
            Some(claude) => Pin::of(&self.host, claude.path.as_ref(), &claude.version).await.ok(),
            None => None,
        };
        Health {
            pin: pin.map(|pin| pin.to_string()),
            ok: problem.is_none(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            data_dir: self.host.data_dir.display().to_string(),
            claude,
            problem,
            sandbox_problem: self.sandbox().await,
        }
    }

    async fn sandbox_problem(&self) -> Option<Problem> {
        self.sandbox().await
    }

    async fn check(&self, tool: &str, input: &str, options: RunOptions) -> Result<Decision> {
        let policy = Policy::new(self, &options, None).await?;
        let own_dir = tempfile::tempdir().or_could_not("make a temporary folder")?;
        let setup = policy.launch.setup(&self.host, own_dir.path(), None)?;
        let gate = policy.gate(&self.host, &setup, Attendance::Attended);
        let call = ToolCall::from_text(tool, input, policy.launch.folder);
        if call.tool.contains('(') || call.tool.parse::<Rule>().is_err() {
            return Err(Problem::invalid(format!("{tool:?} is not a tool's name"), "try Bash, Read, Edit or WebFetch"));
        }
        Ok(gate.decide(&call))
    }

    async fn settings(&self) -> Result<Settings> {
        let config = Config::load(&self.host)?;
        let texts = |rules: &[Rule]| rules.iter().map(Rule::to_string).collect();
        Ok(Settings {
            config_file: Config::path(&self.host).display().to_string(),
            allow: texts(&config.allow),
            deny: texts(&config.deny),
            defaults: config.defaults,
            built_in: gate::built_in_rules()
                .into_iter()
                .map(|(name, why)| Offer { name, description: why.to_owned() })
                .collect(),
            saved: self.store.saved_rules(None).await?,
        })
    }

    async fn set_defaults(&self, defaults: Defaults) -> Result<()> {
        Config::save_defaults(&self.host, &defaults)
    }

    async fn remove_rule(&self, rule: SavedRule) -> Result<()> {
        self.store.remove_rule(&rule).await
    }
}
