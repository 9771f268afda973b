//! Rewinds and reverts in a workspace that other people also change.

use belay_model::{Code, Portion};

use super::super::restore::{Intent, draft_name};
use super::super::version::PathChange;
use super::*;

#[test]
fn the_plan_says_what_the_rewind_does() {
    let scene = Scene::repository("echo 1 > kept; echo 1 > changed; echo out > .gitignore; mkdir out");
    scene.command("echo 2 > kept; git commit -qam 2");
    scene.command("echo 2 > changed; echo 1 > added; echo 1 > out/built");
    let before = scene.tree();
    let plan = scene.rope.plan_rewind(1).unwrap();
    assert_eq!(scene.tree(), before);
    assert_eq!((&plan.restore, &plan.remove), (&vec!["changed".to_owned()], &vec!["added".to_owned()]));
    assert_eq!((paths(&plan.cannot_restore), plan.head_moved), (vec!["out"], false));
    assert!(scene.rope.plan_rewind(0).unwrap().head_moved);
    assert_eq!(scene.rewind(1).unwrap(), plan);
    assert_eq!(scene.rope.end(3).unwrap().files, ["added", "changed"]);
    assert_eq!(scene.rope.files_changed().unwrap(), ["kept"]);
}

#[test]
fn the_plan_says_when_what_it_takes_back_is_staged() {
    for (command, staged) in [
        ("git mv f g", true),
        ("git rm -q f", true),
        ("mkdir d; echo 1 > d/new; git add d", true),
        ("echo 2 > f; git commit -qam 2", false),
        ("git add other; rm f; mkdir d; echo 1 > d/new", false),
    ] {
        let scene = Scene::repository("echo 1 > f");
        scene.sh("echo 1 > other");
        scene.command(command);
        assert_eq!(scene.rope.plan_rewind(0).unwrap().staged, staged, "{command}");
    }
}

#[test]
fn an_overlap_changes_nothing_and_names_the_path() {
    for (by_run, by_user, path) in [
        ("echo agent > f", "echo user > f", "f"),
        ("echo agent > f", "rm f", "f"),
        ("echo agent > new", "echo user >> new", "new"),
        ("rm f", "echo user > f", "f"),
        ("rm f; mkdir f", "echo user > f/note", "f"),
        ("rm -r d", "echo user > d", "d"),
        ("rm d/f", "rmdir d; mkdir ../elsewhere; ln -s ../elsewhere d", "d"),
    ] {
        let scene = Scene::repository("echo 1 > f; mkdir d; echo 1 > d/f");
        scene.command(&format!("echo 1 > harmless; {by_run}"));
        scene.sh(by_user);
        let before = scene.tree();
        assert_eq!(scene.rope.plan_rewind(0).unwrap().conflicts, [path], "{by_run}, then {by_user}");
        let problem = scene.rewind(0).unwrap_err();
        assert!(problem.code == Code::Conflict && problem.message.ends_with(path), "{problem}");
        assert_eq!(scene.tree(), before);
    }
}

#[test]
fn other_peoples_lines_modes_and_files_survive() {
    let scene = Scene::repository(r"printf 'a\r\nb\r\nc\r\nd' > f; mkdir d; echo 1 > d/f");
    scene.command(r"printf 'A\r\nb\r\nc\r\nd' > f; mkdir new; echo 1 > new/f; rm d/f");
    scene.sh(r"printf 'A\r\nb\r\nc\r\nD' > f; chmod +x f; echo note > new/note; rmdir d");
    let before = scene.tree();
    scene.rewind(0).unwrap();
    assert_eq!(scene.sh("test -x f; cat f; ls new; cat d/f"), "a\r\nb\r\nc\r\nDnote\n1");
    scene.rewind(1).unwrap();
    assert_eq!(scene.tree(), before);
}

#[test]
fn a_link_that_the_run_made_is_replaced_and_not_written_through() {
    let scene = Scene::repository("mkdir d ../elsewhere; echo 1 > d/f; echo 1 > f; echo theirs > ../elsewhere/f");
    let before = scene.tree();
    scene.command("rm -r d f; ln -s ../elsewhere d; ln -s ../elsewhere/f f");
    scene.rewind(0).unwrap();
    assert_eq!(scene.tree(), before);
    assert_eq!(scene.sh("cat ../elsewhere/*"), "theirs");
}

#[test]
fn folders_that_the_run_locked_are_opened_again() {
    let scene = Scene::repository("mkdir d e; echo 1 | tee d/f e/f");
    let before = scene.tree();
    scene.command("echo 2 > d/f; mkdir new; echo 1 > new/f; chmod 555 d new; chmod 0 e");
    scene.rewind(0).unwrap();
    assert_eq!(scene.tree(), before);
}

