//! The shapes that all charts are made of. Places are percentages of a chart's width and height, from its top left.

use maud::{Markup, html};

use super::Tone;

pub(super) type Place = (f64, f64);

/// What a shape is drawn on.
#[derive(Clone, Copy)]
pub(super) enum Canvas {
    /// It stretches with the window.
    Page,
    /// So many pixels wide and high. Word processors know no stretching.
    Fixed(f64, f64),
}

impl Canvas {
    pub(super) fn x(self, share: f64) -> String {
        match self {
            Self::Page => format!("{share:.2}%"),
            Self::Fixed(width, _) => format!("{:.1}", width * share / 100.0),
        }
    }

    pub(super) fn y(self, share: f64) -> String {
        match self {
            Self::Page => self.x(share),
            Self::Fixed(_, height) => Self::Fixed(height, height).x(share),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pen {
    Grid,
    /// A line to compare with.
    Base,
    Line,
    Dashes,
    Interval,
    Rule,
    Band,
    /// The tint where there is no estimate.
    Gap,
    Range,
    Solid,
    Bar,
    Dot,
}

impl Pen {
    /// The style sheet's name for it.
    fn class(self) -> &'static str {
        match self {
            Self::Grid => "grid",
            Self::Base => "base",
            Self::Line => "line",
            Self::Dashes => "line dashed",
            Self::Interval => "interval",
            Self::Rule => "rule",
            Self::Band => "band",
            Self::Gap => "gap",
            Self::Range => "range",
            Self::Solid => "solid",
            Self::Bar => "bar",
            Self::Dot => "dot",
        }
    }

    /// The width of its stroke, and the opacity of its fill.
    fn ink(self) -> (f64, f64) {
        match self {
            Self::Grid | Self::Base => (1.0, 0.0),
            Self::Line | Self::Rule => (2.0, 0.0),
            Self::Dashes => (1.5, 0.0),
            Self::Interval => (3.0, 0.0),
            Self::Band => (0.0, 0.24),
            Self::Gap => (0.0, 0.08),
            Self::Range => (0.0, 0.35),
            Self::Solid => (0.0, 1.0),
            Self::Bar => (0.75, 0.6),
            Self::Dot => (1.5, 1.0),
        }
    }

    pub(super) fn is_filled(self) -> bool {
        self.ink().1 > 0.0
    }
}

#[derive(Clone, Copy)]
pub(super) enum Length {
    Share(f64),
    Pixels(f64),
}

#[derive(Clone)]
pub(super) enum Outline {
    Path(Vec<Place>),
    Segment(Place, Place),
    /// Its top left corner, its width and its height.
    Block(Place, Length, Length),
    /// With a radius in pixels.
    Disc(Place, f64),
}

#[derive(Clone)]
pub(super) struct Shape {
    pub tone: Tone,
    pub pen: Pen,
    outline: Outline,
    /// In pixels.
    shift: (f64, f64),
}

impl Shape {
    pub(super) fn new(tone: Tone, pen: Pen, outline: Outline) -> Self {
        Self { tone, pen, outline, shift: (0.0, 0.0) }
    }

    pub(super) fn shifted(self, shift: (f64, f64)) -> Self {
        Self { shift, ..self }
    }

    /// A line through the whole height.
    pub(super) fn upright(pen: Pen, x: f64) -> Self {
        Self::new(Tone::Muted, pen, Outline::Segment((x, 0.0), (x, 100.0)))
    }

    /// One through the whole width.
    pub(super) fn level(pen: Pen, y: f64) -> Self {
        Self::new(Tone::Muted, pen, Outline::Segment((0.0, y), (100.0, y)))
    }

    fn element(&self, canvas: Canvas) -> Markup {
        let class = match self.pen {
            Pen::Grid | Pen::Base | Pen::Gap => self.pen.class().to_owned(),
            pen => format!("{} {}", self.tone.class(), pen.class()),
        };
        let length = |length: &Length, along: fn(Canvas, f64) -> String| match *length {
            Length::Share(share) => along(canvas, share.max(0.0)),
            Length::Pixels(pixels) => format!("{pixels:.1}"),
        };
        let points = |places: &[Place], on: Canvas| {
            Vec::from_iter(places.iter().map(|&(x, y)| format!("{},{}", on.x(x), on.y(y)))).join(" ")
        };
        html! {
            @match (&self.outline, canvas) {
                // A path takes no percentages, so it gets a frame of its own that stretches.
                (Outline::Path(places), Canvas::Page) => {
                    svg viewBox="0 0 1000 1000" preserveAspectRatio="none" overflow="visible" {
                        polyline class=(class) points=(points(places, Canvas::Fixed(1000.0, 1000.0))) vector-effect="non-scaling-stroke" {}
                    }
                }
                (Outline::Path(places), _) => { polyline class=(class) points=(points(places, canvas)) {} }
                (Outline::Segment(from, to), _) => {
                    line class=(class) x1=(canvas.x(from.0)) x2=(canvas.x(to.0)) y1=(canvas.y(from.1)) y2=(canvas.y(to.1)) {}
                }
                (Outline::Block((x, y), width, height), _) => {
                    rect class=(class) x=(canvas.x(*x)) y=(canvas.y(*y)) width=(length(width, Canvas::x)) height=(length(height, Canvas::y)) {}
                }
                (Outline::Disc((x, y), radius), _) => { circle class=(class) cx=(canvas.x(*x)) cy=(canvas.y(*y)) r=(radius) {} }
            }
        }
    }

    /// It carries its own paint, so that a copy needs no style sheet. A page's sheet changes only the colours.
    pub(super) fn draw(&self, canvas: Canvas) -> Markup {
        let (width, opacity) = self.pen.ink();
        let (fill, stroke) = match self.pen {
            Pen::Grid => ("none", "#e3e6eb"),
            pen if pen.is_filled() => (self.tone.colour(), "#fff"),
            _ => ("none", self.tone.colour()),
        };
        let (right, down) = self.shift;
        html! {
            g fill=(fill) fill-opacity=[self.pen.is_filled().then_some(opacity)] stroke=(stroke) stroke-width=(width)
                stroke-dasharray=[(self.pen == Pen::Dashes).then_some("5 4")]
                transform=[(self.shift != (0.0, 0.0)).then(|| format!("translate({right:.1} {down:.1})"))] {
                (self.element(canvas))
            }
        }
    }
}
