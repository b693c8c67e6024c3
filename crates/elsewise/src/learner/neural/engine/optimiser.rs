//! Adam with decoupled penalties, gradient clipping and a running average of the parameters.

use pulp::{Arch, Simd, WithSimd};

use super::workspace::LANES;
use super::{Graph, Role};
use crate::numeric::dot;

const MOMENTUM: f32 = 0.9;
const SQUARE_MEMORY: f32 = 0.99;
/// A gradient is cut to this multiple of the recent typical length.
const CLIP: f32 = 3.0;
/// Of the many products that could enter, few are real, so they must stand out further than a gate.
const SPARSE_THRESHOLD: f32 = 2.7;
const SPARSE_PACE: f32 = 0.3;
/// Directions turn apart this many times as fast as they decay. It is done once in a few steps, as it costs more than one.
const TURNING: f32 = 11.0;
const STEPS_TO_A_TURN: i32 = 4;
/// In lengths of the moving average. Directions that are held apart from the start are slow to find their places.
const TURNING_SETS_IN: f32 = 10.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Penalty {
    /// Weights shrink by this share of the learning rate in each step.
    pub decay: f32,
    /// Gates move toward zero by this share of their learning rate in each step.
    pub sparsity: f32,
}

pub(crate) struct Adam<'g> {
    graph: &'g Graph,
    pub parameters: Vec<f32>,
    /// A moving average of the parameters: what is validated and kept.
    pub average: Vec<f32>,
    pub gradient: Vec<f32>,
    mean: Vec<f32>,
    square: Vec<f32>,
    typical_length: f32,
    steps: i32,
}

impl<'g> Adam<'g> {
    pub(crate) fn new(graph: &'g Graph, parameters: Vec<f32>) -> Self {
        let zeros = vec![0.0; parameters.len()];
        Self {
            graph,
            average: parameters.clone(),
            parameters,
            gradient: zeros.clone(),
            mean: zeros.clone(),
            square: zeros,
            typical_length: 10.0,
            steps: 0,
        }
    }

    /// Goes back to earlier parameters, and forgets the momentum that led away from them.
    pub(crate) fn restart(&mut self, parameters: &[f32]) {
        self.parameters.copy_from_slice(parameters);
        self.average.copy_from_slice(parameters);
        self.mean.fill(0.0);
    }

    /// Takes one step and clears the gradient. A gradient that is not finite is dropped.
    #[inline(never)]
    pub(crate) fn step(&mut self, rate: f32, penalty: Penalty, averaged_steps: f32) {
        Arch::new().dispatch(Step { adam: self, rate, penalty, averaged_steps });
        self.gradient.fill(0.0);
    }
}

struct Step<'a, 'g> {
    adam: &'a mut Adam<'g>,
    rate: f32,
    penalty: Penalty,
    averaged_steps: f32,
}

impl WithSimd for Step<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { adam, rate, penalty, averaged_steps } = self;
        let length = length(&adam.gradient);
        if !length.is_finite() {
            return;
        }
        let kept_length = length.min(CLIP * adam.typical_length);
        let clip = if length > 0.0 { kept_length / length } else { 1.0 };
        adam.typical_length += 0.05 * (kept_length.max(1e-6) - adam.typical_length);
        adam.steps = adam.steps.saturating_add(1);
        let unbias = (1.0 - SQUARE_MEMORY.powi(adam.steps)).sqrt() / (1.0 - MOMENTUM.powi(adam.steps));
        let newest_share = (1.0 / averaged_steps).max(4.0 / (adam.steps as f32 + 3.0));

        for block in adam.graph.blocks() {
            let (rate, kept, threshold) = match block.role {
                Role::Weight | Role::Directions(_) => (rate, 1.0 - rate * penalty.decay, 0.0),
                Role::Frequency => (rate, 1.0 - 0.5 * rate * penalty.decay, 0.0),
                Role::Sparse => {
                    (SPARSE_PACE * rate, 1.0, SPARSE_PACE * rate * SPARSE_THRESHOLD * penalty.sparsity)
                }
                Role::Bias => (rate, 1.0, 0.0),
                Role::Scalar => (5.0 * rate, 1.0, 0.0),
                Role::Gate => (3.0 * rate, 1.0, 3.0 * rate * penalty.sparsity),
            };
            let range = block.range.clone();
            if let Role::Directions(inputs @ 1..) = block.role
                && adam.steps % STEPS_TO_A_TURN == 0
            {
                let onset = (adam.steps as f32 / (TURNING_SETS_IN * averaged_steps)).min(1.0).powi(2);
                let share = onset * TURNING * STEPS_TO_A_TURN as f32 * rate * penalty.decay;
                turn_apart(&mut adam.parameters[range.clone()], inputs, share.min(0.25));
            }
            let values = adam.parameters[range.clone()].iter_mut().zip(&mut adam.average[range.clone()]);
            let moments = adam.mean[range.clone()].iter_mut().zip(&mut adam.square[range.clone()]);
            for (((value, average), (mean, square)), slope) in values.zip(moments).zip(&adam.gradient[range])
            {
                // The tiny addend keeps idle moments from decaying into slow subnormal numbers.
                let slope = clip * slope + 1e-17;
                *mean += (1.0 - MOMENTUM) * (slope - *mean);
                *square += (1.0 - SQUARE_MEMORY) * (slope * slope - *square);
                let moved = kept * *value - rate * unbias * *mean / (square.sqrt() + 1e-8);
                *value = (moved.abs() - threshold).max(1e-9).copysign(moved);
                *average += newest_share * (*value - *average);
            }
        }
    }
}

/// Takes from each row a share of its overlap with every other, and gives it back its length.
#[inline(always)]
fn turn_apart(weights: &mut [f32], inputs: usize, share: f32) {
    for row in 0..weights.len() / inputs {
        let (before, rest) = weights.split_at_mut(row * inputs);
        let (own, after) = rest.split_at_mut(inputs);
        let kept = length(own);
        for other in before.chunks_exact(inputs).chain(after.chunks_exact(inputs)) {
            let overlap = share * (dot(own, other) / (dot(other, other) + 1e-12)) as f32;
            own.iter_mut().zip(other).for_each(|(own, other)| *own -= overlap * other);
        }
        let stretch = kept / length(own).max(1e-12);
        own.iter_mut().for_each(|weight| *weight *= stretch);
    }
}

#[inline(always)]
fn length(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for chunk in chunks {
        for (lane, value) in lanes.iter_mut().zip(chunk) {
            *lane += value * value;
        }
    }
    (lanes.iter().sum::<f32>() + rest.iter().map(|value| value * value).sum::<f32>()).sqrt()
}
