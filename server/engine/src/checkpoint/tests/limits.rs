//! What is too large to hold is skipped and listed.

use super::*;

fn grow(path: &Path, bytes: u64) {
    fs::File::options().create(true).append(true).open(path).unwrap().set_len(bytes).unwrap();
}

#[test]
fn a_huge_file_is_listed_once_and_left_alone() {
    let scene = Scene::repository("echo 1 > grows; echo '*.log' > .gitignore");
    let changes = scene.step(None, || {
        grow(&scene.root.join("huge"), 2 << 30);
        grow(&scene.root.join("grows"), 2 << 30);
        grow(&scene.root.join("ignored.log"), 2 << 20);
    });
    assert_eq!((changes.files.len(), paths(&changes.skipped)), (0, vec!["grows", "huge", "ignored.log"]));
    assert_eq!(scene.command("echo 1 > small").skipped, []);
    assert_eq!(scene.rope.diff(Span::Run).unwrap().skipped, changes.skipped);
    assert_eq!(scene.rope_of("b").mark().unwrap().skipped, changes.skipped);

    let plan = scene.rewind(0).unwrap();
    assert_eq!((plan.remove, plan.cannot_restore), (vec!["small".to_owned()], changes.skipped));
    scene.command("rm grows");
    assert_eq!(scene.rewind(0).unwrap().restore, ["grows"]);
}

#[test]
fn the_largest_newcomers_are_skipped_whole() {
    let scene = Scene::folder("mkdir src many heavy; echo 1 > src/f; cd many; touch $(seq 30)");
    let scene = scene.limited(Limits { max_files: 20, max_workspace_mb: 1, ..Limits::default() });
    grow(&scene.root.join("heavy/data"), 2 << 20);
    assert_eq!(paths(&scene.rope.mark().unwrap().skipped), ["heavy", "many"]);
    let changes = scene.command("echo 2 > src/f; echo 2 > many/1; mkdir src/more; cd src/more; touch $(seq 19)");
    assert_eq!((paths(&changes.skipped), &changes.files), (vec!["src/more"], &vec!["src/f".to_owned()]));

    let scene = scene.limited(Limits::default());
    assert_eq!(scene.rope_of("b").mark().unwrap().skipped, []);
}

#[test]
fn a_runaway_nest_of_folders_is_cut_off() {
    let scene = Scene::folder("");
    let changes = scene.step(None, || fs::create_dir_all(scene.root.join("d/".repeat(300))).unwrap());
    assert_eq!(paths(&changes.skipped), [["d"; 65].join("/")]);
}

#[test]
fn a_pattern_that_would_take_years_is_left_out() {
    let scene = Scene::folder(&format!("mkdir -p a/a/a/a; echo '{}*b\n**/a/**/.env' > .gitignore", "**/".repeat(60)));
    scene.command("echo SECRET > a/a/.env; echo 1 > a/a/a/a/f");
    let patch = scene.patch(Span::Run);
    assert!(patch.contains("+1") && !patch.contains("SECRET"));
}

#[test]
fn moving_a_folder_needs_no_more_room() {
    let scene = Scene::folder("mkdir d; cd d; touch $(seq 15)").limited(Limits { max_files: 20, ..Limits::default() });
    assert_eq!(scene.command("mv d e").files.len(), 30);
}

#[test]
fn the_home_folder_is_not_scanned_but_edits_in_it_are_held() {
    let mut scene = Scene::folder("echo 1 > f");
    let home = crate::checkpoint::Home { path: scene.root.clone(), config: scene.root.join(".config") };
    scene.rope = scene.checkpoints().with_home(home).rope(&run("a"), &scene.root).unwrap();
    assert_eq!(paths(&scene.rope.mark().unwrap().skipped), ["."]);
    assert_eq!(scene.command("echo 1 > unseen").files, NOTHING);
    assert_eq!(scene.edit("f", "echo 2 > f").files, ["f"]);
    assert_eq!(paths(&scene.rewind(0).unwrap().cannot_restore), ["."]);
    assert_eq!(scene.sh("cat f"), "1");
}

#[test]
fn the_data_folder_and_pipes_are_never_read() {
    let scene = Scene::folder("mkdir ../data; echo 1 > ../data/token").opened_at("..");
    let changes = scene.command("echo 2 > data/token; mkfifo pipe");
    assert_eq!((changes.files.len(), paths(&changes.skipped)), (0, vec!["pipe"]));
}

#[test]
fn a_misspelt_limit_is_refused() {
    assert_eq!(toml::from_str::<Limits>("keep_days = 3").unwrap(), Limits { keep_days: 3, ..Limits::default() });
    assert!(toml::from_str::<Limits>("keep_day = 3").is_err());
}
