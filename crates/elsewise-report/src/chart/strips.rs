//! A table whose rows each hold a small chart, all on one axis: intervals, bars and their figures.

use maud::{Markup, Render, html};

use super::file::{LINE, text_width};
use super::legend::Legend;
use super::shape::{Canvas, Length, Outline, Pen, Shape};
use super::{Axis, ChartFile, Tone};

/// In a file: the pixels of the axis and between columns, and the characters of a label's line.
const FILE_WIDTH: f64 = 320.0;
const GAP: f64 = 20.0;
const LABEL_LINE: usize = 36;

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
    title: &'a str,
    /// The heading of the labels, and then of each figure.
    headings: &'a [&'a str],
    pub axis: Axis,
    /// A value to draw through all rows, such as no effect.
    reference: Option<f64>,
    rows: Vec<Strip>,
    legend: Legend,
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

    fn shape(&self, axis: &Axis) -> Shape {
        let width = |(low, high): (f64, f64)| Length::Share(axis.at(high) - axis.at(low));
        let middle = |value: f64| (axis.at(value), 50.0);
        match *self {
            Self::Dot(tone, at) => Shape::new(tone, Pen::Dot, Outline::Disc(middle(at), 5.5)),
            Self::Interval(tone, (low, high)) => {
                Shape::new(tone, Pen::Interval, Outline::Segment(middle(low), middle(high)))
            }
            Self::Bar(tone, ends) => Shape::new(
                tone,
                Pen::Range,
                Outline::Block(middle(ends.0), width(ends), Length::Pixels(14.0)),
            )
            .shifted((0.0, -7.0)),
            Self::Zone(tone, ends) => Shape::new(
                tone,
                Pen::Band,
                Outline::Block((axis.at(ends.0), 0.0), width(ends), Length::Share(100.0)),
            ),
            Self::Rule(tone, at) => {
                Shape::new(tone, Pen::Rule, Outline::Segment((axis.at(at), 18.0), (axis.at(at), 82.0)))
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
        Self {
            title,
            headings,
            axis: Axis::covering(ends.chain(reference)),
            reference,
            rows,
            legend: Legend::default(),
        }
    }

    pub fn along(self, axis: Axis) -> Self {
        Self { axis, ..self }
    }

    /// Says what the colours mean. Those that no mark has are left out.
    pub fn keyed(self, entries: &[(Tone, &str)]) -> Self {
        Self { legend: Legend::new(entries), ..self }
    }

    pub fn in_hundredths(self, suffix: Option<&'static str>) -> Self {
        Self { axis: self.axis.in_hundredths(suffix), ..self }
    }

    fn shapes(&self) -> Vec<Shape> {
        self.rows.iter().flat_map(|row| &row.marks).map(|mark| mark.shape(&self.axis)).collect()
    }

    fn draw(&self, row: &Strip, canvas: Canvas) -> Markup {
        html! {
            @for (value, _) in &self.axis.ticks { (Shape::upright(Pen::Grid, self.axis.at(*value)).draw(canvas)) }
            @if let Some(value) = self.reference { (Shape::upright(Pen::Base, self.axis.at(value)).draw(canvas)) }
            @for mark in &row.marks { (mark.shape(&self.axis).draw(canvas)) }
        }
    }

    fn row(&self, row: &Strip) -> Markup {
        html! {
            tr {
                th scope="row" { (row.label) @if !row.detail.is_empty() { " " small { (row.detail) } } }
                td.strip { svg aria-hidden="true" { (self.draw(row, Canvas::Page)) } }
                @for (figure, heading) in row.figures.iter().zip(&self.headings[1..]) {
                    td.figure data-heading=(heading) { (figure) }
                }
            }
        }
    }

    /// Where each column of figures ends, if they begin at `start`.
    fn column_ends(&self, start: f64) -> Vec<f64> {
        let widths = self.headings[1..].iter().enumerate().map(|(column, heading)| {
            let figures = self.rows.iter().filter_map(|row| row.figures.get(column));
            figures.map(|figure| text_width(figure)).fold(text_width(heading), f64::max)
        });
        let ends = widths.scan(start, |end, width| {
            *end += GAP + width;
            Some(*end)
        });
        ends.collect()
    }

    fn file(&self) -> ChartFile {
        let lines = |row: &Strip| {
            let texts = [&row.label, &row.detail].into_iter().filter(|text| !text.is_empty());
            Vec::from_iter(texts.flat_map(|text| textwrap::wrap(text, LABEL_LINE)).map(String::from))
        };
        let labels = Vec::from_iter(self.rows.iter().map(lines));
        let left = GAP
            + labels
                .iter()
                .flatten()
                .map(|line| text_width(line))
                .fold(text_width(self.headings[0]), f64::max);
        let ends = self.column_ends(left + FILE_WIDTH);
        let centre = (left + 0.5 * FILE_WIDTH).max(0.5 * text_width(self.title));
        let width = ends
            .last()
            .copied()
            .unwrap_or(left + FILE_WIDTH + GAP)
            .max(centre + 0.5 * text_width(self.title));
        let (legend, below_the_legend) = self.legend.in_a_file(&self.shapes(), width);

        let mut top = below_the_legend + LINE;
        let mut rows = Vec::new();
        for (row, label) in self.rows.iter().zip(&labels) {
            let height = LINE * (label.len().max(1) as f64 + 0.7);
            rows.push(html! {
                g transform={ "translate(0 " (top) ")" } {
                    @for (line, text) in (1..).zip(label) { text y=(LINE * f64::from(line) + 2.0) { (text) } }
                    g transform={ "translate(" (left) ")" } { (self.draw(row, Canvas::Fixed(FILE_WIDTH, height))) }
                    @for (figure, end) in row.figures.iter().zip(&ends) { text x=(end) y=(0.5 * height + 4.5) text-anchor="end" { (figure) } }
                }
            });
            top += height;
        }
        let bottom = top + 2.2 * LINE;
        let body = html! {
            (legend)
            g font-weight="bold" transform={ "translate(0 " (below_the_legend + 12.0) ")" } {
                text { (self.headings[0]) }
                @for (heading, end) in self.headings[1..].iter().zip(&ends) { text x=(end) text-anchor="end" { (heading) } }
            }
            @for row in &rows { (row) }
            g transform={ "translate(" (left) " " (top) ")" } { (self.axis.labels(Canvas::Fixed(FILE_WIDTH, 0.0), 0.0)) }
            text x=(centre) y=(bottom) text-anchor="middle" { (self.title) }
        };
        ChartFile::new(self.title, (width, bottom), &body)
    }
}

impl Render for Strips<'_> {
    fn render(&self) -> Markup {
        html! {
            .chart {
                (self.legend.on_a_page(&self.shapes()))
                table.strips {
                    thead { tr { th { (self.headings[0]) } td {} @for heading in &self.headings[1..] { th.figure { (heading) } } } }
                    tbody { @for row in &self.rows { (self.row(row)) } }
                    tfoot {
                        tr {
                            td {}
                            td.scale { svg width="100%" height="22" { (self.axis.labels(Canvas::Page, 0.0)) } .axis-title.level { (self.title) } }
                        }
                    }
                }
                (self.file().link())
            }
        }
    }
}
