//! Callaway and Sant'Anna (2021): each cohort's change since its last untreated period, against that of the controls.
//!
//! The controls are the never treated, or the not yet treated if there are none. With lasting evidence, each comparison
//! is the doubly robust one of Sant'Anna and Zhao (2020).

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};

use super::cells::clustered;
use crate::inference::Figure;
use crate::numeric::NormalEquations;
use crate::numeric::summary::logistic;
use crate::quasi::panel::layout::Panel;
use crate::quasi::wording::Found;
use crate::settings::Confidence;

/// Newton's method takes under ten, unless the evidence separates the groups.
const MOST_STEPS: usize = 25;
const CONVERGED: f64 = 1e-9;

/// The units of one cohort and its controls.
struct Comparison {
    /// A constant, and then the evidence.
    regressors: DMatrix<f64>,
    /// Each unit's weight on its own side, and zero on the other.
    treated: DVector<f64>,
    controls: DVector<f64>,
    changes: DVector<f64>,
}

impl Comparison {
    /// Each unit's fitted value under the slopes that solve weighted least squares for the sums of some parts.
    fn fitted(&self, weights: &DVector<f64>, parts: &DVector<f64>) -> Option<DVector<f64>> {
        let weighted = self.regressors.map_with_location(|unit, _, value| weights[unit] * value);
        let sums = self.regressors.tr_mul(&DMatrix::from_column_slice(parts.len(), 1, parts.as_slice()));
        let slopes = NormalEquations::new(self.regressors.tr_mul(&weighted))?.solve(&sums);
        Some(&self.regressors * slopes.column(0))
    }

    /// Each unit's log-odds of being treated, with its information and its score.
    fn log_odds(&self) -> Option<[DVector<f64>; 3]> {
        let weights = &self.treated + &self.controls;
        let mut lines = DVector::repeat(weights.len(), (self.treated.sum() / self.controls.sum()).ln());
        for _ in 0..MOST_STEPS {
            let chances = lines.map(logistic);
            let information = weights.component_mul(&chances.map(|chance| chance * (1.0 - chance)));
            let scores = &self.treated - weights.component_mul(&chances);
            let step = self.fitted(&information, &scores)?;
            if step.amax() < CONVERGED {
                return Some([lines, information, scores]);
            }
            lines += step;
        }
        None
    }

    /// The effect, and each unit's part in its error.
    fn effect(&self) -> Option<(f64, DVector<f64>)> {
        let residuals =
            &self.changes - self.fitted(&self.controls, &self.controls.component_mul(&self.changes))?;
        let [lines, information, scores] = self.log_odds()?;
        let odds = self.controls.component_mul(&lines.map(f64::exp));
        let [treated, controls] = [&self.treated / self.treated.sum(), &odds / odds.sum()];
        let [of_treated, of_controls] = [&treated, &controls]
            .map(|shares| shares.component_mul(&residuals.add_scalar(-shares.dot(&residuals))));
        let through_means = self
            .fitted(&self.controls, &(&treated - &controls))?
            .component_mul(&self.controls)
            .component_mul(&residuals);
        let through_odds = self.fitted(&information, &of_controls)?.component_mul(&scores);
        Some(((treated - controls).dot(&residuals), of_treated - of_controls - through_means - through_odds))
    }
}

/// `regressors` has a row for each unit, and starts with a constant. Cells are weighted by their cohorts' sizes.
pub(super) fn estimate(
    panel: &Panel,
    outcomes: &DMatrix<f64>,
    regressors: &DMatrix<f64>,
    confidence: &Confidence,
) -> Found {
    let start = |unit: usize| panel.units[unit].start.map_or(usize::MAX, |start| start as usize);
    let weight = |unit: usize| panel.cells[panel.units[unit].cells.start].weight;
    let units = 0..panel.units.len();
    let has_never_treated = units.clone().any(|unit| start(unit) == usize::MAX);
    let starts =
        BTreeSet::from_iter(units.clone().map(start).filter(|&start| (1..usize::MAX).contains(&start)));

    let (mut sum, mut total) = (0.0, 0.0);
    let [mut parts, mut sizes] = [(); 2].map(|()| vec![0.0; units.len()]);
    for (cohort, period) in starts
        .into_iter()
        .flat_map(|cohort| (cohort..panel.periods.len()).map(move |period| (cohort, period)))
    {
        let change = |unit: usize| outcomes[(unit, period)] - outcomes[(unit, cohort - 1)];
        let is_a_control =
            |unit: usize| if has_never_treated { start(unit) == usize::MAX } else { start(unit) > period };
        let taken = Vec::from_iter(
            units
                .clone()
                .filter(|&unit| (start(unit) == cohort || is_a_control(unit)) && !change(unit).is_nan()),
        );
        let each = |value: &dyn Fn(usize) -> f64| {
            DVector::from_iterator(taken.len(), taken.iter().map(|&unit| value(unit)))
        };
        let comparison = Comparison {
            regressors: regressors.select_rows(&taken),
            treated: each(&|unit| weight(unit) * f64::from(start(unit) == cohort)),
            controls: each(&|unit| weight(unit) * f64::from(start(unit) != cohort)),
            changes: each(&change),
        };
        let size = comparison.treated.sum();
        if size == 0.0 || comparison.controls.sum() == 0.0 {
            continue;
        }
        let Some((effect, own)) = comparison.effect() else { return Found::NOTHING };
        sum += size * effect;
        total += size;
        // The cohorts' sizes are estimates too.
        for (at, &unit) in taken.iter().enumerate() {
            parts[unit] += size * own[at] + comparison.treated[at] * effect;
            sizes[unit] += comparison.treated[at];
        }
    }
    let estimate = sum / total;
    let variance = clustered(panel, |unit| (parts[unit] - sizes[unit] * estimate) / total);
    Found::of(Figure::new(estimate, variance, f64::INFINITY, confidence))
}
