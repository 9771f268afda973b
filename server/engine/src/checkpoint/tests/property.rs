//! Random file operations: a rewind to any step gives exactly that step's tree, and the patches rebuild it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

/// Few names, so that operations collide. Not every file system takes one that is not UTF-8.
const NAMES: [&[u8]; 6] =
    [b"a", b"b", b"a.b", b"with space", b"\"q\"\n", if cfg!(target_os = "linux") { b"caf\xe9" } else { b"cafe" }];
const LINES: [&[u8]; 8] = [b"one\n", b"two\n", b"three\n", b"\n", b"dos\r\n", b"no end", b"-- \xff\n", b"four\n"];

#[derive(Clone, Debug)]
enum Operation {
    Write(PathBuf, Vec<u8>),
    Append(Index, Vec<u8>),
    Link(PathBuf, PathBuf),
    MakeFolder(PathBuf),
    Remove(Index),
    Move(Index, PathBuf),
    SetMode(Index, u32),
}

#[derive(Clone, Debug)]
enum Step {
    Command(Vec<Operation>),
    Edit(PathBuf, Vec<u8>),
    Rewind(Index),
}

fn path() -> impl Strategy<Value = PathBuf> {
    prop::collection::vec(select(&NAMES[..]), 1..=3)
        .prop_map(|names| names.into_iter().map(OsStr::from_bytes).collect())
}

fn content() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        4 => prop::collection::vec(select(&LINES[..]), 0..25).prop_map(|lines| lines.concat()),
        1 => prop::collection::vec(any::<u8>(), 0..200).prop_map(|bytes| [&[0], &bytes[..]].concat()),
    ]
}

fn operations() -> impl Strategy<Value = Vec<Operation>> {
    let operation = prop_oneof![
        3 => (path(), content()).prop_map(|(path, bytes)| Operation::Write(path, bytes)),
        2 => (any::<Index>(), content()).prop_map(|(which, bytes)| Operation::Append(which, bytes)),
        1 => (path(), path()).prop_map(|(path, target)| Operation::Link(path, target)),
        1 => path().prop_map(Operation::MakeFolder),
        1 => any::<Index>().prop_map(Operation::Remove),
        2 => (any::<Index>(), path()).prop_map(|(which, path)| Operation::Move(which, path)),
        1 => (any::<Index>(), select(&[0o600, 0o644, 0o755, 0o750][..])).prop_map(|(which, mode)| Operation::SetMode(which, mode)),
    ];
    prop::collection::vec(operation, 1..6)
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => operations().prop_map(Step::Command),
        2 => (path(), content()).prop_map(|(path, bytes)| Step::Edit(path, bytes)),
        1 => any::<Index>().prop_map(Step::Rewind),
    ]
}

fn remove(path: &Path) {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).unwrap(),
        Ok(_) => fs::remove_file(path).unwrap(),
        Err(_) => {}
    }
}

/// Frees `path`, and makes real folders lead to it.
fn clear_way(root: &Path, path: &Path) -> PathBuf {
    let mut at = root.to_owned();
    for name in path.parent().unwrap() {
        at.push(name);
        if at.is_symlink() || !at.is_dir() {
            remove(&at);
            fs::create_dir(&at).unwrap();
        }
    }
    remove(&root.join(path));
    root.join(path)
}

