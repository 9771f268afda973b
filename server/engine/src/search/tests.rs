//! The index never rules out a row that matches.

use proptest::prelude::*;

use super::{Query, index_terms};

/// What FTS5 makes of an expression: every quoted term is in the index, or starts one if a star follows it.
fn admits(expression: &str, terms: &str) -> bool {
    expression.split(' ').all(|part| {
        let wanted = part.trim_matches(['"', '*']);
        terms.split(' ').any(|term| term == wanted || part.ends_with('*') && term.starts_with(wanted))
    })
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn any_stretch_of_a_text_finds_it(text in "[a-cA-C1_/ (*\n\u{301}ỗĐİß㎏数ベ한🧗]{1,300}", from in 0..300_usize, length in 1..9_usize) {
        let typed: String = text.chars().skip(from % text.chars().count()).take(length).collect();
        let query = Query::new(&typed);
        if query.is_empty() {
            return Ok(());
        }
        prop_assert!(query.expression().is_none_or(|expression| admits(&expression, &index_terms(&text))));
        let (snippet, matches) = query.snippet(&text).unwrap();
        prop_assert!(!matches.is_empty() && matches.is_sorted_by(|a, b| a.1 < b.0));
        prop_assert!(matches.iter().all(|(start, end)| snippet.get(*start..*end).is_some_and(|it| !it.is_empty())));
    }
}

#[test]
fn a_match_far_into_a_text_is_marked_exactly() {
    for length in 1000..1030 {
        let text = format!("㎏{} Đăng\u{301} nhập", "x".repeat(length));
        let (snippet, matches) = Query::new("dang").snippet(&text).unwrap();
        assert_eq!(Vec::from_iter(matches.iter().map(|&(start, end)| &snippet[start..end])), ["Đăng\u{301}"]);
    }
}
