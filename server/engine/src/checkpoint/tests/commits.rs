//! Committing chosen files.

use belay_model::Code;

use super::*;

fn commit(scene: &Scene, paths: &[&str], message: &str) -> Result<String> {
    let paths: Vec<String> = paths.iter().map(ToString::to_string).collect();
    super::super::commit(&scene.root, &paths, message, &scene.env())
}

#[test]
fn only_the_chosen_files_are_committed() {
    let scene =
        Scene::repository("mkdir sub; cd sub; echo 1 | tee changed gone removed staged; echo .env > .gitignore")
            .opened_at("sub");
    scene.sh("echo 2 | tee changed staged '*' other .env; rm gone; git rm -q removed; git add staged");
    let id = commit(&scene, &["changed", "gone", "removed", "*", ".env", "never-there"], "-m is no option").unwrap();
    assert_eq!(scene.sh("git log -1 --format='%H %s'"), format!("{id} -m is no option"));
    assert_eq!(scene.sh("git show --name-only --no-renames --format="), "sub/*\nsub/changed\nsub/gone\nsub/removed");
    assert_eq!(scene.sh("git status --short"), "M  staged\n?? other");
}

#[test]
fn the_first_commit_can_be_made() {
    let scene = Scene::folder("git init -q; echo 1 > f; echo 1 > g");
    commit(&scene, &["f"], "Start").unwrap();
    assert_eq!(scene.sh("git status --short"), "?? g");
}

#[test]
fn a_refused_commit_leaves_the_index_as_it_was() {
    let scene = Scene::repository("echo 1 > f");
    scene.sh(r"echo 2 | tee f new; cd .git/hooks; printf '#!/bin/sh\necho lint says no; exit 1' > pre-commit; chmod +x pre-commit");
    assert!(commit(&scene, &["f", "new"], "Try").unwrap_err().message.contains("lint says no"));
    assert_eq!(commit(&scene, &["f"], " ").unwrap_err().code, Code::Invalid);
    assert_eq!(commit(&scene, &[], "Nothing").unwrap_err().code, Code::Conflict);
    assert_eq!(scene.sh("git status --short"), " M f\n?? new");
}
