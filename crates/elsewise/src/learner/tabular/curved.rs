//! A sparse model with bends and products. It starts as the sparse linear model, and takes in those terms that its
//! residuals clearly call for.

use super::inputs::{Input, Sample};
use super::levels::LevelEffects;
use super::linear::Line;
use super::target::{Residual, Target, weighted_mean};
use crate::data::{Encoding, Rows};
use crate::error::Result;
use crate::learner::{Job, Learner, Predictor, Split};

/// A second round finds the products of what the first has found.
const ROUNDS: usize = 2;
/// Enough for a few curves and their products. Whatever is richer is left to trees.
const TERMS_A_ROUND: usize = 16;
/// So many of the inputs that matter most are multiplied with each other.
const PAIRED_INPUTS: usize = 8;
/// So many rows show every term that could move an average.
const MOST_SCREENED_ROWS: usize = 20_000;
/// Where an input may bend, in standard deviations.
const KNOTS: [f32; 3] = [-0.8, 0.0, 0.8];
/// Inputs are cut here before they are multiplied, so that one far row does not decide a slope.
const FURTHEST_FACTOR: f32 = 4.0;
/// A term's squared z-score must pass twice the log of the number that were tried, which noise seldom does, less this.
/// The lasso then judges it again.
const LENIENCY: f64 = 2.0;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Term {
    Plain(Input),
    /// How far an input lies above a knot.
    Hinge(Input, f32),
    Product(Input, Input),
}

impl Term {
    fn read(self, row: &[f32]) -> f32 {
        self.of(self.inputs().map(|input| input.read(row)))
    }

    /// Its value in each of a sample's first rows.
    fn column(self, sample: &Sample, rows: usize) -> Vec<f32> {
        let [one, other] = self.inputs().map(|input| {
            let at = sample.inputs.iter().position(|&known| known == input).unwrap_or_default();
            &sample.values[at][..rows]
        });
        one.iter().zip(other).map(|(&one, &other)| self.of([one, other])).collect()
    }

    /// From the values of its inputs.
    fn of(self, [one, other]: [f32; 2]) -> f32 {
        let factor = |value: f32| value.clamp(-FURTHEST_FACTOR, FURTHEST_FACTOR);
        match self {
            Self::Plain(_) => one,
            Self::Hinge(_, knot) => (one - knot).max(0.0),
            Self::Product(..) => factor(one) * factor(other),
        }
    }

    fn inputs(self) -> [Input; 2] {
        match self {
            Self::Plain(input) | Self::Hinge(input, _) => [input; 2],
            Self::Product(one, other) => [one, other],
        }
    }
}

/// A sum of terms and effects of levels, on the scale of its target's link.
pub(crate) struct Curved {
    intercept: f64,
    slopes: Vec<(Term, f64)>,
    factors: Vec<LevelEffects>,
}

impl Predictor for Curved {
    type Output = f64;

    fn predict(&self, rows: &Rows, at: &[usize], mut emit: impl FnMut(usize, &f64)) {
        at.iter().for_each(|&position| emit(position, &self.at(rows.row(position))));
    }
}

impl Curved {
    fn new(terms: &[Term], line: Line) -> Self {
        let slopes = terms.iter().copied().zip(line.slopes).filter(|(_, slope)| *slope != 0.0).collect();
        Self { intercept: line.intercept, slopes, factors: line.factors }
    }

    fn at(&self, row: &[f32]) -> f64 {
        let terms: f64 = self.slopes.iter().map(|(term, slope)| slope * f64::from(term.read(row))).sum();
        let levels: f64 = self.factors.iter().map(|factor| factor.effect(row)).sum();
        self.intercept + terms + levels
    }

    /// The inputs of its largest slopes.
    fn leading_inputs(&self) -> Vec<Input> {
        let mut slopes = self.slopes.clone();
        slopes.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let mut inputs = Vec::new();
        for input in slopes.iter().flat_map(|(term, _)| term.inputs()) {
            if inputs.len() < PAIRED_INPUTS && !inputs.contains(&input) {
                inputs.push(input);
            }
        }
        inputs
    }
}

