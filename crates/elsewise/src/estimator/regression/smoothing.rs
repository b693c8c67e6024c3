//! The terms' coefficients, averaged over priors and degrees of smoothing by their marginal likelihoods.
//!
//! A posterior variance is the estimate's sampling variance plus its expected squared bias (Nychka, 1988). The first
//! is taken from the rows' scores, which need no model of the noise. The rest is the allowance for bias. That holds on
//! average over a curve and fails at its peaks, so the allowance is taken under a prior that expects more bends.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use crate::crossfit::Moments;
use crate::numeric::summary::softmax;

/// The prior standard deviation of a free coefficient, in those of the outcome that the controls leave.
const FREE: f64 = 10.0;
/// The least roughness, in those that the rows could just detect. A curve is never taken to be straight.
const SMOOTHEST: f64 = 3.0;
/// The same for the allowance. A bend too gentle to detect is smoothed away, so the likelihood cannot rule it out.
const SMOOTHEST_FOR_BIAS: f64 = 24.0;
const ROUGHNESS_STEP: f64 = 2.0;
const FEWEST_DEGREES_OF_FREEDOM: f64 = 3.0;
/// An outcome counts as at least this noisy, relative to its variance.
const QUIETEST: f64 = 1e-8;

/// The coefficients are a sum of shapes, each times a normal number.
pub(super) struct Prior {
    /// A column for each shape.
    pub shapes: DMatrix<f64>,
    /// So many come first that smoothing leaves alone.
    pub free: usize,
}

pub(super) struct Smoothed {
    pub slopes: DVector<f64>,
    /// What turns the terms' products with the outcome into the slopes.
    pub inverse: DMatrix<f64>,
    /// Times a change of the terms, a vector whose squared length is that change's allowance for bias.
    pub bias: DMatrix<f64>,
}

/// One prior at one roughness.
struct Fit<'a> {
    prior: &'a Prior,
    roughness: f64,
    /// The log marginal likelihood.
    likelihood: f64,
    /// Of the shapes' posterior precision, times the noise.
    factor: Cholesky<f64, Dyn>,
    noise: f64,
}

/// The posterior of the coefficients, over many fits.
struct Average {
    inverse: DMatrix<f64>,
    covariance: DMatrix<f64>,
    noise: f64,
}

impl Smoothed {
    /// The last column of `moments` is the outcome.
    pub(super) fn new(Moments(moments): &Moments, freedom: f64, priors: &[Prior]) -> Option<Self> {
        let terms = moments.nrows() - 1;
        let (gram, products) = (
            moments.view((0, 0), (terms, terms)).into_owned(),
            moments.column(terms).rows(0, terms).into_owned(),
        );
        let squares = moments[(terms, terms)].max(1e-12);
        if freedom < FEWEST_DEGREES_OF_FREEDOM + priors[0].free as f64 / 2.0 {
            return None;
        }
        let on_shapes = |prior: &Prior| {
            (prior.shapes.transpose() * &gram * &prior.shapes, prior.shapes.transpose() * &products)
        };
        // Prior deviations are over the noise's. The fit, with its log marginal likelihood.
        let fit =
            |prior: &Prior, (gram, products): &(DMatrix<f64>, DVector<f64>), free: f64, roughness: f64| {
                let deviations =
                    DVector::from_fn(
                        products.len(),
                        |shape, _| if shape < prior.free { free } else { roughness },
                    );
                let factor =
                    (gram + DMatrix::from_diagonal(&deviations.map(|one| one.powi(-2)))).cholesky()?;
                let left = (squares - products.dot(&factor.solve(products))).max(QUIETEST * squares);
                let complexity = 0.5 * factor.ln_determinant() + deviations.map(f64::ln).sum();
                Some((-0.5 * freedom * left.ln() - complexity, factor, left / freedom))
            };
        let rough_noise = fit(&priors[0], &on_shapes(&priors[0]), 1e3, 1e3 / freedom.sqrt())?.2;
        let signal = (squares / freedom / rough_noise).sqrt().max(1.0);

        let mut fits = Vec::new();
        for prior in priors {
            let (on_shapes, mut roughness) = (on_shapes(prior), SMOOTHEST);
            while roughness < 4.0 * FREE * signal * freedom.sqrt() {
                let found = fit(prior, &on_shapes, FREE * signal, roughness / freedom.sqrt());
                fits.extend(found.map(|(likelihood, factor, noise)| Fit {
                    prior,
                    roughness,
                    likelihood,
                    factor,
                    noise,
                }));
                roughness *= ROUGHNESS_STEP;
            }
        }
        let [best, wary] = [SMOOTHEST, SMOOTHEST_FOR_BIAS].map(|least| Average::new(&fits, least, &products));
        let (Average { inverse, noise, .. }, wary) = best.zip(wary)?;
        let slopes = &inverse * &products;
        let gap = &wary.inverse * &products - &slopes;
        let allowance = wary.covariance + &gap * gap.transpose() - noise * &inverse * gram * &inverse;
        let eigen = Some(allowance).filter(|sums| sums.iter().all(|sum| sum.is_finite()))?.symmetric_eigen();
        let bias = DMatrix::from_diagonal(&eigen.eigenvalues.map(|value| value.max(0.0).sqrt()))
            * eigen.eigenvectors.transpose();
        Some(Self { slopes, inverse, bias })
    }
}

impl Average {
    /// A fit that is smoother than `least_roughness` hands its weight to its prior's fit at that roughness.
    fn new(fits: &[Fit], least_roughness: f64, products: &DVector<f64>) -> Option<Self> {
        let mut weights: Vec<f64> = fits.iter().map(|fit| fit.likelihood).collect();
        softmax(&mut weights);
        for at in 1..fits.len() {
            if fits[at - 1].roughness < least_roughness.min(fits[at].roughness) {
                weights[at] += std::mem::take(&mut weights[at - 1]);
            }
        }
        let likely: Vec<_> = fits.iter().zip(weights).filter(|(_, weight)| *weight > 1e-4).collect();
        let total: f64 = likely.iter().map(|(_, weight)| weight).sum();
        let zero = DMatrix::zeros(products.len(), products.len());
        let (mut inverse, mut second_moments, mut noise) = (zero.clone(), zero, 0.0);
        for (Fit { prior, factor, noise: own_noise, .. }, weight) in likely {
            let (own, share) = (&prior.shapes * factor.inverse() * prior.shapes.transpose(), weight / total);
            let slopes = &own * products;
            second_moments += share * (&own * *own_noise + &slopes * slopes.transpose());
            inverse += share * own;
            noise += share * own_noise;
        }
        let slopes = &inverse * products;
        (total > 0.0).then(|| Self {
            covariance: second_moments - &slopes * slopes.transpose(),
            inverse,
            noise,
        })
    }
}
