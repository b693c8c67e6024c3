//! The gain of Cauchy `bilinear` over Gaussian `direct`, split into four parts that add up to it.

use std::fmt;

use serde::Serialize;

use super::cell::{Measures, Outcome};
use super::world::Region;
use crate::moments::Moments;

/// The chance that all twelve intervals of the parts, in one world and region, hold at once.
const CONFIDENCE: f64 = 0.95;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Part {
    LinearResponse,
    LowRank,
    UnitFactorisation,
    CauchyObjective,
    Total,
}

impl Part {
    pub const ALL: [Self; 5] =
        [Self::LinearResponse, Self::LowRank, Self::UnitFactorisation, Self::CauchyObjective, Self::Total];

    pub fn name(self) -> &'static str {
        match self {
            Self::LinearResponse => "a linear response",
            Self::LowRank => "low rank",
            Self::UnitFactorisation => "the unit factorisation",
            Self::CauchyObjective => "the Cauchy objective",
            Self::Total => "all together",
        }
    }

    /// `scores` come in the order of `Cell::paired`. The likelihood can be changed first or last, and each
    /// part is its mean over those two orders.
    fn gain(self, scores: &[f64]) -> f64 {
        let (gaussian, cauchy) = scores.split_at(4);
        let step =
            |from: usize| 0.5 * (gaussian[from] - gaussian[from + 1] + cauchy[from] - cauchy[from + 1]);
        match self {
            Self::LinearResponse => step(0),
            Self::LowRank => step(1),
            Self::UnitFactorisation => step(2),
            Self::CauchyObjective => 0.5 * (gaussian[0] - cauchy[0] + gaussian[3] - cauchy[3]),
            Self::Total => gaussian[0] - cauchy[3],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Call {
    Helps,
    Ties,
    Hurts,
    /// One seed gives no interval.
    Undecided,
}

/// How much a part lowers a measure: the mean over seeds, with a paired t interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(super) struct Gain {
    pub mean: f64,
    pub margin: Option<f64>,
    pub call: Call,
}

impl fmt::Display for Gain {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let margin = self.margin.map_or(String::new(), |margin| format!(" ± {margin:.4}"));
        out.pad(&format!("{:+.4}{margin}", self.mean))
    }
}

impl Gain {
    /// One of twelve intervals that hold together.
    pub fn over_seeds(falls: impl Iterator<Item = f64>) -> Self {
        let moments: Moments = falls.collect();
        let (mean, margin) = (moments.mean(), moments.margin(1.0 - (1.0 - CONFIDENCE) / 12.0));
        let call = match margin {
            None => Call::Undecided,
            Some(margin) if mean > margin => Call::Helps,
            Some(margin) if mean < -margin => Call::Hurts,
            Some(_) => Call::Ties,
        };
        Self { mean, margin, call }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(super) struct Gains {
    pub part: Part,
    pub location_error: Gain,
    pub nll: Gain,
    pub crps: Gain,
}

impl Gains {
    /// Each seed has its eight outcomes.
    pub fn new(part: Part, region: Region, seeds: &[Vec<Outcome>]) -> Self {
        let gain = |measure: fn(Measures) -> f64| {
            let scores = |outcomes: &[Outcome]| {
                outcomes.iter().map(|one| measure(one.within(region))).collect::<Vec<_>>()
            };
            Gain::over_seeds(seeds.iter().map(|outcomes| part.gain(&scores(outcomes))))
        };
        Self {
            part,
            location_error: gain(|of| of.location_error),
            nll: gain(|of| of.nll),
            crps: gain(|of| of.crps),
        }
    }

    pub fn by_name(&self) -> [(&'static str, Gain); 3] {
        [("location error", self.location_error), ("NLL", self.nll), ("CRPS", self.crps)]
    }

    pub fn any(&self, call: Call) -> bool {
        self.by_name().iter().any(|(_, gain)| gain.call == call)
    }
}
