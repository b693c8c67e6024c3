//! The hidden response: m*(U, a) = base(a) + Σ φ_k(U) ψ_k(a), and the loading λ*(U, a).
//!
//! φ_k reads coordinate k of U, and its neighbour in gates and products. The views rotate U at random,
//! so these are arbitrary directions of the evidence.

use std::f64::consts::PI;

use elsewise_learners::{ACTIONS, Action};

use super::stream::Stream;
use super::{Recipe, Support, dot};

/// The number of draws on which each φ and ψ is brought to mean 0 and variance 1.
const STANDARDISING_DRAWS: usize = 4096;
/// The number of forms that φ takes.
const SHAPES: usize = 5;

pub(crate) struct Response {
    terms: Vec<Term>,
    amplitude: f64,
    is_curved: bool,
    /// Orthonormal directions of the action space, for the base and the loading.
    axes: Vec<Vec<f64>>,
    /// The direction of U along which the loading changes.
    loading_direction: Vec<f64>,
    loading: (f64, f64),
}

struct Term {
    ridge: Ridge,
    state_scale: Standardiser,
    action_scale: Standardiser,
}

/// The side of the response that depends on U alone.
#[derive(Default)]
pub(crate) struct StateSide {
    pub features: Vec<f64>,
    tilt: f64,
}

/// The side of the response that depends on the action alone.
pub(crate) struct ActionSide {
    pub weights: Vec<f64>,
    base: f64,
    tilt: f64,
}

impl Response {
    pub fn new(recipe: &Recipe, stream: &mut Stream) -> Self {
        let axes = stream.rotation(ACTIONS);
        // A world without heterogeneity is free of U in its loading too.
        let reach = if recipe.heterogeneity > 0.0 { 0.5 } else { 0.0 };
        let loading_direction = stream.rotation(recipe.states)[0].iter().map(|x| reach * x).collect();
        let actions: Vec<Action> = (0..STANDARDISING_DRAWS).map(|_| Support::Inside.draw(stream)).collect();
        let pairs: Vec<_> = (0..STANDARDISING_DRAWS).map(|_| (stream.normal(), stream.normal())).collect();

        // Whole rotations spread the ridges evenly, which keeps the rank alike from seed to seed.
        let directions: Vec<_> =
            (0..recipe.terms.div_ceil(ACTIONS)).flat_map(|_| stream.rotation(ACTIONS)).collect();
        let terms = (directions.iter().take(recipe.terms).enumerate())
            .map(|(k, direction)| {
                let ridge = Ridge::new(k, direction, recipe.sharpness, stream);
                Term {
                    state_scale: Standardiser::of(
                        pairs.iter().map(|&(own, next)| bend(recipe.is_curved, k, own, next)),
                    ),
                    action_scale: Standardiser::of(actions.iter().map(|action| ridge.at(action))),
                    ridge,
                }
            })
            .collect();
        let amplitude = recipe.heterogeneity / (recipe.terms as f64).sqrt();
        Self {
            terms,
            amplitude,
            is_curved: recipe.is_curved,
            axes,
            loading_direction,
            loading: recipe.loading,
        }
    }

    pub fn state_side(&self, state: &[f64]) -> StateSide {
        let mut side = StateSide::default();
        self.fill_state_side(state, &mut side);
        side
    }

    /// As [`Self::state_side`], without allocating.
    pub fn fill_state_side(&self, state: &[f64], side: &mut StateSide) {
        side.features.resize(self.terms.len(), 0.0);
        // One shape at a time: the oracle spends its time here, and a choice per term would double it.
        self.fill_features::<0>(state, &mut side.features);
        self.fill_features::<1>(state, &mut side.features);
        self.fill_features::<2>(state, &mut side.features);
        self.fill_features::<3>(state, &mut side.features);
        self.fill_features::<4>(state, &mut side.features);
        side.tilt = dot(&self.loading_direction, state);
    }

    fn fill_features<const SHAPE: usize>(&self, state: &[f64], features: &mut [f64]) {
        for k in (SHAPE..self.terms.len()).step_by(SHAPES) {
            let next = *state.get(k + 1).unwrap_or(&state[0]);
            features[k] = self.terms[k].state_scale.apply(bend(self.is_curved, SHAPE, state[k], next));
        }
    }

    pub fn action_side(&self, action: &Action) -> ActionSide {
        let weight = |term: &Term| self.amplitude * term.action_scale.apply(term.ridge.at(action));
        let along = |axis: usize| dot(&self.axes[axis], action);
        let base = 0.8 * along(0)
            + 0.6 * libm::sin(2.0 * along(1))
            + 0.8 * along(2).max(0.0)
            + 0.8 * (action[0] * action[3] - action[4] * action[5]);
        ActionSide { weights: self.terms.iter().map(weight).collect(), base, tilt: along(3) }
    }

    /// m*(U, a).
    pub fn mean(&self, state: &StateSide, action: &ActionSide) -> f64 {
        action.base + dot(&state.features, &action.weights)
    }

    /// λ*(U, a).
    pub fn loading(&self, state: &StateSide, action: &ActionSide) -> f64 {
        let (low, high) = self.loading;
        low + 0.5 * (high - low) * (1.0 + saturate(state.tilt + action.tilt))
    }
}

/// φ_k before it is standardised: in turn a sinusoid, a saturation, a threshold, a gate and a product.
#[inline(always)]
fn bend(is_curved: bool, k: usize, own: f64, next: f64) -> f64 {
    let [frequency, steepness, hinge, gate, product] =
        if is_curved { [1.0, 1.0, -1.7, 0.6, 0.45] } else { [0.8, 0.8, 1.0, 0.5, 0.3] };
    match k % SHAPES {
        0 => libm::sin(frequency * own),
        1 => saturate(steepness * own),
        2 => own + hinge * (own - 0.5).max(0.0),
        3 => own * (1.0 + gate * saturate(2.0 * next)),
        _ => own + product * own * next,
    }
}

fn saturate(x: f64) -> f64 {
    x / (1.0 + x * x).sqrt()
}

/// ψ_k before it is standardised: in turn a soft step and a wave along one direction of the actions.
struct Ridge {
    shape: fn(f64) -> f64,
    slope: Vec<f64>,
    offset: f64,
}

impl Ridge {
    fn new(k: usize, direction: &[f64], sharpness: f64, stream: &mut Stream) -> Self {
        let (shape, widest_offset): (fn(f64) -> f64, _) =
            if k.is_multiple_of(2) { (libm::tanh, 1.0) } else { (libm::sin, PI) };
        // An action's coordinates have variance 1/3.
        let slope = direction.iter().map(|x| x * sharpness * 3f64.sqrt()).collect();
        Self { shape, slope, offset: widest_offset * stream.signed() }
    }

    fn at(&self, action: &Action) -> f64 {
        (self.shape)(dot(&self.slope, action) + self.offset)
    }
}

struct Standardiser {
    mean: f64,
    inverse_deviation: f64,
}

impl Standardiser {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let moments: crate::moments::Moments = values.collect();
        Self { mean: moments.mean(), inverse_deviation: 1.0 / moments.variance().sqrt() }
    }

    fn apply(&self, value: f64) -> f64 {
        (value - self.mean) * self.inverse_deviation
    }
}
