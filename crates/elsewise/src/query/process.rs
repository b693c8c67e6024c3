//! The contract: Bayes' rule on the model's own latent state.
//!
//! Given a member and a sample of whatever cannot be integrated, a unit's response is a Gaussian process.
//! The prior is a finite mixture of those, so the posterior is one too, with new weights.

use super::units::Units;
use crate::data::Rows;
use crate::fitted::Prior;
use crate::law::{Distribution, Placement, Pool, ScoreLaw, Term, gaussian};
use crate::model::FADING;
use crate::numeric::summary::{quantile, softmax, sorted};
use crate::numeric::{Factor, Stream, dot, sum_over_pairs};

/// One term's process at one action.
#[derive(Clone, Copy)]
struct Point<'a> {
    mean: f64,
    loadings: &'a [f32],
    /// The amplitude and then the features, or nothing.
    smooth: &'a [f32],
}

impl<'a> Point<'a> {
    fn of(units: &Units, prior: &'a Prior, term: usize) -> Self {
        let stride = prior.process.len() / prior.pool.terms.len();
        let rank = units.model.0.network.process.map_or(0, |process| process.loadings.width);
        let (loadings, smooth) = prior.process[term * stride..][..stride].split_at(rank);
        Self { mean: prior.pool.terms[term].at.location, loadings, smooth }
    }

    fn squared_feature_distance(self, other: Self) -> f64 {
        let [own, other] = [self, other].map(|point| point.smooth.get(1..).unwrap_or_default());
        sum_over_pairs(own, other, |a, b| (a - b) * (a - b))
    }

    fn smooth_covariance(self, other: Self, width: f64) -> f64 {
        let Some((a, b)) = self.smooth.first().zip(other.smooth.first()) else { return 0.0 };
        f64::from(*a) * f64::from(*b) * (-0.5 * self.squared_feature_distance(other) / (width * width)).exp()
    }

    fn covariance(self, other: Self, width: f64) -> f64 {
        dot(self.loadings, other.loadings) + self.smooth_covariance(other, width)
    }
}

/// What the record says within one term.
#[derive(Clone, Copy)]
struct Surprise<'a> {
    at: Point<'a>,
    residual: f64,
    variance: f64,
}

pub(super) struct Process<'a> {
    units: &'a Units,
    priors: &'a [Prior],
    weights: Vec<f64>,
    /// One for each term, or none without a record.
    surprises: Vec<Surprise<'a>>,
    obs_noise: f64,
}

