//! The level table, unattended runs, the way out of the sandbox and the CLI's second thoughts.

use belay_model::Level::{Auto, Edit, Locked, Plan, Review};
use belay_model::Verdict::{Allow, Ask, Deny};
use belay_model::{DecidedBy, Level, Verdict};
use serde_json::json;

use super::{Machine, rules};
use crate::gate::{DISABLED_TOOLS, Gate, ToolCall};

const LEVELS: [Level; 5] = [Review, Edit, Auto, Locked, Plan];

type Column = ([Verdict; 5], &'static [(&'static str, &'static str)]);

const COLUMNS: [Column; 6] = [
    (
        [Ask, Allow, Allow, Allow, Allow],
        &[
            ("Read", "src/main.rs"),
            ("Read", ".git/config"),
            ("Read", "~/.claude/results/1.txt"),
            ("Grep", "src"),
            ("Glob", "**/*.rs"),
            ("Bash", "git status"),
            ("Agent", "Explore"),
            ("Skill", "review"),
            ("TaskCreate", ""),
        ],
    ),
    (
        [Ask, Allow, Allow, Deny, Deny],
        &[("Edit", "src/main.rs"), ("NotebookEdit", "a.ipynb"), ("Write", "ROOT/added/x")],
    ),
    ([Ask, Allow, Allow, Deny, Allow], &[("Write", "~/.claude/plans/plan.md")]),
    (
        [Ask, Ask, Allow, Deny, Ask],
        &[
            ("Bash", "cargo test"),
            ("Monitor", "cargo watch"),
            ("SkillShell", "make"),
            ("WebFetch", "https://docs.rs/x"),
            ("WebSearch", "x"),
            ("mcp__host__lookup", ""),
            ("NewTool", ""),
        ],
    ),
    (
        [Ask, Ask, Ask, Deny, Ask],
        &[
            ("Read", "/etc/hosts"),
            ("Glob", "../*.txt"),
            ("Glob", "/etc/*"),
            ("Write", "ROOT/elsewhere/x"),
            ("Write", "~/.claude/results/1.txt"),
            ("Edit", ".git/config"),
            ("Write", ".git/hooks/pre-commit"),
            ("Write", "src/.claude/settings.json"),
            ("Write", ".MCP.json"),
            ("SandboxNetworkAccess", "example.test"),
            ("Bash", "git push --force"),
            ("PowerShell", "ls"),
        ],
    ),
    ([Ask; 5], &[("AskUserQuestion", ""), ("ExitPlanMode", "")]),
];

#[test]
fn every_cell_holds_attended_and_unattended() {
    let machine = Machine::new();
    for (verdicts, calls) in COLUMNS {
        for (level, verdict) in LEVELS.into_iter().zip(verdicts) {
            for (tool, text) in calls {
                let attended = machine.gate(level).decide(&machine.call(tool, text));
                assert_eq!(
                    (attended.verdict, attended.decided_by),
                    (verdict, DecidedBy::Level),
                    "{level} {tool} {text}"
                );

                let alone = Gate { attended: false, ..machine.gate(level) }.decide(&machine.call(tool, text));
                assert_eq!(alone.verdict, if verdict == Ask { Deny } else { verdict }, "{level} {tool} {text}");
                assert!(alone.would_allow.iter().all(|rule| alone.reason.contains(rule)), "{alone:?}");
            }
        }
    }
}

#[test]
fn suggestions_work_for_every_tool_that_a_rule_can_allow() {
    let machine = Machine::new();
    for (tool, text) in COLUMNS.into_iter().flat_map(|(_, calls)| calls) {
        let refused = machine.gate(Review).decide(&machine.call(tool, text));
        let gate = Gate {
            allow: rules(&[&refused.would_allow[..], &["AskUserQuestion".into()]].concat()),
            ..machine.gate(Review)
        };
        let past_rules = ["PowerShell", "AskUserQuestion", "ExitPlanMode"].contains(tool);
        assert_eq!(machine.verdict(&gate, tool, text), if past_rules { Ask } else { Allow }, "{tool} {refused:?}");
    }
}

#[test]
fn saved_rules_skip_review_and_plan_and_plan_never_edits() {
    let machine = Machine::new();
    let given = rules(&["Bash(cargo test *)", "Bash(touch *)", "Edit"]);
    let verdicts =
        |gate: &dyn Fn(Level) -> Gate, tool, text| LEVELS.map(|level| machine.verdict(&gate(level), tool, text));
    let saved = |level| Gate { saved_allow: given.clone(), ..machine.gate(level) };
    let for_run = |level| Gate { allow: given.clone(), ..machine.gate(level) };
    assert_eq!(verdicts(&saved, "Bash", "cargo test"), [Ask, Allow, Allow, Allow, Ask]);
    assert_eq!(verdicts(&for_run, "Bash", "cargo test"), [Allow; 5]);
    assert_eq!(verdicts(&for_run, "Write", "x"), [Allow, Allow, Allow, Allow, Deny]);
    assert_eq!(verdicts(&for_run, "Bash", "cargo test > x"), [Allow, Allow, Allow, Allow, Ask]);
    assert_eq!(verdicts(&for_run, "Bash", "touch x"), [Allow, Allow, Allow, Allow, Ask]);
    assert!(machine.gate(Plan).decide(&machine.call("Write", "x")).would_allow.is_empty());
}

#[test]
fn only_a_rule_made_for_it_lets_a_command_out_of_the_sandbox() {
    let machine = Machine::new();
    for level in LEVELS {
        let verdict = |allow: &[&str], command| {
            Gate { allow: rules(allow), ..machine.gate(level) }.decide(&machine.unsandboxed(command)).verdict
        };
        assert_eq!(verdict(&["Bash", "Bash(git push *)"], "git push"), Ask);
        assert_eq!(verdict(&["Unsandboxed(git push *)"], "git push origin"), Allow);
        assert_eq!(verdict(&["Unsandboxed(git push *)", "Bash"], "git push && make"), Ask);
        assert_eq!(verdict(&["Unsandboxed(git push *)"], "ls"), Ask);
        assert_eq!(verdict(&["Edit"], "> x"), Ask);
    }
    let push = machine.unsandboxed("git push | tail");
    assert_eq!(machine.gate(Auto).decide(&push).would_allow, ["Unsandboxed(git push)"]);
    assert_eq!(Gate { sandboxed: false, ..machine.gate(Auto) }.decide(&push).verdict, Allow);

    let confined = Gate { deny: rules(&["Unsandboxed"]), ..machine.gate(Auto) };
    assert_eq!((confined.decide(&push).verdict, machine.run(&confined, "git push").verdict), (Deny, Allow));
}

#[test]
fn without_a_sandbox_auto_asks_about_the_paths_that_a_command_names() {
    let machine = Machine::new();
    let gate = Gate { sandboxed: false, ..machine.gate(Auto) };
    for command in ["touch ../x", "echo x > .git/hooks/x", "cp x/.mcp.json .", "cd .. && make", "tool /etc/hosts"] {
        assert_eq!(machine.run(&gate, command).verdict, Ask, "{command}");
        assert_eq!(machine.run(&machine.gate(Auto), command).verdict, Allow, "{command}");
    }
    for command in ["make > log 2>/dev/null", "gh api /repos/a/b", "/usr/bin/make", "curl https://example.test/a"] {
        assert_eq!(machine.run(&gate, command).verdict, Allow, "{command}");
    }
}

#[test]
fn a_doubt_is_settled_by_a_rule_or_a_person() {
    let machine = Machine::new();
    let edit = machine.call("Edit", ".vscode/tasks.json");
    let doubted = machine.gate(Auto).doubt(&edit);
    assert_eq!((doubted.verdict, &doubted.would_allow[..]), (Ask, &["Edit(.vscode/tasks.json)".to_owned()][..]));
    assert_eq!(Gate { allow: rules(&doubted.would_allow), ..machine.gate(Auto) }.doubt(&edit).verdict, Allow);
    assert_eq!(Gate { attended: false, ..machine.gate(Auto) }.doubt(&edit).verdict, Deny);
    assert_eq!(machine.gate(Locked).doubt(&machine.call("Read", "x")).verdict, Deny);

    let mkdir = machine.call("Bash", "mkdir -p ~/.cargo");
    assert_eq!(machine.gate(Auto).doubt(&mkdir).verdict, Allow);
    assert_eq!(Gate { deny: rules(&["Bash(mkdir *)"]), ..machine.gate(Auto) }.doubt(&mkdir).verdict, Deny);
    assert_eq!(machine.gate(Auto).doubt(&machine.call("Bash", "rm -rf .git")).verdict, Ask);
    assert_eq!(machine.gate(Edit).doubt(&machine.call("Bash", "ls")).verdict, Ask);
}

#[test]
fn disabled_tools_and_malformed_input_are_denied_whatever_the_rules() {
    let machine = Machine::new();
    let malformed = [
        ("Bash", json!({"command": 1})),
        ("Bash", json!("ls")),
        ("Read", json!({})),
        ("Write", json!({"file_path": "a\0b"})),
        ("Grep", json!({"path": ["/"]})),
        ("WebFetch", json!({"url": "file:///etc/hosts"})),
        ("WebFetch", json!({"url": "https://%65xample.test"})),
        ("Monitor", json!({"command": "ls", "ws": {"url": "wss://example.test"}})),
        ("Agent", json!({"isolation": "worktree"})),
    ];
    for (tool, input) in malformed.into_iter().chain(DISABLED_TOOLS.iter().map(|tool| (*tool, json!({})))) {
        let call = ToolCall { input, ..machine.call(tool, "") };
        assert_eq!(Gate { allow: rules(&[tool]), ..machine.gate(Auto) }.decide(&call).verdict, Deny, "{call:?}");
    }
}

#[test]
fn a_line_that_acts_is_never_said_only_to_read() {
    let machine = Machine::new();
    for (line, said) in [("cat a && rm -r b", "`rm -r b` is a command"), ("echo 1 > out", "writes `out`")] {
        let reason = machine.run(&machine.gate(Review), line).reason;
        assert!(reason.contains(said), "{reason}");
    }
}
