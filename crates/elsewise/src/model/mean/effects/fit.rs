//! Fitting the effect stage by the R-loss of Nie and Wager: y − m(x) is regressed on functions of the unit and the
//! action, each less its mean over the unit's propensities. An error of m then biases no effect.

use super::super::basis::Basis;
use super::super::fit::{Records, noise};
use super::{Effects, Source, Weights, product};
use crate::crossfit::{CrossFit, HeldOut, Moments, PerFold, blend_or_none};
use crate::error::Result;
use crate::learner::tabular::{Case, Kind, Link, Residual, SoftRules, SparseLinear, Target};
use crate::nuisance::LevelShifts;
use crate::numeric::summary::standard_deviation;
use crate::numeric::{Key, LevelEffects};

/// The prior over the weights. It leans toward the rules, which have shrunk themselves already.
const CONCENTRATION_OF_NETWORKS: f64 = 0.4;
const CONCENTRATIONS_OF_SOURCES: [(Kind, f64); 2] = [(Kind::Linear, 0.6), (Kind::Rules, 2.5)];
/// Of what the weights leave.
const CONCENTRATION_OF_A_CONSTANT: f64 = 0.15;
/// That all units have one effect. A 0/1 outcome gets none, since its rows say too little to overturn them.
const ODDS_OF_A_CONSTANT: f64 = 0.3;
/// What the networks' concentration grows by for new rows, at most.
const TRUST_IN_CLEAR_NETWORKS: f64 = 30.0;
/// Each fold is both learned from and judged, which makes a held-out gain noisier than its rows alone would.
const NOISE_OF_A_BLEND: f64 = 1.1;
const LEAST_WEIGHT: f64 = 0.04;
/// The share of the actions' variance that the propensities must leave.
const LEAST_VARIATION: f64 = 0.02;
/// The share of that which must lie inside the levels of an evidence column.
const LEAST_SHARE_INSIDE: f64 = 0.2;

/// The records as the R-loss sees them.
#[derive(Clone)]
struct Regression<'a> {
    records: &'a Records<'a>,
    /// For each record, the centred terms of the basis at its action.
    terms: Vec<Vec<f64>>,
    /// For each record, the networks' mean less its expected value.
    of_network: Vec<f64>,
    residuals: Vec<Residual>,
}

/// Of each term, over the records.
fn variances(terms: &[Vec<f64>]) -> Vec<f64> {
    let of_term = |term: usize| standard_deviation(&Vec::from_iter(terms.iter().map(|row| row[term])));
    (0..terms[0].len()).map(|term| of_term(term).powi(2)).collect()
}

