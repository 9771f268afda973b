//! How rules are read, and what each kind covers.

use belay_model::{Level, Verdict};

use super::{Machine, rules};
use crate::gate::{Gate, Rule};

/// A rule, a tool, inputs that it matches, and inputs that it does not.
type Row = (&'static str, &'static str, &'static [&'static str], &'static [&'static str]);

const ALLOWED: &[Row] = &[
    (
        "Bash(cargo test *)",
        "Bash",
        &[
            "cargo test",
            "cargo  'test' -q 2>&1 | tail",
            "cd src && RUST_LOG=x timeout 9 cargo test",
            "sh -c 'cargo test'",
        ],
        &[
            "cargo testify",
            "./cargo test",
            "cargo test; make",
            "cargo test $(make)",
            "cargo test > out",
            "cargo test > $OUT",
            "cargo test < /etc/hosts",
            "cargo test --manifest-path ../other/Cargo.toml",
            "cd .. && cargo test",
            "RUSTC=x cargo test",
            "env RUSTC=x cargo test",
            "{timeout,9,rm} cargo test",
            "echo rm | xargs -I cargo env cargo test",
            "cargo test '",
        ],
    ),
    ("Bash(npm run:*)", "Monitor", &["npm run", "npm run dev"], &["npm runner"]),
    ("Bash(git * main)", "Bash", &["git merge main"], &["git merge dev", "git merge x; touch main"]),
    (r"Bash(rm \*.o)", "Bash", &["rm *.o"], &["rm a.o", "rm -r src x.o"]),
    ("Bash(make && make install)", "Bash", &["make && make install"], &["make && make clean"]),
    ("Bash(timeout *)", "Bash", &[], &["timeout 9 make"]),
    ("Bash(rm *)", "Bash", &["rm -r src"], &["rm -r .git", "rm ../notes.txt", "rm links/out/file"]),
    ("Bash(cat /etc/*)", "Bash", &["cat /etc/passwd"], &["cat /etc/../usr/x", "cat /etc/passwd ../notes.txt"]),
    ("Bash(cat links/out/file)", "Bash", &[], &["cat links/out/file"]),
    ("Bash", "Bash", &["make > log", "f() { make; }; f"], &["make > ../log", "touch .git/hooks/x", "make '"]),
    ("Edit(src/**)", "Write", &["src/a/b.rs"], &["srcs/a", "a/src/b", "src/../x", "src/.claude/x"]),
    ("Edit(/src/*.rs)", "Edit", &["src/a.rs"], &["src/a/b.rs"]),
    ("Edit(*.md)", "NotebookEdit", &["a.md", "a/b.md", "ROOT/added/c.md"], &["../a.md", ".claude/a.md"]),
    ("Edit(./[a-c]?.md)", "Write", &["b1.md"], &["d1.md", "src/b1.md"]),
    ("Edit(links/out/**)", "Write", &[], &["links/out/x"]),
    ("Edit(links/hooks/**)", "Write", &[], &["links/hooks/x"]),
    ("Edit(.claude/skills/**)", "Write", &[".claude/skills/a"], &[".claude/settings.json"]),
    ("Edit(.mcp.json)", "Write", &[".mcp.json"], &[]),
    ("Edit(~/**)", "Write", &["../notes.txt"], &["~/.claude/settings.json", ".git/config", "~/.ssh/id"]),
    ("Edit", "Write", &["x"], &["../x", ".git/config"]),
    ("Read(//etc/**)", "Read", &["/etc/passwd"], &["/usr/x"]),
    ("Read(//etc/**)", "Bash", &["cat /etc/passwd"], &["touch /etc/x"]),
    ("Read(../*.txt)", "Read", &["~/notes.txt"], &["~/notes.md"]),
    (
        "WebFetch(domain:docs.rs)",
        "WebFetch",
        &["https://docs.rs/x", "http://DOCS.rs.:80"],
        &["https://docs.rs.example.test", "https://docs.rs@example.test", r"https://example.test\@docs.rs"],
    ),
    ("WebFetch(domain:*.docs.rs)", "SandboxNetworkAccess", &["a.docs.rs:443"], &["docs.rs", "adocs.rs"]),
    ("WebFetch", "SandboxNetworkAccess", &[], &["docs.rs"]),
    ("mcp__host", "mcp__host__lookup", &[""], &[]),
    ("mcp__host__*", "mcp__host__lookup", &[""], &[]),
    ("mcp__host", "mcp__hostile__lookup", &[], &[""]),
    ("mcp__host__look", "mcp__host__lookup", &[], &[""]),
];

