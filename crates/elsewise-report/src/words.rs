//! Words that all pages share.

use elsewise::{AverageEffect, CheckName, Estimator};

use crate::number::Digits;

pub(crate) fn capitalised(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub(crate) fn estimator_name(estimator: Estimator) -> &'static str {
    match estimator {
        Estimator::Difference => "Plain difference",
        Estimator::Ols => "Least squares",
        Estimator::Aipw => "Textbook AIPW",
        Estimator::Twfe => "Fixed effects",
        Estimator::GlsImputation => "Imputation with serial correlation",
        Estimator::GaussianPaths => "Gaussian paths",
        Estimator::Imputation => "Imputation",
        Estimator::CallawaySantanna => "Callaway and Sant'Anna",
        Estimator::SyntheticControl => "Synthetic control",
        Estimator::SyntheticDid => "Synthetic difference in differences",
        Estimator::TwoStage => "Two-stage least squares",
        Estimator::Spline => "Smoothing spline",
        Estimator::LocalLinear => "Local linear",
        _ => "Doubly robust",
    }
}

/// An interval in a table, with any check that withholds it or despite which it is given.
pub(crate) fn interval_cell(
    interval: Option<(f64, f64)>,
    withheld: Option<CheckName>,
    despite: &[CheckName],
    digits: Digits,
) -> String {
    let ends = interval.map_or("–".into(), |ends| digits.range(ends));
    match (withheld, despite.first()) {
        (Some(check), _) => format!("fails {check}"),
        (_, Some(check)) => format!("{ends}, despite {check}"),
        _ => ends,
    }
}

/// An average's p-value in a column that is headed so.
pub(crate) fn p_cell(average: &AverageEffect) -> String {
    p_value_cell(average.p_value)
}

pub(crate) fn p_value_cell(p_value: Option<f64>) -> String {
    p_value
        .map_or("–".into(), |p_value| AverageEffect::p_words(p_value).replace("p = ", "").replace("p ", ""))
}

/// What a legend says of a dot on a line.
pub(crate) fn estimate_entry(interval_name: &str) -> String {
    format!("the estimate, with its {interval_name}")
}