impl Regression<'_> {
    /// Inside the levels of fixed effects, or else of the evidence columns whose many small levels may confound.
    fn inside_levels(self) -> Self {
        let Records { model, plan, held_out, .. } = self.records;
        let keys = |levels: &Vec<Key>| held_out.positions.iter().map(|&row| levels[row]).collect();
        let columns = LevelShifts::columns(model.roles(), plan);
        if columns.is_empty() {
            return self.cleared_of(&Vec::from_iter(plan.data.levels.iter().map(keys)));
        }
        let code = |at: usize, column: usize| Key(held_out.rows.row(at)[column].to_bits().into());
        let codes = |column: usize| (0..self.terms.len()).map(|at| code(at, column)).collect();
        let inside = self.clone().cleared_of(&Vec::from_iter(columns.into_iter().map(codes)));
        // Nobody declared these, and an action that hardly changes inside them can only be compared between them.
        let mut variances = variances(&inside.terms).into_iter().zip(variances(&self.terms));
        if variances.all(|(inside, all)| inside >= LEAST_SHARE_INSIDE * all) { inside } else { self }
    }

    /// `keys` has each record's level in each of some columns. Only what changes inside a level is left to regress.
    fn cleared_of(mut self, keys: &[Vec<Key>]) -> Self {
        let weights: Vec<f64> = self.residuals.iter().map(|residual| residual.weight).collect();
        let values = |of: &Self, at: usize| {
            [&[of.of_network[at], of.residuals[at].value], &of.terms[at][..]].concat().into()
        };
        let levels = LevelEffects::new(keys, &weights, |at| values(&self, at));
        for at in (0..weights.len()).filter(|_| !keys.is_empty()) {
            let cleared = levels.cleared(at, values(&self, at));
            (self.of_network[at], self.residuals[at].value) = (cleared[0], cleared[1]);
            self.terms[at].copy_from_slice(&cleared.as_slice()[2..]);
        }
        self
    }

    /// Whether the propensities leave enough of the actions. A slope on next to nothing would be multiplied by a whole
    /// step when another action is asked about.
    fn has_variation(&self, basis: &Basis) -> bool {
        let Records { plan, held_out, .. } = self.records;
        let of_row = |at: usize| basis.at(&held_out.rows.row(at)[plan.data.encoding.first_action()..]);
        let plain = Vec::from_iter((0..self.terms.len()).map(of_row));
        let variance = |terms: &[Vec<f64>]| variances(terms).iter().sum::<f64>();
        variance(&self.terms) >= LEAST_VARIATION * variance(&plain)
    }

    /// Of one, the terms, the networks' effect, the features, and y − m.
    fn moments(&self, features: &[Vec<f64>]) -> PerFold<Moments> {
        Moments::per_fold(
            &self.records.held_out.folds,
            self.terms[0].len() + features.len() + 3,
            |at, values| {
                values.push(1.0);
                values.extend(&self.terms[at]);
                values.push(self.of_network[at]);
                values.extend(features.iter().map(|feature| feature[at]));
                values.push(self.of_network[at] + self.residuals[at].value);
                self.residuals[at].weight
            },
        )
    }

    /// The slopes of the best effect that all units share.
    fn shared(&self) -> Vec<f64> {
        let (coefficients, ..) = self.moments(&[]).overall.regress_on_first(1 + self.terms[0].len());
        coefficients.column(1).iter().skip(1).copied().collect()
    }

    /// An R-learner of how each direction's slope departs from the shared one.
    fn learned(&self, kind: Kind, basis: &Basis, shared: &[f64]) -> Result<Source> {
        let Records { plan, held_out, columns, .. } = self.records;
        let fit = |&(term, share): &(usize, f64)| {
            let cases = held_out.scattered(plan.data, |at| {
                let (Residual { value, weight }, along) = (self.residuals[at], self.terms[at][term]);
                let left = self.of_network[at] + value - product(shared, &self.terms[at]);
                let value = if along.abs() > 1e-9 { share * left / along } else { 0.0 };
                Case { value, weight: weight * along * along, offset: 0.0 }
            });
            let target = Target { link: Link::Identity, cases: &cases, columns: *columns };
            match kind {
                Kind::Rules => CrossFit::fit(&SoftRules(target), plan),
                _ => CrossFit::fit(&SparseLinear(target), plan),
            }
        };
        let directions = basis.directions();
        let models = directions.iter().map(fit).collect::<Result<_>>()?;
        Ok(Source { kind, terms: directions.iter().map(|&(term, _)| term).collect(), models })
    }

    /// The weights, with the features that have a concentration, and whether the shared effect was moved.
    fn weights(&self, moments: &Moments, noise: f64, concentrations: &[f64]) -> (Weights, bool) {
        let terms = self.terms[0].len();
        let (coefficients, left, rank) = moments.regress_on_first(1 + terms);
        let odds = if self.records.link == Link::Logit { 0.0 } else { ODDS_OF_A_CONSTANT };
        let weights = blend_or_none(&left, NOISE_OF_A_BLEND * noise, concentrations, odds);
        // The networks' shared effect moves to the R-loss's own. It is held back by the James-Stein factor, but only
        // as far as held-out rows trust the networks.
        let gap = coefficients.column(weights.len()) - coefficients.column(0);
        let mut slopes = gap.clone();
        slopes[0] = 0.0;
        let gram = moments.0.view((0, 0), (1 + terms, 1 + terms));
        let squared_z =
            (slopes.dot(&(gram * &slopes)) - (gram.row(0) * &slopes)[0].powi(2) / gram[(0, 0)]) / noise;
        let factor = (1.0 - weights[0].powi(2) * rank.saturating_sub(1) as f64 / squared_z.abs()).max(0.0);
        let shared = |term: usize| {
            let in_features: f64 =
                weights.iter().enumerate().map(|(one, weight)| weight * coefficients[(term, one)]).sum();
            coefficients[(term, 0)] + factor * gap[term] - in_features
        };
        let kept =
            weights.iter().zip(concentrations).skip(1).filter(|(_, concentration)| **concentration > 0.0);
        let sources = kept.map(|(&weight, _)| weight).collect();
        (Weights { shared: (1..=terms).map(shared).collect(), network: weights[0], sources }, factor > 0.0)
    }
}

