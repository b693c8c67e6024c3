//! Learning the coupling from units that were measured more than once.
//!
//! Some units keep to their own curve more closely than others, so the copula is a mixture over three degrees of that.
//! Its parameters get their posterior mode, by scoring with the outer products of the units' gradients. Each degree is then
//! kept twice, at opposite draws from the normal approximation of that posterior.

use nalgebra::{SMatrix, SVector};
use serde::{Deserialize, Serialize};

use super::kernel::{Kernel, Learned};
use super::{ActionPosition, Shares};
use crate::distribution::TruncatedNormal;
use crate::error::Result;
use crate::notes::{Note, NoteKind};
use crate::numeric::Key;
use crate::numeric::summary::{logistic, softmax};
use crate::runtime::Runtime;

pub(crate) const FEWEST_UNITS: usize = 5;
/// With fewer, the law of the outcome and the coupling are both too unsure for intervals to cover.
const ENOUGH_UNITS: usize = 20;
const MOST_RECORDS: usize = 4000;
/// A unit with more records is cut into random parts, which are taken to be independent.
const RECORDS_AT_ONCE: usize = 12;
const MOST_STEPS: usize = 30;
/// In nats.
const WORTH_A_STEP: f64 = 0.05;
/// Gauss and Hermite's nodes, with their weights.
const DEGREES: [(f64, f64); 3] = [(-1.732_050_8, 1.0 / 6.0), (0.0, 2.0 / 3.0), (1.732_050_8, 1.0 / 6.0)];
/// The mean and the deviation of the prior of each parameter, in the order of [`kernel`].
const PRIORS: [(f64, f64); 9] = [
    (0.0, 1.0),
    (-1.0, 2.0),
    (-0.3, 2.2),
    (-0.7, 2.5),
    (0.0, 1.0),
    (0.0, 1.0),
    (-1.0, 1.0),
    (-0.5, 1.5),
    (0.7, 0.5),
];

type Parameters = SVector<f64, 9>;

/// One unit's records.
pub(crate) type Series = Vec<(ActionPosition, TruncatedNormal)>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Repeats {
    /// Each with its chance.
    pub kernels: Vec<(f64, Learned)>,
    units: usize,
    /// Whether there are actions, and too few units had different ones.
    stays_at_one_action: bool,
}

fn kernel(parameters: &Parameters, degree: f64) -> Learned {
    let [tilt, slope, fading, noise, one, other, reach, power, unevenness] =
        parameters.map(|one| one.clamp(-14.0, 8.0)).into();
    let size = |log: f64| (log + degree * unevenness.clamp(-4.0, 4.0)).exp();
    Learned {
        tilt,
        slope: slope.exp(),
        fading: size(fading),
        noise: size(noise),
        trends: [one, other],
        reach: reach.exp(),
        power: 1.0 + logistic(power),
    }
}

/// For each part of a unit.
fn log_likelihoods(parts: &[&[(ActionPosition, TruncatedNormal)]], parameters: &Parameters) -> Vec<f64> {
    let of_part = |part: &&[(ActionPosition, TruncatedNormal)]| {
        let scores = Vec::from_iter(part.iter().map(|record| record.1));
        softmax(&mut DEGREES.map(|(degree, weight)| {
            let kernel = Kernel::Learned(kernel(parameters, degree));
            let places = Vec::from_iter(part.iter().map(|record| kernel.place(&record.0)));
            weight.ln() + kernel.given(&places, &scores, false).log_evidence
        }))
    };
    parts.iter().map(of_part).collect()
}

