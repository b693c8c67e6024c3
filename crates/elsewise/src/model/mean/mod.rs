//! The default model's two stages after its networks. Each moves the networks' whole distribution.
//!
//! On the scale of the working mean, the networks give μ(x, a). With m(x) its average over the actions that such a
//! unit gets, and a tilde for a function less that same average, the stages give
//!
//! ```text
//! m(x) + Σ w·(baseline learner − the networks' baseline) + c·b̃(a) + Σ s·f̃(x, a)
//! ```
//!
//! The *baseline* stage finds w, which changes no effect on that scale. The *effect* stage finds c and s by the
//! R-loss: b is a basis of effects that all units share, and each f a way in which units differ, μ itself among them.
//! Last, a law that held-out rows find too narrow is widened about that mean.

mod baseline;
mod basis;
mod effects;
mod fit;
mod profile;
mod sketch;
mod spread;

use serde::{Deserialize, Serialize};

use self::baseline::Baseline;
use self::effects::Effects;
use self::profile::{Cells, Profiler};
use self::sketch::Sketch;
use self::spread::Widening;
use super::summary::{Ingredient, Stage};
use super::{Model, Prediction};
use crate::data::{Encoding, Rows};
use crate::learner::{Array, Arrays};

/// So many of a unit's questions are searched for a cell, which then needs no pass of its own.
const MOST_SEARCHED: usize = 32;

/// A stage that held-out rows did not ask for is absent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct MeanStages {
    /// Whether the networks are averaged over the cells of the actions. If not, there is no effect stage, and
    /// the baseline learners read the actions too.
    over_cells: bool,
    baseline: Option<Baseline>,
    effects: Option<Effects>,
    widening: Option<Widening>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sketch: Option<Sketch>,
}

impl MeanStages {
    /// Moves what the networks predict for the same rows.
    pub(super) fn apply(
        &self,
        model: &Model,
        rows: &Rows,
        folds: &[Option<u8>],
        predictions: &mut [Prediction],
    ) {
        self.move_means(model, rows, folds, predictions);
        if let Some(widening) = &self.widening {
            for (Prediction { mixture, .. }, &fold) in predictions.iter_mut().zip(folds) {
                widening.apply(mixture, &model.outcome_scale(), fold);
            }
        }
    }

    fn move_means(&self, model: &Model, rows: &Rows, folds: &[Option<u8>], predictions: &mut [Prediction]) {
        if self.baseline.is_none() && self.effects.is_none() {
            return;
        }
        let (encoding, scale) = (model.encoding(), model.outcome_scale());
        let (units, unit_folds, unit_of) = rows.runs(read_columns(encoding, self.over_cells), folds);
        let mut starts =
            Vec::from_iter((0..rows.len()).filter(|&row| row == 0 || unit_of[row] != unit_of[row - 1]));
        starts.push(rows.len());
        let known = |unit: usize, action: &[f32]| {
            let mut own = (starts[unit]..starts[unit + 1]).take(MOST_SEARCHED);
            own.find(|&row| rows.row(row)[encoding.first_action()..] == *action)
                .map(|row| &predictions[row].mixture)
        };
        let basis = self.effects.as_ref().map(|one| &one.basis);
        let profiler = Profiler::new(model, self.over_cells, basis, self.sketch.as_ref());
        let profiles = profiler.profiles(&units, &unit_folds, known);
        let lifts = self
            .baseline
            .as_ref()
            .map_or(vec![0.0; units.len()], |one| one.lifts(&units, &unit_folds, &profiles));
        let effects = self.effects.as_ref().map(|one| one.of_units(&units, &unit_folds, &profiles));
        for (row, (Prediction { mixture, .. }, unit)) in predictions.iter_mut().zip(unit_of).enumerate() {
            let action = &rows.row(row)[encoding.first_action()..];
            if action.iter().all(|value| !value.is_nan()) {
                let effect = effects
                    .as_ref()
                    .map_or(0.0, |effects| effects.change(unit, action, mixture.working_mean(&scale)));
                mixture.move_mean(&scale, lifts[unit] + effect);
            }
        }
    }

    pub(super) fn ingredients(&self) -> Vec<Ingredient> {
        let alone = || vec![("network", 1.0)];
        let mut all = Ingredient::list(
            Stage::Baseline,
            None,
            self.baseline.as_ref().map_or_else(alone, Baseline::weights),
        );
        if self.over_cells {
            all.extend(Ingredient::list(
                Stage::Effects,
                None,
                self.effects.as_ref().map_or_else(alone, Effects::weights),
            ));
        }
        all
    }

    /// Whether they can answer, as they may come from a file.
    pub(super) fn is_sound(&self, encoding: &Encoding, folds: usize) -> bool {
        (!self.over_cells || Cells::count(encoding) <= profile::MOST_STORED_CELLS)
            && self.sketch.as_ref().is_none_or(|one| self.over_cells && one.is_sound(Cells::count(encoding)))
            && self.widening.as_ref().is_none_or(Widening::is_sound)
            && self.baseline.as_ref().is_none_or(|baseline| baseline.is_sound(encoding.width(), folds))
            && self
                .effects
                .as_ref()
                .is_none_or(|effects| self.over_cells && effects.is_sound(encoding, folds))
    }
}

/// How many columns of a row the stages' learners read.
fn read_columns(encoding: &Encoding, over_cells: bool) -> usize {
    if over_cells { encoding.first_action() } else { encoding.width() }
}

impl Arrays for MeanStages {
    fn arrays<'a>(&'a mut self, _: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.baseline.arrays("baseline", visit);
        self.effects.arrays("effects", visit);
    }
}