fn apply(root: &Path, operation: &Operation) {
    let existing: Vec<PathBuf> = tree(root).into_keys().map(|path| root.join(path)).collect();
    match operation {
        Operation::Write(path, bytes) => fs::write(clear_way(root, path), bytes).unwrap(),
        Operation::Link(path, target) => symlink(target, clear_way(root, path)).unwrap(),
        Operation::MakeFolder(path) => fs::create_dir(clear_way(root, path)).unwrap(),
        _ if existing.is_empty() => {}
        Operation::Remove(which) => remove(which.get::<PathBuf>(&existing)),
        Operation::Move(which, path) => {
            let aside = root.with_file_name("aside");
            fs::rename(which.get(&existing), &aside).unwrap();
            fs::rename(aside, clear_way(root, path)).unwrap();
        }
        Operation::Append(which, bytes) => {
            let path = which.get(&existing);
            if path.is_file() && !path.is_symlink() {
                fs::write(path, [&fs::read(path).unwrap()[..], bytes].concat()).unwrap();
            }
        }
        Operation::SetMode(which, mode) => {
            let path = which.get(&existing);
            if !path.is_symlink() {
                fs::set_permissions(path, fs::Permissions::from_mode(mode | if path.is_dir() { 0o700 } else { 0 }))
                    .unwrap();
            }
        }
    }
}

/// An edit tool writes a file. It cannot turn a file into a folder on the way, so it then does nothing.
fn edit(root: &Path, path: &Path, bytes: &[u8]) {
    let target = super::super::path::resolve(&root.join(path));
    if !target.is_symlink() && fs::create_dir_all(target.parent().unwrap()).is_ok() && !target.is_dir() {
        fs::write(target, bytes).unwrap();
    }
}

/// What a patch can express: no folders, and one bit of the mode.
fn as_git_sees(tree: &Tree) -> Tree {
    let files = tree.iter().filter(|(_, (mode, _))| mode & 0o170_000 != 0o040_000);
    files.map(|(path, (mode, bytes))| (path.clone(), (mode & 0o170_100, bytes.clone()))).collect()
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn a_rewind_to_each_step_gives_that_steps_tree(
        in_repository: bool,
        start in operations(),
        steps in prop::collection::vec(step(), 1..8),
        order in Just(Vec::from_iter(0..8)).prop_shuffle(),
    ) {
        let with_private_files = r"git init -q; printf 'a.b\n!a.b/\n' > .git/info/exclude";
        let scene = Scene::folder(if in_repository { with_private_files } else { "" });
        start.iter().for_each(|operation| apply(&scene.root, operation));
        scene.rope.mark().unwrap();
        let mut trees = vec![scene.tree()];
        for step in &steps {
            match step {
                Step::Command(list) => drop(scene.step(None, || list.iter().for_each(|it| apply(&scene.root, it)))),
                Step::Edit(path, bytes) => drop(scene.step(Some(&scene.root.join(path)), || edit(&scene.root, path, bytes))),
                Step::Rewind(to) => drop(scene.rewind(to.index(trees.len()) as StepNumber).unwrap()),
            }
            trees.push(scene.tree());
        }
        for to in order.into_iter().filter(|to| *to < trees.len()) {
            scene.rope_of("a").rewind(to as StepNumber, scene.next_step()).unwrap();
            prop_assert_eq!(&scene.tree(), &trees[to], "after a rewind to {}", to);
        }
    }

    #[test]
    fn git_applies_the_patch(start in operations(), more in operations(), step in operations()) {
        let scene = Scene::folder("");
        for operation in start.into_iter().chain(more) {
            // Git cannot put a folder in the place of a link that loops, whoever wrote the patch.
            match operation {
                Operation::Link(path, target) => apply(&scene.root, &Operation::Link(path, Path::new("x").join(target))),
                other => apply(&scene.root, &other),
            }
        }
        scene.step(None, || step.iter().for_each(|operation| apply(&scene.root, operation)));
        let (expected, patch) = (as_git_sees(&scene.tree()), scene.rope.patch(Span::Run).unwrap());
        scene.rewind(0).unwrap();
        fs::write(scene.scratch.path().join("patch"), &patch).unwrap();
        // Git has no empty folders, and trips over one where it wants a file.
        scene.sh("find . -mindepth 1 -type d -empty -delete; test ! -s ../patch || git apply ../patch");
        prop_assert_eq!(as_git_sees(&scene.tree()), expected);
    }
}