#[test]
fn changing_what_is_ignored_neither_creates_nor_deletes_files() {
    let scene = Scene::repository(
        "mkdir seen hidden; echo 1 > seen/f; echo hidden > .gitignore; echo 1 > hidden/f; echo 1 > seen/g",
    );
    scene.sh("git rm -rq --cached seen");
    let before = scene.tree();
    scene.command("echo 2 > seen/f; mkdir built; echo 1 > built/f");
    assert_eq!(scene.command("printf 'seen\nbuilt\n' > .gitignore").files, [".gitignore"]);
    scene.rewind(0).unwrap();
    assert_eq!(scene.tree(), before);
}

#[test]
fn a_rewind_that_died_halfway_can_be_undone_or_repeated() {
    for (to, expected) in [(1, "new new"), (0, "old old")] {
        let scene = Scene::repository("echo old > f; echo old > g");
        scene.command("echo new > f; echo new > g");
        let done = scene.rope.net_changes(&scene.rope.history().unwrap(), Span::Run).unwrap();
        let changes = done.into_iter().map(|it| PathChange { before: it.after, after: it.before, ..it }).collect();
        let intent = Intent { run: run("a"), step: scene.next_step(), changes };
        scene.rope.workspace.lock().unwrap().announce(&intent).unwrap();
        scene.sh(&format!("echo old > f; echo ol > {}", draft_name(1)));

        scene.rope_of("a").rewind(to, scene.next_step()).unwrap();
        assert_eq!(scene.sh("cat f g | xargs; ls -A | xargs"), format!("{expected}\n.git f g"));
    }
}

#[test]
fn a_rewind_is_not_put_down_to_a_background_command() {
    let scene = Scene::repository("");
    scene.command("echo 1 > f");
    let other = scene.rope_of("b");
    other.begin(1, None).unwrap();
    scene.rewind(0).unwrap();
    assert_eq!(other.end(1).unwrap().files, NOTHING);
}

#[test]
fn a_rewind_is_not_put_down_to_a_later_step() {
    let scene = Scene::repository("mkdir d; cd d; seq 40 | split -l 1");
    let before = scene.tree();
    scene.command("rm d/xab; sed -i s/$/0/ d/*; mkdir -p e/f; cp d/* e/f");
    scene.rewind(0).unwrap();
    assert_eq!(scene.tree(), before);
    assert_eq!(scene.edit("d/xaa", "true").files, NOTHING);
    assert_eq!(scene.command("true").files, NOTHING);
}

#[test]
fn a_run_without_checkpoints_has_nothing_to_rewind() {
    let scene = Scene::repository("");
    assert_eq!(scene.rope.diff(Span::Run).unwrap().files, []);
    assert_eq!(scene.rewind(0).unwrap_err().code, Code::NotFound);
}

#[test]
fn one_hunk_is_reverted_and_that_can_be_undone() {
    let scene = Scene::repository("seq 30 > f");
    scene.command("(echo top; seq 30; echo bottom) > f");
    scene.sh("(echo top; seq 15; echo mine; seq 16 30; echo bottom) > f");
    let words = || scene.sh("grep '[a-z]' f | xargs");
    assert_eq!(scene.rope.revert("f", Portion::Hunk(2), scene.next_step()).unwrap_err().code, Code::NotFound);
    scene.rope.revert("f", Portion::Hunk(1), scene.next_step()).unwrap();
    assert_eq!(words(), "top mine");
    assert_eq!(scene.rope.hunks(Span::Run, "f").unwrap().len(), 1);
    scene.rewind(1).unwrap();
    assert_eq!(words(), "top mine bottom");
    assert_eq!(scene.rope.revert("f", Portion::Step(3), scene.next_step()).unwrap_err().code, Code::Conflict);
}

#[test]
fn reverting_a_file_takes_back_its_rename_or_its_creation() {
    let scene = Scene::repository("seq 30 > f");
    scene.command("mv f g; echo 1 > new; echo 2 > stays");
    scene.rope.revert("g", Portion::File, scene.next_step()).unwrap();
    assert_eq!(scene.rope.revert("\"stays\".txt", Portion::File, scene.next_step()).unwrap_err().code, Code::NotFound);
    scene.rope.revert("new", Portion::Hunk(0), scene.next_step()).unwrap();
    assert_eq!(scene.sh("git status --short"), "?? stays");
}
