//! A chart with two axes.

use maud::{Markup, html};

use super::file::{LINE, text_width};
use super::legend::Legend;
use super::shape::{Canvas, Length, Outline, Pen, Shape};
use super::{Axis, ChartFile, SOFT_INK, Tone};

/// Of the area between the axes in a file, in pixels. Its height is this multiple of that on the page.
const FILE_WIDTH: f64 = 620.0;
const FILE_HEIGHT: f64 = 1.3;

/// A value with its interval.
pub type Estimate = (f64, (f64, f64));

pub struct Plot {
    x: Axis,
    y: Axis,
    marks: Vec<Shape>,
    legend: Legend,
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, marks: Vec::new(), legend: Legend::default() }
    }

    /// Says what the colours mean. Those that no mark has are left out.
    pub fn keyed(self, entries: &[(Tone, &str)]) -> Self {
        Self { legend: Legend::new(entries), ..self }
    }

    fn path(&mut self, tone: Tone, pen: Pen, points: impl Iterator<Item = (f64, f64)>) {
        let places =
            Vec::from_iter(points.filter(|(_, y)| !y.is_nan()).map(|(x, y)| (self.x.at(x), self.y.down(y))));
        if !places.is_empty() {
            self.marks.push(Shape::new(tone, pen, Outline::Path(places)));
        }
    }

    pub fn line(&mut self, tone: Tone, points: impl IntoIterator<Item = (f64, f64)>) {
        self.path(tone, Pen::Line, points.into_iter());
    }

    pub fn dashes(&mut self, tone: Tone, points: impl IntoIterator<Item = (f64, f64)>) {
        self.path(tone, Pen::Dashes, points.into_iter());
    }

    /// A line to compare with, through the whole height.
    pub fn upright(&mut self, x: f64) {
        self.marks.push(Shape::upright(Pen::Base, self.x.at(x)));
    }

    /// The same through the whole width.
    pub fn level(&mut self, y: f64) {
        self.marks.push(Shape::level(Pen::Base, self.y.down(y)));
    }

    /// An upright interval.
    pub fn whisker(&mut self, tone: Tone, x: f64, (low, high): (f64, f64)) {
        self.line(tone, [(x, low), (x, high)]);
    }

    /// The area between the lower and the upper ends of ranges.
    pub fn band(&mut self, tone: Tone, ranges: impl DoubleEndedIterator<Item = (f64, (f64, f64))> + Clone) {
        let lower = ranges.clone().map(|(x, (low, _))| (x, low));
        self.path(tone, Pen::Band, lower.chain(ranges.rev().map(|(x, (_, high))| (x, high))));
    }

    /// Estimates along a curve, with their intervals. Where there is none, the line and the band stop, and the chart
    /// is tinted.
    pub fn estimates(&mut self, tone: Tone, points: &[(f64, Option<Estimate>)]) {
        let (left, right) = self.x.ends();
        let edge = |at: usize, beyond: f64| {
            points.get(at).zip(points.get(at.wrapping_sub(1))).map_or(beyond, |(a, b)| 0.5 * (a.0 + b.0))
        };
        let mut start = 0;
        for run in points.chunk_by(|a, b| a.1.is_some() == b.1.is_some()) {
            let known = Vec::from_iter(run.iter().filter_map(|&(x, found)| Some((x, found?))));
            match known[..] {
                [] => {
                    let (from, to) = (edge(start, left), edge(start + run.len(), right));
                    let width = Length::Share(self.x.at(to) - self.x.at(from));
                    let outline = Outline::Block((self.x.at(from), 0.0), width, Length::Share(100.0));
                    self.marks.push(Shape::new(Tone::Warning, Pen::Gap, outline));
                }
                [(x, (_, interval))] => self.whisker(tone, x, interval),
                _ => {
                    self.band(tone, known.iter().map(|&(x, (_, interval))| (x, interval)));
                    self.line(tone, known.iter().map(|&(x, (estimate, _))| (x, estimate)));
                }
            }
            start += run.len();
        }
    }

    /// A translucent upright bar of fixed width, `shift` pixels beside `x`. With no height, it is a solid tick.
    pub fn pillar(&mut self, tone: Tone, x: f64, shift: f64, (low, high): (f64, f64)) {
        const WIDTH: f64 = 1.8;
        let (pen, height, lift) = match low == high {
            true => (Pen::Solid, Length::Pixels(3.0), -1.5),
            false => (Pen::Band, Length::Share(self.y.at(high) - self.y.at(low)), 0.0),
        };
        let width = WIDTH * shift.abs();
        let outline = Outline::Block((self.x.at(x), self.y.down(high)), Length::Pixels(width), height);
        self.marks.push(Shape::new(tone, pen, outline).shifted((shift - width / 2.0, lift)));
    }

    /// A histogram's bar, from zero up.
    pub fn bar(&mut self, tone: Tone, (left, right): (f64, f64), height: f64) {
        let width = Length::Share(self.x.at(right) - self.x.at(left));
        let tall = Length::Share(self.y.at(height) - self.y.at(0.0));
        self.marks.push(Shape::new(
            tone,
            Pen::Bar,
            Outline::Block((self.x.at(left), self.y.down(height)), width, tall),
        ));
    }

    pub fn dot(&mut self, tone: Tone, (x, y): (f64, f64), shift: f64) {
        let outline = Outline::Disc((self.x.at(x), self.y.down(y)), 4.5);
        self.marks.push(Shape::new(tone, Pen::Dot, outline).shifted((shift, 0.0)));
    }

    /// The axes and the marks.
    fn draw(&self, canvas: Canvas) -> Markup {
        html! {
            @for (value, label) in &self.y.ticks {
                @let y = self.y.down(*value);
                (Shape::level(Pen::Grid, y).draw(canvas))
                text x="-7" y=(canvas.y(y)) dy="4.5" text-anchor="end" { (label) }
            }
            (Shape::level(Pen::Base, 100.0).draw(canvas))
            (self.x.labels(canvas, 100.0))
            @for mark in &self.marks { (mark.draw(canvas)) }
        }
    }

    fn file(&self, height: f64, [y_title, x_title]: [&str; 2]) -> ChartFile {
        let gutter = self.y.ticks.iter().map(|(_, label)| text_width(label)).fold(0.0, f64::max) + 10.0;
        let width = (gutter + FILE_WIDTH + LINE).max(text_width(y_title));
        let (legend, below_the_legend) = self.legend.in_a_file(&self.marks, width);
        let top = below_the_legend + 1.6 * LINE;
        let bottom = top + height + 2.2 * LINE;
        let body = html! {
            (legend)
            text y=(below_the_legend + 12.0) font-weight="bold" { (y_title) }
            g transform={ "translate(" (gutter) " " (top) ")" } { (self.draw(Canvas::Fixed(FILE_WIDTH, height))) }
            text x=(gutter + 0.5 * FILE_WIDTH) y=(bottom) text-anchor="middle" { (x_title) }
        };
        ChartFile::new(&format!("{y_title} by {x_title}"), (width, bottom), &body)
    }

    /// `height` is in pixels. The titles name the upright axis and then the level one.
    pub fn render(self, height: u32, titles @ [y_title, x_title]: [&str; 2]) -> Markup {
        html! {
            .chart {
                (self.legend.on_a_page(&self.marks))
                .plot style={ "--gutter:" (self.y.longest_label()) "ch" } {
                    .axis-title { (y_title) }
                    svg role="img" aria-label={ (y_title) " by " (x_title) } width="100%" height=(height) overflow="visible" fill=(SOFT_INK) {
                        (self.draw(Canvas::Page))
                    }
                    .axis-title.level { (x_title) }
                }
                (self.file((FILE_HEIGHT * f64::from(height)).round(), titles).link())
            }
        }
    }
}
