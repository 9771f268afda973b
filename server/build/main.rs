//! Builds the web app and embeds it, so that `cargo build` alone gives a whole program.

#![allow(clippy::print_stdout, reason = "a build script speaks to Cargo on standard output")]

mod packages;
mod table;
mod wasm;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A file to serve: its name under `/assets/<version>/`, and its content.
type Asset = (String, Vec<u8>);

fn main() {
    if let Err(error) = build() {
        println!("cargo::error={}", error.to_string().replace('\n', "\ncargo::error="));
    }
}

fn build() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["app", "frontend", "style", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }

    let css = stylesheet(&root.join("style"))?;
    fs::write(out.join("belay.css"), &css)?;
    let mut assets = vec![("belay.css".to_owned(), css.into_bytes())];
    assets.extend(files_in(&root.join("frontend/assets"))?);
    assets.extend(packages::fetch(&root.join("frontend"), &out)?);
    assets.extend(wasm::build(&root, &out)?);
    table::write(&assets, &out)
}

/// The tokens come first, then the base, then each feature's file. The icons go inside, to save a request.
fn stylesheet(folder: &Path) -> Result<String> {
    let mut sheets = files_in(folder)?;
    sheets.retain(|(name, _)| name.ends_with(".css"));
    sheets.sort_by_key(|(name, _)| (name != "tokens.css", name != "base.css"));
    let css = String::from_utf8(sheets.into_iter().flat_map(|(_, css)| css).collect())?;
    let icons = fs::read_to_string(folder.join("icons.svg"))?.replace('\n', "");
    Ok(css.replace("url(icons.svg)", &format!("url('data:image/svg+xml,{icons}')")))
}

fn files_in(folder: &Path) -> Result<Vec<Asset>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            files.push((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?));
        }
    }
    files.sort();
    Ok(files)
}

fn is_release() -> bool {
    env::var("PROFILE").is_ok_and(|profile| profile == "release")
}

/// Runs a command, and returns what it printed. `cure` is for a command that cannot be started.
fn run(command: &mut Command, cure: &str) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| format!("could not run {name}: {error}\n{cure}"))?;
    if !output.status.success() {
        return Err(format!("{name} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
