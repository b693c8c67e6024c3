//! What the regression holds fixed, and what its effects may depend on. None of it reads a changed action.

use super::case::Case;
use super::noise::Noise;
use crate::learner::tabular::Input;
use crate::nuisance::{Covariates, Question, Row};
use crate::numeric::summary::{correlation, mean, robust_centre_and_spread, sorted};

/// With fewer rows, all units are taken to have one curve.
const FEWEST_ROWS_FOR_MODIFIERS: usize = 100;
/// Each control takes some of the rows' freedom, so there is at most one from the models for so many rows.
const ROWS_A_CONTROL: usize = 12;
/// The constant and the mean outcome. They and the tendencies are used however few the rows are.
const FIRST_CONTROLS: usize = 2;
/// The evidence itself joins the controls if there are so many rows for each of its columns, up to a limit.
const ROWS_AN_INPUT: usize = 20;
const ROWS_AN_INPUT_OF_FIXED_EFFECTS: usize = 5;
const MOST_INPUTS: usize = 200;
/// So many categories of a column, and so many of the cells' chances, may each be a control.
const MOST_CATEGORIES: usize = 48;
const MOST_CHANCES: usize = 16;
/// Where a control may bend along a tendency, in standard deviations. The most needed come first.
const BENDS: [f64; 5] = [0.0, -1.0, 1.0, -1.8, 1.8];
/// A modifier is cut at this size, so that a few extreme units cannot decide its slope.
const FURTHEST_MODIFIER: f64 = 3.0;
/// A spread counts as at least this part of its centre, and as at least the second, so that rounding is not magnified.
const LEAST_RELATIVE_SCALE: f64 = 1e-6;
const LEAST_SCALE: f64 = 1e-9;
/// The z-score at which the model of the dose is believed about whose doses vary more.
const UNEVEN_SPREAD: f64 = 4.0;
/// A unit's dose counts as varying by at least this part of the usual standard deviation.
const LEAST_SPREAD: f64 = 0.4;

#[derive(Clone, Copy)]
struct Standard {
    centre: f64,
    spread: f64,
}

impl Standard {
    fn new(cases: &[Case], value: impl Fn(&Covariates) -> f64) -> Self {
        let values = sorted(cases.iter().map(|case| value(case.covariates)).collect());
        let (centre, spread) = robust_centre_and_spread(&values);
        Self { centre, spread: spread.max(LEAST_RELATIVE_SCALE * centre.abs()).max(LEAST_SCALE) }
    }

    fn of(self, value: f64) -> f64 {
        (value - self.centre) / self.spread
    }
}

/// The ways in which a unit's effect may differ from the others'. They include all that a row's weight depends on,
/// so that the weights do not tilt the average.
#[derive(Default)]
pub(super) struct Modifiers {
    /// Its noise over the usual one, less one.
    pub noise: f64,
    /// The model's own slope.
    slope: f64,
    /// Where its first action tends to lie.
    tendency: f64,
    /// How little that action varies.
    precision: f64,
}

impl Modifiers {
    /// All but the noise.
    pub(super) fn others(&self) -> [f64; 3] {
        [self.slope, self.tendency, self.precision]
    }
}

/// The usual standard deviation of a unit's dose, if some vary more than others. A regression leans on those.
fn uneven_spread(question: &Question, cases: &[Case]) -> Option<f64> {
    let &(column, _) = question.cells.columns.first()?;
    let spreads = Vec::from_iter(cases.iter().map(|case| case.covariates.dose_spread));
    let distance = |case: &Case| (case.row.action[column] - case.covariates.usual_dose).abs();
    let distances = Vec::from_iter(cases.iter().map(distance));
    let z_score = correlation(&spreads, &distances) * (cases.len() as f64).sqrt();
    (z_score > UNEVEN_SPREAD).then(|| mean(&spreads))
}

