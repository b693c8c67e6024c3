//! Every law goes through the same checks. A new one needs a case in `reference/laws.py`, and a name below.

mod answers;
mod harness;
mod scores;

use serde::Deserialize;

use super::{ComponentLaw, Family, Mixture, OutcomeScale, Placement, StudentT, Term};
use crate::numeric::Stream;
use crate::numeric::checks::{draw_cauchy, draw_gaussian, draw_index, draw_laplace, draw_student_t};

const AS_IS: OutcomeScale =
    OutcomeScale { centre: 0.0, spread: 1.0, whole_numbers: false, lowest: None, highest: None };

#[derive(Deserialize)]
struct Reference {
    laws: Vec<Case>,
    pinned: Vec<scores::Case>,
}

fn reference() -> Reference {
    serde_json::from_str(include_str!("../../../reference/laws.json")).unwrap()
}

#[derive(Deserialize)]
struct Case {
    terms: Vec<Part>,
    /// A value, and the logarithms of the density, the cdf and the survival function there.
    points: Vec<[f64; 4]>,
    quantiles: Vec<[f64; 2]>,
    crps: Vec<[f64; 2]>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Name {
    Cauchy,
    Gaussian,
    Laplace,
    #[serde(untagged)]
    StudentT(f64),
}

impl Name {
    fn family(self) -> Family {
        match self {
            Self::Cauchy => Family::Cauchy,
            Self::Gaussian => Family::Gaussian,
            Self::Laplace => Family::Laplace,
            Self::StudentT(freedom) => Family::StudentT(StudentT::new(freedom)),
        }
    }

    fn draw(self, stream: &mut Stream) -> f64 {
        match self {
            Self::Cauchy => draw_cauchy(stream),
            Self::Gaussian => draw_gaussian(stream),
            Self::Laplace => draw_laplace(stream),
            Self::StudentT(freedom) => draw_student_t(stream, freedom),
        }
    }
}

/// One term of a mixture.
#[derive(Debug, Clone, Copy, Deserialize)]
struct Part {
    event: Name,
    unit: Option<Name>,
    location: f64,
    scale: f64,
    spread: f64,
    weight: f64,
}

impl Part {
    fn plain(event: Name, location: f64, scale: f64, weight: f64) -> Self {
        Self { event, unit: None, location, scale, spread: 0.0, weight }
    }

    fn component_law(&self) -> ComponentLaw {
        ComponentLaw { event: self.event.family(), unit: self.unit.map(Name::family) }
    }

    fn placement(&self) -> Placement {
        Placement { location: self.location, scale: self.scale, spread: self.spread }
    }
}

/// As a fitted model holds it.
fn mixture(parts: &[Part]) -> Mixture {
    let term = |(law, part): (usize, &Part)| Term { weight: part.weight, law, at: part.placement() };
    Mixture {
        laws: parts.iter().map(|part| part.component_law().tabulated()).collect(),
        terms: parts.iter().enumerate().map(term).collect(),
    }
}

/// A draw by the mixture's definition, with no cdf involved.
fn draw(parts: &[Part], stream: &mut Stream) -> f64 {
    let part = parts[draw_index(stream, parts.iter().map(|part| part.weight))];
    let unit = part.unit.map_or(0.0, |unit| unit.draw(stream));
    part.location + part.spread * unit + part.scale * part.event.draw(stream)
}
