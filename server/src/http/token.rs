//! The secret in the data folder's `token` file.

use std::io::{ErrorKind, Write};
use std::path::Path;

use belay_model::{OrProblem, Problem, Result};

const SHORTEST: usize = 16;

/// Reads the token, which is made on first use.
pub fn load(data_dir: &Path) -> Result<String> {
    let path = data_dir.join("token");
    if !path.exists() {
        create(data_dir, &path).or_could_not("create the token")?;
    }
    let text = std::fs::read_to_string(&path).or_could_not("read the token")?;
    let token = text.trim_start_matches('\u{FEFF}').trim();
    if token.len() < SHORTEST || !token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte)) {
        return Err(Problem::unavailable(
            format!("{} does not hold {SHORTEST} or more letters and digits", path.display()),
            "delete it, and Belay makes a new one",
        ));
    }
    Ok(token.to_owned())
}

/// Two servers may start at once. The file appears whole, with mode 0600, and the first one stays.
fn create(data_dir: &Path, path: &Path) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(data_dir)?;
    write!(file, "{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
