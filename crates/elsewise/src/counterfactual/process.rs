//! The contract: Bayes' rule on the model's own latent state.
//!
//! Given a member and a sample of whatever cannot be integrated, a unit's response is a Gaussian process.
//! The prior is a finite mixture of those, so the posterior is one too, with new weights.

use super::units::{Record, Units};
use crate::distribution::{
    Conditioned, Distribution, Mixture, Placement, Projected, ScoreLaw, Term, TruncatedNormal, gaussian,
};
use crate::model::{Prediction, ProcessPoint};
use crate::numeric::summary::softmax;
use crate::numeric::{Factor, Stream};

/// What the record says within one term.
#[derive(Clone, Copy)]
struct Innovation<'a> {
    at: ProcessPoint<'a>,
    residual: f64,
    variance: f64,
}

pub(super) struct Process<'a> {
    units: &'a Units,
    priors: &'a [Prediction],
    weights: Vec<f64>,
    /// One for each term if there is one record, and otherwise none.
    innovations: Vec<Innovation<'a>>,
    /// With several records: for each term, what they say of each question.
    projected: Vec<Vec<Projected>>,
    obs_noise: f64,
}

impl<'a> Process<'a> {
    /// `factual` holds the prior at the action of each of the `records`.
    pub(super) fn new(
        units: &'a Units,
        priors: &'a [Prediction],
        records: &[Record],
        factual: &'a [Prediction],
    ) -> Self {
        let obs_noise = units.model.description.spec.contract.map_or(0.0, |contract| contract.obs_noise);
        let weights = priors[0].mixture.terms.iter().map(|term| term.weight).collect();
        let mut process =
            Self { units, priors, weights, innovations: Vec::new(), projected: Vec::new(), obs_noise };
        if records.len() > 1 {
            return process.given_several(records, factual);
        }
        let Some((&Record { outcome, .. }, factual)) = records.iter().zip(factual).next() else {
            return process;
        };
        for term in 0..process.weights.len() {
            let at = ProcessPoint::of(&units.model, factual, term);
            let variance = (at.covariance(at, 1.0) + obs_noise * obs_noise).max(1e-12);
            let residual = units.model.outcome_scale().latent(outcome) - at.mean;
            process.weights[term] = process.weights[term].ln()
                + gaussian::log_density(residual / variance.sqrt())
                - 0.5 * variance.ln();
            process.innovations.push(Innovation { at, residual, variance });
        }
        softmax(&mut process.weights);
        process
    }

    fn given_several(mut self, records: &[Record], factual: &'a [Prediction]) -> Self {
        let (model, noise) = (&self.units.model, self.obs_noise.powi(2));
        for term in 0..self.weights.len() {
            let points = |all: &'a [Prediction]| {
                Vec::from_iter(all.iter().map(|one| ProcessPoint::of(model, one, term)))
            };
            let (taken, width) = (points(factual), self.kernel_width(term));
            let residual = |(record, at): (&Record, &ProcessPoint)| {
                TruncatedNormal::at(model.outcome_scale().latent(record.outcome) - at.mean)
            };
            let covariance = |one: usize, other: usize| taken[one].covariance(taken[other], width);
            let residuals = Vec::from_iter(records.iter().zip(&taken).map(residual));
            let given = Conditioned::new(
                &residuals,
                covariance,
                |one| (covariance(one, one) + noise).max(1e-12),
                false,
            );
            let project =
                |point: &ProcessPoint| given.project(|record| point.covariance(taken[record], width));
            self.projected.push(points(self.priors).iter().map(project).collect());
            self.weights[term] = self.weights[term].ln() + given.log_evidence;
        }
        softmax(&mut self.weights);
        self
    }

    pub(super) fn effective_sample_size(&self) -> f64 {
        1.0 / self.weights.iter().map(|weight| weight * weight).sum::<f64>()
    }

    fn kernel_width(&self, term: usize) -> f64 {
        let member = self.priors[0].mixture.terms[term].law;
        self.units.model.description.kernel_widths.get(member).copied().unwrap_or(1.0)
    }

    fn fresh_noise(&self) -> f64 {
        if self.units.coupling.noise_free { 0.0 } else { self.obs_noise }
    }

    pub(super) fn distribution(&self, question: usize) -> Distribution {
        let prior = &self.priors[question];
        let conditioned = |(index, (term, &weight)): (usize, (&Term, &f64))| {
            let (point, width) =
                (ProcessPoint::of(&self.units.model, prior, index), self.kernel_width(index));
            let (mut location, mut variance) =
                (point.mean, point.covariance(point, width) + self.fresh_noise().powi(2));
            if let Some(innovation) = self.innovations.get(index) {
                let covariance = point.covariance(innovation.at, width);
                location += covariance / innovation.variance * innovation.residual;
                variance -= covariance * covariance / innovation.variance;
            }
            if let Some(projected) = self.projected.get(index).map(|all| &all[question]) {
                (location, variance) = (location + projected.mean, projected.covariance(projected, variance));
            }
            Term {
                weight,
                law: term.law,
                at: Placement { location, scale: variance.max(1e-14).sqrt(), spread: 0.0 },
            }
        };
        let terms = prior.mixture.terms.iter().zip(&self.weights).enumerate().map(conditioned).collect();
        Distribution::new(
            Mixture { laws: prior.mixture.laws.clone(), terms },
            ScoreLaw::STANDARD,
            self.units.model.outcome_scale(),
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
        let (width, innovation, outcome_scale) =
            (self.kernel_width(term), self.innovations.get(term), self.units.model.outcome_scale());
        let asked = questions
            .iter()
            .map(|&question| ProcessPoint::of(&self.units.model, &self.priors[question], term));
        let points: Vec<ProcessPoint> = asked.chain(innovation.map(|innovation| innovation.at)).collect();
        if let Some(all) = self.projected.get(term) {
            let factor = Factor::new(questions.len(), |i, j| {
                let before =
                    points[i].covariance(points[j], width) + f64::from(i == j) * self.fresh_noise().powi(2);
                all[questions[i]].covariance(&all[questions[j]], before)
            });
            for &(_, draw) in picks {
                let mut values = Vec::from_iter(
                    points.iter().zip(questions).map(|(point, &question)| point.mean + all[question].mean),
                );
                factor.add_draw(stream, &mut values);
                draws
                    .iter_mut()
                    .zip(values)
                    .for_each(|(draws, value)| draws[draw] = outcome_scale.record(value));
            }
            return;
        }
        let linear = Factor::from_rows(&points.iter().map(|point| point.loadings).collect::<Vec<_>>());
        let smooth = Factor::new(points.len(), |i, j| points[i].smooth_covariance(points[j], width));
        let gain = |point: &ProcessPoint| {
            innovation.map_or(0.0, |innovation| point.covariance(innovation.at, width) / innovation.variance)
        };
        let (gains, fresh_noise): (Vec<f64>, f64) = (points.iter().map(gain).collect(), self.fresh_noise());

        let mut deviations = vec![0.0; points.len()];
        for &(_, draw) in picks {
            deviations.fill(0.0);
            linear.add_draw(stream, &mut deviations);
            smooth.add_draw(stream, &mut deviations);
            let miss = innovation.map_or(0.0, |innovation| {
                innovation.residual - deviations[questions.len()] - self.obs_noise * stream.normal()
            });
            for (i, draws) in draws.iter_mut().enumerate() {
                let noise = if fresh_noise > 0.0 { fresh_noise * stream.normal() } else { 0.0 };
                draws[draw] = outcome_scale.record(points[i].mean + deviations[i] + gains[i] * miss + noise);
            }
        }
    }
}
