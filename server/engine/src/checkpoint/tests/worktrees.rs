//! A run's own worktree, from creation to removal.

use belay_model::Code;

use super::super::Worktree;
use super::*;

fn create(scene: &Scene, branch: &str) -> Result<Worktree> {
    Worktree::create(&scene.root, &scene.scratch.path().join("trees/one"), branch, &scene.env())
}

#[test]
fn work_goes_out_to_a_worktree_and_comes_back() {
    let scene = Scene::repository(
        r"mkdir sub; echo 1 | tee sub/f sub/gone; echo .env > .gitignore; printf '.env\nlocal\n' > .worktreeinclude",
    );
    let scene = scene.opened_at("sub");
    scene.sh("echo SECRET | tee .env local");
    let (worktree, env) = (create(&scene, "belay/one").unwrap(), scene.env());
    worktree.set_up("test -f .env && test -f local", &env).unwrap();
    assert!(worktree.set_up("echo broken; false", &env).unwrap_err().message.ends_with("broken"));
    scene.sh_in(&worktree.cwd, "echo 2 | tee f new; rm gone; : > .bashrc; chmod 444 .bashrc");
    scene.sh("echo 1 > meanwhile; git add meanwhile; git commit -qm meanwhile; echo 2 > meanwhile");
    assert_eq!(worktree.remove(false, &env).unwrap_err().code, Code::Conflict);

    let merged = worktree.merge("Do the work", &env).unwrap();
    assert_eq!(merged.files, ["sub/f", "sub/gone", "sub/new"]);
    assert_eq!(scene.sh("git rev-parse HEAD; cat f meanwhile"), format!("{}\n2\n2", merged.commit));
    assert_eq!(worktree.merge("Again", &env).unwrap().files, NOTHING);
    worktree.remove(false, &env).unwrap();
    assert!(!worktree.path.exists());
    assert_eq!(scene.sh("git branch"), "* main");
}

#[test]
fn a_conflict_leaves_both_sides_intact() {
    for by_user in ["echo user > f", "echo user > f; git commit -qam user"] {
        let scene = Scene::repository("echo 1 > f");
        let (worktree, env) = (create(&scene, "side").unwrap(), scene.env());
        scene.sh_in(&worktree.cwd, "echo agent | tee f g");
        scene.sh(by_user);
        let state = || (scene.sh("git status; git rev-parse HEAD"), scene.tree(), tree(&worktree.path));
        let before = state();

        let problem = worktree.merge("Do the work", &env).unwrap_err();
        assert!(problem.code == Code::Conflict && problem.message.ends_with(" in f"), "{problem}");
        assert_eq!(worktree.remove(false, &env).unwrap_err().code, Code::Conflict);
        assert_eq!(state(), before);
        worktree.remove(true, &env).unwrap();
        worktree.remove(false, &env).unwrap();
        assert_eq!(scene.sh("git branch"), "* main");
    }
}

#[test]
fn bad_requests_create_nothing() {
    for (scene, branch) in [
        (Scene::folder(""), "side"),
        (Scene::folder("git init -q"), "side"),
        (Scene::repository(""), "--force"),
        (Scene::repository(""), "two words"),
        (Scene::repository(""), "main"),
    ] {
        assert!(create(&scene, branch).is_err(), "{branch}");
        assert!(!scene.scratch.path().join("trees").exists());
    }
}
