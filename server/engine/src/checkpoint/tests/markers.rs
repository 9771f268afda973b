//! What the marker holds, and what making it leaves alone.

use super::*;

fn listed(scene: &Scene) -> String {
    scene.sh("git fsck --strict >&2; git ls-tree -r --full-tree --name-only refs/belay/a | xargs")
}

#[test]
fn the_marker_holds_tracked_and_untracked_files_and_disturbs_nothing() {
    let scene = Scene::repository(
        "echo 1 > kept; echo 1 > gone; echo 1 > forced.log; git add .; printf '*.log\n.env\nout/\n' > .gitignore",
    );
    scene.sh("echo 2 > kept; git stash -q; echo 3 > kept; git add kept; echo 4 > kept; rm gone; echo new > new");
    scene.sh("echo SECRET > .env; mkdir out; echo 1 > out/bin; echo 1 > out/tracked; git add -f out/tracked");
    scene.sh("echo mine >> .git/info/exclude; echo 1 > mine");
    let state = || (scene.sh("cksum .git/index .git/HEAD; git stash list; git branch -v"), scene.tree());
    let before = state();

    let marker = scene.rope.mark().unwrap();

    assert_eq!(state(), before);
    assert_eq!(listed(&scene), ".gitignore forced.log kept new out/tracked");
    assert_eq!(scene.sh("git show refs/belay/a:kept"), "4");
    assert_eq!(
        scene.sh("git rev-parse refs/belay/a refs/belay/a^"),
        format!("{}\n{}", marker.commit, scene.sh("git rev-parse HEAD"))
    );
    scene.sh("! git cat-file -e $(git hash-object .env)");
    scene.command("echo 5 > kept");
    assert_eq!(scene.rope_of("a").mark().unwrap(), marker);
}

#[test]
fn a_relative_excludes_file_starts_at_the_top_of_the_repository() {
    let scene = Scene::repository("mkdir d; echo 1 > d/f; echo secret > mine; git config core.excludesFile mine");
    let scene = scene.opened_at("d");
    scene.sh("echo SECRET > secret; rm -f ../.git/info/exclude; mkdir -p ../.git/info; mkfifo ../.git/info/exclude");
    let home = crate::checkpoint::Home { path: "/nowhere".into(), config: "/nowhere".into() };
    scene.checkpoints().with_home(home).rope(&run("a"), &scene.root).unwrap().mark().unwrap();
    scene.sh("rm ../.git/info/exclude");
    assert_eq!(listed(&scene), "d/f mine");
}

#[test]
fn every_kind_of_workspace_can_be_marked_and_rewound() {
    let conflicted = "git checkout -qb side; echo 2 > f; git commit -qam 2; git checkout -q main; echo 3 > f; git commit -qam 3; ! git merge side";
    let after = |scene: Scene, script| (scene.sh(script), scene).1;
    let scenes = [
        (Scene::folder("git init -q; echo 1 > f"), Some("f")),
        (Scene::folder("git init -q --object-format=sha256; echo 1 > f; git add f; git commit -qm 1"), Some("f")),
        (Scene::repository("mkdir -p a/b; echo 1 > a/b/f; echo 1 > top").opened_at("a/b"), Some("a/b/f top")),
        (after(Scene::repository("echo 1 > f"), "git worktree add -q ../linked").opened_at("../linked"), Some("f")),
        (after(Scene::repository("echo 1 > f"), conflicted), Some("f")),
        (Scene::repository("echo scratch > .gitignore; mkdir scratch; echo 1 > scratch/f").opened_at("scratch"), None),
        (Scene::folder("echo 1 > f"), None),
    ];
    for (scene, in_marker) in scenes {
        let before = scene.tree();
        assert_eq!(scene.command("echo changed > f; echo new > g").files, ["f", "g"]);
        assert!(scene.patch(Span::Run).contains("+changed"));
        if let Some(files) = in_marker {
            assert_eq!(listed(&scene), files);
        }
        scene.rewind(0).unwrap();
        assert_eq!(scene.tree(), before);
    }
}

