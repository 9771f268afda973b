//! The user's own commands that run beside an agent. They bear its mark, so they end when it does.

use tokio::process::Command;

use super::Agent;
use super::host_tools::HostTool;
use super::setup::command_env;
use crate::Host;

impl Agent {
    /// A shell line as the user would run it: in the agent's container if it has one, and in no sandbox.
    pub fn user_command(&self, host: &Host, line: &str) -> Command {
        let Some(container) = &self.launch.bounds.container else {
            let mut command = self.beside(&["/bin/sh", "-c", line]);
            command.envs(command_env(host)).envs(self.given_variables());
            return command;
        };
        let mut command = container.exec(host, self.watchdog.name(), line);
        command.env(self.watchdog.mark(), "1");
        command
    }

    /// A host's tool sees no more of the machine's environment than the sealed agent does.
    pub fn tool_command(&self, tool: &HostTool) -> Command {
        let mut command = self.beside(&tool.words());
        let kept =
            self.setup.env.iter().filter(|(name, _)| ["HOME", "LANG", "PATH", "TZ"].iter().any(|it| *name == *it));
        command.envs(self.given_variables()).envs(kept);
        command
    }

    fn beside(&self, words: &[impl AsRef<str>]) -> Command {
        let mut words = words.iter().map(AsRef::as_ref);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).current_dir(&self.launch.folder).env_clear().env(self.watchdog.mark(), "1");
        command
    }

    fn given_variables(&self) -> impl Iterator<Item = (&String, &String)> {
        let variables = self.launch.env.iter().map(|(name, value)| (name, value));
        variables.filter(|(name, _)| !self.setup.secret_names.contains(*name))
    }
}