pub(super) struct Controls {
    noise: Noise,
    mean: Standard,
    slope: Standard,
    tendencies: Vec<Standard>,
    usual_spread: Option<f64>,
    inputs: Vec<Input>,
    has_modifiers: bool,
    /// How many of the models' controls are used, of which the most needed come first.
    count: usize,
}

impl Controls {
    pub(super) fn new(question: &Question, cases: &[Case], noise: Noise, is_plain: bool) -> Self {
        let mut inputs = question.inputs(MOST_CATEGORIES);
        let rows_an_input = if is_plain { ROWS_AN_INPUT_OF_FIXED_EFFECTS } else { ROWS_AN_INPUT };
        if inputs.len() > MOST_INPUTS.min(cases.len() / rows_an_input) {
            inputs.clear();
        }
        let tendency = |column: usize| Standard::new(cases, |covariates| covariates.tendencies[column]);
        let mut controls = Self {
            noise,
            mean: Standard::new(cases, |covariates| covariates.mean),
            slope: Standard::new(cases, |covariates| covariates.slope),
            tendencies: (0..cases[0].covariates.tendencies.len()).map(tendency).collect(),
            usual_spread: uneven_spread(question, cases),
            inputs,
            has_modifiers: !is_plain && cases.len() >= FEWEST_ROWS_FOR_MODIFIERS,
            count: 0,
        };
        let needed = FIRST_CONTROLS + controls.tendencies.len();
        let afforded = if is_plain { 0 } else { cases.len() / ROWS_A_CONTROL };
        let available = controls.of_models(cases[0].row, cases[0].covariates).len();
        controls.count = available.min(afforded.max(needed));
        controls
    }

    pub(super) fn len(&self) -> usize {
        self.count + self.inputs.len()
    }

    pub(super) fn has_modifiers(&self) -> bool {
        self.has_modifiers
    }

    pub(super) fn modifiers(&self, covariates: &Covariates) -> Modifiers {
        if !self.has_modifiers {
            return Modifiers::default();
        }
        let precision = |usual: f64| {
            let relative_spread = (covariates.dose_spread / usual).max(LEAST_SPREAD);
            0.5 * (relative_spread.powi(-2) - 1.0)
        };
        let bounded = |modifier: f64| modifier.clamp(-FURTHEST_MODIFIER, FURTHEST_MODIFIER);
        Modifiers {
            noise: self.noise.of_unit(covariates) - 1.0,
            slope: bounded(self.slope.of(covariates.slope)),
            tendency: bounded(self.tendencies[0].of(covariates.tendencies[0])),
            precision: bounded(self.usual_spread.map_or(0.0, precision)),
        }
    }

    fn of_models(&self, row: &Row, covariates: &Covariates) -> Vec<f64> {
        let tendencies = || {
            self.tendencies.iter().zip(&covariates.tendencies).map(|(standard, &value)| standard.of(value))
        };
        let Modifiers { noise, slope, precision, .. } = self.modifiers(covariates);
        let mean = if covariates.shifted_mean.is_some() { 0.0 } else { self.mean.of(covariates.mean) };
        let mut controls = vec![1.0, mean];
        controls.extend(tendencies());
        // Each term's mean given the evidence is a smooth function of the tendency, times its modifier.
        controls.extend([noise, slope]);
        controls.extend(tendencies().flat_map(|at| [at * at, at * noise, at * slope]));
        if self.usual_spread.is_some() {
            controls.push(precision);
            controls.extend(tendencies().map(|at| at * precision));
        }
        controls.extend(tendencies().flat_map(|at| [at.powi(3), at * at * noise, at * at * slope]));
        controls.extend(row.chances.iter().skip(1).take(MOST_CHANCES));
        controls.extend(BENDS.into_iter().flat_map(|bend| tendencies().map(move |at| (at - bend).max(0.0))));
        controls
    }

    pub(super) fn of(&self, row: &Row, covariates: &Covariates) -> Vec<f64> {
        let mut controls = self.of_models(row, covariates);
        controls.truncate(self.count);
        controls.extend(self.inputs.iter().map(|input| f64::from(input.read(&row.cells))));
        controls
    }
}
