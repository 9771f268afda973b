//! The user's extra variables: how they are written, merged and stored.

use std::collections::BTreeMap;
use std::path::Path;

use belay_model::{Problem, Result, RunOptions};
use serde::{Serialize, Serializer};

pub fn split(pair: &str, is_key: fn(&str) -> bool) -> Option<(&str, &str)> {
    pair.split_once('=').filter(|(key, value)| is_key(key) && !value.contains('\0'))
}

pub fn name(pair: &str) -> &str {
    pair.split_once('=').map_or(pair, |(name, _)| name)
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

/// What is wrong may be a secret, so it is named by its place.
pub fn check(pairs: &[String]) -> Result<()> {
    match pairs.iter().position(|pair| split(pair, is_name).is_none()) {
        Some(index) => Err(Problem::invalid(
            format!("--env number {} is not NAME=VALUE", index + 1),
            "a name has letters, digits and `_`",
        )),
        None => Ok(()),
    }
}

/// The config's variables under the run's, of which the last wins.
pub fn merged(config: &BTreeMap<String, String>, pairs: &[String]) -> Result<Vec<(String, String)>> {
    if let Some(name) = config.keys().find(|name| !is_name(name)) {
        let message = format!("{name:?} under [env] in config.toml is not a variable's name");
        return Err(Problem::unavailable(message, "a name has letters, digits and `_`"));
    }
    let mut merged = config.clone();
    merged
        .extend(pairs.iter().filter_map(|pair| pair.split_once('=')).map(|(name, value)| (name.into(), value.into())));
    Ok(merged.into_iter().collect())
}

/// Reads a `.env` file. Unlike the usual libraries it expands no `$`, which would quietly change a password.
pub fn parse_file(file: &Path, text: &str) -> Result<Vec<String>> {
    let (mut pairs, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let (line, next) = rest.split_once('\n').unwrap_or((rest, ""));
        let refuse = |why: &str| {
            let number = 1 + text[..text.len() - rest.len()].matches('\n').count();
            Problem::invalid(format!("{}, line {number}: {why}", file.display()), r#"write NAME=VALUE or NAME="VALUE""#)
        };
        if line.starts_with('#') {
            rest = next.trim_start();
            continue;
        }
        let (key, raw) = line.split_once('=').ok_or_else(|| refuse("it has no `=`"))?;
        let exported = key.strip_prefix("export").filter(|name| name.starts_with([' ', '\t']));
        let name = Some(exported.unwrap_or(key).trim()).filter(|name| is_name(name));
        let name = name.ok_or_else(|| refuse("a name has letters, digits and `_`"))?;
        let (value, after) = if raw.trim_start().starts_with(['"', '\'']) {
            unquote(rest[key.len() + 1..].trim_start()).ok_or_else(|| refuse("its quotes do not enclose the value"))?
        } else {
            let comment = [" #", "\t#"].iter().filter_map(|mark| raw.find(mark)).min();
            (raw[..comment.unwrap_or(raw.len())].trim().to_owned(), next)
        };
        pairs.push(format!("{name}={value}"));
        rest = after.trim_start();
    }
    Ok(pairs)
}

/// A quoted value, which may span lines, and the lines after it.
fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut characters, mut value) = (text.chars(), String::new());
    let quote = characters.next()?;
    loop {
        match characters.next()? {
            '\\' if quote == '"' => match characters.next()? {
                'n' => value.push('\n'),
                escaped @ ('"' | '\\' | '$') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            character if character == quote => break,
            character => value.push(character),
        }
    }
    let (tail, after) = characters.as_str().split_once('\n').unwrap_or((characters.as_str(), ""));
    (tail.trim().is_empty() || tail.trim().starts_with('#')).then_some((value, after))
}

/// Stores options with only the names of their variables.
pub fn without_values<S: Serializer>(options: &RunOptions, serializer: S) -> Result<S::Ok, S::Error> {
    let env = options.env.iter().map(|pair| name(pair).to_owned()).collect();
    RunOptions { env, ..options.clone() }.serialize(serializer)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    const PIECES: &[&str] =
        &["A", "b_1", "=", "\"", "'", "\\", "#", " ", "\t", "\n", "\r", "$", "é", "\u{a0}", "export ", "\nA="];

    proptest! {
        #![proptest_config(crate::seeded(20_000))]

        #[test]
        fn any_text_gives_sound_pairs_or_names_one_of_its_lines(pieces in vec(select(PIECES), 0..12)) {
            let text = pieces.concat();
            match parse_file("f".as_ref(), &text) {
                Ok(pairs) => prop_assert!(check(&pairs).is_ok(), "{pairs:?}"),
                Err(Problem { message, .. }) => {
                    let mut lines = 1..=text.lines().count();
                    prop_assert!(lines.any(|line| message.starts_with(&format!("f, line {line}: "))), "{message}");
                }
            }
        }

        #[test]
        fn any_value_comes_back_from_between_quotes(pieces in vec(select(PIECES), 0..12), start in "(export[ \t]+)?") {
            let value = pieces.concat();
            let quoted = value.replace('\\', r"\\").replace('"', "\\\"");
            let pairs = parse_file("f".as_ref(), &format!("{start}A = \"{quoted}\" # why\nB=1"));
            prop_assert_eq!(pairs, Ok(vec![format!("A={value}"), "B=1".to_owned()]));
        }
    }

    #[test]
    fn a_file_is_read_as_people_write_it_and_a_mistake_is_not_quoted() {
        let text = "# note\n\n export A = two words # why\nB=pa$$w#rd\nC=\"x\\n\\\"y\" # c\nD='1\n\\2'\nE=\nF=a=b";
        let pairs = ["A=two words", "B=pa$$w#rd", "C=x\n\"y", "D=1\n\\2", "E=", "F=a=b"];
        assert_eq!(parse_file("f".as_ref(), text).unwrap(), pairs);
        for wrong in ["hunter2", "A='hunter2", "A='x'hunter2", "1hunter2=x", "=hunter2"] {
            let message = parse_file("f".as_ref(), &format!("OK=1\n\n{wrong}\n")).unwrap_err().message;
            assert!(message.starts_with("f, line 3: ") && !message.contains("hunter2"), "{message}");
        }
    }
}
