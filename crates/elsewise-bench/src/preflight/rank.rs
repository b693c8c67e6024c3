//! Gate 2: whether a unit's queries really read many directions of its state.

use elsewise_learners::{QUERIES, Questions};
use nalgebra::DMatrix;

use super::{Check, Figure};
use crate::world::{ActionSide, Sealed, Stream, World};

/// The medians are settled long before all test units are used.
const UNITS: usize = 500;
/// The draws of U behind the response covariance.
const POPULATION: usize = 4096;
const STEP: f64 = 1e-5;

/// For each of the first units: the spectrum of its Jacobian, and that of the covariance of its responses.
fn spectra(world: &World, questions: &Questions, sealed: &Sealed) -> (Vec<Spectrum>, Vec<Spectrum>) {
    let population = feature_covariance(world);
    let units = questions.queries.iter().zip(&sealed.hidden).take(UNITS);
    units
        .map(|(queries, hidden)| {
            let asked = queries.each_ref().map(|action| world.response.action_side(action));
            let jacobian = jacobian(world, &hidden.state, &asked);
            let weights =
                DMatrix::from_fn(QUERIES, world.recipe.terms, |query, term| asked[query].weights[term]);
            (
                Spectrum::of(&jacobian * jacobian.transpose()),
                Spectrum::of(&weights * &population * weights.transpose()),
            )
        })
        .unzip()
}

fn median(spectra: &[Spectrum], measure: fn(&Spectrum) -> f64) -> f64 {
    let mut values: Vec<f64> = spectra.iter().map(measure).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// The rank of the responses' covariance, on singular values and on their squares.
pub(crate) fn median_ranks(world: &World, questions: &Questions, sealed: &Sealed) -> (f64, f64) {
    let (_, responses) = spectra(world, questions, sealed);
    (median(&responses, |spectrum| spectrum.rank), median(&responses, |spectrum| spectrum.rank_of_squares))
}

pub(super) fn effective_rank(world: &World, questions: &Questions, sealed: &Sealed) -> Check {
    let (jacobians, responses) = spectra(world, questions, sealed);
    let mut figures = Vec::new();
    for (name, spectra) in [("Jacobian", jacobians), ("response covariance", responses)] {
        let median =
            |what: &str, measure| Figure::new(format!("{name}: median {what}"), median(&spectra, measure));
        figures.extend([
            median("rank", |spectrum| spectrum.rank).at_least(24.0).at_most(32.0),
            median("rank on squared singular values", |spectrum| spectrum.rank_of_squares),
            median("energy of the top four directions", |spectrum| spectrum.top_four).at_most(0.5),
        ]);
    }
    if world.recipe.is_curved && world.recipe.terms < QUERIES {
        // A low rank is the point of such a world, so it is only reported.
        figures.iter_mut().for_each(|figure| (figure.at_least, figure.at_most) = (None, None));
    }
    if world.recipe.is_curved {
        figures.push(
            Figure::new("share of what U drives that is nonlinear in U", nonlinear_share(world))
                .at_least(0.2),
        );
    }
    Check::new("2, effective rank", figures)
}

/// The terms have equal weights, and each φ has its whole linear part along its own coordinate of U.
pub(super) fn nonlinear_share(world: &World) -> f64 {
    let stream = &mut Stream::new(world.seed, "linear part", 0);
    let mut sums = vec![[0.0; 3]; world.recipe.terms];
    for _ in 0..4 * POPULATION {
        let state = stream.normals(world.recipe.states);
        for ((sums, feature), own) in
            sums.iter_mut().zip(world.response.state_side(&state).features).zip(state)
        {
            *sums = [sums[0] + feature * own, sums[1] + feature * feature, sums[2] + own * own];
        }
    }
    1.0 - crate::moments::mean(sums.iter().map(|[both, features, states]| both * both / (features * states)))
}

/// ∂m*/∂U at the queries, by central differences. U has unit covariance, so this is already whitened.
fn jacobian(world: &World, state: &[f64], asked: &[ActionSide; QUERIES]) -> DMatrix<f64> {
    let response = &world.response;
    let columns = (0..state.len()).flat_map(|coordinate| {
        let [above, below] = [STEP, -STEP].map(|step| {
            let mut moved = state.to_vec();
            moved[coordinate] += step;
            response.state_side(&moved)
        });
        asked
            .each_ref()
            .map(|action| (response.mean(&above, action) - response.mean(&below, action)) / (2.0 * STEP))
    });
    DMatrix::from_iterator(QUERIES, state.len(), columns)
}

/// Cov φ(U) over the population. The response is linear in φ, so this gives its covariance at any queries.
fn feature_covariance(world: &World) -> DMatrix<f64> {
    let stream = &mut Stream::new(world.seed, "population", 0);
    let features = (0..POPULATION)
        .flat_map(|_| world.response.state_side(&stream.normals(world.recipe.states)).features);
    let features = DMatrix::from_iterator(world.recipe.terms, POPULATION, features);
    let mean = features.column_mean();
    &features * features.transpose() / POPULATION as f64 - &mean * mean.transpose()
}

/// How evenly the singular values of a matrix M are spread.
pub(super) struct Spectrum {
    pub rank: f64,
    pub rank_of_squares: f64,
    pub top_four: f64,
}

impl Spectrum {
    /// From M Mᵀ.
    pub fn of(gram: DMatrix<f64>) -> Self {
        let mut squares: Vec<f64> = gram.symmetric_eigenvalues().iter().map(|value| value.max(0.0)).collect();
        squares.sort_by(|a, b| b.total_cmp(a));
        Self {
            rank: perplexity(&squares.iter().map(|square| square.sqrt()).collect::<Vec<_>>()),
            rank_of_squares: perplexity(&squares),
            top_four: squares.iter().take(4).sum::<f64>() / squares.iter().sum::<f64>(),
        }
    }
}

/// exp(entropy) of the values, once normalised.
fn perplexity(values: &[f64]) -> f64 {
    let total: f64 = values.iter().sum();
    let shares = values.iter().filter(|&&value| value > 0.0).map(|value| value / total);
    shares.map(|share| -share * share.ln()).sum::<f64>().exp()
}
