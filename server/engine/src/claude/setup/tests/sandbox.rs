//! Where the sandbox's boundary is drawn, and what it leaves behind.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::{FOLDER_SETTINGS, Fixture, USER_SETTINGS, refusal};
use crate::claude::setup::{Setup, SetupOptions};

/// Starts a shell as the CLI does inside the sandbox.
const SANDBOXED: &str = r#"SANDBOX_RUNTIME=1; . "$CLAUDE_ENV_FILE""#;

/// Gives a shell the temporary folder that the CLI would.
fn scratch(setup: &Setup) -> String {
    format!("export TMPDIR={}; mkdir $TMPDIR", setup.writable[0].display())
}

fn paths(setup: &Setup, list: &str) -> Vec<PathBuf> {
    serde_json::from_value(setup.settings["sandbox"]["filesystem"][list].clone()).unwrap()
}

#[test]
fn the_repository_is_writable_from_any_work_tree_but_its_controls_are_not() {
    let fixture = Fixture::new(&[]);
    fixture.git("git clone -q . ../lib; git submodule -q add ../lib vendor/lib; git worktree add -q ../tree; mkdir ../tree/sub sub");
    let git = |path: &str| fixture.path("repo/.git").join(path);
    for (workspace, writable, read_only) in [
        ("repo/sub", "", "modules/vendor/lib/hooks"),
        ("tree/sub", "", "config"),
        ("tree/sub", "", "worktrees/tree/commondir"),
        ("repo/vendor/lib", "modules/vendor/lib", "modules/vendor/lib/config"),
    ] {
        let setup = fixture.prepare(SetupOptions { workspace: &fixture.path(workspace), ..fixture.options() }).unwrap();
        assert!(paths(&setup, "allowWrite").contains(&git(writable)), "{workspace}");
        assert!(paths(&setup, "denyWrite").contains(&git(read_only)), "{workspace}");
    }
}

#[test]
fn a_forged_git_file_opens_no_other_repository() {
    let fixture = Fixture::new(&[]);
    fixture.git("git worktree add -q ../tree; mkdir -p ../forged/sub");
    for target in ["../repo/.git", "../repo/.git/worktrees/tree", "../home"] {
        fixture.write("forged/.git", format!("gitdir: {target}\n"));
        let setup =
            fixture.prepare(SetupOptions { workspace: &fixture.path("forged/sub"), ..fixture.options() }).unwrap();
        assert!(paths(&setup, "allowWrite").iter().all(|path| path.starts_with(&fixture.host.work_dir)), "{target}");
    }
}

