//! `git`: which subcommands only read, and which destroy what no checkpoint holds.

use super::{Arguments, Usage};
use crate::gate::path::Access;
use crate::gate::shell::{Word, joined};
use crate::gate::wildcard::listed;

const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env";
const MOST_BEFORE_VERB: usize = 16;
const READING: &str = "blame cat-file check-ignore count-objects describe diff diff-tree for-each-ref grep log ls-files \
    ls-tree merge-base name-rev rev-list rev-parse shortlog show show-ref status version";
/// They write a file or start another program.
const ACTING_FLAGS: &str = "--output --ext-diff --textconv --filters --open-files-in-pager -O --help --show-signature";
const LISTING_FLAGS: &str = "-l --list -r --remotes -v --verbose --all --show-current --merged --no-merged --contains \
    --points-at --sort --format --no-color";

pub fn usage(words: &[Word]) -> Usage {
    let (global, rest) = Arguments::leading(words, GLOBAL_VALUED);
    let mut usage = Usage { folders: global.values("-C").cloned().collect(), ..Usage::default() };
    usage.add(global.values("--git-dir --work-tree"), Access::Mention);
    let [verb, rest @ ..] = rest else {
        usage.read_only = global.has_only("--version");
        return usage;
    };
    let text_flags = match verb.text.as_str() {
        "commit" | "tag" | "merge" | "stash" | "notes" => "-m --message",
        "log" | "show" => "-S -G --grep --author",
        "clean" => "-e --exclude",
        "grep" => "-e",
        _ => "",
    };
    let arguments = Arguments::parse(rest, text_flags);
    usage.read_only =
        global.has_only("-C -P --no-pager --no-optional-locks") && only_reads(&verb.text, rest, &arguments);
    // `git $OPTIONS push` has its subcommand further on.
    let further_on = || rest.iter().take(MOST_BEFORE_VERB).enumerate().filter(|_| !verb.is_exact());
    usage.irreversible = irreversible(&verb.text, &arguments).or_else(|| {
        further_on().find_map(|(at, verb)| irreversible(&verb.text, &Arguments::parse(&rest[at + 1..], "")))
    });

    let access = if listed("rm mv restore", &verb.text) { Access::Write } else { Access::Mention };
    let has_pattern = verb.text == "grep" && !arguments.has("-e -f");
    for operand in arguments.operands.iter().skip(usize::from(has_pattern)) {
        // `HEAD:.env` names a file too.
        let in_revision = operand.text.split_once(':').filter(|_| listed("show cat-file", &verb.text));
        usage.add([&in_revision.map_or_else(|| (*operand).clone(), |(_, path)| operand.with_text(path))], access);
    }
    usage.add(arguments.values_except(&format!("{text_flags} --format --pretty")), Access::Mention);
    usage
}

fn only_reads(verb: &str, words: &[Word], arguments: &Arguments) -> bool {
    let action = arguments.operands.first().map(|word| word.text.as_str());
    let lists = action.is_none() || arguments.has("-l --list --contains --merged --no-merged --points-at");
    let reads = match verb {
        "branch" => lists && arguments.has_only(&format!("{LISTING_FLAGS} -a")),
        "tag" => lists && arguments.has_only("-l --list -n --contains --points-at --sort"),
        "remote" => matches!(action, None | Some("get-url")),
        "stash" => words.first().is_some_and(|action| listed("list show", &action.text)),
        "worktree" => action == Some("list"),
        "reflog" => matches!(action, None | Some("show")),
        "config" => arguments.has("--get") && arguments.has_only("--get --local"),
        _ => listed(READING, verb),
    };
    // `--text` and `--filter` are flags of their own, not short for an acting one.
    reads && !arguments.flags.iter().any(|flag| flag.may_be(ACTING_FLAGS) && !listed("--text --filter", &flag.name))
}

fn irreversible(verb: &str, arguments: &Arguments) -> Option<&'static str> {
    let forces = arguments.has("-f --force");
    let has_operand = |test: fn(&str) -> bool| arguments.operands.iter().any(|word| test(&word.text));
    match verb {
        "clean" | "push" if arguments.has("-n --dry-run") && !arguments.has("--no-dry-run -o") => None,
        "clean" if arguments.has("-x -X") => Some("deletes ignored files"),
        "stash" if arguments.operands.first().is_some_and(|action| listed("drop clear", &action.text)) => {
            Some("discards stashed work")
        }
        "branch" if arguments.has("-D") || (forces && arguments.has("-d --delete")) => {
            Some("deletes a branch that may be unmerged")
        }
        "push"
            if arguments.has("-f --force --force-with-lease --mirror -d --delete")
                || has_operand(|refspec| refspec.starts_with(['+', ':'])) =>
        {
            Some("overwrites a remote branch")
        }
        _ => None,
    }
}

/// The shell lines that a git command is told to run.
pub fn scripts(words: &[Word]) -> Vec<Word> {
    let (global, rest) = Arguments::leading(words, GLOBAL_VALUED);
    let aliases = global.values("-c").filter_map(|word| Some(word.with_text(word.text.split_once("=!")?.1)));
    let mut scripts: Vec<Word> = aliases.collect();
    match rest {
        [verb, rest @ ..] if verb.text == "rebase" => {
            scripts.extend(Arguments::parse(rest, "-x --exec").values("-x --exec").cloned());
        }
        [verb, action, rest @ ..] if listed("submodule bisect", &verb.text) => {
            let command = joined(Arguments::leading(rest, "").1);
            scripts.extend(listed("foreach run", &action.text).then(|| action.with_text(&command)));
        }
        _ => {}
    }
    scripts
}
