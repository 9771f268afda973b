//! What an edit would do to its file, for its card.

use belay_model::{Hunk, Result, limits};

use crate::checkpoint;
use crate::gate::ToolCall;
use crate::hidden::Hidden;

/// Empty for any other call.
pub fn edit(call: &ToolCall, hidden: &mut Hidden) -> Result<Vec<Hunk>> {
    let field = |name: &str| call.input[name].as_str();
    let Some(path) = field("file_path").map(|path| call.cwd.join(path)) else { return Ok(Vec::new()) };
    let is_small = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= limits::TEXT_FILE_BYTES as u64);
    let text = is_small.then(|| std::fs::read_to_string(&path).ok()).flatten().unwrap_or_default();
    let (before, after) = match (field("content"), field("old_string").zip(field("new_string"))) {
        (Some(content), _) => (text.as_str(), content.to_owned()),
        (None, Some((old, new))) if !old.is_empty() && text.contains(old) => {
            (text.as_str(), text.replacen(old, new, if call.input["replace_all"] == true { usize::MAX } else { 1 }))
        }
        // The CLI also matches across line ends and quotes that differ.
        (None, Some((old, new))) => (old, new.to_owned()),
        (None, None) => return Ok(Vec::new()),
    };
    hidden.learn(before.as_bytes())?;
    Ok(checkpoint::hunks_between(&hidden.in_bytes(before.as_bytes()), &hidden.in_bytes(after.as_bytes())))
}
