//! Levels that multiply the outcome, as a product's appeal does its sales: Poisson pseudo-likelihood, which is right
//! for any outcome that is never negative (Santos Silva and Tenreyro, 2006).

use nalgebra::{DMatrix, DVector};

use super::sample::{Sample, scattered};
use crate::estimator::{Absorbed, Cases, Score, Scores, fits_clearly_better};
use crate::nuisance::{Question, Row};
use crate::numeric::summary::{quantile, sorted};

const MOST_STEPS: usize = 30;
/// As a share of the sum of the outcomes: a step that moves the means by less has converged.
const CONVERGED: f64 = 1e-7;
/// The quantiles of a dose at which its curve may bend. Beyond the outer two it is straight.
const KNOTS: [f64; 4] = [0.05, 0.35, 0.65, 0.95];
/// The logarithm of a mean is kept within so much of that of all, as a level whose outcomes are all zero has none.
const FURTHEST: f64 = 25.0;

/// The regressors that read the action.
enum Terms {
    /// All but the first.
    Treatments(Vec<f64>),
    /// A natural cubic spline, in the dose's logarithm if every dose is above zero.
    Dose { is_logged: bool, knots: Vec<f64> },
}

impl Terms {
    fn new(question: &Question, values: Vec<f64>) -> Self {
        if question.is_of_treatments {
            return Self::Treatments(question.cells.columns[0].1.classes[1..].to_vec());
        }
        let values = sorted(values);
        let is_logged = values[0] > 0.0;
        let mut knots = KNOTS.map(|level| quantile(&values, level)).to_vec();
        knots.dedup();
        knots.iter_mut().filter(|_| is_logged).for_each(|knot| *knot = knot.ln());
        Self::Dose { is_logged, knots }
    }

    fn len(&self) -> usize {
        match self {
            Self::Treatments(others) => others.len(),
            Self::Dose { knots, .. } => knots.len().max(2) - 1,
        }
    }

    fn at(&self, value: f64, term: usize) -> f64 {
        let (knots, dose) = match self {
            Self::Treatments(others) => return f64::from(value == others[term]),
            Self::Dose { is_logged, knots } => (knots, if *is_logged { value.ln() } else { value }),
        };
        let last = knots[knots.len() - 1];
        let range = Some(last - knots[0]).filter(|&range| range > 0.0).unwrap_or(1.0);
        let cube = |knot: f64| ((dose - knot) / range).max(0.0).powi(3);
        let bend = |knot: f64| (cube(knot) - cube(last)) * range / (last - knot);
        if term == 0 {
            (dose - knots[0]) / range
        } else {
            bend(knots[term - 1]) - bend(knots[knots.len() - 2])
        }
    }
}

/// The fitted means, by iteratively reweighted least squares.
fn means(sample: &Sample, terms: &DMatrix<f64>, outcomes: &DVector<f64>) -> Option<DVector<f64>> {
    let usual = outcomes.mean();
    let mut means = outcomes.map(|outcome| 0.5 * (outcome + usual));
    for _ in 0..MOST_STEPS {
        let (weights, working) = linearised(sample, outcomes, &means);
        let cases = Cases { levels: &sample.levels, weights: &weights };
        let fitted = Absorbed::new(cases, sample.columns(terms, working.as_slice()))?;
        let logarithms = working - fitted.residuals;
        let next = logarithms.map(|one| usual * (one - usual.ln()).clamp(-FURTHEST, FURTHEST).exp());
        let moved = (&next - &means).lp_norm(1);
        means = next;
        if moved < CONVERGED * outcomes.sum() {
            return Some(means);
        }
    }
    None
}

/// The weights and the outcomes of one Newton step.
fn linearised(sample: &Sample, outcomes: &DVector<f64>, means: &DVector<f64>) -> (Vec<f64>, DVector<f64>) {
    let weights = sample.weights.iter().zip(means).map(|(weight, mean)| weight * mean).collect();
    (weights, outcomes.zip_map(means, |outcome, mean| mean.ln() + outcome / mean - 1.0))
}

fn do_levels_multiply(
    sample: &Sample,
    terms: &DMatrix<f64>,
    outcomes: &DVector<f64>,
    means: &DVector<f64>,
) -> bool {
    let cases = Cases { levels: &sample.levels, weights: &sample.weights };
    let Some(added) = Absorbed::new(cases, sample.columns(terms, outcomes.as_slice())) else { return false };
    let mut levels = vec![[0.0; 3]; sample.levels[0].iter().max().map_or(0, |&last| last as usize + 1)];
    for (case, &level) in sample.levels[0].iter().enumerate() {
        let [count, of_products, of_sums] = &mut levels[level as usize];
        *count += 1.0;
        *of_products += (outcomes[case] - means[case]).powi(2);
        *of_sums += added.residuals[case].powi(2);
    }
    fits_clearly_better(&levels)
}

/// None unless the table is clearly fitted better by levels that multiply than by levels that add.
pub(super) fn scores(question: &Question, rows: &[&Row], sample: &Sample) -> Option<Vec<Scores>> {
    let scale = question.schema.scale;
    if scale.lowest.is_none_or(|lowest| lowest < 0.0)
        || scale.highest.is_some()
        || question.schema.horizon.is_some()
    {
        return None;
    }
    // In the outcome's spread, above zero.
    let origin = scale.centre / scale.spread;
    let outcomes =
        DVector::from_iterator(sample.rows.len(), sample.outcomes.iter().map(|one| (one + origin).max(0.0)));
    let column = question.cells.columns[0].0;
    let terms = Terms::new(question, sample.rows.iter().map(|row| row.action[column]).collect());
    let terms_at = |value: &dyn Fn(&Row) -> f64| {
        let values = Vec::from_iter(sample.rows.iter().map(|row| value(row)));
        DMatrix::from_fn(values.len(), terms.len(), |case, term| terms.at(values[case], term))
    };
    let own = terms_at(&|row| row.action[column]);
    let means =
        means(sample, &own, &outcomes).filter(|means| do_levels_multiply(sample, &own, &outcomes, means))?;

    let (weights, working) = linearised(sample, &outcomes, &means);
    let fitted = Absorbed::new(
        Cases { levels: &sample.levels, weights: &weights },
        sample.columns(&own, working.as_slice()),
    )?;
    let of_change = |change: usize| {
        let shifts = terms_at(&|row| row.changed(&question.changes[change])[column]) - &own;
        let factors = (&shifts * fitted.slopes.rows(0, terms.len())).map(f64::exp);
        let moved = DVector::from_fn(factors.len(), |case, _| weights[case] * factors[case]);
        let pulls =
            fitted.pulls_on_slopes(&shifts.tr_mul(&moved).resize_vertically(fitted.slopes.len(), 0.0));
        // Residuals are relative to their means, since only then do the pulls cancel inside a level.
        let usual = moved.sum() / sample.weights.iter().sum::<f64>();
        let score = |case: usize| Score {
            weight: (factors[case] + pulls[case]) * means[case] / usual,
            residual: (outcomes[case] / means[case] - 1.0) * usual,
            support: sample.rows[case].asked[change].support,
            ..Score::plain(means[case] * factors[case] - origin)
        };
        pulls.iter().all(|pull| pull.is_finite()).then(|| scattered(rows, score).collect())
    };
    (0..question.changes.len()).map(of_change).collect()
}
