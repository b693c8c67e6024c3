//! Many tests at once: p-values that hold for the whole family, and bands that hold for a whole curve.
//!
//! Both need the chance that any of some correlated normal scores passes a bound. It is sampled given that one does
//! (Owen, Maximov and Chertkov, 2019), which is as precise for a chance of one in a billion as for one in twenty.

use nalgebra::{DMatrix, DVector};

use crate::numeric::{Factor, Key, normal_quantile};

/// They leave an error of under a hundredth of a chance.
const DRAWS: usize = 2000;
/// Stepping down takes time by the square of the tests. A larger block counts as independent tests.
const MOST_CORRELATED: usize = 300;
const HALVINGS: usize = 16;

/// Some tests whose correlation is known. Between blocks it is taken as none, which can only raise a p-value (Šidák, 1967).
#[derive(Debug, Clone)]
pub(crate) struct Block {
    /// Their places in the family.
    pub tests: Vec<usize>,
    pub correlation: DMatrix<f64>,
}

impl Block {
    pub(crate) fn new(tests: Vec<usize>, covariance: &DMatrix<f64>) -> Self {
        let correlation = covariance.map_with_location(|one, other, product| {
            let spread = (covariance[(one, one)] * covariance[(other, other)]).sqrt();
            match one == other {
                true => 1.0,
                false if spread > 0.0 && product.is_finite() => (product / spread).clamp(-1.0, 1.0),
                false => 0.0,
            }
        });
        Self { tests, correlation }
    }

    /// The level that each interval needs, for all to hold together at this one.
    pub(crate) fn level_of_each(&self, level: f64) -> f64 {
        let scores = Scores::new(self);
        let all = Vec::from_iter(0..self.tests.len());
        let mut enough = (1.0 - level) / all.len().max(1) as f64;
        let mut short = 1.0 - level;
        for _ in 0..HALVINGS {
            let middle = (enough * short).sqrt();
            let is_enough = scores.chance_of_any(&all, middle) <= 1.0 - level;
            *if is_enough { &mut enough } else { &mut short } = middle;
        }
        1.0 - enough
    }
}

/// Draws of a block's scores, a column each.
struct Scores<'a> {
    block: &'a Block,
    draws: DMatrix<f64>,
}

impl<'a> Scores<'a> {
    fn new(block: &'a Block) -> Self {
        let count = block.tests.len();
        let factor = Factor::new(count, |one, other| block.correlation[(one, other)]);
        let mut stream = Key(0).stream();
        let mut draws = DMatrix::zeros(count, DRAWS);
        draws.as_mut_slice().chunks_mut(count.max(1)).for_each(|draw| factor.add_draw(&mut stream, draw));
        Self { block, draws }
    }

    /// That any of the scores at these places passes the bound which each passes with this chance.
    fn chance_of_any(&self, places: &[usize], chance: f64) -> f64 {
        if places.len() < 2 || chance <= 0.0 {
            return chance * places.len() as f64;
        }
        let bound = -normal_quantile(0.5 * chance);
        let share_of_the_pass = |(at, draw): (usize, nalgebra::DVectorView<f64>)| {
            let passing = places[at % places.len()];
            let score = -normal_quantile(0.5 * chance * (at as f64 + 0.5) / DRAWS as f64);
            let shift = score - draw[passing];
            let passes = |&&other: &&usize| {
                other == passing
                    || (draw[other] + shift * self.block.correlation[(other, passing)]).abs() >= bound
            };
            1.0 / places.iter().filter(passes).count() as f64
        };
        let shares: f64 = self.draws.column_iter().enumerate().map(share_of_the_pass).sum();
        (chance * places.len() as f64 * shares / DRAWS as f64).min(1.0)
    }
}

/// From the least p-value up, each gets what `of_the_rest` makes of it, given which tests are still open.
fn stepped_down(p_values: &[Option<f64>], of_the_rest: impl Fn(&[bool], f64) -> f64) -> Vec<Option<f64>> {
    let mut is_open = Vec::from_iter(p_values.iter().map(Option::is_some));
    let mut order = Vec::from_iter(p_values.iter().enumerate().filter_map(|(at, one)| Some((at, (*one)?))));
    order.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut adjusted = vec![None; p_values.len()];
    let mut greatest = 0.0f64;
    for (test, p_value) in order {
        if greatest < 1.0 {
            greatest = greatest.max(of_the_rest(&is_open, p_value).clamp(p_value, 1.0));
        }
        adjusted[test] = Some(greatest);
        is_open[test] = false;
    }
    adjusted
}

