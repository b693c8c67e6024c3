//! The effect stage: an effect that all units share, and as much of each learner's differences as the R-loss supports.

mod fit;

use serde::{Deserialize, Serialize};

use super::basis::Basis;
use super::profile::Profile;
use crate::crossfit::{CrossFit, PerFold};
use crate::data::{Encoding, Rows};
use crate::learner::tabular::{Kind, Tabular};
use crate::learner::{Array, Arrays};

/// An R-learner: for some terms of the basis, a model of how a unit's slope departs from the shared one.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Source {
    kind: Kind,
    terms: Vec<usize>,
    models: Vec<CrossFit<Tabular>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Weights {
    /// One for each term of the basis.
    shared: Vec<f64>,
    network: f64,
    sources: Vec<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Effects {
    pub basis: Basis,
    sources: Vec<Source>,
    weights: PerFold<Weights>,
}

/// The stage at some units.
pub(super) struct UnitEffects<'a> {
    stage: &'a Effects,
    folds: &'a [Option<u8>],
    profiles: &'a [Profile],
    /// Each unit's slope for each term of the basis.
    slopes: Vec<Vec<f64>>,
}

fn product(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(one, other)| one * other).sum()
}

impl Weights {
    /// Those that go a part of the way from the networks to these.
    fn in_part(&self, part: f64) -> Self {
        let scaled = |weights: &[f64]| weights.iter().map(|weight| part * weight).collect();
        let network = 1.0 + part * (self.network - 1.0);
        Self { shared: scaled(&self.shared), network, sources: scaled(&self.sources) }
    }
}

impl Source {
    /// Visits `(unit, term, slope)`.
    fn slopes(&self, units: &Rows, folds: &[Option<u8>], mut visit: impl FnMut(usize, usize, f64)) {
        for (&term, model) in self.terms.iter().zip(&self.models) {
            model.predict(units, folds, |unit, weight, slope| visit(unit, term, weight * slope));
        }
    }
}

impl Effects {
    pub(super) fn of_units<'a>(
        &'a self,
        units: &Rows,
        folds: &'a [Option<u8>],
        profiles: &'a [Profile],
    ) -> UnitEffects<'a> {
        let mut slopes: Vec<Vec<f64>> =
            folds.iter().map(|&fold| self.weights.get(fold).shared.clone()).collect();
        for (at, source) in self.sources.iter().enumerate() {
            source.slopes(units, folds, |unit, term, slope| {
                slopes[unit][term] += self.weights.get(folds[unit]).sources[at] * slope;
            });
        }
        UnitEffects { stage: self, folds, profiles, slopes }
    }

    pub(super) fn weights(&self) -> Vec<(&'static str, f64)> {
        let Weights { network, sources, .. } = &self.weights.overall;
        let first = [("constant effect", 1.0 - network - sources.iter().sum::<f64>()), ("network", *network)];
        first
            .into_iter()
            .chain(self.sources.iter().map(|source| source.kind.name()).zip(sources.iter().copied()))
            .collect()
    }

    pub(super) fn is_sound(&self, encoding: &Encoding, folds: usize) -> bool {
        let is_sound = |Source { terms, models, .. }: &Source| {
            terms.iter().all(|&term| term < self.basis.width())
                && models.iter().all(|model| model.is_sound(encoding.width(), folds))
        };
        self.basis.is_sound(encoding)
            && self.sources.iter().all(is_sound)
            && self
                .weights
                .all(|one| (one.shared.len(), one.sources.len()) == (self.basis.width(), self.sources.len()))
    }
}

impl UnitEffects<'_> {
    /// What the stage adds to the networks' working `mean` of a unit under an action.
    pub(super) fn change(&self, unit: usize, action: &[f32], mean: f64) -> f64 {
        let (profile, weights) = (&self.profiles[unit], self.stage.weights.get(self.folds[unit]));
        (weights.network - 1.0) * (mean - profile.expected)
            + product(&self.slopes[unit], &profile.centred(&self.stage.basis, action))
    }
}

impl Arrays for Effects {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        for (at, source) in self.sources.iter_mut().enumerate() {
            source.models.arrays(&format!("{name}.{at}"), visit);
        }
    }
}
