//! No hidden confounding: the evidence holds all that drove both the action and the outcome.
//!
//! Treatments are weighted by their propensities, and doses are regressed.

mod clusters;
mod rules;
mod small_levels;

pub(super) use self::small_levels::SmallLevels;
use super::interface::{Design, Procedure};
use crate::average::{Method, OverlapRule};
use crate::data::Prepared;
use crate::diagnostic::Checks;
use crate::error::{Result, refuse};
use crate::estimator::{Regression, Scores, Weighting};
use crate::inference::{Pooling, Variance};
use crate::notes::Notes;
use crate::nuisance::{Needs, Question, Row};
use crate::settings::{Among, Estimator, Roles};

#[derive(Debug)]
pub(super) struct Unconfounded;

/// With too many cells for either, weighting gives the model's own figure at less cost.
fn is_weighted(question: &Question) -> bool {
    question.is_of_treatments || question.cells.is_empty()
}

impl Design for Unconfounded {
    fn name(&self) -> &'static str {
        "unconfounded"
    }

    fn is_declared(&self, roles: &Roles) -> bool {
        roles.within.is_empty()
    }

    fn assumption(&self) -> &'static str {
        "no hidden confounding (the evidence holds all that drove both the action and the outcome, which no table can show)"
    }

    fn familiar(&self) -> &'static [Estimator] {
        &[Estimator::Difference, Estimator::Ols, Estimator::Aipw]
    }

    fn screen(&self, prepared: &Prepared, notes: &mut Notes) -> Result<Checks> {
        let mut checks = clusters::screen(prepared, notes);
        if !prepared.roles.has_known_propensities() {
            checks.extend(rules::check(&prepared.data));
        }
        Ok(checks)
    }

    fn procedure(&self, question: &Question) -> Result<Procedure> {
        let Question { among, targets, .. } = question;
        let is_weighted = is_weighted(question);
        let has_arms = is_weighted && targets.is_some();
        if targets.is_none() && (among.is_an_arm() || (is_weighted && *among != Among::All)) {
            let instead = if is_weighted { "" } else { ", or for a dose use `among=overlap`" };
            refuse!(
                "`among={among}` needs treatments that units got: set the same columns to values that training saw{instead}"
            );
        }
        Ok(Procedure {
            needs: Needs { covariates: !is_weighted, evidence: !is_weighted, ..Needs::default() },
            is_row_by_row: is_weighted,
            pooling: Pooling { is_normalised: is_weighted, has_arms, variance: Variance::Corrected },
            overlap: OverlapRule::of_a_population(has_arms || !is_weighted),
            method: if question.is_of_treatments { Method::DoublyRobust } else { Method::Interpolated },
        })
    }

    fn scores(&self, question: &Question, rows: &[&Row]) -> Vec<Scores> {
        if is_weighted(question) {
            Weighting(question).scores(rows)
        } else {
            Regression { question, is_plain: false }.scores(rows)
        }
    }
}