const DENIED: &[Row] = &[
    (
        "Bash(rm -rf *)",
        "Bash",
        &["rm -fr x", "rm x -f -R", "/bin/rm --force --recursive x", "X=1 rm -rfv x", "ls | xargs rm -rf"],
        &["rm -r x", "rm -- -rf", "echo rm -rf x"],
    ),
    (
        "Bash(git push --force *)",
        "Bash",
        &["git push origin main --force", "git -C src push -f", "git $OPTIONS push -f", "bash -c 'git push -uf'"],
        &["git push", "git commit -m 'git push --force'", "git checkout --force push"],
    ),
    ("Bash(git push:*)", "SkillShell", &["git -c a=b --no-pager push"], &["git stash push", "git pushy"]),
    ("Bash(npm publish)", "Bash", &["npm publish"], &["npm publish --dry-run"]),
    ("Bash(cat * | nc *)", "Bash", &["cat x | nc host 1"], &["cat x", "echo 'cat x | nc host'"]),
    (
        "Read(.env)",
        "Bash",
        &[
            "cat .env",
            "cat src/.env",
            "cat .e*",
            "cat links/settings",
            "git show HEAD:.env",
            "source .env",
            "wc < ../.env",
        ],
        &["echo .env >> .gitignore", "grep .env .gitignore", "cat .env.example", "cat *"],
    ),
    ("Read(./.env)", "Write", &[".env"], &["src/.env"]),
    ("Read(links/out/**)", "Read", &["ROOT/elsewhere/file"], &["links/plain"]),
    (
        "Edit(src/gen/**)",
        "Bash",
        &["echo x > src/gen/a", "sed -i s/a/b/ src/gen/a", "cp a src/gen", "cd src && touch gen/a", "rm -r src"],
        &["cat src/gen/a", "cp src/gen/a b"],
    ),
    ("Edit", "Bash", &["ls > x"], &["ls > /dev/null"]),
    ("WebFetch(domain:example.test)", "Bash", &["curl https://example.test/a"], &["echo https://example.test/a"]),
    ("WebFetch(domain:example.test)", "SandboxNetworkAccess", &["Example.test."], &[]),
    ("Agent(Explore)", "Task", &["Explore"], &["Plan"]),
    ("Skill(deploy *)", "Skill", &["deploy", "/deploy"], &["deployment"]),
];

#[test]
fn an_allow_rule_covers_all_of_a_call_or_nothing() {
    let machine = Machine::new();
    for (rule, tool, covered, uncovered) in ALLOWED {
        let gate = Gate { allow: rules(&[rule]), ..machine.gate(Level::Locked) };
        for text in *covered {
            let decision = gate.decide(&machine.call(tool, text));
            assert_eq!((decision.verdict, decision.rule.as_deref()), (Verdict::Allow, Some(*rule)), "{text}");
        }
        for text in *uncovered {
            assert_eq!(machine.verdict(&gate, tool, text), Verdict::Deny, "{rule} {text}");
        }
    }
}

#[test]
fn a_deny_rule_sees_through_spelling_and_beats_an_allow_rule() {
    let machine = Machine::new();
    for (rule, tool, denied, spared) in DENIED {
        let gate = Gate { deny: rules(&[rule]), allow: rules(&[rule, tool]), ..machine.gate(Level::Auto) };
        for text in *denied {
            let decision = gate.decide(&machine.call(tool, text));
            assert_eq!((decision.verdict, decision.rule.as_deref()), (Verdict::Deny, Some(*rule)), "{text}");
        }
        for text in *spared {
            assert_eq!(gate.forbids(&machine.call(tool, text)), None, "{rule} {text}");
        }
    }
}

#[test]
fn a_malformed_rule_is_refused_with_its_fault() {
    let cases = [
        ("", "tool's name"),
        ("cargo test", "tool's name"),
        ("bash(ls)", "tool's name"),
        ("Bash (ls)", "tool's name"),
        ("mcp__", "tool's name"),
        ("Bash(ls", "closing parenthesis"),
        ("Bash(ls) x", "closing parenthesis"),
        ("Bash( )", "empty parentheses"),
        ("Bash(:*)", "no command"),
        ("Bsh(ls)", "takes none"),
        ("mcp__host__x(y)", "takes none"),
        ("WebFetch(docs.rs)", "domain"),
        ("WebFetch(domain:https://docs.rs)", "domain"),
        ("Read($HOME/x)", "unknown way"),
        ("Edit(*.{a,b})", "braces"),
        ("Edit(*/../x)", "after a wildcard"),
    ];
    for (text, fault) in cases {
        let problem = text.parse::<Rule>().unwrap_err();
        assert!(problem.message.contains(fault) && problem.message.contains(text), "{problem}");
    }
}

#[test]
fn a_rule_is_stored_as_it_was_written() {
    let json = r#"["Bash(npm run:*)","Edit(./src/**)"]"#;
    assert_eq!(serde_json::to_string(&serde_json::from_str::<Vec<Rule>>(json).unwrap()).unwrap(), json);
    assert!(serde_json::from_str::<Rule>(r#""Bash(""#).unwrap_err().to_string().contains("closing parenthesis"));
}
