//! The fair CRPS, energy score and variogram score of one unit's draws, in vector instructions.
//!
//! "Fair" means unbiased for the score of the law behind independent draws, whatever their number.

use elsewise_learners::{QUERIES, REGION_QUERIES};
use pulp::{Simd, WithSimd};

/// One unit's scores: inside the support, outside it, and over all queries.
#[derive(Debug, Clone, Copy)]
pub(crate) struct UnitScores {
    /// The mean over the queries.
    pub crps: [f64; 3],
    pub energy: [f64; 3],
    /// Of order ½, summed over ordered pairs of queries.
    pub variogram: [f64; 3],
}

/// At least two joint draws of `QUERIES` numbers each, and the answers that they are scored against.
pub(super) struct Scoring<'a> {
    pub draws: &'a [f32],
    pub answers: &'a [f64; QUERIES],
}

impl WithSimd for Scoring<'_> {
    type Output = UnitScores;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> UnitScores {
        let (draws, lanes) = (self.draws.as_chunks::<QUERIES>().0, S::F64_LANES);
        let count = draws.len() as f64;

        // A block holds one draw per lane. The last is padded with zeros, which `weights` leaves out.
        let mut weights = vec![1.0; draws.len()];
        weights.resize(draws.len().next_multiple_of(lanes), 0.0);
        let mut transposed = vec![0.0; weights.len() * QUERIES];
        for (at, draw) in draws.iter().enumerate() {
            let cells = transposed[(at - at % lanes) * QUERIES + at % lanes..].iter_mut().step_by(lanes);
            cells.zip(draw).for_each(|(cell, &value)| *cell = value.into());
        }
        let blocks = S::as_simd_f64s(&transposed).0.as_chunks::<QUERIES>().0;

        let to_answers = distances(simd, self.answers, blocks, &weights);
        let mut between = [0.0; 5];
        for (at, draw) in draws.iter().enumerate() {
            weights[at] = 0.0;
            let first = at / lanes;
            let to_later = distances(simd, &draw.map(f64::from), &blocks[first..], &weights[first * lanes..]);
            between.iter_mut().zip(to_later).for_each(|(sum, distance)| *sum += distance);
        }
        // E‖X − y‖ − ½ E‖X − X′‖, where `between` counts each pair once.
        let [inside_l1, outside_l1, energy @ ..]: [f64; 5] =
            std::array::from_fn(|norm| (to_answers[norm] - between[norm] / (count - 1.0)) / count);
        let crps =
            [inside_l1, outside_l1, 0.5 * (inside_l1 + outside_l1)].map(|l1| l1 / REGION_QUERIES as f64);
        UnitScores { crps, energy, variogram: variogram(simd, self.answers, blocks, count) }
    }
}

/// Weighted sums of the distances from a point to the draws: L1 inside and outside, then L2 inside,
/// outside and over all queries. Sharing the differences makes the CRPS cheaper than a sort would.
#[inline(always)]
fn distances<S: Simd>(
    simd: S,
    point: &[f64; QUERIES],
    blocks: &[[S::f64s; QUERIES]],
    weights: &[f64],
) -> [f64; 5] {
    let zero = simd.splat_f64s(0.0);
    let mut sums = [zero; 5];
    for (block, &weight) in blocks.iter().zip(S::as_simd_f64s(weights).0) {
        let (mut absolute, mut squared) = ([zero; 2], [zero; 2]);
        for offset in 0..REGION_QUERIES {
            for region in 0..2 {
                let query = region * REGION_QUERIES + offset;
                let gap = simd.sub_f64s(block[query], simd.splat_f64s(point[query]));
                absolute[region] = simd.add_f64s(absolute[region], simd.abs_f64s(gap));
                squared[region] = simd.mul_add_e_f64s(gap, gap, squared[region]);
            }
        }
        let norms = [
            absolute[0],
            absolute[1],
            simd.sqrt_f64s(squared[0]),
            simd.sqrt_f64s(squared[1]),
            simd.sqrt_f64s(simd.add_f64s(squared[0], squared[1])),
        ];
        for (sum, norm) in sums.iter_mut().zip(norms) {
            *sum = simd.mul_add_e_f64s(weight, norm, *sum);
        }
    }
    let mut totals = [0.0; 5];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = simd.reduce_sum_f64s(sum);
    }
    totals
}

#[inline(always)]
fn variogram<S: Simd>(
    simd: S,
    answers: &[f64; QUERIES],
    blocks: &[[S::f64s; QUERIES]],
    count: f64,
) -> [f64; 3] {
    let mut scores = [0.0; 3];
    for one in 0..QUERIES {
        for other in 0..one {
            let (mut roots, mut gaps) = (simd.splat_f64s(0.0), simd.splat_f64s(0.0));
            for block in blocks {
                let gap = simd.abs_f64s(simd.sub_f64s(block[one], block[other]));
                roots = simd.add_f64s(roots, simd.sqrt_f64s(gap));
                gaps = simd.add_f64s(gaps, gap);
            }
            let mean = simd.reduce_sum_f64s(roots) / count;
            // The squared error of a sample mean is too large by the variance of that mean.
            let excess = (simd.reduce_sum_f64s(gaps) / count - mean * mean) / (count - 1.0);
            let both_orders = 2.0 * ((mean - (answers[one] - answers[other]).abs().sqrt()).powi(2) - excess);
            scores[2] += both_orders;
            if one / REGION_QUERIES == other / REGION_QUERIES {
                scores[one / REGION_QUERIES] += both_orders;
            }
        }
    }
    scores
}
