//! Capture, crashes, listing, import, search and export.

mod capture;
mod crash;
mod export;
mod import;
mod resume;
mod search;
mod transcript;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, SqliteConnection};

use crate::support::*;

const FREELY: [&str; 4] = ["--mode", "auto", "--sandbox", "off"];

async fn run_freely(world: &World, args: &[&str]) -> Value {
    world.run(&[args, &FREELY].concat()).await
}

async fn database(world: &World) -> SqliteConnection {
    SqliteConnectOptions::new().filename(world.data.join("coder.db")).connect().await.unwrap()
}

/// Runs `claude` itself in the workspace, as its user would.
async fn in_claude(world: &World, args: &[&str]) -> Value {
    let mut command = world.program(claude().to_str().unwrap());
    Output::of(command.args(["-p", "--output-format", "json"]).args(args).spawn().unwrap()).await.ok().json()
}

fn lose_config_folder(world: &World) {
    std::fs::remove_dir_all(world.home.join(".claude")).unwrap();
}

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// What each row says, or its tool.
async fn story(world: &World, run: &str) -> Vec<String> {
    let line = |row: &Value| row["text"].as_str().or(row["tool"].as_str()).unwrap_or(text(row, "kind")).to_owned();
    list(&world.json(&["timeline", run]).await).iter().map(line).collect()
}
