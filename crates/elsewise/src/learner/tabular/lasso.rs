//! Weighted least squares with few slopes, along the lasso's path.
//!
//! The answer blends two readings of the path. Least squares on each set of inputs that the path meets, weighted
//! by an extended BIC, suits a few strong inputs. The lasso with the least corrected AIC suits many weak ones.
//! Neither needs validation rows, which a small table cannot spare.

use nalgebra::{DMatrix, DVector};
use statrs::function::factorial::ln_binomial;

use super::target::Residual;
use crate::numeric::dot;
use crate::numeric::summary::softmax;

const PENALTIES: i32 = 50;
const PENALTY_STEP: f64 = 0.87;
const SHARE_OF_THE_LASSO: f64 = 0.4;
const MOST_SLOPES: usize = 200;
/// The path ends when its AIC is this far above its lowest.
const PAST_THE_BEST: f64 = 12.0;

/// The problem with centred inputs and target, each scaled by the root of the weights and then to length one.
struct Path {
    inputs: Vec<Vec<f32>>,
    /// Each input's product with the target.
    moments: Vec<f64>,
    /// An input's products with all the others, once it has had a slope.
    products: Vec<Option<Vec<f64>>>,
    slopes: Vec<f64>,
    /// Each input's product with the residual.
    pulls: Vec<f64>,
}

impl Path {
    /// Coordinate descent from the present slopes.
    fn descend(&mut self, penalty: f64) {
        for _ in 0..100 {
            let mut largest_change = 0.0f64;
            for at in 0..self.slopes.len() {
                let free = self.slopes[at] + self.pulls[at];
                let change = free - free.clamp(-penalty, penalty) - self.slopes[at];
                if change == 0.0 {
                    continue;
                }
                let products = self.products[at].get_or_insert_with(|| {
                    self.inputs.iter().map(|other| dot(other, &self.inputs[at])).collect()
                });
                self.pulls.iter_mut().zip(products).for_each(|(pull, product)| *pull -= change * *product);
                self.slopes[at] += change;
                largest_change = largest_change.max(change.abs());
            }
            if largest_change < 0.01 * penalty {
                break;
            }
        }
    }

    fn support(&self) -> Vec<usize> {
        (0..self.slopes.len()).filter(|&at| self.slopes[at] != 0.0).collect()
    }

    /// The share of the target's variance that is left.
    fn unexplained(&self) -> f64 {
        1.0 - (0..self.slopes.len())
            .map(|at| self.slopes[at] * (self.moments[at] + self.pulls[at]))
            .sum::<f64>()
    }

    /// Least squares on some inputs, and the share that it leaves. A slight ridge lets inputs be collinear.
    fn refit(&self, support: &[usize]) -> Option<(Vec<f64>, f64)> {
        let gram = DMatrix::from_fn(support.len(), support.len(), |i, j| {
            self.products[support[i]].as_ref().map_or(0.0, |products| products[support[j]])
                + 1e-5 * f64::from(i == j)
        });
        let moments = DVector::from_iterator(support.len(), support.iter().map(|&at| self.moments[at]));
        let (solved, mut slopes) = (gram.cholesky()?.solve(&moments), vec![0.0; self.slopes.len()]);
        support.iter().zip(&solved).for_each(|(&at, &slope)| slopes[at] = slope);
        Some((slopes, 1.0 - solved.dot(&moments)))
    }

