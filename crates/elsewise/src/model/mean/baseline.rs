//! The baseline stage: the networks' mean, blended with a constant, a sparse linear model, trees and soft rules.

use serde::{Deserialize, Serialize};

use super::fit::{Records, noise};
use super::profile::Profile;
use crate::crossfit::{CrossFit, HeldOut, Moments, PerFold, blend};
use crate::data::Rows;
use crate::error::Result;
use crate::learner::tabular::{Boosting, Case, Kind, Link, Residual, Tabular, TabularLearner, Target};
use crate::learner::{Array, Arrays};

const KINDS: [Kind; 3] = [Kind::Constant, Kind::Linear, Kind::Trees];
/// With more rows, the networks and the trees find all that a few rules can.
const MOST_ROWS_FOR_RULES: usize = 20_000;
/// The prior over the weights: of the constant, of each other learner, and of the networks. Held-out rows judge one
/// member, and the whole ensemble of networks is better than that.
const CONCENTRATIONS: (f64, f64, f64) = (0.1, 0.3, 1.5);
const LEAST_WEIGHT: f64 = 0.04;
const BOOSTING: Boosting = Boosting {
    depth: 4,
    bins: 28,
    share_of_inputs: 0.5,
    rate: 0.15,
    most_rounds: 200,
    patience: Some(10),
    least_gain: 2.0,
    least_leaf: 10.0,
    relaxation: 0.0,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Baseline {
    learners: Vec<(Kind, CrossFit<Tabular>)>,
    /// The weight of each learner, and then a constant that keeps the mean lift at zero. The networks' likelihood
    /// has set the level, and a skewed outcome would move it to no gain.
    weights: PerFold<Vec<f64>>,
}

impl Baseline {
    /// The stage, unless the networks need no help, and what it adds to each record's mean.
    pub(super) fn fit(records: &Records, has_effects: bool) -> Result<(Option<Self>, Vec<f64>)> {
        let Records { held_out, profiles, .. } = records;
        let HeldOut { rows, folds, .. } = held_out;
        let learners = learners(records, has_effects)?;
        let gaps: Vec<Vec<f64>> =
            learners.iter().map(|(_, model)| gaps(model, rows, folds, profiles)).collect();

        let residuals: Vec<Residual> = (0..records.len()).map(|at| records.residual(at, 0.0)).collect();
        let moments = Moments::per_fold(folds, learners.len() + 2, |at, values| {
            values.extend(
                [1.0].into_iter().chain(gaps.iter().map(|gaps| gaps[at])).chain([residuals[at].value]),
            );
            residuals[at].weight
        });
        let (noise, centred) =
            (noise(&residuals, |_| 1.0), moments.map(|moments| moments.regress_on_first(1)));
        let (of_constant, of_learner, of_network) = CONCENTRATIONS;
        let mut concentrations =
            [vec![of_constant], vec![of_learner; learners.len() - 1], vec![of_network]].concat();
        let overall = blend(&centred.overall.1, noise, &concentrations);
        let kept: Vec<usize> = (0..learners.len()).filter(|&one| overall[one] >= LEAST_WEIGHT).collect();
        if kept.is_empty() {
            return Ok((None, vec![0.0; records.len()]));
        }
        (0..learners.len()).filter(|one| !kept.contains(one)).for_each(|one| concentrations[one] = 0.0);
        let weights = centred.map(|(mean_gaps, moments, _)| {
            let weights = blend(moments, noise, &concentrations);
            let constant = -kept.iter().map(|&one| weights[one] * mean_gaps[one]).sum::<f64>();
            kept.iter().map(|&one| weights[one]).chain([constant]).collect()
        });
        let mut stage = Self { learners: kept.iter().map(|&one| learners[one].clone()).collect(), weights };
        let lifts = stage.lifts(rows, folds, profiles);
        let step = records.trusted_step(&vec![0.0; lifts.len()], &lifts);
        stage.weights = stage.weights.map(|weights| weights.iter().map(|weight| step * weight).collect());
        Ok(((step > 0.0).then_some(stage), lifts.iter().map(|lift| step * lift).collect()))
    }

    /// What it adds to each unit's working mean, under any action.
    pub(super) fn lifts(&self, units: &Rows, folds: &[Option<u8>], profiles: &[Profile]) -> Vec<f64> {
        let gaps: Vec<Vec<f64>> =
            self.learners.iter().map(|(_, model)| gaps(model, units, folds, profiles)).collect();
        let lift = |unit: usize| {
            let values = gaps.iter().map(|gaps| gaps[unit]).chain([1.0]);
            values.zip(self.weights.get(folds[unit])).map(|(value, weight)| value * weight).sum()
        };
        (0..units.len()).map(lift).collect()
    }

    pub(super) fn share_of_networks(&self) -> f64 {
        1.0 - self.weights.overall.iter().take(self.learners.len()).sum::<f64>()
    }

    pub(super) fn weights(&self) -> Vec<(&'static str, f64)> {
        let names = self.learners.iter().map(|(kind, _)| kind.name());
        let of_learners = names.zip(self.weights.overall.iter().copied());
        [("network", self.share_of_networks())].into_iter().chain(of_learners).collect()
    }

    pub(super) fn is_sound(&self, width: usize, folds: usize) -> bool {
        self.learners.iter().all(|(_, model)| model.is_sound(width, folds))
    }
}

/// The constant comes first.
fn learners(records: &Records, has_effects: bool) -> Result<Vec<(Kind, CrossFit<Tabular>)>> {
    let Records { plan, held_out, profiles, columns, .. } = records;
    let fit = |kind: Kind, link: Link, cases: &[Case]| {
        let target = Target { link, cases, columns: *columns };
        Ok((kind, CrossFit::fit(&TabularLearner { kind, target, boosting: BOOSTING }, plan)?))
    };
    let cases = held_out.scattered(plan.data, |at| {
        let mean = records.records[at].mean;
        records.case(at, mean, mean - profiles[at].baseline)
    });
    let mut all =
        KINDS.into_iter().map(|kind| fit(kind, records.link, &cases)).collect::<Result<Vec<_>>>()?;
    // The rules are there to leave less noise in the R-loss. They take one Newton step from the networks.
    if has_effects && records.len() <= MOST_ROWS_FOR_RULES {
        let cases = held_out.scattered(plan.data, |at| {
            let Residual { value, weight } = records.residual(at, 0.0);
            Case { value: profiles[at].baseline + value, weight, offset: 0.0 }
        });
        all.push(fit(Kind::Rules, Link::Identity, &cases)?);
    }
    Ok(all)
}

/// How far a learner's baseline lies above the networks'.
fn gaps(model: &CrossFit<Tabular>, units: &Rows, folds: &[Option<u8>], profiles: &[Profile]) -> Vec<f64> {
    model.values(units, folds).iter().zip(profiles).map(|(value, profile)| value - profile.baseline).collect()
}

impl Arrays for Baseline {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        for (at, (_, model)) in self.learners.iter_mut().enumerate() {
            model.arrays(&format!("{name}.{at}"), visit);
        }
    }
}
