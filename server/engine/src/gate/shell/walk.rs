//! Walks a parsed line in the order that the shell would, following folders and what flows through pipes.

use std::collections::HashMap;
use std::path::Path;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};

use super::lexer::{LEADING_KEYWORDS, Lexer, Token, Until, Written};
use super::{Flow, Folders, Script, Word, grammar};
use crate::gate::wildcard::listed;

const MAX_DEPTH: usize = 32;
/// The work that one line may cause, in bytes read or produced.
const FUEL: usize = 1 << 20;
/// What a token or a word costs on top of its bytes.
pub const WORD_COST: usize = 64;

pub struct Reader<'a> {
    pub home: &'a Path,
    pub script: Script,
    pub folders: Folders,
    /// Guesses at the variables that the line has set.
    pub variables: HashMap<String, Flow>,
    depth: usize,
    fuel: usize,
}

/// The words of one line. Each is taken once, so that those which the tree does not lead to can be found.
struct Unread<'a>(Vec<Option<&'a Written>>);

impl<'a> Unread<'a> {
    fn take(&mut self, word: &ast::Word) -> Option<&'a Written> {
        self.0.get_mut(grammar::token_index(word)?)?.take()
    }
}

/// A simple command, before its words are expanded.
#[derive(Default)]
pub struct Simple<'a> {
    pub words: Vec<&'a Written>,
    pub redirections: Vec<(&'static str, &'a Written)>,
}

impl<'a> Reader<'a> {
    pub fn new(cwd: &Path, home: &'a Path) -> Self {
        let (script, variables) = (Script::default(), HashMap::new());
        Self { home, script, folders: Folders::at(cwd), variables, depth: 0, fuel: FUEL }
    }

    pub fn read(mut self, line: &str) -> Script {
        self.line(&line[..line.floor_char_boundary(FUEL / 4)], &Flow::default());
        self.script.unparsed |= line.len() > FUEL / 4;
        self.script
    }

    /// False once the line has caused too much work.
    pub fn spend(&mut self, cost: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(cost);
        self.script.unparsed |= self.fuel == 0;
        self.fuel > 0
    }

    pub fn deeper(&mut self, read: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if self.depth == MAX_DEPTH || !self.spend(1) {
            self.script.unparsed = true;
            return Flow::default();
        }
        self.depth += 1;
        let output = read(self);
        self.depth -= 1;
        output
    }

    pub fn subshell(&mut self, read: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = self.folders.clone();
        let output = read(self);
        self.folders = outer;
        output
    }

    pub fn line(&mut self, line: &str, input: &Flow) -> Flow {
        if !self.spend(line.len()) {
            return Flow::default();
        }
        let mut lexer = Lexer::new(line);
        let tokens = lexer.tokens(Until::End);
        self.script.unparsed |= lexer.broken;
        self.tokens(&tokens, input)
    }

    pub fn tokens(&mut self, tokens: &[Token], input: &Flow) -> Flow {
        self.deeper(|reader| {
            let program = (tokens.len() * WORD_COST < reader.fuel).then(|| grammar::parse(tokens)).flatten();
            let Some(program) = program else { return reader.salvage(tokens, input) };
            reader.spend(tokens.len() * WORD_COST);
            let words = tokens.iter().map(|token| if let Token::Word(word) = token { Some(word) } else { None });
            let mut unread = Unread(words.collect());
            let output = reader.lists(&program.complete_commands, &mut unread, input);
            // Patterns and array elements run nothing, but their substitutions do.
            for word in unread.0.into_iter().flatten().filter(|word| word.as_bare().is_none()) {
                reader.single_word(word, input);
            }
            output
        })
    }

    /// Finds the commands in a line that the grammar refused, so that deny rules still see them.
    fn salvage(&mut self, tokens: &[Token], input: &Flow) -> Flow {
        self.script.unparsed = true;
        let (mut simple, mut flow, mut redirection) = (Simple::default(), input.clone(), None);
        for token in tokens.iter().chain([&Token::Operator(";")]) {
            match (token, redirection.take()) {
                (Token::Word(word), Some(operator)) => simple.redirections.push((operator, word)),
                (Token::Word(word), None) => {
                    if !(simple.words.is_empty() && listed(LEADING_KEYWORDS, &word.source)) {
                        simple.words.push(word);
                    }
                }
                (Token::Operator(operator), _) if operator.contains(['<', '>']) => redirection = Some(*operator),
                (Token::Operator(_), _) => flow = self.simple(&std::mem::take(&mut simple), &flow),
            }
        }
        flow
    }

