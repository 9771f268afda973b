//! The heading over a new run, and the question whether to trust its folder.

use belay_model::{Addition, FolderTrust, Result, TrustState, base_name, visible};
use leptos::prelude::*;

use crate::Backend;
use crate::address::Fields;
use crate::render::{hidden, problem};

pub async fn welcome(backend: &Backend, fields: &Fields) -> Result<AnyView> {
    let cwd = fields.text("cwd");
    let trust = match backend.trust(&cwd).await {
        Ok(trust) => ask(backend, trust),
        Err(failure) => problem(&failure),
    };
    let heading = view! {
        <h2>"What should Claude do in "<span>{base_name(&cwd).to_owned()}</span>"?"</h2>
        <p class="muted">"Every step passes the gate, is recorded before it runs, and can be undone."</p>
    };
    Ok((heading, trust).into_any())
}

fn ask(backend: &Backend, trust: FolderTrust) -> AnyView {
    let (title, asks) = match trust.state {
        _ if trust.additions.is_empty() => return ().into_any(),
        TrustState::Unasked => ("Do you trust this folder?", true),
        TrustState::Changed => ("What this folder runs has changed. Do you still trust it?", true),
        TrustState::Isolated => ("This folder is isolated", false),
        TrustState::Trusted => ("This folder is trusted", false),
    };
    let addition = |it: &Addition| {
        let source = it
            .source
            .strip_prefix(&format!("{}/", trust.folder))
            .map_or_else(|| backend.short(&it.source), str::to_owned);
        view! { <tr><td>{it.kind.to_string()}</td><td><code>{visible(&it.name).into_owned()}</code></td><td class="muted">{source}</td></tr> }
    };
    view! {
        <details class="trust" class:asks=asks open=asks>
            <summary class="i-shield">{title}</summary>
            <p>"A trusted run loads these, and hooks and MCP servers run as you, outside the gate. An isolated run loads none of them."</p>
            <div class="table" tabindex="0"><table><tbody>{trust.additions.iter().map(addition).collect_view()}</tbody></table></div>
            <form class="buttons" method="post" action="/ui/form/trust">
                {hidden("cwd", &trust.folder)}
                <button name="trusted" value="yes" hidden=trust.state == TrustState::Trusted>"Trust this folder"</button>
                <button name="trusted" value="no" hidden=trust.state == TrustState::Isolated>"Keep it isolated"</button>
            </form>
        </details>
    }
    .into_any()
}
