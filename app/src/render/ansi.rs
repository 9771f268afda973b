//! Command output, with its colours. Every other escape sequence is dropped.

use anstream::adapter::WinconBytes;
use anstyle::{Ansi256Color, Effects, Style};

use super::escape;

pub fn to_html(output: &str) -> String {
    // A progress bar redraws its line. Only the last state is worth reading.
    let lines: Vec<_> =
        output.lines().map(|line| line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default()).collect();
    let span = |(style, text): (Style, String)| match classes(style).as_str() {
        "" => escape(&text),
        classes => format!("<span class=\"{}\">{}</span>", classes.trim_end(), escape(&text)),
    };
    WinconBytes::new().extract_next(lines.join("\n").as_bytes()).map(span).collect()
}

fn classes(style: Style) -> String {
    let colour = style.get_fg_color().map(|colour| anstyle_lossy::color_to_ansi(colour, anstyle_lossy::palette::VGA));
    let mut classes = colour.map(|it| format!("ansi-{} ", Ansi256Color::from_ansi(it).index() % 8)).unwrap_or_default();
    for (effect, class) in
        [(Effects::BOLD, "ansi-bold "), (Effects::DIMMED, "ansi-0 "), (Effects::UNDERLINE, "ansi-line ")]
    {
        classes.extend(style.get_effects().contains(effect).then_some(class));
    }
    classes
}

#[cfg(test)]
mod tests {
    #[test]
    fn colours_become_classes_and_the_rest_is_text() {
        let html = super::to_html("10%\r100%\n\x1b[1;31m<b>\x1b[0m\x1b]8;;javascript:x\x07!");
        assert_eq!(html, "100%\n<span class=\"ansi-1 ansi-bold\">&lt;b&gt;</span>!");
    }
}
