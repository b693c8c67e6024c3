//! Which finding leads.

use std::f64::consts::SQRT_2;

use serde::Serialize;

use super::axes::OWN;
use super::point::Point;
use super::sweep::{Contrast, Sweep, is_supported};
use crate::average::AverageEffect;
use crate::numeric::normal_quantile;

/// A model that removes less than this share of the error has learned nothing.
const LEAST_SKILL: f64 = 0.01;
/// With more, the first pair cannot stand for all.
const FEW_TREATMENTS: usize = 3;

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
    /// Of many treatments, none is.
    Alike,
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
    let supported =
        (0..points.len()).filter(|&at| points[at].interval.is_some() && is_supported(points[at].supported));
    let order = |a: &usize, b: &usize| points[*a].mean.total_cmp(&points[*b].mean);
    Some([supported.clone().min_by(order)?, supported.max_by(order)?])
        .filter(|&[low, high]| points[low].mean < points[high].mean)
}

impl Headline {
    pub(super) fn new(main: Option<(&Sweep, &Contrast)>, skill: f64) -> Self {
        match main {
            Some((sweep, contrast)) if contrast.asked.interval.is_none() => Self::shape(sweep, contrast)
                .filter(|shape| matches!(shape, Self::Ranking { .. }))
                .unwrap_or(Self::Unanswered),
            Some((sweep, contrast)) => Self::shape(sweep, contrast).unwrap_or(Self::Effect),
            None => Self::Prediction { helps: skill >= LEAST_SKILL },
        }
    }

    /// The finding where one difference would miss it.
    fn shape(sweep: &Sweep, contrast: &Contrast) -> Option<Self> {
        let ([lowest, highest], ends) = (extremes(&sweep.points)?, [contrast.from, contrast.to]);
        // The more treatments there are, the further apart the extremes lie by chance.
        let pairs = if sweep.doses.is_some() { 2 } else { sweep.points.len() * (sweep.points.len() - 1) };
        let missed = 1.0 - contrast.average.level;
        let stretch =
            (normal_quantile(missed / pairs as f64) / normal_quantile(0.5 * missed) / SQRT_2).max(1.0);
        let is_above = |one: usize, other: usize| {
            let (one, other) = (&sweep.points[one], &sweep.points[other]);
            let doubt = one
                .interval
                .zip(other.interval)
                .map(|((low, _), (_, high))| one.mean - low + high - other.mean);
            doubt.is_some_and(|doubt| one.mean - other.mean > stretch * doubt)
        };
        if sweep.doses.is_none() {
            let is_ranking = sweep.points.len() > 2 && sweep.points[contrast.from].label != OWN;
            let ranking = is_above(highest, lowest).then_some(Self::Ranking { highest, lowest });
            return ranking
                .or((sweep.points.len() > FEW_TREATMENTS).then_some(Self::Alike))
                .filter(|_| is_ranking);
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