#[test]
fn git_config_and_attributes_neither_run_nor_change_bytes() {
    let scene = Scene::repository(r"printf 'a\r\nb\r\n' > f; echo '* text=auto filter=spy diff=spy' > .gitattributes");
    scene.sh(r#"printf '#!/bin/sh\ntouch "$HOME/ran" ../ran\n' > ../spy; chmod +x ../spy; cp ../spy .git/hooks/reference-transaction
        for key in filter.spy.clean filter.spy.smudge diff.spy.textconv core.fsmonitor; do git config $key "$PWD/../spy"; done
        git config core.autocrlf true; git config core.fileMode false; git config core.logAllRefUpdates always"#);
    let before = scene.tree();
    scene.command(r"printf 'a\nb\n' > f; chmod +x f");
    assert!(scene.patch(Span::Run).contains("new mode 100755"));
    scene.rewind(0).unwrap();
    assert_eq!(scene.tree(), before);
    assert!(!scene.scratch.path().join("ran").exists());
}

#[test]
fn a_rewind_survives_the_loss_of_all_history_but_the_marker() {
    let scene = Scene::repository("echo only here > f");
    let_stamps_settle();
    let before = scene.tree();
    scene.command("git checkout -q --orphan fresh; git rm -q --cached f; git branch -qD main; git reflog expire --expire=now --all; git gc -q --prune=now");
    scene.command("rm f; git gc -q --prune=now");
    assert!(scene.rewind(0).unwrap().head_moved);
    assert_eq!(scene.tree(), before);
}

#[test]
fn a_later_marker_reads_again_what_git_has_collected() {
    let scene = Scene::folder("git init -q; echo staged once > f; git add f");
    let_stamps_settle();
    scene.rope.mark().unwrap();
    scene.checkpoints().forget(&run("a"), &scene.root).unwrap();
    scene.sh("git rm -q --cached f; git gc -q --prune=now; ! git cat-file -e $(git hash-object f)");
    scene.rope_of("b").mark().unwrap();
    assert_eq!(scene.sh("git show refs/belay/b:f"), "staged once");
}

#[test]
fn content_that_went_with_the_repository_is_reported() {
    let scene = Scene::repository("echo 1 > f");
    let_stamps_settle();
    assert_eq!(paths(&scene.command("rm -rf .git f").skipped), ["f"]);
    assert_eq!(paths(&scene.rewind(0).unwrap().cannot_restore), ["f"]);
}

#[test]
fn a_submodule_is_a_link_and_a_nested_repository_is_a_folder() {
    let scene = Scene::repository("git init -q module; (cd module; echo 1 > f; git add f; git commit -qm 1)");
    scene.sh("git init -q nested; echo 1 > nested/f");
    assert_eq!(scene.command("echo 2 > module/f; echo 2 > nested/f").files, ["nested/f"]);
    assert_eq!(listed(&scene), "module nested/f");
    assert_eq!(paths(&scene.rewind(0).unwrap().cannot_restore), ["module", "nested/.git"]);
}

#[test]
fn the_sandboxs_placeholders_are_never_recorded() {
    let scene = Scene::repository("echo 1 > f");
    let appear =
        "mkdir -p .claude; for f in .bashrc .mcp.json HEAD .claude/settings.json; do : > $f; chmod 444 $f; done";
    scene.sh(appear);
    scene.rope.mark().unwrap();
    assert_eq!(listed(&scene), "f");
    assert_eq!(scene.command("rm -f .bashrc .mcp.json HEAD .claude/*").files, NOTHING);
    assert_eq!(scene.command(&format!("{appear}; : > .gitkeep")).files, [".gitkeep"]);
    assert_eq!(scene.command("chmod 644 .mcp.json; echo {} > .mcp.json").files, [".mcp.json"]);
}