#[test]
fn a_trusted_files_write_grants_are_revoked() {
    let fixture = Fixture::new(&[]);
    fixture
        .write(USER_SETTINGS, r#"{"sandbox": {"filesystem": {"allowWrite": ["~/a"], "allow": [{"path": ["~/b"]}]}}}"#);
    let allow = ["Edit(~/c/**/*.rs)", "Edit(src/**)", "Edit", "Read(~/e/**)"];
    fixture.write(
        FOLDER_SETTINGS,
        json!({"permissions": {"allow": allow, "additionalDirectories": ["../d"]}}).to_string(),
    );
    let expected = ["home/a", "home/b", "home/c", "d"].map(|path| fixture.path(path));
    assert_eq!(paths(&fixture.trusted().unwrap(), "denyWrite"), expected);
    assert!(paths(&fixture.isolated().unwrap(), "denyWrite").is_empty());
}

#[test]
fn a_grant_around_the_workspace_is_refused_unless_that_folder_is_added() {
    let fixture = Fixture::new(&[]);
    let path = fixture.write(FOLDER_SETTINGS, "{\"permissions\": {\n\"additionalDirectories\": [\"..\"]}}");
    assert!(refusal(fixture.trusted()).starts_with(&format!("{}, line 2: permissions.additional", path.display())));
    assert!(fixture.prepare(SetupOptions { trusted: true, added: &[fixture.path("")], ..fixture.options() }).is_ok());
}

#[test]
fn opening_the_home_folder_leaves_programs_and_belays_own_files_read_only() {
    let mut fixture = Fixture::new(&[]);
    let bin = fixture.write("home/tools/make", "").with_file_name("");
    fixture.host.env.insert("PATH".into(), bin.clone().into());
    let setup = fixture.prepare(SetupOptions { workspace: &fixture.host.home, ..fixture.options() }).unwrap();
    assert_eq!(paths(&setup, "denyWrite"), [fixture.host.work_dir.join("0"), bin]);
}

#[test]
fn only_a_sandboxed_command_gets_the_private_cargo_home_with_copies_of_what_is_locked() {
    let mut fixture = Fixture::new(&[]);
    fixture.host.work_dir = fixture.path("it's [odd]");
    let copied = ["git/db/lib-1/HEAD", "registry/cache/r/Log-1.0.0.crate", "registry/index/r/.cache/3/l/log"];
    for file in copied.iter().chain(&["registry/cache/r/Log-0.9.0.crate", "credentials.toml", "config.toml"]) {
        fixture.write(&format!("home/.cargo/{file}"), "");
    }
    let lock = "name = \"Log\"\nversion = \"1.0.0\"\nsource = \"registry+https://r.invalid\"\n\
                name = \"lib\"\nversion = \"2.0.0\"\nsource = \"git+https://r.invalid/lib.git?rev=1#1\"\n";
    fixture.write("repo/Cargo.lock", lock);
    let setup = fixture.isolated().unwrap();

    let script =
        format!(r#"{}; {SANDBOXED}; cd "$CARGO_HOME"; find [a-z]* -type f | sort; find * -type l"#, scratch(&setup));
    assert_eq!(fixture.shell(&setup.env, &script), format!("{}\nconfig.toml\n", copied.join("\n")));
    assert_eq!(fixture.shell(&setup.env, r#". "$CLAUDE_ENV_FILE"; echo "${CARGO_HOME-unset}""#), "unset\n");
}

#[test]
fn cleaning_up_removes_only_what_the_sandbox_left() {
    let fixture = Fixture::new(&[]);
    let kept = fixture.write("added/.claude/notes.md", "");
    for folder in ["repo", "repo/sub", "added", "outside"] {
        fs::create_dir_all(fixture.path(folder).join(".claude/.cc-writes")).unwrap();
    }
    let mut setup = fixture.prepare(SetupOptions { added: &[fixture.path("added")], ..fixture.options() }).unwrap();
    fixture.shell(&setup.env, &format!("{}; for d in sub ../outside; do (cd $d; {SANDBOXED}); done", scratch(&setup)));
    drop(fixture.isolated().unwrap());
    assert!(fixture.path("repo/.claude").exists(), "another agent still needs it");
    setup.note_litter();
    drop(setup);
    assert!(!fixture.path("repo/.claude").exists() && !fixture.path("repo/sub/.claude").exists());
    assert!(kept.exists() && fixture.path("outside/.claude").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_check_says_what_is_missing_or_why_it_failed() {
    use crate::claude::setup::check_sandbox;

    let mut fixture = Fixture::new(&[]);
    fixture.host.env.insert("PATH".into(), fixture.path("bin").into());
    let install = |name: &str, target: &str| {
        fs::create_dir_all(fixture.path("bin")).unwrap();
        std::os::unix::fs::symlink(target, fixture.path("bin").join(name)).unwrap();
    };
    assert_eq!(refusal(check_sandbox(&fixture.host)), "the sandbox needs bwrap, which is not on PATH");
    install("bwrap", "/bin/false");
    assert_eq!(refusal(check_sandbox(&fixture.host)), "the sandbox needs socat, which is not on PATH");
    install("socat", "/bin/true");
    let problem = check_sandbox(&fixture.host).unwrap_err();
    assert_eq!(problem.message, "the sandbox cannot start: exit status: 1");
    assert!(problem.hint.contains("user namespaces"));
}
