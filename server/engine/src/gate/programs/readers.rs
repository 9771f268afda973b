//! Programs that only read, unless a flag or an operand says otherwise.

use super::{Arguments, Usage};
use crate::gate::path::Access;
use crate::gate::shell::Word;
use crate::gate::wildcard::listed;

/// Their arguments are text, never files.
const TEXT_ONLY: &str =
    ": basename dirname echo exit false id nproc printf pwd seq sleep tr true type uname which whoami";

struct Reader {
    names: &'static str,
    /// Flags whose value is not a path. Any other value is taken for one.
    text: &'static str,
    /// Flags whose value is a file.
    files: &'static str,
    /// Flags that write, run a program, follow symlinks or read a list of files.
    acting: &'static str,
}

const fn reader(names: &'static str, text: &'static str, files: &'static str, acting: &'static str) -> Reader {
    Reader { names, text, files, acting }
}

const READERS: &[Reader] = &[
    reader("cat tac nl rev od cmp comm paste column fold strings stat readlink realpath df", "", "", ""),
    reader("md5sum sha1sum sha256sum sha512sum shasum cksum", "", "", "-c --check"),
    reader("head tail", "-n -c", "", ""),
    reader("ls", "", "", "-L --dereference"),
    reader("wc du", "", "-X", "--files0-from -L --dereference"),
    reader("cut", "-d -f -c -b --delimiter", "", ""),
    reader("diff", "-I -x", "-X", "-r --recursive -l --paginate"),
    reader("file", "", "-m", "-C --compile -f --files-from -z -Z --uncompress"),
    reader("sort", "-t -k", "-o --output", "-o --output --compress-program -T --temporary-directory --files0-from"),
    reader("uniq", "-f -s -w", "", ""),
    reader("base64", "-w", "-o --output", "-o --output"),
    reader("tree", "", "-o", "-o -R -l --fromfile"),
    reader("date", "-d --date", "-f -r", "-s --set"),
    reader("cd", "", "", ""),
    reader("sed", "-e --expression", "-f --file", "-i -I --in-place -f --file"),
    reader("jq", "--indent", "", "-f --from-file -L --library-path --run-tests"),
    reader(
        "grep egrep fgrep",
        "-e -A -B -C -m --regexp --include --exclude --exclude-dir",
        "-f --file --exclude-from",
        "-R -S --dereference-recursive",
    ),
    reader(
        "rg",
        "-e -A -B -C -m -g -t -T -r -M --regexp --glob --iglob --type --replace --max-depth",
        "-f --file --ignore-file",
        "--pre --hostname-bin -z --search-zip -L --follow",
    ),
];

pub fn usage(program: &str, words: &[Word]) -> Option<Usage> {
    if listed(TEXT_ONLY, program) || (program == "command" && words.first().is_some_and(|flag| flag.text == "-v")) {
        let read_only = program != "printf" || !words.first().is_some_and(printf_sets_variable);
        let mut usage = Usage { read_only, takes_text: true, ..Usage::default() };
        usage.add(words.iter().filter(|word| word.glob.is_some()), Access::Mention);
        return Some(usage);
    }
    match program {
        "test" | "[" | "[[" => return Some(test(words)),
        "set" => return Some(set(words)),
        _ => {}
    }
    let reader = READERS.iter().find(|reader| listed(reader.names, program))?;
    let arguments = Arguments::parse(words, &format!("{} {}", reader.text, reader.files));
    let has_pattern = listed("grep egrep fgrep rg sed jq", program)
        && !arguments.has("-f --file --files --from-file")
        && (program == "jq" || !arguments.has("-e --regexp --expression"));
    let (pattern, files) = arguments.operands.split_at(usize::from(has_pattern).min(arguments.operands.len()));

    let operands_are_harmless = match program {
        "uniq" => files.len() < 2 && files.iter().all(|file| file.glob.is_none()),
        "date" => files.iter().all(|format| format.text.starts_with('+')),
        "cd" => matches!(files, [folder] if folder.text != "-"),
        "sed" => {
            let mut scripts = pattern.iter().copied().chain(arguments.values(reader.text));
            arguments.has_only("-n -E -r -e --quiet --expression")
                && scripts.all(|script| sed_only_prints(&script.text))
        }
        "jq" => {
            !words.iter().any(|word| ["env", "ENV", "import", "include"].iter().any(|name| word.text.contains(name)))
        }
        _ => true,
    };
    let mut usage = Usage { read_only: operands_are_harmless && !arguments.has(reader.acting), ..Usage::default() };
    let access = match program {
        "sed" if arguments.has("-i -I --in-place") => Access::Write,
        "grep" | "egrep" | "fgrep" if arguments.has("-r -R --recursive -d --directories") => Access::Sweep,
        "rg" if arguments.has("--hidden -. -u --unrestricted") => Access::Sweep,
        _ => Access::Read,
    };
    usage.add(files.iter().copied(), access);
    if files.is_empty() && access == Access::Sweep {
        usage.add([&Word::exact(".")], access);
    }
    // A glob in place of a pattern becomes file names.
    let texts = pattern.iter().copied().chain(arguments.values(reader.text));
    usage.add(texts.filter(|word| word.glob.is_some()), Access::Read);
    usage.add(arguments.values_except(reader.text), Access::Read);
    usage.add(arguments.values("-o --output").filter(|_| listed(reader.acting, "-o")), Access::Write);
    Some(usage)
}

/// `printf -v` and `%n` do.
fn printf_sets_variable(format: &Word) -> bool {
    let is_modifier = |char: char| !char.is_alphabetic() && char != '\\' || "hjlLtz".contains(char);
    let mut conversions = format.text.split('%').skip(1).map(|rest| rest.trim_start_matches(is_modifier));
    !format.is_literal() || format.text.starts_with('-') || conversions.any(|rest| rest.starts_with('n'))
}

fn test(words: &[Word]) -> Usage {
    // Bash evaluates a subscript, substitutions and all, even in a quoted operand.
    let has_subscript = words.iter().any(|word| word.text.contains('[') || word.text == "-v");
    // It also evaluates each side of a comparison of numbers, which can set a variable or run what one holds.
    let evaluates = words.windows(3).any(|test| {
        listed("-eq -ne -lt -le -gt -ge", &test[1].text)
            && [&test[0], &test[2]].iter().any(|side| side.text.parse::<i64>().is_err())
    });
    let read_only = !has_subscript && !evaluates;
    let mut usage = Usage { read_only, ..Usage::default() };
    usage.add(words, Access::Mention);
    usage
}

fn set(words: &[Word]) -> Usage {
    let arguments = Arguments::parse(words, "-o");
    let is_strictness = arguments.has_only("-e -u -x -o")
        && arguments.values("-o").all(|option| listed("pipefail errexit nounset", &option.text));
    Usage { read_only: !words.is_empty() && arguments.operands.is_empty() && is_strictness, ..Usage::default() }
}

/// Accepts line ranges such as `10,20p`, and one substitution that neither writes nor executes.
fn sed_only_prints(script: &str) -> bool {
    let is_substitution = matches!(script.split('/').collect::<Vec<_>>()[..], ["s", _, _, flags]
        if flags.chars().all(|flag| "gip".contains(flag)) && !script.contains("\\/") && !script.contains(['[', '\n']));
    is_substitution || script.chars().all(|char| char.is_ascii_digit() || ",$pqd; ".contains(char))
}
