//! Which step a change is put down to.

use belay_model::Portion;

use super::super::open_step::OpenStep;
use super::*;

#[test]
fn other_peoples_work_between_steps_is_not_the_runs() {
    let scene = Scene::repository("seq 20 > f");
    let other = scene.rope_of("b");
    scene.edit("f", "seq 21 > f");
    other.begin(1, Some(&scene.root.join("by-b"))).unwrap();
    scene.sh("echo b > by-b; echo note > note; (echo mine; seq 21) > f");
    assert_eq!(other.end(1).unwrap().files, ["by-b"]);
    assert_eq!(scene.command("echo 22 >> f"), StepChanges { files: vec!["f".into()], ..StepChanges::default() });

    assert_eq!(scene.rope.files_changed().unwrap(), ["f"]);
    assert!(!scene.patch(Span::Run).contains("mine"));
    scene.rewind(0).unwrap();
    assert_eq!(scene.sh("cat by-b note; head -1 f; tail -1 f"), "b\nnote\nmine\n20");
    assert_eq!(other.files_changed().unwrap(), ["by-b"]);
}

#[test]
fn an_edit_claims_its_own_file_and_a_background_command_the_rest() {
    let scene = Scene::repository("");
    let background = scene.next_step();
    scene.rope.begin(background, None).unwrap();
    let edit = scene.edit("new/deep/f", "mkdir -p new/deep; echo 1 > new/deep/f; echo 1 > new/log");
    assert_eq!((edit.files, edit.overlapped), (vec!["new/deep/f".to_owned()], false));
    assert_eq!(scene.rope.end(background).unwrap().files, ["new/log"]);
}

#[test]
fn commands_that_are_open_together_say_so() {
    let scene = Scene::repository("");
    let background = scene.next_step();
    scene.rope.begin(background, None).unwrap();
    scene.sh("echo 1 > early");
    assert_eq!(
        scene.command("echo 1 > either"),
        StepChanges { files: vec!["either".into()], overlapped: true, skipped: vec![] }
    );
    let first = scene.rope.end(background).unwrap();
    assert_eq!((first.files, first.overlapped), (vec!["early".to_owned()], true));
}

#[test]
fn a_rewind_leaves_what_another_run_may_have_done() {
    let scene = Scene::repository("");
    let other = scene.rope_of("b");
    scene.command("echo 1 > surely-a");
    other.begin(1, None).unwrap();
    assert!(scene.command("echo 1 > either").overlapped);
    assert!(other.end(1).unwrap().overlapped);

    assert_eq!(paths(&scene.rewind(0).unwrap().cannot_restore), ["either"]);
    assert_eq!(scene.sh("ls"), "either");
    scene.rope.revert("either", Portion::File, scene.next_step()).unwrap();
    assert_eq!(scene.sh("ls"), "");
}

#[test]
fn a_step_whose_process_died_is_ended_by_another() {
    let scene = Scene::repository("");
    scene.rope.begin(1, None).unwrap();
    let store = &scene.rope.workspace.store;
    let owner = scene.sh("echo 1 > half-done; echo $$").parse().unwrap();
    OpenStep { owner, ..OpenStep::all(store).unwrap().remove(0) }.save(store).unwrap();

    let other = scene.rope_of("b");
    other.begin(1, None).unwrap();
    scene.sh("echo 1 > by-b");
    assert!(!other.end(1).unwrap().overlapped);

    let recovered = scene.rope_of("a");
    assert_eq!(
        recovered.end(1).unwrap(),
        StepChanges { files: vec!["half-done".into()], overlapped: true, skipped: vec![] }
    );
    assert_eq!(recovered.end(2).unwrap(), StepChanges::default());
}

#[test]
fn a_write_that_keeps_size_and_time_is_seen() {
    let scene = Scene::repository("mkdir d; echo 1 > d/f; touch -t 200101010000 d/f");
    let_stamps_settle();
    for digit in 2..6 {
        assert_eq!(scene.command(&format!("echo {digit} > d/f; touch -t 200101010000 d/f")).files, ["d/f"]);
    }
}

#[test]
fn an_edit_does_not_hide_its_neighbours_from_the_next_scan() {
    let scene = Scene::repository("mkdir d; echo 1 > d/f");
    scene.rope.begin(9, None).unwrap();
    scene.sh("echo 1 > d/neighbour");
    let_stamps_settle();
    scene.edit("d/f", "echo 2 > d/f");
    assert_eq!(scene.rope.end(9).unwrap().files, ["d/neighbour"]);
}

#[test]
fn an_edit_is_followed_through_links_and_into_ignored_folders() {
    let scene = Scene::repository(
        "echo 1 > real; ln -s real alias; printf 'out\nfresh\n' > .gitignore; mkdir out; echo 1 > out/f",
    );
    let before = scene.tree();
    assert_eq!(scene.edit("alias", "echo 2 > alias").files, ["real"]);
    assert_eq!(scene.edit("out/f", "echo SECRET > out/f").files, ["out/f"]);
    assert_eq!(scene.edit("fresh/f", "mkdir fresh; echo SECRET > fresh/f").files, ["fresh/f"]);
    assert_eq!(scene.edit("../outside", "echo 1 > ../outside").skipped[0].reason, "outside the workspace");
    assert_eq!(paths(&scene.edit(".git/description", "echo 1 > .git/description").skipped), [".git/description"]);
    assert!(!scene.patch(Span::Run).contains("SECRET"));
    assert_eq!(scene.rewind(0).unwrap().cannot_restore.len(), 2);
    assert_eq!(scene.tree(), before);
}

#[test]
fn torn_or_missing_files_in_the_store_invent_no_change() {
    let scene = Scene::repository("echo 1 > old");
    scene.command("echo 1 > first");
    scene.sh_in(
        &scene.rope.workspace.store.dir,
        r#"printf '\n{"step":2,"he' >> runs/a; printf '\377\0\0\0\0\0\0\0torn' >> snapshot"#,
    );
    assert_eq!(scene.command("echo 1 > second").files, ["second"]);
    assert_eq!(
        scene.step(None, || fs::remove_file(scene.rope.workspace.store.snapshot_file()).unwrap()).files,
        NOTHING
    );
    assert_eq!(scene.rope_of("a").files_changed().unwrap(), ["first", "second"]);
}

#[test]
fn a_snapshot_with_a_flipped_bit_is_not_believed() {
    let scene = Scene::folder("echo 1 > f");
    let_stamps_settle();
    scene.rope.mark().unwrap();
    let (file, blob) = (scene.rope.workspace.store.snapshot_file(), scene.sh("git hash-object f"));
    let mut bytes = fs::read(&file).unwrap();
    let at = memchr::memmem::find(&bytes, blob.as_bytes()).unwrap();
    bytes[at] ^= 1;
    fs::write(file, bytes).unwrap();

    let scene = scene.limited(Limits::default());
    scene.command("echo 2 > f");
    scene.rewind(0).unwrap();
    assert_eq!(scene.sh("cat f"), "1");
}

#[test]
fn runs_in_several_processes_keep_their_edits_apart() {
    let scene = Scene::repository("");
    std::thread::scope(|scope| {
        for name in ["p", "q", "r"] {
            let (rope, file) = (scene.rope_of(name), scene.root.join(name));
            scope.spawn(move || {
                for step in 1..=10 {
                    rope.begin(step, Some(&file)).unwrap();
                    fs::write(&file, step.to_string()).unwrap();
                    assert_eq!(
                        rope.end(step).unwrap(),
                        StepChanges { files: vec![name.into()], ..StepChanges::default() }
                    );
                }
            });
        }
    });
}
