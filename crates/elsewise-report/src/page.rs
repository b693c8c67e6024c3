//! What all pages share: the frame, the style, and a few blocks.

use elsewise::{Check, Note};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Makes the browser enforce that a page runs nothing and loads nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// A whole page, with the finding as its heading. `subject` says what it is about.
pub fn document(subject: &str, finding: &str, body: &Markup) -> String {
    headed(subject, None, &html! { h1 { (finding) } }, body)
}

/// The same under any heading, and any title of the user's.
pub fn headed(subject: &str, title: Option<&str>, heading: &Markup, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title.unwrap_or(subject)) " · elsewise" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                main {
                    header { p.subject { b { "elsewise" } " " (subject) } @if let Some(title) = title { p.title { (title) } } (heading) }
                    (body)
                }
                footer { "Made by elsewise " (env!("CARGO_PKG_VERSION")) "." }
            }
        }
    };
    page.into_string() + "\n"
}

pub fn section(id: &str, title: &str, body: &Markup) -> Markup {
    html! { section id=(id) { h2 { (title) } (body) } }
}

/// A part of a section.
pub fn part(id: &str, title: &str, body: &Markup) -> Markup {
    html! { .part id=(id) { h3 { (title) } (body) } }
}

/// The few figures that a reader should leave with: a name, a value and a line under it for each.
pub fn key_figures(figures: &[(&str, String, String)]) -> Markup {
    tiles(figures, false)
}

/// The same. Figures that are in doubt are not set in bold.
pub fn tiles(figures: &[(&str, String, String)], are_in_doubt: bool) -> Markup {
    html! {
        dl.key-figures.doubtful[are_in_doubt] {
            @for (name, value, detail) in figures { div { dt { (name) } dd.value { (value) } dd { (detail) } } }
        }
    }
}

/// Named facts, one on each line.
pub fn facts(facts: &[(&str, String)]) -> Markup {
    html! { dl.facts { @for (name, value) in facts { dt { (name) } dd { (value) } } } }
}

/// A table of figures, each row named by its first cell. On a narrow screen it scrolls on its own.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Markup {
    html! {
        .scroll tabindex="0" {
            table.figures {
                thead { tr { @for (column, heading) in headings.iter().enumerate() { th.figure[column > 0] { (heading) } } } }
                tbody {
                    @for row in rows { tr { th scope="row" { (row[0]) } @for cell in &row[1..] { td.figure { (cell) } } } }
                }
            }
        }
    }
}

pub fn alerts<'a>(warnings: impl IntoIterator<Item = &'a Note>) -> Markup {
    html! { @for warning in warnings { p.alert { (warning.in_full().to_string()) } } }
}

/// The named checks of the main effect. A failure's cause stands under the headline.
pub fn check_list(checks: &[Check]) -> Markup {
    let result = |check: &Check| match check.passed {
        true => format!("Passed: {}.", check.text),
        false => "Failed: see the warning at the top.".into(),
    };
    facts(&Vec::from_iter(checks.iter().map(|check| (check.name.name(), result(check)))))
}

pub fn bullets<S: AsRef<str>>(lines: &[S]) -> Markup {
    html! { @if !lines.is_empty() { ul { @for line in lines { li { (line.as_ref()) } } } } }
}