impl Repeats {
    /// The kernels, and the shares that are nearest to them. The units come in random order, and so do their records.
    pub(crate) fn learn(units: &[Series], runtime: &Runtime) -> Result<(Self, Shares)> {
        let (mut parts, mut room) = (Vec::new(), MOST_RECORDS);
        for (at, unit) in units.iter().enumerate() {
            // Units with very many records leave room for the others.
            let taken = unit.len().min((room / (units.len() - at)).max(RECORDS_AT_ONCE)).min(room);
            let size = taken.div_ceil(taken.div_ceil(RECORDS_AT_ONCE).max(1)).max(1);
            parts.extend(unit[..taken].chunks(size).map(|part| (at, part)));
            room -= taken;
        }
        let (owners, parts): (Vec<usize>, Vec<_>) = parts.into_iter().unzip();
        let [centre, precision] =
            [PRIORS.map(|prior| prior.0), PRIORS.map(|prior| prior.1.powi(-2))].map(Parameters::from);
        let merit = |likelihoods: &[f64], at: &Parameters| {
            likelihoods.iter().sum::<f64>()
                - 0.5 * (at - centre).component_mul(&precision).dot(&(at - centre))
        };

        let (mut at, mut found) = (centre, log_likelihoods(&parts, &centre));
        let mut information = SMatrix::from_diagonal(&precision);
        for _ in 0..MOST_STEPS {
            const NUDGE: f64 = 1e-4;
            let nudged = runtime.map(&Vec::from_iter(0..at.len()), |&one| {
                Ok(log_likelihoods(&parts, &(at + Parameters::ith(one, NUDGE))))
            })?;
            let of_part =
                |part: usize| Parameters::from_fn(|one, _| (nudged[one][part] - found[part]) / NUDGE);
            let gradients = Vec::from_iter((0..parts.len()).map(of_part));
            let sum: Parameters = gradients.iter().sum();
            // Far from the mode, the gradients' mean would pass for information.
            let about_mean = gradients.iter().map(|gradient| gradient - sum / parts.len() as f64);
            information =
                about_mean.fold(SMatrix::from_diagonal(&precision), |sum, one| sum + one * one.transpose());
            let Some(factor) = information.cholesky() else { break };
            let step = factor.solve(&(sum - (at - centre).component_mul(&precision)));
            let step = step / (step.amax() / 1.5).max(1.0);
            let before = merit(&found, &at);
            let tried = (0..7)
                .map(|halvings| at + step / f64::from(1 << halvings))
                .map(|next| (next, log_likelihoods(&parts, &next)));
            let Some(better) = tried.into_iter().find(|(next, found)| merit(found, next) > before) else {
                break;
            };
            (at, found) = better;
            if merit(&found, &at) < before + WORTH_A_STEP {
                break;
            }
        }

        // Parts of one unit say less than as many units would.
        let inflation = (parts.len() as f64 / owners.last().map_or(1.0, |&last| last as f64 + 1.0)).sqrt();
        let (root, mut stream) =
            (information.cholesky().map(|factor| factor.l().transpose()), Key(0).stream());
        let mut kernels = Vec::new();
        for (degree, weight) in DEGREES {
            let signs = Parameters::from_fn(|_, _| stream.normal().signum());
            let error = root.and_then(|root| root.solve_upper_triangular(&signs)).unwrap_or_default()
                * inflation.sqrt();
            kernels.extend([at + error, at - error].map(|drawn| (0.5 * weight, kernel(&drawn, degree))));
        }
        let stays = |unit: &&Series| unit.iter().all(|record| record.0.stays_at(&unit[0].0));
        let stays_at_one_action = units.len() - units.iter().filter(stays).count() < FEWEST_UNITS;
        Ok((Self { kernels, units: units.len(), stays_at_one_action }, kernel(&at, 0.0).shares()))
    }

    /// What the repeats leave open.
    pub(crate) fn caveats(&self) -> impl Iterator<Item = Note> {
        let few = format!(
            "the coupling is estimated from only {} units, so intervals given a record may be too narrow: see `any_coupling`",
            self.units
        );
        let stays = "hardly any unit was measured under different actions, so how much follows it to another is still \
                     mostly assumed: declare it with `shared`, or see `any_coupling`";
        let few = (self.units < ENOUGH_UNITS).then(|| Note::new(NoteKind::Misfit, few));
        few.into_iter().chain(self.stays_at_one_action.then(|| Note::new(NoteKind::Explanation, stays)))
    }

    pub(in crate::model) fn is_sound(&self) -> bool {
        (self.kernels.iter().map(|(weight, _)| weight).sum::<f64>() - 1.0).abs() < 1e-9
            && self.kernels.iter().all(|(weight, kernel)| *weight > 0.0 && kernel.is_sound())
    }
}