impl Effects {
    /// Nothing, if held-out rows find no fault with the networks' effects. `of_networks` is their weight in the baseline.
    pub(in crate::model::mean) fn fit(
        basis: Basis,
        records: &Records,
        lifts: &[f64],
        of_networks: f64,
    ) -> Result<Option<Self>> {
        let Records { plan, held_out: HeldOut { rows, folds, .. }, profiles, .. } = records;
        let (all, first_action) = (0..records.len(), plan.data.encoding.first_action());
        let regression = Regression {
            records,
            terms: all
                .clone()
                .map(|at| profiles[at].centred(&basis, &rows.row(at)[first_action..]))
                .collect(),
            of_network: all.clone().map(|at| records.records[at].mean - profiles[at].expected).collect(),
            residuals: all.map(|at| records.residual(at, lifts[at])).collect(),
        };
        let regression = regression.inside_levels();
        if !regression.has_variation(&basis) {
            return Ok(None);
        }
        let shared = regression.shared();
        let kinds = if basis.directions().is_empty() { &[][..] } else { &CONCENTRATIONS_OF_SOURCES };
        let mut sources: Vec<Source> = kinds
            .iter()
            .map(|&(kind, _)| regression.learned(kind, &basis, &shared))
            .collect::<Result<_>>()?;
        let feature = |source: &Source| {
            let mut values = vec![0.0; records.len()];
            source.slopes(rows, folds, |at, term, slope| values[at] += slope * regression.terms[at][term]);
            values
        };
        let mut features: Vec<Vec<f64>> = sources.iter().map(feature).collect();
        let moments = regression.moments(&features);
        let Regression { terms, residuals, .. } = &regression;
        let noise = noise(residuals, |at| product(&terms[at], &terms[at]));

        let prior = |of_sources: Vec<f64>| {
            [vec![CONCENTRATION_OF_NETWORKS], of_sources, vec![CONCENTRATION_OF_A_CONSTANT]].concat()
        };
        let mut concentrations = prior(kinds.iter().map(|&(_, concentration)| concentration).collect());
        // Held-out rows judge one member, and the ensemble is better than that by more than an R-learner's is. So where
        // the networks' differences are clearly real, and they also suit the baseline, another learner must gain more to
        // replace them for new rows.
        let (alone, _) = regression.weights(&moments.overall, noise, &prior(vec![0.0; sources.len()]));
        let trust = TRUST_IN_CLEAR_NETWORKS * (alone.network * of_networks).powi(4);
        let for_new_rows = |concentrations: &[f64]| {
            let mut trusting = concentrations.to_vec();
            trusting[0] += trust;
            regression.weights(&moments.overall, noise, &trusting)
        };
        let (overall, is_moved) = for_new_rows(&concentrations);
        if overall.network > 1.0 - LEAST_WEIGHT && !is_moved {
            return Ok(None);
        }
        for (at, _) in overall.sources.iter().enumerate().rev().filter(|(_, weight)| **weight < LEAST_WEIGHT)
        {
            concentrations[1 + at] = 0.0;
            sources.remove(at);
            features.remove(at);
        }
        let mut weights = moments.map(|moments| regression.weights(moments, noise, &concentrations).0);
        weights.overall = for_new_rows(&concentrations).0;
        let change = |at: usize| {
            let Weights { shared, network, sources } = weights.get(folds[at]);
            let of_sources: f64 =
                sources.iter().zip(&features).map(|(weight, feature)| weight * feature[at]).sum();
            (network - 1.0) * regression.of_network[at] + product(shared, &terms[at]) + of_sources
        };
        let step = records.trusted_step(lifts, &Vec::from_iter((0..records.len()).map(change)));
        Ok((step > 0.0).then(|| Self {
            basis,
            sources,
            weights: weights.map(|weights| weights.in_part(step)),
        }))
    }
}
