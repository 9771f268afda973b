//! Forgetting runs and freeing the disk.

use super::*;

#[test]
fn pruning_forgets_old_runs_and_keeps_what_live_ones_need() {
    for scene in [Scene::repository("echo 1 > f"), Scene::folder("mkdir d; echo 1 > d/f")] {
        let old = scene.rope_of("old");
        for (step, script) in [(1, "seq 9999 > big"), (2, "rm big")] {
            old.begin(step, None).unwrap();
            scene.sh(script);
            old.end(step).unwrap();
        }
        let before = scene.tree();
        scene.command("rm -r *");
        assert_eq!(scene.checkpoints().prune(&[]).unwrap().runs, []);

        let scene = scene.limited(Limits { keep_days: 0, ..Limits::default() });
        let stats = scene.checkpoints().prune(&[run("a")]).unwrap();
        assert_eq!(stats.runs, [run("old")]);
        assert!(stats.bytes_freed > 10_000, "{stats:?}");
        assert_eq!(scene.checkpoints().prune(&[run("a")]).unwrap(), Default::default());
        scene.rewind(0).unwrap();
        assert_eq!(scene.tree(), before);
    }
}

#[test]
fn the_last_run_takes_its_ref_and_the_whole_store_with_it() {
    let scene = Scene::repository("echo 1 > f").limited(Limits { keep_days: 0, ..Limits::default() });
    scene.command("echo 2 > f; git pack-refs --all");
    assert_eq!(scene.checkpoints().prune(&[]).unwrap().runs, [run("a")]);
    assert_eq!(scene.sh("git for-each-ref refs/belay; ls ../data/checkpoints"), "");

    // A follow-up starts over, although this rope still has the old snapshot in memory.
    scene.command("echo 3 > f");
    scene.rewind(0).unwrap();
    assert_eq!(scene.sh("cat f"), "2");
}
