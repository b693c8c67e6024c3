//! A table whose rows each hold a small chart, all on one axis: intervals, bars and their figures.

use maud::{Markup, Render, html};

use super::{Axis, Tone};

#[derive(Debug, Clone)]
pub enum Mark {
    Dot(Tone, f64),
    Interval(Tone, (f64, f64)),
    /// A broad, translucent range.
    Bar(Tone, (f64, f64)),
    /// A range that shades the whole height of the row.
    Zone(Tone, (f64, f64)),
    /// An upright line through the row.
    Rule(Tone, f64),
}

pub struct Strip {
    pub label: String,
    /// Smaller text under the label.
    pub detail: String,
    pub marks: Vec<Mark>,
    /// One for each heading after the first.
    pub figures: Vec<String>,
}

pub struct Strips<'a> {
    /// What the axis measures.
    pub title: &'a str,
    /// The heading of the labels, and then of each figure.
    pub headings: &'a [&'a str],
    pub axis: Axis,
    /// A value to draw through all rows, such as no effect.
    pub reference: Option<f64>,
    pub rows: Vec<Strip>,
}

impl Mark {
    /// A point and, if it has one, its interval.
    pub fn estimate(tone: Tone, value: f64, interval: Option<(f64, f64)>) -> Vec<Self> {
        interval.map(|ends| Self::Interval(tone, ends)).into_iter().chain([Self::Dot(tone, value)]).collect()
    }

    fn ends(&self) -> Vec<f64> {
        match self {
            Self::Dot(_, at) | Self::Rule(_, at) => vec![*at],
            Self::Interval(_, ends) | Self::Bar(_, ends) | Self::Zone(_, ends) => vec![ends.0, ends.1],
        }
    }

    fn draw(&self, axis: &Axis) -> Markup {
        let width = |(low, high): (f64, f64)| format!("{:.2}%", (axis.at(high) - axis.at(low)).max(0.0));
        html! {
            @match self {
                Self::Dot(tone, at) => { circle class={ (tone) " dot" } cx=(axis.across(*at)) cy="50%" r="5.5" {} }
                Self::Interval(tone, (low, high)) => {
                    line class={ (tone) " interval" } x1=(axis.across(*low)) x2=(axis.across(*high)) y1="50%" y2="50%" {}
                }
                Self::Bar(tone, ends) => {
                    rect class={ (tone) " range" } x=(axis.across(ends.0)) width=(width(*ends)) y="50%" height="14"
                        rx="2" transform="translate(0 -7)" {}
                }
                Self::Zone(tone, ends) => {
                    rect class={ (tone) " band" } x=(axis.across(ends.0)) width=(width(*ends)) height="100%" {}
                }
                Self::Rule(tone, at) => {
                    line class={ (tone) " rule" } x1=(axis.across(*at)) x2=(axis.across(*at)) y1="18%" y2="82%" {}
                }
            }
        }
    }
}

/// The marks of an average. An estimate that has no interval is not drawn.
pub fn measured(estimate: f64, interval: Option<(f64, f64)>) -> Vec<Mark> {
    interval.map_or(Vec::new(), |_| Mark::estimate(Tone::Average, estimate, interval))
}

impl Strip {
    pub fn new(label: impl Into<String>, marks: Vec<Mark>, figures: Vec<String>) -> Self {
        Self { label: label.into(), detail: String::new(), marks, figures }
    }

    pub fn detailed(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

impl<'a> Strips<'a> {
    /// With an axis that holds every mark and the reference.
    pub fn new(title: &'a str, headings: &'a [&'a str], reference: Option<f64>, rows: Vec<Strip>) -> Self {
        let ends = rows.iter().flat_map(|row| &row.marks).flat_map(Mark::ends);
        Self { title, headings, axis: Axis::covering(ends.chain(reference)), reference, rows }
    }

    pub fn in_hundredths(self, suffix: Option<&'static str>) -> Self {
        Self { axis: self.axis.in_hundredths(suffix), ..self }
    }

    fn row(&self, row: &Strip) -> Markup {
        let upright = |kind: &str, value: f64| {
            let x = self.axis.across(value);
            html! { line class=(kind) x1=(x) x2=(x) y1="0" y2="100%" {} }
        };
        html! {
            tr {
                th scope="row" { (row.label) @if !row.detail.is_empty() { " " small { (row.detail) } } }
                td.strip {
                    svg aria-hidden="true" {
                        @for (value, _) in &self.axis.ticks { (upright("grid", *value)) }
                        @if let Some(value) = self.reference { (upright("base", value)) }
                        @for mark in &row.marks { (mark.draw(&self.axis)) }
                    }
                }
                @for (figure, heading) in row.figures.iter().zip(&self.headings[1..]) {
                    td.figure data-heading=(heading) { (figure) }
                }
            }
        }
    }
}

impl Render for Strips<'_> {
    fn render(&self) -> Markup {
        html! {
            table.strips {
                thead { tr { th { (self.headings[0]) } td {} @for heading in &self.headings[1..] { th.figure { (heading) } } } }
                tbody { @for row in &self.rows { (self.row(row)) } }
                tfoot {
                    tr {
                        td {}
                        td.scale { svg width="100%" height="22" { (self.axis.labels("0")) } .axis-title.level { (self.title) } }
                    }
                }
            }
        }
    }
}