    fn estimate(mut self, rows: usize, count: f64) -> Vec<f64> {
        let inputs = self.slopes.len();
        let aic = |unexplained: f64, slopes: usize| {
            count * unexplained.max(1e-9).ln() + 2.0 * slopes as f64 * count / (count - slopes as f64 - 2.0)
        };
        let (mut lasso, mut least_aic) = (self.slopes.clone(), 0.0);
        let (mut refits, mut weights, mut last_support) = (vec![lasso.clone()], vec![0.0], Vec::new());
        let highest = self.moments.iter().fold(0.0f64, |highest, moment| highest.max(moment.abs()));
        for step in 1..=PENALTIES {
            self.descend(highest * PENALTY_STEP.powi(step));
            let support = self.support();
            let own_aic = aic(self.unexplained(), support.len());
            if support.len() > MOST_SLOPES.min(rows.saturating_sub(3) / 2) {
                break;
            }
            if own_aic < least_aic {
                (lasso, least_aic) = (self.slopes.clone(), own_aic);
            }
            if support != last_support
                && let Some((slopes, unexplained)) = self.refit(&support)
            {
                // One choice of so many inputs among all, and one size among all that are smaller.
                let choices =
                    ln_binomial(inputs as u64, support.len() as u64) + (support.len() as f64).ln_1p();
                weights.push(-0.5 * aic(unexplained, support.len()) - choices);
                refits.push(slopes);
            }
            if own_aic > least_aic + PAST_THE_BEST {
                break;
            }
            last_support = support;
        }
        softmax(&mut weights);
        let refitted =
            |at: usize| refits.iter().zip(&weights).map(|(slopes, weight)| weight * slopes[at]).sum::<f64>();
        (0..inputs)
            .map(|at| SHARE_OF_THE_LASSO * lasso[at] + (1.0 - SHARE_OF_THE_LASSO) * refitted(at))
            .collect()
    }
}

/// The rows' weights, and their roots.
struct Weights {
    plain: Vec<f64>,
    roots: Vec<f64>,
    total: f64,
}

impl Weights {
    fn of(target: &[Residual]) -> Self {
        let plain = Vec::from_iter(target.iter().map(|one| one.weight));
        Self { roots: plain.iter().map(|weight| weight.sqrt()).collect(), total: plain.iter().sum(), plain }
    }

    /// The centre and the length of a column, and the column less the one and over the other.
    fn standardised<T: Copy + Into<f64>>(&self, values: &[T]) -> (f64, f64, Vec<f32>) {
        let centre = self.sum(values, |value| value) / self.total.max(f64::MIN_POSITIVE);
        let length = self.sum(values, |value| (value - centre).powi(2)).sqrt();
        let length = if length > 1e-12 { length } else { f64::INFINITY };
        let factor = length.recip();
        let scaled = values
            .iter()
            .zip(&self.roots)
            .map(|(&value, root)| (factor * root * (value.into() - centre)) as f32);
        (centre, length, scaled.collect())
    }

    /// In several lanes, which vectorise where one running sum cannot.
    fn sum<T: Copy + Into<f64>>(&self, values: &[T], term: impl Fn(f64) -> f64) -> f64 {
        const LANES: usize = 8;
        let mut sums = [0.0; LANES];
        let mut add = |values: &[T], weights: &[f64]| {
            sums.iter_mut()
                .zip(values)
                .zip(weights)
                .for_each(|((sum, &value), weight)| *sum += weight * term(value.into()));
        };
        let (values, weights) = (values.as_chunks::<LANES>(), self.plain.as_chunks::<LANES>());
        values.0.iter().zip(weights.0).for_each(|(values, weights)| add(values, weights));
        add(values.1, weights.1);
        sums.iter().sum()
    }
}

/// The intercept, and a slope for each input. The target stands for `count` rows of equal noise.
pub(super) fn fit(inputs: &[Vec<f32>], target: &[Residual], count: f64) -> (f64, Vec<f64>) {
    let weights = Weights::of(target);
    let (centre, length, scaled) = weights.standardised(&Vec::from_iter(target.iter().map(|one| one.value)));
    if length.is_infinite() {
        return (centre, vec![0.0; inputs.len()]);
    }
    let of_input = |values: &Vec<f32>| {
        let (centre, length, scaled) = weights.standardised(&values[..target.len()]);
        ((centre, length), scaled)
    };
    let (scales, inputs): (Vec<(f64, f64)>, Vec<Vec<f32>>) = inputs.iter().map(of_input).unzip();
    let moments: Vec<f64> = inputs.iter().map(|input| dot(input, &scaled)).collect();
    let (products, slopes) = (vec![None; inputs.len()], vec![0.0; inputs.len()]);
    let slopes =
        Path { inputs, pulls: moments.clone(), moments, products, slopes }.estimate(target.len(), count);
    let slopes: Vec<f64> =
        slopes.iter().zip(&scales).map(|(slope, scale)| slope * length / scale.1).collect();
    (centre - slopes.iter().zip(&scales).map(|(slope, scale)| slope * scale.0).sum::<f64>(), slopes)
}
