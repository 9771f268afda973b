//! Syntax colours, as a few classes that both themes style.

use std::ops::Range;
use std::sync::LazyLock;

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use super::escape;

/// Longer lines are generated, and slow to colour.
const LONGEST_LINE: usize = 1000;
const MOST_LINES: usize = 2000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);

/// The innermost scope that starts with one of these decides. An empty class stops the search.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "t-comment"),
        ("string", "t-string"),
        ("markup.inserted", "t-string"),
        ("markup.deleted", "t-keyword"),
        ("constant", "t-constant"),
        ("keyword.operator", ""),
        ("keyword", "t-keyword"),
        ("storage", "t-keyword"),
        ("entity.name.function", "t-function"),
        ("variable.function", "t-function"),
        ("support.function", "t-function"),
        ("entity", "t-type"),
        ("support", "t-type"),
        ("markup.heading", "t-type"),
    ];
    classes.into_iter().filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, class))).collect()
});

/// Colours one line after another.
pub struct Colours(Option<(ParseState, ScopeStack)>);

impl Colours {
    /// `name` is a language or a file's path.
    pub fn new(name: &str) -> Self {
        let name = belay_model::base_name(name);
        let find =
            |token: &str| Some(token).filter(|it| !it.is_empty()).and_then(|it| SYNTAXES.find_syntax_by_token(it));
        let syntax = find(name).or_else(|| find(name.rsplit('.').next()?));
        Self(syntax.map(|syntax| (ParseState::new(syntax), ScopeStack::new())))
    }

    /// `marks` are the byte ranges to stress, in order.
    pub fn line(&mut self, text: &str, marks: &[Range<usize>]) -> String {
        let mut html = String::new();
        for (range, class) in self.tokens(text) {
            let edges = marks.iter().flat_map(|mark| [mark.start, mark.end]).filter(|edge| range.contains(edge));
            let mut start = range.start;
            for end in edges.chain([range.end]) {
                let tag = if marks.iter().any(|mark| mark.contains(&start)) { "mark" } else { "span" };
                match (escape(&text[start..end]), class, tag) {
                    (text, "", "span") => html += &text,
                    (text, ..) if text.is_empty() => {}
                    (text, ..) => html += &format!("<{tag} class=\"{class}\">{text}</{tag}>"),
                }
                start = end;
            }
        }
        html
    }

    fn tokens(&mut self, text: &str) -> Vec<(Range<usize>, &'static str)> {
        let plain = vec![(0..text.len(), "")];
        let Some((parser, stack)) = self.0.as_mut().filter(|_| text.len() <= LONGEST_LINE) else { return plain };
        let Ok(changes) = parser.parse_line(text, &SYNTAXES) else { return plain };
        let mut tokens: Vec<(Range<usize>, &str)> = Vec::new();
        for (range, change) in ScopeRangeIterator::new(&changes, text) {
            if stack.apply(change).is_err() {
                return plain;
            }
            let class_of = |scope: &Scope| CLASSES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
            let class = stack.as_slice().iter().rev().find_map(class_of).map_or("", |(_, class)| class);
            match tokens.last_mut() {
                Some((last, same)) if *same == class => last.end = range.end,
                _ => tokens.push((range, class)),
            }
        }
        tokens
    }
}

/// A block of code with a button that copies it.
pub fn block(language: &str, code: &str) -> String {
    let mut colours = Colours::new(language);
    let line = |(index, line)| if index < MOST_LINES { colours.line(line, &[]) } else { escape(line) };
    framed(&code.lines().enumerate().map(line).collect::<Vec<_>>().join("\n"))
}

/// The same frame, around HTML.
pub fn framed(html: &str) -> String {
    let copy = r#"<button type="button" class="icon-button i-copy copy" aria-label="Copy" title="Copy"></button>"#;
    format!("<div class=\"code\">{copy}<pre tabindex=\"0\"><code>{html}</code></pre></div>")
}