pub(crate) struct CurvedLearner<'a>(pub Target<'a>);

impl Learner for CurvedLearner<'_> {
    type Predictor = Curved;

    fn fit(&self, split: Split, job: Job) -> Result<Curved> {
        let Self(target) = self;
        let data = split.training.data;
        let mut sample = Sample::new(target, data, [&split.all_rows(), &[]]);
        let mut terms = Vec::from_iter(sample.inputs.iter().copied().map(Term::Plain));
        let mut curved = Curved::new(&terms, Line::fit(target, &sample, job)?);
        for _ in 0..ROUNDS {
            let mut candidates = candidates(&data.encoding, &sample.inputs, &curved);
            candidates.retain(|candidate| !terms.contains(candidate));
            let called_for = screened(target, &sample, &curved, candidates);
            if called_for.is_empty() {
                break;
            }
            for term in called_for {
                sample.values.push(term.column(&sample, sample.rows.len()));
                terms.push(term);
            }
            curved = Curved::new(&terms, Line::fit(target, &sample, job)?);
        }
        Ok(curved)
    }
}

/// Every number's bends, every input's product with the actions, and the products of the inputs that matter most.
fn candidates(encoding: &Encoding, inputs: &[Input], curved: &Curved) -> Vec<Term> {
    let is_action = |input: &&Input| input.column() >= encoding.first_action();
    let mut terms = Vec::new();
    for &input in inputs.iter().filter(|input| matches!(input, Input::Value { .. })) {
        terms.push(Term::Product(input, input));
        terms.extend(KNOTS.map(|knot| Term::Hinge(input, knot)));
    }
    for &action in inputs.iter().filter(is_action) {
        let earlier = inputs.iter().filter(|input| input.column() < action.column());
        terms.extend(earlier.map(|&input| Term::Product(input, action)));
    }
    let leading = curved.leading_inputs();
    for &one in leading.iter().filter(|input| !is_action(input)) {
        let earlier = leading.iter().filter(|other| other.column() < one.column());
        terms.extend(earlier.map(|&other| Term::Product(other, one)));
    }
    terms
}

/// The candidates that go with the model's residuals beyond chance, the clearest first.
fn screened(target: &Target, sample: &Sample, curved: &Curved, candidates: Vec<Term>) -> Vec<Term> {
    let rows = &sample.rows[..sample.rows.len().min(MOST_SCREENED_ROWS)];
    let predictions = Vec::from_iter(rows.iter().map(|row| curved.at(row)));
    let mut residuals = sample.residuals(target, &predictions);
    let level = weighted_mean(&residuals);
    residuals.iter_mut().for_each(|residual| residual.value -= level);

    let threshold = 2.0 * (candidates.len() as f64).ln_1p() - LENIENCY;
    let scored = candidates
        .into_iter()
        .map(|term| (squared_z_score(&term.column(sample, rows.len()), &residuals), term));
    let mut clear = Vec::from_iter(scored.filter(|(score, _)| *score > threshold.max(LENIENCY)));
    clear.sort_by(|a, b| b.0.total_cmp(&a.0));
    clear.into_iter().take(TERMS_A_ROUND).map(|(_, term)| term).collect()
}

/// Of the slope of centred residuals on a term, with a robust variance.
fn squared_z_score(term: &[f32], residuals: &[Residual]) -> f64 {
    let mut weights = 0.0;
    let mut sum = 0.0;
    let mut product = 0.0;
    // The squared scores, times the term to the powers 0, 1 and 2.
    let mut squares = [0.0; 3];
    for (&value, residual) in term.iter().zip(residuals) {
        let value = f64::from(value);
        let score = residual.weight * residual.value;
        weights += residual.weight;
        sum += residual.weight * value;
        product += score * value;
        squares[0] += score * score;
        squares[1] += score * score * value;
        squares[2] += score * score * value * value;
    }
    let centre = sum / weights;
    let variance = squares[2] - 2.0 * centre * squares[1] + centre * centre * squares[0];
    if variance > f64::EPSILON * squares[2] { product * product / variance } else { 0.0 }
}
