//! Charts as SVG files. A page holds each one in a link, so that it is saved with no script.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, PreEscaped, html};

use super::SOFT_INK;

const LINK: &str = "<a class=\"save\" ";
const ADDRESS: &str = "data:image/svg+xml;base64,";
const MAKER: &str = "Made by elsewise";
/// The height of a line of text, and the room around a chart.
pub(super) const LINE: f64 = 18.0;
const MARGIN: f64 = 16.0;
const LONGEST_NAME: usize = 60;

/// A generous guess, since the reader's font is not known.
pub(super) fn text_width(text: &str) -> f64 {
    7.2 * textwrap::core::display_width(text) as f64
}

/// The value of the first such attribute in markup that this crate wrote, where users' text holds no quotation mark.
fn attribute<'a>(markup: &'a str, name: &str) -> Option<&'a str> {
    markup.split_once(&format!("{name}=\""))?.1.split('"').next()
}

fn document(title: &str, (width, height): (f64, f64), body: &Markup) -> String {
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            font-family=(ChartFile::FONTS.map(|font| format!("'{font}', ")).concat() + "sans-serif") font-size="13" fill=(SOFT_INK) {
            title { (title) }
            desc { (MAKER) }
            rect width=(width) height=(height) fill="#fff" {}
            (body)
        }
    };
    // XML allows no control character, and a table's text may hold one.
    svg.into_string().replace(char::is_control, " ")
}

/// One chart, complete in itself.
#[derive(Debug, Clone)]
pub struct ChartFile {
    /// Such as `effect-on-sales.svg`.
    pub name: String,
    pub svg: String,
}

impl ChartFile {
    /// In the order in which they are preferred.
    pub const FONTS: [&str; 6] =
        ["Inter", "Helvetica", "Arial", "Liberation Sans", "Noto Sans", "DejaVu Sans"];

    pub(super) fn new(title: &str, (width, height): (f64, f64), body: &Markup) -> Self {
        let lowered = title.to_lowercase();
        let words =
            lowered.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = Vec::from_iter(words).join("-");
        name.truncate(LONGEST_NAME);
        let size = ((width + 2.0 * MARGIN).ceil(), (height + 2.0 * MARGIN).ceil());
        let body = html! { g transform={ "translate(" (MARGIN) " " (MARGIN) ")" } { (body) } };
        Self {
            name: format!("{}.svg", if name.is_empty() { "chart" } else { &name }),
            svg: document(title, size, &body),
        }
    }

    pub(super) fn link(&self) -> Markup {
        html! { a.save download=(self.name) href={ (ADDRESS) (BASE64_STANDARD.encode(&self.svg)) } { "Save this chart" } }
    }

    /// Those of a page, numbered in their order.
    pub fn of_a_page(page: &str) -> Vec<Self> {
        let of_link = |(number, link): (usize, &str)| {
            let bytes = BASE64_STANDARD.decode(attribute(link, "href")?.strip_prefix(ADDRESS)?).ok()?;
            Some(Self {
                name: format!("{number:02}-{}", attribute(link, "download")?),
                svg: String::from_utf8(bytes).ok()?,
            })
        };
        page.split(LINK).enumerate().skip(1).filter_map(of_link).collect()
    }

    /// Whether a file has the name and the mark of one that an earlier report had.
    pub fn is_ours(&self) -> bool {
        let is_numbered =
            self.name.split_once('-').is_some_and(|(number, _)| number.parse::<usize>().is_ok());
        is_numbered
            && self.name.ends_with(".svg")
            && self.svg.starts_with("<svg xmlns")
            && self.svg.contains(&format!("<desc>{MAKER}</desc>"))
    }

    /// One under another, as one SVG. None if there are none.
    pub(crate) fn stacked(title: &str, charts: &[Self]) -> Option<String> {
        if let [only] = charts {
            return Some(only.svg.clone());
        }
        let mut size = (0.0_f64, 0.0);
        let mut parts = Vec::new();
        for Self { svg, .. } in charts {
            let [width, height] = ["width", "height"].map(|name| attribute(svg, name)?.parse::<f64>().ok());
            parts.push(html! { g transform={ "translate(0 " (size.1) ")" } { (PreEscaped(svg)) } });
            size = (size.0.max(width?), size.1 + height?);
        }
        (!parts.is_empty()).then(|| document(title, size, &html! { @for part in &parts { (part) } }))
    }
}
