//! What each colour of a chart means, beside a sample of the marks that have it.

use maud::{Markup, html};

use super::Tone;
use super::file::{LINE, text_width};
use super::shape::{Canvas, Length, Outline, Pen, Shape};

const SAMPLE: (f64, f64) = (26.0, 12.0);
const GAP: f64 = 6.0;
/// Those that a sample may show, from the back to the front.
const PENS: [Pen; 10] = [
    Pen::Gap,
    Pen::Band,
    Pen::Range,
    Pen::Bar,
    Pen::Solid,
    Pen::Interval,
    Pen::Line,
    Pen::Dashes,
    Pen::Rule,
    Pen::Dot,
];

#[derive(Default)]
pub struct Legend(Vec<(Tone, String)>);

fn sample(tone: Tone, shapes: &[Shape]) -> Markup {
    let outline = |pen: Pen| match pen {
        Pen::Dot => Outline::Disc((50.0, 50.0), 4.5),
        Pen::Rule => Outline::Segment((50.0, 0.0), (50.0, 100.0)),
        Pen::Solid => Outline::Block((0.0, 40.0), Length::Share(100.0), Length::Pixels(3.0)),
        _ if pen.is_filled() => Outline::Block((0.0, 0.0), Length::Share(100.0), Length::Share(100.0)),
        _ => Outline::Segment((0.0, 50.0), (100.0, 50.0)),
    };
    let is_drawn = |pen: &Pen| shapes.iter().any(|shape| shape.tone == tone && shape.pen == *pen);
    html! { @for pen in PENS.into_iter().filter(is_drawn) { (Shape::new(tone, pen, outline(pen)).draw(Canvas::Fixed(SAMPLE.0, SAMPLE.1))) } }
}

impl Legend {
    pub fn new(entries: &[(Tone, &str)]) -> Self {
        Self(entries.iter().map(|&(tone, text)| (tone, text.to_owned())).collect())
    }

    /// The entries that some mark has, each with its sample.
    fn shown(&self, shapes: &[Shape]) -> Vec<(Markup, &str)> {
        let all = self.0.iter().map(|(tone, text)| (sample(*tone, shapes), text.as_str()));
        all.filter(|(sample, _)| !sample.0.is_empty()).collect()
    }

    pub(super) fn on_a_page(&self, shapes: &[Shape]) -> Markup {
        let shown = self.shown(shapes);
        html! {
            @if !shown.is_empty() {
                ul.legend { @for (sample, text) in shown { li { svg width=(SAMPLE.0) height=(SAMPLE.1) aria-hidden="true" { (sample) } (text) } } }
            }
        }
    }

    /// In lines of some width. Also their height.
    pub(super) fn in_a_file(&self, shapes: &[Shape], width: f64) -> (Markup, f64) {
        let mut x = 0.0;
        let mut y = 0.0;
        let mut entries = Vec::new();
        for (sample, text) in self.shown(shapes) {
            let needed = SAMPLE.0 + 4.0 * GAP + text_width(text);
            if x > 0.0 && x + needed > width {
                x = 0.0;
                y += LINE;
            }
            entries.push(html! { g transform={ "translate(" (x) " " (y) ")" } { (sample) text x=(SAMPLE.0 + GAP) y="10.5" { (text) } } });
            x += needed;
        }
        let height = if entries.is_empty() { 0.0 } else { y + LINE + GAP };
        (html! { @for entry in entries { (entry) } }, height)
    }
}