impl<'a> Process<'a> {
    /// `record` is the prior at the action taken, and the outcome seen.
    pub(super) fn new(units: &'a Units, priors: &'a [Prior], record: Option<(&'a Prior, f64)>) -> Self {
        let obs_noise = units.model.0.description.spec.contract.map_or(0.0, |contract| contract.obs_noise);
        let weights = priors[0].pool.terms.iter().map(|term| term.weight).collect();
        let mut process = Self { units, priors, weights, surprises: Vec::new(), obs_noise };
        let Some((factual, outcome)) = record else { return process };
        for term in 0..process.weights.len() {
            let at = Point::of(units, factual, term);
            let variance = (at.covariance(at, 1.0) + obs_noise * obs_noise).max(1e-12);
            let residual = units.model.recording().latent(outcome) - at.mean;
            process.weights[term] = process.weights[term].ln()
                + gaussian::log_density(residual / variance.sqrt())
                - 0.5 * variance.ln();
            process.surprises.push(Surprise { at, residual, variance });
        }
        softmax(&mut process.weights);
        process
    }

    pub(super) fn effective_sample_size(&self) -> f64 {
        1.0 / self.weights.iter().map(|weight| weight * weight).sum::<f64>()
    }

    fn kernel_width(&self, term: usize) -> f64 {
        let member = self.priors[0].pool.terms[term].kernel;
        self.units.model.0.description.kernel_widths.get(member).copied().unwrap_or(1.0)
    }

    fn fresh_noise(&self) -> f64 {
        if self.units.coupling.noise_free { 0.0 } else { self.obs_noise }
    }

    pub(super) fn distribution(&self, question: usize) -> Distribution {
        let prior = &self.priors[question];
        let conditioned = |(index, (term, &weight)): (usize, (&Term, &f64))| {
            let (point, width) = (Point::of(self.units, prior, index), self.kernel_width(index));
            let (mut location, mut variance) =
                (point.mean, point.covariance(point, width) + self.fresh_noise().powi(2));
            if let Some(surprise) = self.surprises.get(index) {
                let covariance = point.covariance(surprise.at, width);
                location += covariance / surprise.variance * surprise.residual;
                variance -= covariance * covariance / surprise.variance;
            }
            Term {
                weight,
                kernel: term.kernel,
                at: Placement { location, scale: variance.max(1e-14).sqrt(), spread: 0.0 },
            }
        };
        let terms = prior.pool.terms.iter().zip(&self.weights).enumerate().map(conditioned).collect();
        Distribution::new(
            Pool { kernels: prior.pool.kernels.clone(), terms },
            ScoreLaw::STANDARD,
            self.units.model.recording(),
        )
    }

    pub(super) fn draws(&self, questions: &[usize], count: usize, stream: &mut Stream) -> Vec<Vec<f64>> {
        let mut total = 0.0;
        let cumulative: Vec<f64> = self
            .weights
            .iter()
            .map(|weight| {
                total += weight;
                total
            })
            .collect();
        let mut picks: Vec<(usize, usize)> = (0..count)
            .map(|draw| {
                let level = total * stream.uniform();
                (cumulative.partition_point(|&reached| reached < level).min(cumulative.len() - 1), draw)
            })
            .collect();
        picks.sort_unstable();
        let mut draws = vec![vec![0.0; count]; questions.len()];
        for same_term in picks.chunk_by(|a, b| a.0 == b.0) {
            self.draw_from_term(questions, same_term, stream, &mut draws);
        }
        draws
    }

    /// Matheron's rule: draw from the prior, record included, and correct by how far that record missed.
    fn draw_from_term(
        &self,
        questions: &[usize],
        picks: &[(usize, usize)],
        stream: &mut Stream,
        draws: &mut [Vec<f64>],
    ) {
        let term = picks[0].0;
        let (width, surprise, recording) =
            (self.kernel_width(term), self.surprises.get(term), self.units.model.recording());
        let asked = questions.iter().map(|&question| Point::of(self.units, &self.priors[question], term));
        let points: Vec<Point> = asked.chain(surprise.map(|surprise| surprise.at)).collect();
        let linear = Factor::from_rows(&points.iter().map(|point| point.loadings).collect::<Vec<_>>());
        let smooth = Factor::new(points.len(), |i, j| points[i].smooth_covariance(points[j], width));
        let gain = |point: &Point| {
            surprise.map_or(0.0, |surprise| point.covariance(surprise.at, width) / surprise.variance)
        };
        let (gains, fresh_noise): (Vec<f64>, f64) = (points.iter().map(gain).collect(), self.fresh_noise());

        let mut deviations = vec![0.0; points.len()];
        for &(_, draw) in picks {
            deviations.fill(0.0);
            linear.add_draw(stream, &mut deviations);
            smooth.add_draw(stream, &mut deviations);
            let miss = surprise.map_or(0.0, |surprise| {
                surprise.residual - deviations[questions.len()] - self.obs_noise * stream.normal()
            });
            for (i, draws) in draws.iter_mut().enumerate() {
                let noise = if fresh_noise > 0.0 { fresh_noise * stream.normal() } else { 0.0 };
                draws[draw] = recording.record(points[i].mean + deviations[i] + gains[i] * miss + noise);
            }
        }
    }
}

/// The kernel's width for each member with a smooth part: a share of the median distance between a unit's
/// features under its own action and under another unit's.
pub(super) fn median_feature_distances(units: &Units) -> Vec<f64> {
    let model = &units.model;
    if model.0.network.process.is_none_or(|process| process.smooth.is_none()) {
        return Vec::new();
    }
    let mut swapped: Rows = units.rows.clone();
    (0..units.len()).for_each(|unit| {
        model.encoding().write_action(units.own_action((unit + 1) % units.len()), swapped.row_mut(unit))
    });
    let [own, other] = [&units.rows, &swapped].map(|rows| model.priors(rows, &vec![None; units.len()], true));
    let median = |member: usize| {
        let distance = |(own, other)| {
            Point::of(units, own, member).squared_feature_distance(Point::of(units, other, member))
        };
        let distances =
            sorted(own.iter().zip(&other).map(distance).filter(|&distance| distance > 0.0).collect());
        if distances.is_empty() { 1.0 } else { FADING * quantile(&distances, 0.5).sqrt() }
    };
    (0..model.0.weights.members.len()).map(median).collect()
}
