//! The Settings page: health, defaults, rules with their tester, and trusted folders.

use belay_model::{Auth, Defaults, Effort, Level, Offer, Result, RunOptions, Sandbox, Settings, Workspace, counted};
use leptos::prelude::*;
use strum::VariantArray;

use crate::Backend;
use crate::address::Fields;
use crate::render::{hidden, problem};
use crate::widgets::with_code;

const TOOLS: [&str; 5] = ["Bash", "Read", "Edit", "Write", "WebFetch"];

pub async fn health(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let health = backend.health(RunOptions { cwd: fields.parsed("cwd"), ..RunOptions::default() }).await;
    let fact = |name: &'static str, text: String| view! { <dt>{name}</dt><dd>{text}</dd> };
    let claude = health.claude.unwrap_or_default();
    Ok(view! {
        {health.problem.iter().chain(&health.sandbox_problem).map(problem).collect_view()}
        <dl>
            {fact("Belay", format!("{}, powered by Claude, with its data in {}", health.version, backend.short(&health.data_dir)))}
            {(!claude.path.is_empty()).then(|| fact("claude", format!("{} at {}", claude.version, backend.short(&claude.path))))}
            {claude.payer.map(|payer| fact("Who pays", payer))}
            {health.sandbox_problem.is_none().then(|| fact("Sandbox", "works".to_owned()))}
        </dl>
        {listed(format!("{} and skills on offer", counted(claude.commands.len(), "command")), "/", &claude.commands)}
    }
    .into_any())
}

pub async fn settings(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let (settings, workspaces) = futures::try_join!(backend.settings(), backend.workspaces())?;
    Ok((
        defaults(&settings.defaults),
        rules(backend, &settings),
        tester(backend, fields, &workspaces).await,
        trusted(backend, &workspaces),
    )
        .into_any())
}

fn defaults(defaults: &Defaults) -> AnyView {
    fn choice<T: VariantArray + ToString>(label: &'static str, name: &'static str, chosen: Option<T>) -> AnyView {
        let values = [String::new()].into_iter().chain(T::VARIANTS.iter().map(T::to_string));
        view! { <label>{label}{select(name, label, values, &chosen.map(|it| it.to_string()).unwrap_or_default())}</label> }.into_any()
    }
    view! {
        <h2>"Defaults"</h2>
        <form class="fields" method="post" action="/ui/form/defaults">
            {choice::<Level>("Level in the web app", "mode", defaults.mode)}
            <label>"Model"<input name="model" value=defaults.model.clone() placeholder="automatic" /></label>
            {choice::<Effort>("Effort", "effort", defaults.effort)}
            {choice::<Auth>("Who pays", "auth", defaults.auth)}
            {choice::<Sandbox>("Sandbox", "sandbox", defaults.sandbox)}
            <button>"Save"</button>
        </form>
    }
    .into_any()
}

fn rules(backend: &Backend, settings: &Settings) -> AnyView {
    let saved = settings.saved.iter().map(|saved| {
        view! {
            <form class="inline listed" method="post" action="/ui/form/remove-rule">
                {hidden("cwd", &saved.workspace)}
                <span class="tag good">"allow"</span><code class="grow">{saved.rule.clone()}</code><small>{backend.short(&saved.workspace)}</small>
                <button class="small" name="rule" value=saved.rule.clone() aria-label=format!("Remove {}", saved.rule)>"Remove"</button>
            </form>
        }
    });
    let configured = |class: &'static str, verdict: &'static str, rule: &String| {
        view! { <p class="inline listed"><span class=class>{verdict}</span><code class="grow">{rule.clone()}</code><small>"everywhere"</small></p> }
    };
    view! {
        <h2>"Rules"</h2>
        <p class="muted">"A card's “Always allow here” saves a rule for its workspace. Rules for everywhere go in "<code>{backend.short(&settings.config_file)}</code>"."</p>
        {settings.deny.iter().map(|rule| configured("tag bad", "deny", rule)).collect_view()}
        {settings.allow.iter().map(|rule| configured("tag good", "allow", rule)).collect_view()}
        {saved.collect_view()}
        {listed("Built-in deny rules".to_owned(), "", &settings.built_in)}
    }
    .into_any()
}

async fn tester(backend: &Backend, fields: &Fields, workspaces: &[Workspace]) -> AnyView {
    let (tool, mode) = (fields.get("tool").unwrap_or(TOOLS[0]), fields.get("mode").unwrap_or("edit"));
    let verdict = match fields.get("input") {
        None => None,
        Some(input) => Some(match backend.check(tool, input, crate::composer::options(fields)).await {
            Ok(decision) => view! {
                <p class="inline verdict" role="status"><span class=format!("tag {}", decision.verdict)>{decision.verdict.to_string()}</span><span>{with_code(&decision.reason)}</span></p>
            }
            .into_any(),
            Err(failure) => problem(&failure),
        }),
    };
    let folders = workspaces.iter().filter(|it| it.open).map(|it| backend.short(&it.path)).chain(["~".to_owned()]);
    view! {
        <h2>"Test the gate"</h2>
        <form class="buttons">
            {select("tool", "Tool", TOOLS.map(str::to_owned), tool)}
            <input class="grow mono" name="input" value=fields.text("input") placeholder="A command, path or URL" aria-label="Input to test" spellcheck="false" />
            {select("mode", "Level to test", Level::VARIANTS.iter().map(Level::to_string), mode)}
            {select("cwd", "Workspace", folders, &fields.text("cwd"))}
            <button>"Check"</button>
        </form>
        {verdict}
    }
    .into_any()
}

fn trusted(backend: &Backend, workspaces: &[Workspace]) -> AnyView {
    let folder = |workspace: &Workspace| {
        view! {
            <form class="inline listed" method="post" action="/ui/form/trust">
                <span class="grow clip">{backend.short(&workspace.path)}</span>
                <button class="small" name="cwd" value=workspace.path.clone()>"Isolate"</button>
            </form>
        }
    };
    view! {
        <h2>"Trusted folders"</h2>
        <p class="muted">"Runs load hooks, MCP servers and instructions only in a trusted folder. A workspace's own page asks."</p>
        {workspaces.iter().filter(|it| it.trusted).map(folder).collect_view()}
    }
    .into_any()
}

fn select(name: &'static str, label: &'static str, values: impl IntoIterator<Item = String>, chosen: &str) -> AnyView {
    let option = |value: String| {
        let label = if value.is_empty() { "automatic".to_owned() } else { value.clone() };
        view! { <option selected=value == chosen value=value.clone()>{label}</option> }
    };
    view! { <select name=name aria-label=label>{values.into_iter().map(option).collect_view()}</select> }.into_any()
}

fn listed(title: String, prefix: &str, offers: &[Offer]) -> Option<AnyView> {
    let offer = |offer: &Offer| view! { <dt><code>{format!("{prefix}{}", offer.name)}</code></dt><dd class="muted">{with_code(&offer.description)}</dd> };
    (!offers.is_empty()).then(|| view! { <details class="strip"><summary>{title}</summary><dl>{offers.iter().map(offer).collect_view()}</dl></details> }.into_any())
}
