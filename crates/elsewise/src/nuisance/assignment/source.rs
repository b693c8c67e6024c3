//! The learners that say something of an action's class.

use serde::{Deserialize, Serialize};

use crate::crossfit::CrossFit;
use crate::data::Rows;
use crate::distribution::gaussian;
use crate::learner::tabular::{Kind, Tabular};
use crate::learner::{Array, Arrays};
use crate::numeric::summary::logistic;

/// No one source is believed beyond this.
const LEAST_CHANCE: f64 = 1e-6;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Source {
    Network,
    /// The log-odds of each treatment against the rest. Of two treatments, only the second's.
    Treatments {
        kind: Kind,
        models: Vec<CrossFit<Tabular>>,
    },
    /// The mean normal score of a dose, about which the score is normal with this spread: an ordered probit.
    Dose {
        kind: Kind,
        model: CrossFit<Tabular>,
        spread: f64,
    },
}

/// The normal scores at which the classes start, and at which the last one ends.
fn edges(shares: &[f64]) -> Vec<f64> {
    let share_below = |class: usize| shares[..class].iter().sum::<f64>().clamp(0.0, 1.0);
    let inner = (1..shares.len()).map(share_below).map(gaussian::quantile);
    [f64::NEG_INFINITY].into_iter().chain(inner).chain([f64::INFINITY]).collect()
}

/// Row after row.
fn chances_of_treatments(models: &[CrossFit<Tabular>], rows: &Rows, folds: &[Option<u8>]) -> Vec<f64> {
    let log_odds = Vec::from_iter(models.iter().map(|one| one.values(rows, folds)));
    if let [second] = &log_odds[..] {
        return second.iter().flat_map(|&odds| [-odds, odds]).map(logistic).collect();
    }
    let of_row = |row: usize| log_odds.iter().map(move |odds| logistic(odds[row]));
    (0..rows.len()).flat_map(of_row).collect()
}

/// Row after row, from each one's mean normal score.
fn chances_of_doses(centres: &[f64], spread: f64, shares: &[f64]) -> Vec<f64> {
    let edges = edges(shares);
    let mut chances = Vec::with_capacity(centres.len() * shares.len());
    for centre in centres {
        let standard = |edge: f64| (edge - centre) / spread;
        chances.extend(edges.windows(2).map(|ends| gaussian::mass(standard(ends[0]), standard(ends[1]))));
    }
    chances
}

impl Source {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Network => "network",
            Self::Treatments { kind: Kind::Linear, .. } => "sparse logistic model",
            Self::Treatments { kind, .. } | Self::Dose { kind, .. } => kind.name(),
        }
    }

    /// Row after row, the log of each class's chance over its share. `network` holds the network's chances.
    pub(super) fn log_ratios(
        &self,
        shares: &[f64],
        rows: &Rows,
        folds: &[Option<u8>],
        network: &[f64],
    ) -> Vec<f64> {
        let chances: Vec<f64> = match self {
            Self::Network => network.to_vec(),
            Self::Treatments { models, .. } => chances_of_treatments(models, rows, folds),
            Self::Dose { model, spread, .. } => chances_of_doses(&model.values(rows, folds), *spread, shares),
        };
        let log_ratio = |(chance, share): (&f64, &f64)| (chance.max(LEAST_CHANCE) / share).ln();
        chances.iter().zip(shares.iter().cycle()).map(log_ratio).collect()
    }

    pub(super) fn is_sound(&self, classes: usize, width: usize, folds: usize) -> bool {
        match self {
            Self::Network => true,
            Self::Treatments { models, .. } => {
                models.len() == classes - usize::from(classes == 2)
                    && models.iter().all(|one| one.is_sound(width, folds))
            }
            Self::Dose { model, spread, .. } => *spread > 0.0 && model.is_sound(width, folds),
        }
    }
}

impl Arrays for Source {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        match self {
            Self::Network => {}
            Self::Treatments { models, .. } => models.arrays(name, visit),
            Self::Dose { model, .. } => model.arrays(name, visit),
        }
    }
}
