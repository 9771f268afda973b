//! `find`, whose arguments are a small language of their own.

use super::Usage;
use crate::gate::path::Access;
use crate::gate::shell::{Certainty, Word};
use crate::gate::wildcard::listed;

const RUNS: &str = "-exec -execdir -ok -okdir";
const WRITES: &str = "-fprint -fprint0 -fprintf -fls";
const LEAVES_ROOTS: &str = "-L -follow -files0-from -f";
const FILTERS: &str = "-name -iname -path -ipath -regex -iregex -wholename -mtime -mmin -newer -size -empty";
/// Beyond these, more guesses only cost time.
const MAX_GUESSES: usize = 4;

pub fn usage(arguments: &[Word]) -> Usage {
    let has = |list| arguments.iter().any(|word| listed(list, &word.text));
    let mut usage =
        Usage { read_only: ![RUNS, WRITES, LEAVES_ROOTS, "-delete"].into_iter().any(has), ..Usage::default() };
    usage.add(&roots(arguments), Access::Read);
    usage.add(arguments.iter().filter(|word| word.glob.is_some()), Access::Mention);
    usage.add(after(arguments, WRITES), Access::Write);
    if has("-delete") {
        usage.removes_trees = true;
        usage.add(&found(arguments), Access::Remove);
    }
    usage
}

/// The commands that `-exec` and its kin run, with a guess in place of `{}`.
pub fn commands(arguments: &[Word]) -> Vec<Vec<Word>> {
    let found = found(arguments);
    let is_end = |pair: &[Word]| pair[1].text == ";" || (pair[0].text == "{}" && pair[1].text == "+");
    let (mut all, mut rest) = (Vec::new(), arguments);
    while let Some(start) = rest.iter().position(|word| listed(RUNS, &word.text)) {
        let clause = &rest[start + 1..];
        let command;
        (command, rest) = clause.split_at(clause.windows(2).position(is_end).map_or(clause.len(), |last| last + 1));
        for path in found.iter().take(MAX_GUESSES) {
            all.push(command.iter().map(|word| filled(word, "{}", &path.text)).collect());
        }
    }
    all
}

/// `word` with a guess in place of `marker`.
pub fn filled(word: &Word, marker: &str, guess: &str) -> Word {
    if !word.text.contains(marker) {
        return word.clone();
    }
    let text = word.text.replacen(marker, &guess[..guess.floor_char_boundary(256)], MAX_GUESSES);
    let (written, certainty) = ("{}".to_owned(), word.certainty.max(Certainty::Computed));
    Word { written, text, certainty, glob: None, downloaded: word.downloaded }
}

fn roots(arguments: &[Word]) -> Vec<Word> {
    let is_option = |word: &&Word| listed("-H -L -P -E -X -d -s -x -O1 -O2 -O3 --", &word.text);
    let is_root = |word: &&Word| !word.text.starts_with('-') && !listed("( !", &word.text);
    let roots: Vec<Word> = arguments.iter().skip_while(is_option).take_while(is_root).cloned().collect();
    if roots.is_empty() { vec![Word::exact(".")] } else { roots }
}

/// Stand-ins for what is found: the roots themselves, or something in them if there is a filter.
fn found(arguments: &[Word]) -> Vec<Word> {
    let mut roots = roots(arguments);
    if arguments.iter().any(|word| listed(FILTERS, &word.text)) {
        let excludes = arguments.iter().any(|word| listed("-prune -not !", &word.text));
        let name = after(arguments, "-name -iname").next().filter(|_| !excludes).map_or("_", |name| &name.text);
        let name = name[..name.floor_char_boundary(64)].replace(['*', '?'], "_");
        roots = roots.iter().map(|root| root.with_text(&format!("{}/{name}", root.text))).collect();
    }
    roots
}

fn after<'a>(arguments: &'a [Word], primaries: &'a str) -> impl Iterator<Item = &'a Word> {
    arguments.windows(2).filter(|pair| listed(primaries, &pair[0].text)).map(|pair| &pair[1])
}
