//! Compiles the frontend to WASM, with its JavaScript glue.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use wasm_bindgen_cli_support::Bindgen;

use crate::{Asset, Result, files_in, is_release, run};

const TARGET: &str = "wasm32-unknown-unknown";

pub fn build(root: &Path, out: &Path) -> Result<Vec<Asset>> {
    require_target()?;
    let wasm = compile(root, out)?;
    let bound = out.join("bound");
    let modified = |file: &Path| fs::metadata(file).and_then(|file| file.modified()).ok();
    if modified(&bound.join("belay_bg.wasm")) < modified(&wasm) {
        let mut bindgen = Bindgen::new();
        bindgen.input_path(&wasm).out_name("belay").web(true)?.typescript(false);
        bindgen.remove_name_section(true).remove_producers_section(true).generate(&bound)?;
    }
    files_in(&bound)
}

fn require_target() -> Result<()> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    let libraries = run(rustc.args(["--print", "target-libdir", "--target", TARGET]), "Install Rust.")?;
    if !Path::new(libraries.trim()).is_dir() {
        let cure = format!("Run `rustup target add {TARGET}`, or build with `./dev`, which sets it up.");
        return Err(format!("this Rust cannot build for {TARGET}, which the web app needs.\n{cure}").into());
    }
    Ok(())
}

fn compile(root: &Path, out: &Path) -> Result<PathBuf> {
    // The outer build holds the lock on its own folder. This one serves `check`, `clippy` and `build` alike.
    let target_dir = out.ancestors().nth(4).ok_or("OUT_DIR is not in a target folder")?.join("wasm");
    let (profile, folder) = if is_release() { ("wasm-release", "wasm-release") } else { ("dev", "debug") };
    // Hydration needs both sides to agree on this.
    let flags = if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() { "--cfg\x1ferase_components" } else { "" };

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args([
        "build",
        "--quiet",
        "--locked",
        "--package",
        "belay-frontend",
        "--target",
        TARGET,
        "--profile",
        profile,
    ]);
    cargo.arg("--target-dir").arg(&target_dir).current_dir(root);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags).env_remove("RUSTC_WORKSPACE_WRAPPER");
    run(&mut cargo, "Install Rust.")?;
    Ok(target_dir.join(TARGET).join(folder).join("belay_frontend.wasm"))
}
