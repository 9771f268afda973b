//! Markdown from a model. Its HTML stays text, its links lead only to the web, and its images are not fetched.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{code, escape};

pub fn to_html(text: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut events = Parser::new_ext(text, options);
    let mut link_ends = Vec::new();
    let safe = std::iter::from_fn(|| {
        Some(match events.next()? {
            Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::Start(Tag::CodeBlock(kind)) => Event::Html(code_block(&kind, &mut events).into()),
            Event::Start(Tag::Link { dest_url: url, .. } | Tag::Image { dest_url: url, .. }) => {
                let is_web = link_ends.is_empty() && (url.starts_with("https://") || url.starts_with("http://"));
                link_ends.push(if is_web { "</a>" } else { "" });
                let link = format!("<a href=\"{0}\" title=\"{0}\" target=\"_blank\" rel=\"noreferrer\">", escape(&url));
                Event::InlineHtml(if is_web { link.into() } else { "".into() })
            }
            Event::End(TagEnd::Link | TagEnd::Image) => Event::InlineHtml(link_ends.pop().unwrap_or_default().into()),
            Event::Start(Tag::Heading { level, .. }) => Event::Html(format!("<{}>", below_the_page(level)).into()),
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_the_page(level))),
            // As in a terminal: a model, and commands such as `/cost`, mean their line ends.
            Event::SoftBreak => Event::HardBreak,
            Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
            event => event,
        })
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, safe);
    // The page's policy refuses inline styles. In text, the `<` would be escaped.
    html.replace("<th style=\"text-align: ", "<th align=\"").replace("<td style=\"text-align: ", "<td align=\"")
}

/// What a person typed stays as it is, but for fenced code, which is coloured.
pub fn typed_to_html(text: &str) -> String {
    let words = |text: &str| Some(text.trim()).filter(|it| !it.is_empty()).map(|it| format!("<p>{}</p>", escape(it)));
    let (mut events, mut html, mut done) = (Parser::new(text).into_offset_iter(), String::new(), 0);
    while let Some((event, range)) = events.next() {
        if let Event::Start(Tag::CodeBlock(kind @ CodeBlockKind::Fenced(_))) = event {
            html.extend(words(&text[done..range.start]));
            html += &code_block(&kind, &mut events.by_ref().map(|(event, _)| event));
            done = range.end;
        }
    }
    html.extend(words(&text[done..]));
    html
}

fn code_block<'a>(kind: &CodeBlockKind, events: &mut impl Iterator<Item = Event<'a>>) -> String {
    let language = match kind {
        CodeBlockKind::Fenced(info) => info.split([' ', ',']).next().unwrap_or_default(),
        CodeBlockKind::Indented => "",
    };
    let code: String =
        events.map_while(|event| if let Event::Text(text) = event { Some(text.into_string()) } else { None }).collect();
    code::block(language, &code)
}

fn below_the_page(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 1).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use super::{to_html, typed_to_html};

    #[test]
    fn nothing_in_it_runs_or_loads() {
        let hostile = "<script>x()</script>\n\nhi <img src=x onerror=y> [a](javascript:x()) [b](/ui/form/stop) \
                       ![c](https://example.com/\"c.png) <javascript:x>\n\n```\"><i>\n</code><b>\n```";
        let html = to_html(hostile);
        for unsafe_part in ["<script", "<img", "href=\"javascript", "href=\"/", "<i>", "<b>", "\"c.png"] {
            assert!(!html.contains(unsafe_part), "{unsafe_part} is in {html}");
        }
        assert!(html.contains("&lt;script&gt;x()") && html.contains(">c</a>"), "{html}");
    }

    #[test]
    fn a_line_end_stays() {
        assert_eq!(to_html("Cost: $1\nTime: 2s"), "<p>Cost: $1<br />\nTime: 2s</p>\n");
    }

    #[test]
    fn a_column_is_aligned_without_a_style() {
        let html = to_html("| n |\n|--:|\n| 1 |");
        assert!(html.contains("<th align=\"right\">n") && html.contains("<td align=\"right\">1"), "{html}");
    }

    #[test]
    fn a_prompt_keeps_its_marks_and_frames_its_code() {
        let html = typed_to_html("*a* <b>\n```\n<i>\n```\n# c");
        assert!(html.starts_with("<p>*a* &lt;b&gt;</p><div class=\"code\">"), "{html}");
        assert!(html.ends_with("<code>&lt;i&gt;</code></pre></div><p># c</p>"), "{html}");
    }

    #[test]
    fn code_is_coloured() {
        assert!(to_html("```rust\nlet x = 1;\n```").contains("<span class=\"t-keyword\">let</span>"));
    }
}
