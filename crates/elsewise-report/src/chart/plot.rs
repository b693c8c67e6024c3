//! A chart with two axes.

use maud::{Markup, html};

use super::{Axis, Tone};

/// A value with its interval.
pub type Estimate = (f64, (f64, f64));

pub struct Plot {
    x: Axis,
    y: Axis,
    marks: Vec<Markup>,
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, marks: Vec::new() }
    }

    /// A path takes no percentages, so it gets a frame of its own that stretches.
    fn path(&mut self, tone: Tone, kind: &str, points: impl Iterator<Item = (f64, f64)>) {
        let point = |(x, y): (f64, f64)| format!("{:.2},{:.2}", self.x.at(x), 100.0 - self.y.at(y));
        let points: Vec<String> = points.filter(|(_, y)| !y.is_nan()).map(point).collect();
        self.marks.push(html! {
            svg viewBox="0 0 100 100" preserveAspectRatio="none" {
                polyline class={ (tone) " " (kind) } points=(points.join(" ")) {}
            }
        });
    }

    pub fn line(&mut self, tone: Tone, points: impl IntoIterator<Item = (f64, f64)>) {
        self.path(tone, "line", points.into_iter());
    }

    pub fn dashes(&mut self, tone: Tone, points: impl IntoIterator<Item = (f64, f64)>) {
        self.path(tone, "line dashed", points.into_iter());
    }

    /// A line to compare with, through the whole height.
    pub fn upright(&mut self, x: f64) {
        let x = self.x.across(x);
        self.marks.push(html! { line.base x1=(x) x2=(x) y1="0" y2="100%" {} });
    }

    /// The same through the whole width.
    pub fn level(&mut self, y: f64) {
        let y = self.y.up(y);
        self.marks.push(html! { line.base x1="0" x2="100%" y1=(y) y2=(y) {} });
    }

    /// An upright interval.
    pub fn whisker(&mut self, tone: Tone, x: f64, (low, high): (f64, f64)) {
        self.line(tone, [(x, low), (x, high)]);
    }

    /// The area between the lower and the upper ends of ranges.
    pub fn band(&mut self, tone: Tone, ranges: impl DoubleEndedIterator<Item = (f64, (f64, f64))> + Clone) {
        let lower = ranges.clone().map(|(x, (low, _))| (x, low));
        self.path(tone, "band", lower.chain(ranges.rev().map(|(x, (_, high))| (x, high))));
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
                    let width = format!("{:.2}%", self.x.at(to) - self.x.at(from));
                    self.marks
                        .push(html! { rect.gap x=(self.x.across(from)) width=(width) height="100%" {} });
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
        let height = self.y.at(high) - self.y.at(low);
        let (kind, height, lift) =
            if low == high { ("solid", "3".into(), -1.5) } else { ("band", format!("{height:.2}%"), 0.0) };
        let width = WIDTH * shift.abs();
        self.marks.push(html! {
            rect class={ (tone) " " (kind) } x=(self.x.across(x)) y=(self.y.up(high)) height=(height)
                width=(format!("{width:.1}")) transform=(format!("translate({:.1} {lift})", shift - width / 2.0)) {}
        });
    }

    /// A histogram's bar, from zero up.
    pub fn bar(&mut self, tone: Tone, (left, right): (f64, f64), height: f64) {
        let (width, tall) = (self.x.at(right) - self.x.at(left), self.y.at(height) - self.y.at(0.0));
        self.marks.push(html! {
            rect class={ (tone) " bar" } x=(self.x.across(left)) y=(self.y.up(height))
                width=(format!("{width:.2}%")) height=(format!("{tall:.2}%")) {}
        });
    }

    pub fn dot(&mut self, tone: Tone, (x, y): (f64, f64), shift: f64) {
        self.marks.push(html! {
            circle class={ (tone) " dot" } cx=(self.x.across(x)) cy=(self.y.up(y)) r="4.5"
                transform=[(shift != 0.0).then(|| format!("translate({shift:.1})"))] {}
        });
    }

    /// `height` is in pixels. The titles name the upright axis and then the level one.
    pub fn render(self, height: u32, [y_title, x_title]: [&str; 2]) -> Markup {
        html! {
            .plot style={ "--gutter:" (self.y.longest_label()) "ch" } {
                .axis-title { (y_title) }
                svg role="img" aria-label={ (y_title) " by " (x_title) } width="100%" height=(height) {
                    @for (value, label) in &self.y.ticks {
                        @let y = self.y.up(*value);
                        line.grid x1="0" x2="100%" y1=(y) y2=(y) {}
                        text x="-7" y=(y) dy="0.35em" text-anchor="end" { (label) }
                    }
                    line.base x1="0" x2="100%" y1="100%" y2="100%" {}
                    (self.x.labels("100%"))
                    @for mark in &self.marks { (mark) }
                }
                .axis-title.level { (x_title) }
            }
        }
    }
}
