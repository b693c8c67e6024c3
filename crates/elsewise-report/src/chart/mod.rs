//! Charts as inline SVG. Positions are percentages, so a chart fits any width while its text keeps its size.

mod axis;
mod file;
mod legend;
mod plot;
mod shape;
mod strips;

pub use axis::Axis;
pub use file::ChartFile;
pub use plot::Plot;
pub use strips::{Mark, Strip, Strips, measured};

/// The colour of a chart's text.
const SOFT_INK: &str = "#59626f";

/// What a colour means. The style sheet has a class for each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    /// A single unit, given its record; or the model in question.
    Unit,
    /// An average over units.
    Average,
    /// What something is compared with.
    Muted,
    /// What was observed.
    Seen,
    /// What fails, or cannot be relied on.
    Warning,
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Unit => "unit",
            Self::Average => "average",
            Self::Muted => "muted",
            Self::Seen => "seen",
            Self::Warning => "warning",
        }
    }

    /// On white paper.
    fn colour(self) -> &'static str {
        match self {
            Self::Unit => "#2563c9",
            Self::Average => "#0b7d69",
            Self::Muted => "#858e9b",
            Self::Seen => "#1a1f29",
            Self::Warning => "#b9500b",
        }
    }
}

impl maud::Render for Tone {
    fn render_to(&self, out: &mut String) {
        out.push_str(self.class());
    }
}