fn count_open(is_open: &[bool]) -> usize {
    is_open.iter().filter(|&&is_open| is_open).count()
}

/// Romano and Wolf's p-values (2005), by stepping down on the largest score.
pub(crate) fn adjusted_p_values(p_values: &[Option<f64>], blocks: &[Block]) -> Vec<Option<f64>> {
    let correlated = blocks.iter().filter(|block| block.tests.len() > 1).scan(0, |count, block| {
        *count += block.tests.len();
        (*count <= MOST_CORRELATED).then_some(block)
    });
    let correlated = Vec::from_iter(correlated.map(Scores::new));
    stepped_down(p_values, |is_open, p_value| {
        let mut alone = count_open(is_open);
        let mut log_of_none = 0.0;
        for scores in &correlated {
            let tests = &scores.block.tests;
            let places = Vec::from_iter((0..tests.len()).filter(|&place| is_open[tests[place]]));
            alone -= places.len();
            log_of_none += (-scores.chance_of_any(&places, p_value)).ln_1p();
        }
        if alone > 0 {
            log_of_none += alone as f64 * (-p_value).ln_1p();
        }
        -log_of_none.exp_m1()
    })
}

/// Holm's, which ask nothing of how the tests go together, or of when they were stopped.
pub(crate) fn holm_p_values(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    stepped_down(p_values, |is_open, p_value| count_open(is_open) as f64 * p_value)
}

/// Wald's p-value against one value for some estimates. None if their covariance is singular.
pub(crate) fn p_value_of_equality(values: &DVector<f64>, covariance: &DMatrix<f64>) -> Option<f64> {
    let freedom = values.len().checked_sub(1).filter(|&freedom| freedom > 0)?;
    let gaps = DVector::from_fn(freedom, |at, _| values[at + 1] - values[0]);
    let of_gaps = DMatrix::from_fn(freedom, freedom, |one, other| {
        covariance[(one + 1, other + 1)] - covariance[(one + 1, 0)] - covariance[(0, other + 1)]
            + covariance[(0, 0)]
    });
    let statistic = gaps.dot(&of_gaps.cholesky()?.solve(&gaps));
    Some(crate::numeric::chi_squared_chance_above(statistic, freedom as f64))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::checks::assert_near;

    fn block(count: usize, correlation: f64) -> Block {
        let covariance =
            DMatrix::from_fn(count, count, |one, other| if one == other { 1.0 } else { correlation });
        Block::new((0..count).collect(), &covariance)
    }

    #[test]
    fn many_arms_against_one_control_get_dunnetts_bound() {
        // Dunnett's two-sided 5% points for infinite degrees of freedom.
        for (arms, bound) in [(2, 2.212), (5, 2.511), (9, 2.686)] {
            assert_near!(normal_quantile(0.5 + 0.5 * block(arms, 0.5).level_of_each(0.95)), bound, 0.01);
        }
    }

    #[test]
    fn independent_tests_get_sidaks_steps_and_copies_of_one_test_keep_its_p_value() {
        let p_values = [Some(0.04), None, Some(1e-9), Some(0.03)];
        for blocks in [vec![], vec![block(4, 0.0)]] {
            let adjusted = adjusted_p_values(&p_values, &blocks);
            assert_near!(adjusted[2].unwrap() / 3e-9, 1.0, 1e-3);
            assert_near!(adjusted[3].unwrap(), 1.0 - 0.97f64.powi(2), 5e-4);
            assert_eq!((adjusted[0], adjusted[1]), (adjusted[3], None));
        }
        let copies = adjusted_p_values(&[Some(0.02); 3], &[block(3, 1.0)]);
        assert_near!(copies[0].unwrap(), 0.02, 1e-9);
        assert_eq!(holm_p_values(&p_values), [Some(0.06), None, Some(3.0 * 1e-9), Some(0.06)]);
    }
}
