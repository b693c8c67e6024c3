//! The columns that a tree may cut, each with its bins in order.

use super::greatest::greatest;
use super::menu::{BASELINE, Menu};
use crate::targeting::bins::Bins;

/// A tree is grown on the columns along which the gains differ most. Looking ahead costs the square of their number.
const MOST_COLUMNS: usize = 10;

/// A column with its bins in an order along which it can be cut.
pub(super) struct Axis {
    pub column: usize,
    pub order: Vec<usize>,
    /// Each sampled unit's place in that order.
    pub places: Vec<u8>,
}

/// The sampled units in one bin.
#[derive(Clone)]
struct Bin {
    weight: f64,
    /// The weighted sum of the gains of each action but the baseline.
    gains: Vec<f64>,
}

impl Bin {
    fn mean_gains(&self) -> impl Iterator<Item = f64> {
        self.gains.iter().map(|gain| gain / self.weight.max(f64::MIN_POSITIVE))
    }

    fn weighted_squares(&self) -> f64 {
        self.weight * self.mean_gains().map(|mean| mean * mean).sum::<f64>()
    }
}

struct Candidate {
    column: usize,
    /// How much the gains differ along it.
    spread: f64,
    orders: Vec<Vec<usize>>,
}

impl Candidate {
    fn new(menu: &Menu, column: usize, bins: &Bins, sample: &[usize]) -> Self {
        let mut sums = vec![Bin { weight: 0.0, gains: vec![0.0; menu.arms - 1] }; bins.len()];
        for &unit in sample {
            let bin = &mut sums[usize::from(bins.of_units[unit])];
            let weight = menu.weights[unit];
            bin.weight += weight;
            for (sum, offer) in bin.gains.iter_mut().zip(&menu.of(unit)[BASELINE + 1..]) {
                *sum += weight * offer.gain;
            }
        }
        let orders =
            if bins.is_numeric() { orders_of_numbers(bins) } else { orders_of_categories(&sums, menu.arms) };
        Self { column, spread: sums.iter().map(Bin::weighted_squares).sum(), orders }
    }
}

/// Blanks may go with the greatest numbers or with the least.
fn orders_of_numbers(bins: &Bins) -> Vec<Vec<usize>> {
    let blanks_last = Vec::from_iter(0..bins.len());
    if !bins.has_rest() {
        return vec![blanks_last];
    }
    let mut blanks_first = blanks_last.clone();
    blanks_first.rotate_right(1);
    vec![blanks_last, blanks_first]
}

/// Categories go in the order of their gains. With several actions, they may also go by their best one.
fn orders_of_categories(bins: &[Bin], arms: usize) -> Vec<Vec<usize>> {
    let best = |bin: usize| greatest(bins[bin].mean_gains());
    let mut by_gain = Vec::from_iter(0..bins.len());
    by_gain.sort_by(|&a, &b| best(a).value.total_cmp(&best(b).value));
    if arms <= 2 {
        return vec![by_gain];
    }
    let mut by_action = by_gain.clone();
    by_action.sort_by_key(|&bin| best(bin).at);
    vec![by_gain, by_action]
}

impl Axis {
    pub(super) fn all(menu: &Menu, bins: &[Bins], sample: &[usize]) -> Vec<Self> {
        let candidate = |(column, bins): (usize, &Bins)| Candidate::new(menu, column, bins, sample);
        let mut candidates = Vec::from_iter(bins.iter().enumerate().map(candidate));
        candidates.sort_by(|a, b| b.spread.total_cmp(&a.spread));
        candidates.truncate(MOST_COLUMNS);
        let mut axes = Vec::new();
        for Candidate { column, orders, .. } in candidates {
            axes.extend(orders.into_iter().map(|order| Self::new(column, &bins[column], order, sample)));
        }
        axes
    }

    fn new(column: usize, bins: &Bins, order: Vec<usize>, sample: &[usize]) -> Self {
        let place = |&unit: &usize| {
            let own = usize::from(bins.of_units[unit]);
            order.iter().position(|&bin| bin == own).unwrap_or(0) as u8
        };
        Self { column, places: sample.iter().map(place).collect(), order }
    }
}
