//! Fetches the editor's and the terminal's prebuilt files, as the lockfile pins them.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Asset, Result, run};

/// Each asset, and the files under `node_modules` that are joined to make it.
const BUNDLES: &[(&str, &[&str])] = &[
    (
        "editor.js",
        &[
            "codemirror/lib/codemirror.js",
            "codemirror/mode/meta.js",
            "codemirror/addon/mode/loadmode.js",
            "codemirror/addon/mode/simple.js",
            "codemirror/addon/mode/overlay.js",
            "codemirror/addon/mode/multiplex.js",
            "codemirror/addon/dialog/dialog.js",
            "codemirror/addon/search/searchcursor.js",
            "codemirror/addon/search/search.js",
            "codemirror/addon/search/jump-to-line.js",
            "codemirror/addon/edit/matchbrackets.js",
            "codemirror/addon/selection/active-line.js",
        ],
    ),
    ("editor.css", &["codemirror/lib/codemirror.css", "codemirror/addon/dialog/dialog.css"]),
    ("terminal.js", &["@xterm/xterm/lib/xterm.js", "@xterm/addon-fit/lib/addon-fit.js"]),
    ("terminal.css", &["@xterm/xterm/css/xterm.css"]),
    ("licenses.txt", &["codemirror/LICENSE", "@xterm/xterm/LICENSE"]),
];

pub fn fetch(frontend: &Path, out: &Path) -> Result<Vec<Asset>> {
    let modules = install(frontend, &out.join("packages"))?;
    let mut assets = Vec::new();
    for (name, files) in BUNDLES {
        let parts = files.iter().map(|file| fs::read(modules.join(file))).collect::<std::io::Result<Vec<_>>>()?;
        assets.push((name.to_string(), parts.join(&b'\n')));
    }
    for mode in fs::read_dir(modules.join("codemirror/mode"))? {
        let mode = mode?;
        let name = mode.file_name().to_string_lossy().into_owned();
        if mode.file_type()?.is_dir() {
            assets.push((format!("mode-{name}.js"), fs::read(mode.path().join(format!("{name}.js")))?));
        }
    }
    Ok(assets)
}

/// Installs outside the checkout, and only when the lockfile has changed.
fn install(frontend: &Path, folder: &Path) -> Result<std::path::PathBuf> {
    let (lockfile, installed) = (fs::read(frontend.join("package-lock.json"))?, folder.join("installed.json"));
    if fs::read(&installed).ok().as_ref() != Some(&lockfile) {
        fs::create_dir_all(folder)?;
        fs::copy(frontend.join("package.json"), folder.join("package.json"))?;
        fs::write(folder.join("package-lock.json"), &lockfile)?;
        run(
            Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(folder),
            "The build fetches the editor and the terminal with npm. Install Node.js, which includes it.",
        )?;
        fs::write(installed, lockfile)?;
    }
    Ok(folder.join("node_modules"))
}
