//! The likelihood of a correlation, from pairs of normal scores that belong to one unit.

use crate::distribution::{ScoreLaw, TruncatedNormal, gaussian};
use crate::error::Result;
use crate::runtime::Runtime;

const MOST_BANDS: usize = 48;
/// Likelihoods are evaluated at this many even steps of Fisher's z, in which they are nearly quadratic.
const NODES: usize = 32;
const NODE_SPACING: f64 = 0.125;
/// They are then interpolated at this many correlations from 0 to 1.
const STEPS: usize = 1000;
/// The chance that a pair is unrelated, as when an id is mistyped. It bounds what one pair can do.
const STRAY: f64 = 1e-4;

#[derive(Debug, Clone, Copy)]
pub(super) struct Pair {
    pub unit: usize,
    pub scores: [TruncatedNormal; 2],
    pub squared_distance: f64,
    /// Makes each record count once in all its pairs together.
    pub weight: f64,
}

impl Pair {
    /// The weighted log density of the Gaussian copula; for discrete outcomes, its mean over their rectangle.
    pub(super) fn log_likelihood(&self, correlation: f64) -> f64 {
        let [first, second] = self.scores;
        let (given, asked) = if first.is_point() { (first, second) } else { (second, first) };
        let law = ScoreLaw::given(Some(given), correlation, 1.0);
        let ratio = if asked.is_point() {
            (law.log_density(asked.low) - gaussian::log_density(asked.low)).exp()
        } else {
            law.mass(asked.low, asked.high) / gaussian::mass(asked.low, asked.high)
        };
        self.weight * if ratio.is_finite() { (STRAY + (1.0 - STRAY) * ratio).ln() } else { 0.0 }
    }
}

/// Pairs at about the same distance.
pub(super) struct Band {
    pub squared_distance: f64,
    log_likelihoods: Vec<f64>,
}

impl Band {
    fn new(pairs: &[Pair]) -> Self {
        let at_node = |node: usize| {
            pairs.iter().map(|pair| pair.log_likelihood((node as f64 * NODE_SPACING).tanh())).sum::<f64>()
        };
        let nodes: Vec<f64> = (0..NODES).map(at_node).collect();
        let interpolated = |step: usize| {
            let position = ((step as f64 / STEPS as f64).atanh() / NODE_SPACING).min((NODES - 1) as f64);
            let middle = (position.round() as usize).clamp(1, NODES - 2);
            let (t, [before, at, after]) =
                (position - middle as f64, [0, 1, 2].map(|i| nodes[middle + i - 1]));
            at + 0.5 * t * (after - before + t * (after - 2.0 * at + before))
        };
        let distance =
            pairs.iter().map(|pair| pair.squared_distance.sqrt()).sum::<f64>() / pairs.len() as f64;
        Self {
            squared_distance: distance * distance,
            log_likelihoods: (0..=STEPS).map(interpolated).collect(),
        }
    }

    pub(super) fn log_likelihood(&self, correlation: f64) -> f64 {
        self.log_likelihoods[(correlation * STEPS as f64 + 0.5) as usize]
    }
}

/// Cuts pairs that are sorted by distance into bands. Distances of zero and of infinity get their own.
pub(super) fn bands(pairs: &[Pair], runtime: &Runtime) -> Result<Vec<Band>> {
    let kind = |pair: &Pair| (pair.squared_distance == 0.0, pair.squared_distance.is_infinite());
    let (mut parts, mut start) = (Vec::new(), 0);
    for end in 1..=pairs.len() {
        let is_cut = pairs.get(end).is_none_or(|next| {
            let (last, is_full) = (&pairs[end - 1], (end - start) * MOST_BANDS >= pairs.len());
            kind(last) != kind(next) || (is_full && last.squared_distance < next.squared_distance)
        });
        if is_cut {
            parts.push(&pairs[start..end]);
            start = end;
        }
    }
    runtime.map(&parts, |part| Ok(Band::new(part)))
}
