//! The field's familiar estimators, each as its reference computes it. They read no learner, and no lost outcome.

mod aipw;
mod least_squares;
mod linear;

use self::least_squares::LeastSquares;
use crate::error::{Result, refuse};
use crate::inference::Estimates;
use crate::learner::tabular::Input;
use crate::nuisance::{Question, Row};
use crate::settings::{Among, Estimator};

/// The products of the inputs take memory, and time for each row, by the square of their number.
const MOST_INPUTS: usize = 1000;
/// Inverting those takes about as long as this many rows for each input would.
const ROWS_OF_AN_INVERSE: usize = 30;

/// A familiar estimator that suits its question.
pub(crate) struct Familiar {
    estimator: Estimator,
    /// What it holds fixed.
    inputs: Vec<Input>,
}

/// Refuses a question that the estimator has no answer to.
pub(crate) fn familiar(estimator: Estimator, question: &Question) -> Result<Familiar> {
    let Question { schema, targets, among, .. } = question;
    if schema.roles.observed.is_some() {
        refuse!("`estimator={estimator}` would take censored times for events: leave it out");
    }
    if targets.is_none() && matches!(estimator, Estimator::Difference | Estimator::Aipw) {
        refuse!(
            "`estimator={estimator}` compares two treatments that units got: for a dose, use `estimator=ols`"
        );
    }
    if schema.roles.propensity_column().is_some() && estimator != Estimator::Aipw {
        refuse!(
            "`estimator={estimator}` cannot use each row's known chance: leave it out, or use `estimator=aipw`"
        );
    }
    if *among != Among::All && !(estimator == Estimator::Aipw && among.is_an_arm()) {
        refuse!("`estimator={estimator}` has no figure for `among={among}`: leave out either");
    }
    if schema.roles.propensity_column().is_some() && *among != Among::All {
        refuse!("with a column for `propensity`, `estimator={estimator}` speaks only for all units");
    }
    let inputs = if estimator == Estimator::Difference { Vec::new() } else { own_inputs(question) };
    if inputs.len() > MOST_INPUTS {
        refuse!(
            "`estimator={estimator}` takes at most {MOST_INPUTS} columns and categories, and the evidence has {}: name \
             fewer, or pass a column of many categories to `within`",
            inputs.len()
        );
    }
    Ok(Familiar { estimator, inputs })
}

/// The table's own columns, with an indicator for every category.
fn own_inputs(question: &Question) -> Vec<Input> {
    let encoding = &question.schema.encoding;
    let derived = encoding.own_evidence().len()..encoding.first_action();
    let mut inputs = question.inputs(usize::MAX);
    inputs.retain(|input| !derived.contains(&input.column()));
    inputs
}

impl Familiar {
    /// About how many products it takes.
    pub(crate) fn cost(&self, rows: usize) -> usize {
        let inputs = self.inputs.len();
        inputs.pow(2).saturating_mul(rows + ROWS_OF_AN_INVERSE * inputs)
    }

    /// The standardised mean under each change, from [`plain_rows`](crate::nuisance::plain_rows). None if the rows
    /// do not determine them and their errors.
    pub(crate) fn estimates(&self, question: &Question, rows: &[&Row]) -> Option<Estimates> {
        match self.estimator {
            Estimator::Difference => difference(question, rows),
            Estimator::Aipw => aipw::estimates(question, &self.inputs, rows),
            _ => LeastSquares::new(question, &self.inputs, rows)?.estimates(),
        }
    }
}

/// Least squares on two arms' rows alone. With no weights and no clusters it is Welch's test.
fn difference(question: &Question, rows: &[&Row]) -> Option<Estimates> {
    let targets = question.targets.as_ref()?;
    let arm = |row: &Row| question.cells.holding(&row.action);
    let compared = rows.iter().copied().filter(|row| arm(row).is_some_and(|arm| targets.contains(&arm)));
    let compared = Vec::from_iter(compared);
    let fitted = LeastSquares::of_arms(question, &compared)?;
    let mut estimates = fitted.estimates()?;
    if !fitted.is_clustered() {
        let doubt = |end: usize| {
            let count = compared.iter().filter(|row| arm(row) == Some(targets[end])).count();
            estimates.covariance[(end, end)].powi(2) / (count as f64 - 1.0)
        };
        let freedom = estimates.covariance.trace().powi(2) / (doubt(0) + doubt(1));
        estimates.freedom = if freedom.is_finite() { freedom } else { estimates.freedom };
    }
    Some(estimates)
}
