//! Writes the shell script that the CLI runs before every command, in the command's own shell.

use std::fs;
use std::path::{Path, PathBuf};

use belay_model::{OrProblem, Result, Sandbox};

use super::SetupOptions;
use super::environment::Secrets;
use super::sandbox::Boundary;

const IN_SANDBOX: &str = include_str!("in_sandbox.sh");

/// Each tool's cache variable, and its folder in the repository's cache.
const CACHES: &[(&str, &str)] = &[
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("CARGO_HOME", "cargo"),
    ("COREPACK_HOME", "corepack"),
    ("GOCACHE", "go-build"),
    ("GOMODCACHE", "go/pkg/mod"),
    ("GOPATH", "go"),
    ("PIP_CACHE_DIR", "pip"),
    ("UV_CACHE_DIR", "uv"),
    ("YARN_CACHE_FOLDER", "yarn"),
    ("YARN_GLOBAL_FOLDER", "yarn-global"),
    ("npm_config_cache", "npm"),
];

pub(super) fn write(options: &SetupOptions, secrets: &Secrets, boundary: &Boundary) -> Result<PathBuf> {
    let names: Vec<_> = secrets.names.iter().map(String::as_str).collect();
    let mut script = format!("unset {}\n", names.join(" "));
    if options.sandbox == Sandbox::Os {
        let helper = options.own_dir.join("in_sandbox.sh");
        fs::write(&helper, IN_SANDBOX).or_could_not("write the sandbox's start-up script")?;
        script += &sandboxed_part(&helper, boundary);
    }
    let path = options.own_dir.join("prelude.sh");
    fs::write(&path, script).or_could_not("write the commands' start-up script")?;
    Ok(path)
}

/// A command that is let out of the sandbox skips this part, and so never uses what sandboxed ones cached.
fn sandboxed_part(helper: &Path, boundary: &Boundary) -> String {
    let roots: Vec<_> = boundary.roots.iter().map(|root| quoted(root)).collect();
    let (helper, cargo_home, roots) = (quoted(helper), quoted(&boundary.cache_dir.join("cargo")), roots.join(" "));
    let caches: Vec<_> =
        CACHES.iter().map(|(name, folder)| format!("{name}={}", quoted(&boundary.cache_dir.join(folder)))).collect();
    let caches = caches.join(" ");
    format!(
        r#"if [ -n "${{SANDBOX_RUNTIME-}}" ]; then
  eval "$(/bin/sh {helper} {cargo_home} {roots} 2>/dev/null)"
  unset NPM_CONFIG_CACHE
  export {caches}
fi
"#
    )
}

/// A path as one word of a shell line.
pub(in crate::claude) fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}
