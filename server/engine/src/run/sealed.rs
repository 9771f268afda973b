//! A sealed run's steps: only the host's tools pass, and each call runs at most once.

use belay_model::{DecidedBy, Decision, Result, Verdict};
use serde_json::Value;

use super::side_command::{self, Finished};
use super::task::{Job, Task};
use crate::claude::host_tools::{self, HostTool};
use crate::claude::{Call, Response};

impl Task {
    /// The level has no say: the host chose these tools. A deny rule still has.
    pub(super) async fn before_sealed_call(&mut self, request: &str, mut call: Call) -> Result<()> {
        let tool_call = call.in_folder(self.run.folder());
        let working = self.working()?;
        let is_offered = working.agent.launch.bounds.sealed_tools().contains(&call.tool);
        let denial = working.gate.forbids(&tool_call);
        if let Some(tool) = self.host_tool(|tool| tool.wire_name() == call.tool) {
            call.tool = tool.name;
        }
        let mut input = call.input.clone();
        self.log.hidden.hide_in_json(&mut input);
        let (verdict, reason) = if !is_offered {
            (Verdict::Deny, "The run is sealed, and this is not one of the host's tools.")
        } else if self.state.cut_off.contains(&(call.tool.clone(), input)) {
            (Verdict::Deny, "The same call was cut off earlier and may have taken effect, so it is not repeated.")
        } else {
            (Verdict::Allow, "The host gave the run this tool.")
        };
        let (decided_by, reason) = (DecidedBy::Level, reason.to_owned());
        let decision = denial.unwrap_or(Decision { verdict, decided_by, rule: None, reason, would_allow: Vec::new() });
        let number = self.open_step(call, None).await?;
        let decision = self.commit(number, decision).await?;
        self.respond(request, Response::Hook(decision.verdict, &decision.reason));
        Ok(())
    }

    /// Runs what the committed step says, and nothing for a message that has no such step.
    pub(super) fn on_host_call(&mut self, request: &str, message: Value) -> Result<()> {
        let tool = self.host_tool(|tool| message["params"]["name"] == tool.name);
        let open = self.steps.values_mut().find(|open| open.call == host_tools::call_id(&message));
        let open = open.filter(|open| open.step.decision == Some(Verdict::Allow) && !open.served);
        let Some((open, tool)) = open.zip(tool).filter(|(open, tool)| open.step.tool == tool.name) else {
            let refusal = host_tools::result(&message, "This call has not passed the gate, or has already run.", true);
            self.respond(request, Response::Host(refusal));
            return Ok(());
        };
        open.served = true;
        let (input, silence, request) = (format!("{}\n", open.step.input), self.idle_timeout(), request.to_owned());
        let command = self.working()?.agent.tool_command(&tool);
        self.jobs.spawn(async move {
            let (text, is_error) = match side_command::run(command, input, silence, host_tools::OUTPUT_BYTES).await {
                Finished { stdout, failure: None, .. } => (stdout, false),
                Finished { stdout, stderr, failure: Some(failure) } => (format!("{stdout}{stderr}\n({failure})"), true),
            };
            Job::Served(request, host_tools::result(&message, &text, is_error))
        });
        Ok(())
    }

    /// Notes a step that ends with nobody knowing its outcome, if it is a call of the host's.
    pub(super) fn note_cut_off(&mut self, tool: String, mut input: Value) {
        let declared = self.state.options.tools.as_ref().and_then(|tools| HostTool::list(tools).ok());
        if declared.is_some_and(|declared| declared.iter().any(|it| it.name == tool)) {
            self.state.preface.push(format!(
                "<system-reminder>Your call of {tool} with {input} was cut off, and its outcome is unknown. It may \
                 have taken effect, so the same call will not be run again.</system-reminder>"
            ));
            self.log.hidden.hide_in_json(&mut input);
            self.state.cut_off.push((tool, input));
        }
    }

    fn host_tool(&self, is_it: impl Fn(&HostTool) -> bool) -> Option<HostTool> {
        self.working.as_ref()?.agent.launch.bounds.seal.as_ref()?.tools.iter().find(|tool| is_it(tool)).cloned()
    }
}
