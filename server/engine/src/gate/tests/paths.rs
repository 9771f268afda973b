//! Paths are judged by where they lead.

use std::os::unix::fs::symlink;
use std::path::Path;

use belay_model::Level;
use belay_model::Verdict::{Allow, Ask, Deny};

use super::Machine;
use crate::gate::line::Line;
use crate::gate::resolve;

#[test]
fn resolve_follows_links_before_it_takes_parents() {
    let machine = Machine::new();
    let cases = [
        ("src/./new/../main.rs", "home/app/src/main.rs"),
        ("links/out/new/file", "elsewhere/new/file"),
        ("links/dangling", "elsewhere/new"),
        ("links/out/../x", "x"),
        ("missing/../links/keys", "home/.ssh"),
        ("links/loop", "home/app/links/loop"),
    ];
    for (path, expected) in cases {
        assert_eq!(resolve(&machine.path("home/app"), Path::new(path)), machine.path(expected), "{path}");
    }
    assert_eq!(resolve(&machine.root, Path::new("/../..")), Path::new("/"));
}

#[test]
fn file_tools_are_judged_by_the_target_of_a_link() {
    let machine = Machine::new();
    let cases = [
        ("Read", "links/keys/id", Deny),
        ("Read", "~/.SSH/id", Deny),
        ("Read", " ~/.ssh/id ", Deny),
        ("Grep", "~", Deny),
        ("Glob", "~/.ssh/*", Deny),
        ("Write", "ROOT/data/config.toml", Deny),
        ("Write", "ROOT/data/images/1.png", Deny),
        ("Read", "ROOT/data/images/1.png", Allow),
        ("Read", "~/.sshfs", Ask),
        ("Read", "links/out/file", Ask),
        ("Read", "ROOT/home/app-other/x", Ask),
        ("Write", "links/dangling", Ask),
        ("Write", "links/hooks/pre-commit", Ask),
        ("Write", "links/hooks/../../../notes.txt", Ask),
        ("Write", ".github/workflows/ci.yml", Allow),
    ];
    for (tool, path, verdict) in cases {
        assert_eq!(machine.verdict(&machine.gate(Level::Auto), tool, path), verdict, "{tool} {path}");
    }
}

#[test]
fn a_protected_or_closed_folder_that_is_a_link_guards_its_target() {
    let machine = Machine::new();
    symlink("config", machine.path("home/app/.claude")).unwrap();
    symlink("app/dotfiles/aws", machine.path("home/.aws")).unwrap();
    let gate = machine.gate(Level::Auto);
    assert_eq!(machine.verdict(&gate, "Write", "config/settings.json"), Ask);
    assert_eq!(machine.verdict(&gate, "Read", "dotfiles/aws/credentials"), Deny);
}

#[test]
fn a_workspace_may_be_a_link_or_lie_in_a_protected_folder() {
    let machine = Machine::new();
    let mut gate = machine.gate(Level::Edit);
    gate.places.workspace = machine.path("home/app/links/out");
    assert_eq!(machine.verdict(&gate, "Write", "ROOT/elsewhere/x"), Allow);
    gate.places.workspace = machine.path("home/.claude/trees/a");
    assert_eq!(machine.verdict(&gate, "Write", "~/.claude/trees/a/x"), Allow);
    assert_eq!(machine.verdict(&gate, "Write", "~/.claude/trees/a/.git"), Ask);
}

#[test]
fn a_glob_touches_what_its_matches_would_one_by_one() {
    let machine = Machine::new();
    let touches = |line: &str| {
        let line = Line::read(line, &machine.path("home/app"), &machine.path("home"));
        let mut all: Vec<_> = line.touches().map(|it| (it.named.clone(), it.resolved.clone())).collect();
        all.sort();
        all
    };
    let cases = [
        ("links/[dkp]*", "links/dangling links/keys links/plain"),
        ("links/[ho]*/*", "links/hooks/sample links/out/file"),
        ("links/out/../d*/t*", "links/out/../data/token"),
        ("link?/keys", "links/keys"),
        ("links/o*/", "links/out/"),
    ];
    for program in ["cat", "rm"] {
        for (glob, matches) in cases {
            assert_eq!(touches(&format!("{program} {glob}")), touches(&format!("{program} {matches}")), "{glob}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_has_its_own_folder_and_not_that_of_the_gate() {
    let machine = Machine::new();
    for command in ["cd links && cat /proc/self/cwd/keys/id", "cat /proc/thread-self/cwd/../.ssh/id"] {
        assert_eq!(machine.verdict(&machine.gate(Level::Auto), "Bash", command), Deny, "{command}");
    }
}
