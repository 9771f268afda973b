//! Programs that are not read-only, and what they do to the paths that they name.

use super::{Arguments, Usage};
use crate::gate::path::Access;
use crate::gate::shell::Word;
use crate::gate::wildcard::listed;

/// Flags that carry prose in most programs.
const PROSE_FLAGS: &str = "--message --title --body --description";

pub fn usage(program: &str, words: &[Word]) -> Usage {
    let output_flags = match program {
        "curl" => "-o --output",
        "wget" => "-O --output-document",
        "cp" | "mv" | "ln" | "install" => "-t --target-directory",
        _ => "",
    };
    let arguments = Arguments::parse(words, &format!("{PROSE_FLAGS} {output_flags}"));
    let operands = arguments.operands.iter().copied();
    let is_recursive = arguments.has("-r -R --recursive");
    let mut usage = Usage { removes_trees: program == "rm" && is_recursive, ..Usage::default() };
    usage.add(arguments.values(output_flags), Access::Write);
    match program {
        "rm" | "rmdir" | "unlink" | "shred" | "trash" => usage.add(operands, Access::Remove),
        "tee" | "touch" | "mkdir" | "truncate" | "chmod" | "chown" | "chgrp" => usage.add(operands, Access::Write),
        "mv" => copy(&mut usage, &arguments, Access::Remove),
        "cp" | "rsync" | "scp" if is_recursive || arguments.has("-a --archive") => {
            copy(&mut usage, &arguments, Access::Sweep);
        }
        "cp" | "rsync" | "scp" | "install" | "ln" => copy(&mut usage, &arguments, Access::Read),
        "tar" | "zip" if !is_extraction(words) => usage.add(operands, Access::Sweep),
        "awk" | "gawk" if !arguments.has("-f --file") => usage.add(operands.skip(1), Access::Mention),
        _ => operands.for_each(|operand| mention(&mut usage, operand)),
    }
    arguments.values_except(PROSE_FLAGS).for_each(|value| mention(&mut usage, value));
    usage
}

fn copy(usage: &mut Usage, arguments: &Arguments, source_access: Access) {
    let mut sources = arguments.operands.clone();
    let target = arguments.values("-t --target-directory").last().or_else(|| sources.pop());
    usage.add(sources.iter().copied(), source_access);
    usage.add(target, Access::Write);
    if let Some(folder) = target.filter(|target| target.text.ends_with(['/', '.']) && target.text.len() < 256) {
        for source in sources {
            usage.add([&folder.with_text(&format!("{}/{}", folder.text, source.file_name()))], Access::Write);
        }
    }
}

fn is_extraction(words: &[Word]) -> bool {
    words.first().is_some_and(|mode| {
        listed("--extract --list", &mode.text)
            || mode.text.strip_prefix('-').unwrap_or(&mode.text).starts_with(['x', 't'])
    })
}

/// Also finds the path in `if=FILE`, `@FILE`, `file://FILE` and `FILE:/mount`.
fn mention(usage: &mut Usage, word: &Word) {
    usage.add([word], Access::Mention);
    let (key, value) = word.text.split_once('=').unwrap_or(("", &word.text));
    let value = value.strip_prefix('@').or_else(|| value.strip_prefix("file://")).unwrap_or(value);
    let path = value.split(':').next().unwrap_or(value);
    if path != word.text && !word.text.contains(char::is_whitespace) {
        usage.add([&word.with_text(path)], if key == "of" { Access::Write } else { Access::Mention });
    }
}
