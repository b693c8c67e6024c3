//! Fixed effects: rows are compared inside their levels, so whatever is constant in a level cannot confound.

mod checks;
mod multiplied;
mod sample;
mod staggered;

use self::sample::Sample;
use super::interface::{Design, Procedure};
use crate::average::{Method, OverlapRule};
use crate::error::{Result, refuse};
use crate::estimator::{Regression, Scores};
use crate::inference::{Pooling, Variance};
use crate::nuisance::{Levels, Needs, Question, Row, Support};
use crate::settings::{Estimator, Roles};

/// Support is judged in a level where a treatment is usual. That finds more of it than a row's own level would, so
/// more is asked for.
const LEAST_SUPPORTED: f64 = 0.7;

#[derive(Debug)]
pub(crate) struct FixedEffects(Levels);

impl FixedEffects {
    pub(crate) const DECLARED: Self = Self(Levels::Declared);
    /// Inside the rows of each id, whatever was declared.
    pub(crate) const OF_IDS: Self = Self(Levels::Ids);
}

impl Design for FixedEffects {
    fn name(&self) -> &'static str {
        "fixed_effects"
    }

    fn is_declared(&self, roles: &Roles) -> bool {
        !roles.within.is_empty()
    }

    fn assumption(&self) -> &'static str {
        "no hidden confounding that changes inside a level (the evidence holds all of that, which no table can show)"
    }

    fn population(&self, _: &Question) -> &'static str {
        "the levels whose action changes"
    }

    fn familiar(&self) -> &'static [Estimator] {
        &[Estimator::Twfe]
    }

    fn procedure(&self, question: &Question) -> Result<Procedure> {
        let among = question.among;
        if among.is_an_arm() {
            refuse!(
                "fixed effects speak for the levels whose action changes, and not for `among={among}`: leave it out"
            );
        }
        let dead_end = Some(
            "Inside the levels, the action never changes, changes in too few, or the evidence decides it. For a panel with few \
             treated units, name its `id` and its `time` in the place of `within`",
        );
        Ok(Procedure {
            needs: Needs { covariates: !question.cells.is_empty(), evidence: true, levels: self.0 },
            is_row_by_row: false,
            pooling: Pooling { is_normalised: false, has_arms: false, variance: Variance::Corrected },
            overlap: OverlapRule { is_of_compared_rows: true, least_supported: LEAST_SUPPORTED, dead_end },
            method: Method::FixedEffects,
        })
    }

    fn scores(&self, question: &Question, rows: &[&Row]) -> Vec<Scores> {
        let regression = Regression { question, is_plain: true };
        if !checks::changes_inside_a_level(question, rows) {
            let mut all = regression.uncorrected(rows);
            all.iter_mut()
                .flat_map(|scores| &mut scores.rows)
                .for_each(|score| score.support = Support::NONE);
            return all;
        }
        let sample = Sample::new(question, rows);
        if let Some(all) = sample.as_ref().and_then(|sample| staggered::scores(question, rows, sample)) {
            return all;
        }
        let mut all = regression.scores(rows);
        // The additive fit has checked that the levels leave something of the action.
        let is_sound = !all[0].is_uncorrected && all[0].checks.as_slice().iter().all(|check| check.passed);
        let multiplied =
            sample.filter(|_| is_sound).and_then(|sample| multiplied::scores(question, rows, &sample));
        if let Some(multiplied) = multiplied {
            all = multiplied;
        }
        let of_weights = checks::negative_weights(question, rows, &all);
        all[0].checks.extend(of_weights.into_iter().flatten());
        all
    }
}
