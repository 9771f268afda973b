use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use super::Hidden;

const KEY: &str = "-----BEGIN-----\nthe key's second line\n}";

fn hiding(variables: &[(&str, &str)]) -> Hidden {
    let mut hidden = Hidden::default();
    hidden.add(&Vec::from_iter(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())))).unwrap();
    hidden
}

#[test]
fn a_value_is_hidden_in_json_in_plain_text_and_line_by_line() {
    let hidden = hiding(&[("PASS", r#"pa"ss\1"#), ("PEM", KEY), ("CI", "true"), ("SHELL_PATH", "/usr/bin/../bin")]);
    assert_eq!(hidden.shown(r#"{pa\"ss\\1} pa"ss\1"#), "{[redacted:PASS]} [redacted:PASS]");
    assert_eq!(hidden.shown(&json!(KEY).to_string()), "\"[redacted:PEM]\"");
    assert_eq!(hidden.shown("2\tthe key's second line\n3\t}"), "2\t[redacted:PEM]\n3\t}");
    assert_eq!(hidden.shown("true /usr/bin/../bin"), "true /usr/bin/../bin");
}

#[test]
fn an_edit_gets_back_only_the_values_that_its_original_had() {
    let hidden = hiding(&[("A_KEY", "aaaaaa"), ("B_KEY", "bbbbbb"), ("PEM", KEY)]);
    let reveal = |original: &str, edit: &str| {
        let mut edit = json!({"command": edit});
        hidden.reveal(&mut edit, &json!({"command": original})).ok().map(|()| edit["command"].clone())
    };
    assert_eq!(reveal("x aaaaaa bbbbbb", "y [redacted:B_KEY] [redacted:A_KEY]"), Some(json!("y bbbbbb aaaaaa")));
    assert_eq!(reveal("x [redacted:A_KEY]", "y [redacted:A_KEY]"), Some(json!("y [redacted:A_KEY]")));
    assert_eq!(reveal("aaaaaa [redacted:A_KEY]", "y [redacted:A_KEY]"), None);

    let two_lines = "-----BEGIN----- the key's second line";
    assert_eq!(reveal(two_lines, "[redacted:PEM] [redacted:PEM]"), Some(json!(two_lines)));
    assert_eq!(reveal(two_lines, "y [redacted:PEM]"), None);
}

#[test]
fn traces_find_the_values_and_hold_none() {
    let traces = hiding(&[("PASS", r#"pa"ss\1"#), ("UNUSED_KEY", "never printed")]).traces();
    assert!(!json!(traces).to_string().contains("printed"));
    let mut hidden = Hidden::traced(&traces);
    hidden.learn(json!({"text": r#"é pa"ss\1"#}).to_string().as_bytes()).unwrap();
    assert_eq!(hidden.shown(r#"pa"ss\1 pa\"ss\\1 never printed"#), "[redacted:PASS] [redacted:PASS] never printed");
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn a_text_that_arrives_in_pieces_is_shown_as_the_whole_is(
        parts in vec(select(&["ababab", "ab", "é", "é-ababab-é", "-", " "][..]), 0..12),
        sizes in vec(1..6_usize, 60),
    ) {
        let hidden = hiding(&[("A_KEY", "ababab"), ("B_KEY", "é-ababab-é")]);
        let (text, mut pending, mut seen) = (parts.concat() + ".", String::new(), String::new());
        let mut characters = text.chars();
        for size in sizes.into_iter().chain([usize::MAX]) {
            pending.extend(characters.by_ref().take(size));
            seen += &hidden.release(&mut pending);
        }
        prop_assert_eq!(seen, hidden.shown(&text));
    }
}
