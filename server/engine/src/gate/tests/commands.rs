//! The table of command lines, and the suggestions made for them.

use belay_model::{Level, Verdict};

use super::{Machine, rules, table};
use crate::gate::{Gate, Reach, built_in_rules};

#[test]
fn every_row_of_the_table_is_judged_as_its_heading_says() {
    let machine = Machine::new();
    let [auto, edit, locked] = [Level::Auto, Level::Edit, Level::Locked].map(|level| machine.gate(level));
    let mut wrong = Vec::new();
    for (heading, commands) in table() {
        for command in commands {
            let decision = machine.run(&auto, &command);
            let judged = match (
                decision.verdict,
                machine.run(&edit, &command).verdict,
                machine.run(&locked, &command).verdict,
            ) {
                (Verdict::Allow, Verdict::Allow, Verdict::Allow) => "reads",
                (Verdict::Allow, Verdict::Ask, Verdict::Deny) => "acts",
                (Verdict::Ask, Verdict::Ask, Verdict::Deny) => "asks",
                (Verdict::Deny, Verdict::Deny, Verdict::Deny) => decision.rule.as_deref().unwrap(),
                _ => "inconsistent",
            };
            if judged != heading {
                wrong.push(format!("{command:?}: {judged}, not {heading}. {}", decision.reason));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_allow_rule_loosens_a_built_in_rule() {
    let machine = Machine::new();
    let allow = rules(&["Bash", "Unsandboxed", "Read(//**)", "Edit(//**)"]);
    let gate = Gate { allow, ..machine.gate(Level::Auto) };
    for (heading, commands) in table().into_iter().filter(|(heading, _)| heading.starts_with("built-in")) {
        assert!(built_in_rules().iter().any(|(name, _)| name == heading));
        for command in commands {
            let decision = machine.run(&gate, &command);
            assert_eq!((decision.verdict, decision.would_allow.len()), (Verdict::Deny, 0), "{command}");
            assert_eq!(gate.forbids(&machine.call("Monitor", &command)), Some(decision));
        }
    }
}

#[test]
fn the_suggested_rules_make_every_parsed_row_run() {
    let machine = Machine::new();
    let rows = table().into_iter().filter(|(heading, _)| !heading.starts_with("built-in"));
    for command in rows.flat_map(|(_, commands)| commands) {
        let cases = [
            (Level::Review, machine.call("Bash", &command)),
            (Level::Locked, machine.call("Bash", &command)),
            (Level::Auto, machine.call("Bash", &command)),
            (Level::Auto, machine.unsandboxed(&command.replace("ROOT", machine.root.to_str().unwrap()))),
        ];
        for (level, call) in cases {
            let refused = machine.gate(level).decide(&call);
            let gate = Gate { allow: rules(&refused.would_allow), ..machine.gate(level) };
            let expected =
                if refused.reason.contains("could not be parsed") { refused.verdict } else { Verdict::Allow };
            assert_eq!(gate.decide(&call).verdict, expected, "{command:?} at {level}: {refused:?}");
        }
    }
}

#[test]
fn suggestions_are_narrow() {
    let machine = Machine::new();
    let cases: &[(&str, &[&str])] = &[
        ("cargo test -p app | tail -5", &["Bash(cargo test *)"]),
        ("cargo test a && timeout 9 cargo test b && npm run lint", &["Bash(cargo test *)", "Bash(npm run lint *)"]),
        ("rm -rf target", &["Bash(rm -rf target)"]),
        ("rm *.o", &[r"Bash(rm \*.o)"]),
        ("python x.py", &["Bash(python x.py)"]),
        ("bash build.sh", &["Bash(bash build.sh)"]),
        ("python3 - <<< 'print(1)'", &["Bash(python3 - <<< 'print(1)')"]),
        ("ls | xargs rm", &["Bash(ls | xargs rm)"]),
        ("git push", &["Bash(git push)"]),
        ("cargo test > logs/out", &["Bash(cargo test *)", "Edit(logs/out)"]),
        ("cat /etc/hosts", &["Bash(cat /etc/hosts)"]),
        ("ls 'unterminated", &[]),
    ];
    for (command, expected) in cases {
        assert_eq!(machine.run(&machine.gate(Level::Edit), command).would_allow, *expected, "{command}");
    }
}

#[test]
fn only_calls_that_can_change_files_reach_any() {
    let machine = Machine::new();
    let reach = |tool, text| machine.gate(Level::Auto).reach(&machine.call(tool, text));
    for (tool, text) in [("Bash", "git status | cat - /etc/hosts"), ("Read", "x"), ("Agent", "x"), ("WebSearch", "x")] {
        assert_eq!(reach(tool, text), Reach::Nothing, "{tool} {text}");
    }
    for (tool, text) in [("Bash", "ls > x"), ("Bash", "make"), ("Bash", "ls '"), ("mcp__host__x", ""), ("Edit", "")] {
        assert_eq!(reach(tool, text), Reach::Anything, "{tool} {text}");
    }
    assert_eq!(reach("Write", "links/dangling"), Reach::Path(machine.path("elsewhere/new")));
}
