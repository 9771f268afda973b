//! Lends the user's own skills and commands to an isolated run, as a plugin that holds nothing else.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use belay_model::{OrProblem, Result};
use serde_json::json;

use super::SetupOptions;
use super::settings_file::{front_matter, read_text};

/// The CLI puts this and a colon before each of their names.
const PLUGIN: &str = "user";

pub(super) struct OwnCommands {
    pub plugin_dir: PathBuf,
}

impl OwnCommands {
    /// Gives nothing if the user has neither skills nor commands.
    pub fn mount(options: &SetupOptions) -> Result<Option<Self>> {
        let config_dir = &options.host.claude_config_dir;
        let present: Vec<_> =
            ["commands", "skills"].into_iter().filter(|name| config_dir.join(name).is_dir()).collect();
        if present.is_empty() {
            return Ok(None);
        }
        let plugin_dir = options.own_dir.join(PLUGIN);
        let manifest = plugin_dir.join(".claude-plugin");
        fs::create_dir_all(&manifest)
            .and_then(|()| fs::write(manifest.join("plugin.json"), json!({"name": PLUGIN}).to_string()))
            .and_then(|()| present.iter().try_for_each(|name| symlink(config_dir.join(name), plugin_dir.join(name))))
            .or_could_not("link your skills and commands")?;
        Ok(Some(Self { plugin_dir }))
    }

    /// Gives nothing for a name that is not the user's, such as a built-in command's.
    pub fn cli_name(&self, name: &str) -> Option<String> {
        let path = name.replace(':', "/");
        let files = [format!("commands/{path}.md"), format!("skills/{path}/SKILL.md")];
        let has_file = !name.contains('/') && files.iter().any(|file| self.plugin_dir.join(file).is_file());
        (has_file || self.has_skill_named(name)).then(|| format!("{PLUGIN}:{name}"))
    }

    /// A skill also answers to the name in its front matter.
    fn has_skill_named(&self, name: &str) -> bool {
        let skills = fs::read_dir(self.plugin_dir.join("skills")).into_iter().flatten().flatten();
        skills.filter_map(|skill| read_text(&skill.path().join("SKILL.md")).ok()).any(|text| {
            let declared = front_matter(&text).find_map(|line| line.strip_prefix("name:"));
            declared.is_some_and(|declared| declared.trim().trim_matches(['"', '\'']) == name)
        })
    }

    pub fn shown_name(cli_name: &str) -> Option<&str> {
        cli_name.strip_prefix(PLUGIN)?.strip_prefix(':')
    }
}
