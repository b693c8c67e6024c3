//! A second look at the residuals, before units are told apart.

use super::fit::Additive;
use super::sample::Sample;
use super::terms::Terms;
use crate::counterfactual::Units;
use crate::nuisance::Row;
use crate::targeting::bins::Bins;

/// Moves each row's means by what its evidence still says of the residuals.
///
/// A score is biased where the outcome's model and the propensities both miss one bend. Over all units that washes out,
/// but a search for the units that differ finds it.
pub(in crate::targeting) fn correct_baselines(units: &Units, rows: &mut [Row]) {
    if units.model.roles().has_known_propensities() {
        return;
    }
    let sample = Sample::of_residuals(rows);
    let terms = Terms::new(&units.rows, &Bins::of_evidence(units.model.encoding(), &units.rows), &sample);
    let fitted = Additive::new(&terms, &sample);
    for row in rows {
        row.shift_means(fitted.at(row.unit).mean);
    }
}
