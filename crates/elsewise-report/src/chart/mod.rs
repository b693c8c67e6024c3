//! Charts as inline SVG. Positions are percentages, so a chart fits any width while its text keeps its size.

mod axis;
mod plot;
mod strips;

pub use axis::Axis;
use maud::{Markup, html};
pub use plot::Plot;
pub use strips::{Mark, Strip, Strips, measured};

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

impl maud::Render for Tone {
    fn render_to(&self, out: &mut String) {
        out.push_str(match self {
            Self::Unit => "unit",
            Self::Average => "average",
            Self::Muted => "muted",
            Self::Seen => "seen",
            Self::Warning => "warning",
        });
    }
}

pub fn legend(entries: &[(Tone, &str)]) -> Markup {
    html! { ul.legend { @for (tone, text) in entries { li { i class=(tone) {} (text) } } } }
}
