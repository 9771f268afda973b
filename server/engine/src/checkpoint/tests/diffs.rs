//! Diffs, hunks, patches and blame.

use belay_model::{Change, Code, Content, Portion, Side};

use super::*;

#[test]
fn a_diff_has_renames_modes_binaries_and_counts() {
    let scene = Scene::repository(
        "seq 30 > moved; seq 100 130 > reworked; seq 3 > text; echo x > tool; echo y > gone; echo .env > .gitignore",
    );
    scene.command(
        r"mv moved there; mv reworked 'and more'; echo 1 >> 'and more'; seq 2 5 > text; chmod +x tool; rm gone
        printf 'a\0b' > image; echo SECRET > .env",
    );
    let diff = scene.rope.diff(Span::Run).unwrap();
    let rows: Vec<_> = diff
        .files
        .iter()
        .map(|it| (&*it.path, it.old_path.as_deref(), it.change, it.content, it.added, it.removed))
        .collect();
    assert_eq!(
        rows,
        [
            (".env", None, Change::Added, Content::Private, 0, 0),
            ("and more", Some("reworked"), Change::Renamed, Content::Text, 1, 0),
            ("gone", None, Change::Deleted, Content::Text, 0, 1),
            ("image", None, Change::Added, Content::Binary, 0, 0),
            ("text", None, Change::Modified, Content::Text, 2, 1),
            ("there", Some("moved"), Change::Renamed, Content::Text, 0, 0),
            ("tool", None, Change::Modified, Content::Text, 0, 0),
        ]
    );
    assert_eq!(
        (diff.files[6].old_mode.as_deref(), diff.files[6].new_mode.as_deref()),
        (Some("100644"), Some("100755"))
    );
    assert_eq!(scene.rope.hunks(Span::Run, "and more").unwrap()[0].old_start, 29);
    assert_eq!(scene.rope.hunks(Span::Run, "nowhere").unwrap_err().code, Code::NotFound);
}

#[test]
fn a_patch_reads_like_gits_own() {
    let scene = Scene::repository("mkdir sub; seq 40 > sub/f; printf end > 'sub/no newline'").opened_at("sub");
    scene.command("seq 40 | sed -e 1d -e 's/^8$/eight/' -e 's/^16$/x/' -e '$d' > f; echo end > 'no newline'");
    assert_eq!(scene.patch(Span::Run).trim_end(), scene.sh("git diff --full-index"));
}

#[test]
fn a_span_shows_only_its_steps() {
    let scene = Scene::repository("echo 0 > f");
    (1..=3).for_each(|number| drop(scene.edit("f", &format!("echo {number} > f"))));
    let lines = |span| {
        let hunk = scene.rope.hunks(span, "f").unwrap().remove(0);
        hunk.lines.into_iter().map(|line| (line.side, line.text)).collect::<Vec<_>>()
    };
    let change = |old: &str, new: &str| vec![(Side::Old, old.to_owned()), (Side::New, new.to_owned())];
    assert_eq!(lines(Span::step(2)), change("1", "2"));
    assert_eq!(lines(Span::Steps { first: 2, last: 3 }), change("1", "3"));
    assert_eq!(lines(Span::Run), change("0", "3"));
}

#[test]
fn a_private_file_is_restored_but_never_shown() {
    let scene = Scene::repository("echo .env > .gitignore; echo SECRET=1 > .env; chmod 600 .env");
    let before = scene.tree();
    scene.command("rm .gitignore");
    scene.command("echo SECRET=2 > .env");
    assert!(!scene.patch(Span::Run).contains("SECRET"));
    assert_eq!(scene.rope.hunks(Span::Run, ".env").unwrap(), []);
    assert_eq!(scene.rope.blame(".env").unwrap_err().code, Code::Invalid);
    scene.command("git clean -qfdx");
    scene.rewind(0).unwrap();
    assert_eq!(scene.tree(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_quoted_and_can_be_asked_for() {
    let scene = Scene::repository("");
    let shown = scene.command(r"echo 1 > $(printf 'caf\351')").files.remove(0);
    assert_eq!(shown, r#""caf\351""#);
    assert_eq!(scene.rope.hunks(Span::Run, &shown).unwrap().len(), 1);
    scene.rope.revert(&shown, Portion::File, scene.next_step()).unwrap();
    assert_eq!(scene.sh("ls"), "");
}

#[test]
fn the_diff_outlives_the_workspace() {
    let scene = Scene::repository("echo old > f");
    let_stamps_settle();
    scene.command("echo new > f");
    fs::remove_dir_all(&scene.root).unwrap();
    assert!(String::from_utf8(scene.rope_of("a").patch(Span::Run).unwrap()).unwrap().ends_with("-old\n+new\n"));
    assert_eq!(scene.rewind(0).unwrap_err().code, Code::NotFound);
}

#[test]
fn blame_follows_renames_and_rewinds_and_spares_other_people() {
    let scene = Scene::repository("echo old > f");
    scene.edit("f", "echo one >> f");
    scene.sh("echo mine >> f");
    scene.command("mv f g; echo two >> g");
    scene.command("echo three > g");
    scene.rewind(2).unwrap();
    let blame = scene.rope.blame("g").unwrap();
    let lines: Vec<_> = blame.iter().map(|line| (line.line, &*line.text, line.step)).collect();
    assert_eq!(lines, [(1, "old", None), (2, "one", Some(1)), (3, "mine", None), (4, "two", Some(2))]);
}