    fn lists<'l>(
        &mut self,
        lists: impl IntoIterator<Item = &'l ast::CompoundList>,
        unread: &mut Unread,
        input: &Flow,
    ) -> Flow {
        let mut output = Flow::default();
        for ast::CompoundListItem(chain, _) in lists.into_iter().flat_map(|list| &list.0) {
            let mut passed = self.folders.clone();
            for (operator, pipeline) in chain.iter() {
                // Only after `&&` is it certain that the `cd` before it took place.
                let is_alternative = matches!(operator, ast::PipelineOperator::Or);
                if is_alternative {
                    self.folders.include(&passed);
                }
                let before = self.folders.clone();
                output.append(self.pipeline(pipeline, unread, input));
                if is_alternative || pipeline.bang || pipeline.seq.len() > 1 {
                    self.folders.include(&before);
                }
                passed.include(&self.folders);
            }
            self.folders.include(&passed);
        }
        output
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, unread: &mut Unread, input: &Flow) -> Flow {
        let before = self.folders.clone();
        pipeline.seq.iter().fold(input.clone(), |flow, command| {
            self.folders.include(&before);
            self.command(command, unread, &flow)
        })
    }

    fn command(&mut self, command: &ast::Command, unread: &mut Unread, input: &Flow) -> Flow {
        let mut simple = Simple::default();
        let (compound, redirections) = match command {
            ast::Command::Simple(command) => {
                let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0);
                prefix.for_each(|item| self.collect(item, &mut simple, unread));
                simple.words.extend(command.word_or_name.as_ref().and_then(|word| unread.take(word)));
                let suffix = command.suffix.iter().flat_map(|suffix| &suffix.0);
                suffix.for_each(|item| self.collect(item, &mut simple, unread));
                return self.simple(&simple, input);
            }
            ast::Command::Compound(compound, redirections) => (Some(compound), redirections),
            ast::Command::Function(function) => {
                self.script.indirect = true;
                (Some(&function.body.0), &function.body.1)
            }
            ast::Command::ExtendedTest(test, redirections) => {
                let tokens = unread.0.get_mut(test.loc.start.index / 2..=test.loc.end.index / 2).unwrap_or_default();
                simple.words.extend(tokens.iter_mut().filter_map(Option::take));
                (None, redirections)
            }
        };
        for redirection in redirections.iter().flat_map(|list| &list.0) {
            self.collect_redirection(redirection, &mut simple, unread);
        }
        let Some(compound) = compound else { return self.simple(&simple, input) };
        let input = self.redirect(&simple.redirections, input);
        self.deeper(|reader| reader.compound(compound, unread, &input))
    }

    fn collect<'w>(&mut self, item: &Item, simple: &mut Simple<'w>, unread: &mut Unread<'w>) {
        match item {
            Item::Word(word) => simple.words.extend(unread.take(word)),
            Item::AssignmentWord(assignment, word) => {
                self.script.indirect |= matches!(assignment.value, ast::AssignmentValue::Array(_));
                simple.words.extend(unread.take(word));
            }
            Item::IoRedirect(redirection) => self.collect_redirection(redirection, simple, unread),
            // The lexer takes the real ones, so this is `< (…)`, which the shell refuses.
            Item::ProcessSubstitution(..) => self.script.unparsed = true,
        }
    }

    fn collect_redirection<'w>(&mut self, from: &ast::IoRedirect, simple: &mut Simple<'w>, unread: &mut Unread<'w>) {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};
        let (operator, word) = match from {
            IoRedirect::File(_, Kind::Read, Target::Filename(word)) => ("<", word),
            IoRedirect::File(_, _, Target::Filename(word)) | IoRedirect::OutputAndError(word, _) => (">", word),
            IoRedirect::File(_, _, Target::Duplicate(word)) => (">&", word),
            IoRedirect::HereString(_, word) => ("<<<", word),
            IoRedirect::File(_, _, Target::Fd(_)) => return,
            IoRedirect::File(_, _, Target::ProcessSubstitution(..)) | IoRedirect::HereDocument(..) => {
                self.script.unparsed = true;
                return;
            }
        };
        simple.redirections.extend(unread.take(word).map(|word| (operator, word)));
    }

    fn compound(&mut self, compound: &Compound, unread: &mut Unread, input: &Flow) -> Flow {
        match compound {
            Compound::BraceGroup(group) => self.lists([&group.list], unread, input),
            Compound::Subshell(subshell) => self.subshell(|reader| reader.lists([&subshell.list], unread, input)),
            Compound::Coprocess(coprocess) => {
                self.script.indirect = true;
                self.subshell(|reader| reader.command(&coprocess.body, unread, input))
            }
            Compound::CaseClause(case) => self.lists(case.cases.iter().flat_map(|item| &item.cmd), unread, input),
            Compound::IfClause(clause) => {
                let elses = clause.elses.iter().flatten().flat_map(|arm| arm.condition.iter().chain([&arm.body]));
                self.lists([&clause.condition, &clause.then].into_iter().chain(elses), unread, input)
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.repeatedly(&[&clause.0, &clause.1.list], unread, input)
            }
            Compound::ForClause(clause) => {
                let written: Vec<_> = clause.values.iter().flatten().filter_map(|word| unread.take(word)).collect();
                let values: Vec<Word> = written.iter().flat_map(|word| self.words(word, input)).collect();
                self.loop_over(&clause.variable_name, values);
                self.repeatedly(&[&clause.body.list], unread, input)
            }
            // The lexer takes the real ones.
            Compound::Arithmetic(_) | Compound::ArithmeticForClause(_) => {
                self.script.unparsed = true;
                Flow::default()
            }
        }
    }

    /// A loop is read once, so a `cd` in it leaves the folder unknown, for the commands before the `cd` too.
    fn repeatedly(&mut self, lists: &[&ast::CompoundList], unread: &mut Unread, input: &Flow) -> Flow {
        let before = self.folders.clone();
        let output = self.lists(lists.iter().copied(), unread, input);
        self.script.indirect |= self.folders != before;
        output
    }
}
