//! The HTML document around the app, and the policy that goes with it.

use belay_model::Problem;
use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;

use crate::App;
use crate::api::backend;
use crate::live::{EARLY_SOCKET, PATH};
use crate::render::html;

/// Returns the document, and sets its policy.
pub fn shell() -> AnyView {
    let (assets, nonce) = (backend().assets, use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default());
    let wake = backend().wake.join(" ");
    let policy = format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self' 'nonce-{nonce}'; \
         img-src 'self' data:; connect-src 'self' {wake}; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    if let (Ok(name), Ok(value)) = ("content-security-policy".parse(), policy.parse()) {
        expect_context::<ResponseOptions>().insert_header(name, value);
    }
    // The WASM compiles and the socket opens while the browser lays the page out.
    let early = format!(
        "window.earlyWasm = WebAssembly.compileStreaming(fetch('{assets}/belay_bg.wasm'));
         window.{EARLY_SOCKET} = new WebSocket(location.origin.replace('http', 'ws') + '{PATH}');"
    );
    let start = format!(
        "import load, {{ hydrate }} from '{assets}/belay.js'; await load({{ module_or_path: earlyWasm }}); hydrate();"
    );
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                {head(assets)}
                <script nonce=nonce.clone() inner_html=early></script>
                <link rel="modulepreload" href=format!("{assets}/belay.js") />
                {(!wake.is_empty()).then(|| view! { <script src=format!("{assets}/space.js") data-wake=wake></script> })}
                // A request of their own would cost the browser more than their bytes do.
                <style nonce=nonce.clone() inner_html=backend().stylesheet></style>
                <script type="module" nonce=nonce.clone() inner_html=include_str!("early.js")></script>
                <script type="module" nonce=nonce inner_html=start></script>
            </head>
            <body><App /></body>
        </html>
    }
    .into_any()
}

/// What a form that failed shows when the WASM is not there to say it in place.
pub fn problem_page(assets: &str, problem: &Problem, back: &str) -> String {
    html(view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>{head(assets)}<link rel="stylesheet" href=format!("{assets}/belay.css") /></head>
            <body>
                <main class="empty lone">
                    <h1>"That did not work"</h1>
                    {crate::render::problem(problem)}
                    <a class="button" href=back.to_owned()>"Go back"</a>
                </main>
            </body>
        </html>
    })
}

fn head(assets: &str) -> AnyView {
    view! {
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content" />
        <title>"Belay"</title>
        <link rel="icon" href=format!("{assets}/icon.svg") />
    }
    .into_any()
}
