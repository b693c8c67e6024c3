//! Which finding leads.

use serde::Serialize;

use super::sweep::{Contrast, OWN, Point, Sweep, is_supported};
use crate::estimate::AverageEffect;

/// A model that removes less than this share of the error has learned nothing.
const LEAST_SKILL: f64 = 0.01;

/// The main finding. Positions are among the points of the first sweep.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Headline {
    /// With no action: whether the evidence helps to predict the outcome.
    Prediction {
        helps: bool,
    },
    /// The main effect says it all.
    Effect,
    /// The table cannot tell the main effect.
    Unanswered,
    /// Of several treatments, one is clearly above another.
    Ranking {
        highest: usize,
        lowest: usize,
    },
    /// A curve is clearly higher here than at both ends.
    Peak {
        at: usize,
    },
    Trough {
        at: usize,
    },
}

/// The positions of the lowest and the highest average, among the points that enough units could have got.
pub(super) fn extremes(points: &[Point]) -> Option<[usize; 2]> {
    let supported = (0..points.len()).filter(|&at| is_supported(points[at].supported));
    let order = |a: &usize, b: &usize| points[*a].mean.total_cmp(&points[*b].mean);
    Some([supported.clone().min_by(order)?, supported.max_by(order)?])
        .filter(|&[low, high]| points[low].mean < points[high].mean)
}

impl Headline {
    pub(super) fn new(main: Option<(&Sweep, &Contrast)>, skill: f64) -> Self {
        match main {
            Some((_, contrast)) if contrast.average.interval.is_none() => Self::Unanswered,
            Some((sweep, contrast)) => Self::shape(sweep, contrast).unwrap_or(Self::Effect),
            None => Self::Prediction { helps: skill >= LEAST_SKILL },
        }
    }

    /// The finding where one difference would miss it.
    fn shape(sweep: &Sweep, contrast: &Contrast) -> Option<Self> {
        let ([lowest, highest], ends) = (extremes(&sweep.points)?, [contrast.from, contrast.to]);
        let is_above = |one: usize, other: usize| {
            sweep.points[one]
                .interval
                .zip(sweep.points[other].interval)
                .is_some_and(|(one, other)| one.0 > other.1)
        };
        if sweep.doses.is_none() {
            let is_ranking = sweep.points.len() > 2 && sweep.points[contrast.from].label != OWN;
            return (is_ranking && is_above(highest, lowest)).then_some(Self::Ranking { highest, lowest });
        }
        if ends.iter().all(|&end| is_above(highest, end)) {
            return Some(Self::Peak { at: highest });
        }
        ends.iter().all(|&end| is_above(end, lowest)).then_some(Self::Trough { at: lowest })
    }
}

impl Contrast {
    /// Whether the effect is told apart from none.
    pub fn is_clear(&self) -> bool {
        let AverageEffect { interval, ratio, .. } = self.asked;
        let none = f64::from(ratio);
        interval.is_some_and(|(low, high)| low > none || high < none)
    }
}
