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
/// Each roughness that is tried is so many times the last.
const ROUGHNESS_STEP: f64 = 2.0;
/// They end at so many times the deviation of a free coefficient, where next to nothing is smoothed.
const ROUGHEST: f64 = 4.0;
/// A deviation so wide that it smooths nothing, for a first look at the noise.
const UNSMOOTHED: f64 = 1e3;
/// The rows must leave so many for the noise, and half of one more for each free shape.
const FEWEST_DEGREES_OF_FREEDOM: f64 = 3.0;
/// However alike the rows of a cluster are, so many are taken to be independent.
const FEWEST_DISCOUNTED: f64 = 20.0;
/// Keeps a logarithm finite where the controls leave nothing of the outcome.
const LEAST_SQUARES: f64 = 1e-12;
/// A fit with less weight is left out of the average, which saves inverting it.
const LEAST_WEIGHT: f64 = 1e-4;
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

/// What the controls leave of the terms and the outcome.
struct Sums {
    /// The terms' products with each other.
    gram: DMatrix<f64>,
    /// Their products with the outcome.
    products: DVector<f64>,
    /// The outcome's with itself.
    squares: f64,
    freedom: f64,
}

impl Sums {
    /// The same with a prior's shapes in the place of the terms.
    fn on_shapes(&self, Prior { shapes, .. }: &Prior) -> Self {
        Self {
            gram: shapes.transpose() * &self.gram * shapes,
            products: shapes.transpose() * &self.products,
            ..*self
        }
    }

    /// The sums must be on this prior's shapes. `free` is the deviation of a free one, over that of the noise.
    fn fit<'a>(&self, prior: &'a Prior, free: f64, roughness: f64) -> Option<Fit<'a>> {
        let Self { gram, products, squares, freedom } = self;
        let bent = roughness / freedom.sqrt();
        let deviations =
            DVector::from_fn(products.len(), |shape, _| if shape < prior.free { free } else { bent });
        let precisions = DMatrix::from_diagonal(&deviations.map(|one| one.powi(-2)));
        let factor = (gram + precisions).cholesky()?;
        let explained = products.dot(&factor.solve(products));
        let left = (squares - explained).max(QUIETEST * squares);
        let complexity = 0.5 * factor.ln_determinant() + deviations.map(f64::ln).sum();
        let likelihood = -0.5 * freedom * left.ln() - complexity;
        Some(Fit { prior, roughness, likelihood, factor, noise: left / freedom })
    }

    /// Each prior at each roughness.
    fn all_fits<'a>(&self, priors: &'a [Prior]) -> Option<Vec<Fit<'a>>> {
        let unsmoothed = self.on_shapes(&priors[0]).fit(&priors[0], UNSMOOTHED, UNSMOOTHED)?;
        let signal = (self.squares / self.freedom / unsmoothed.noise).sqrt().max(1.0);
        let roughest = ROUGHEST * FREE * signal * self.freedom.sqrt();
        let mut fits = Vec::new();
        for prior in priors {
            let on_shapes = self.on_shapes(prior);
            let mut roughness = SMOOTHEST;
            while roughness < roughest {
                fits.extend(on_shapes.fit(prior, FREE * signal, roughness));
                roughness *= ROUGHNESS_STEP;
            }
        }
        Some(fits)
    }
}

/// An R for which RᵀR is this symmetric matrix without its negative part. None if it has overflowed.
fn square_root(matrix: DMatrix<f64>) -> Option<DMatrix<f64>> {
    if !matrix.iter().all(|entry| entry.is_finite()) {
        return None;
    }
    let eigen = matrix.symmetric_eigen();
    let roots = eigen.eigenvalues.map(|value| value.max(0.0).sqrt());
    Some(DMatrix::from_diagonal(&roots) * eigen.eigenvectors.transpose())
}

impl Smoothed {
    /// The last column of `moments` is the outcome. So many rows as the `design_effect` say as much as an independent one.
    pub(super) fn new(moments: &Moments, freedom: f64, design_effect: f64, priors: &[Prior]) -> Option<Self> {
        let design_effect = design_effect.min(freedom / FEWEST_DISCOUNTED).max(1.0);
        let (moments, freedom) = (&moments.0 / design_effect, freedom / design_effect);
        if freedom < FEWEST_DEGREES_OF_FREEDOM + priors[0].free as f64 / 2.0 {
            return None;
        }
        let terms = moments.nrows() - 1;
        let sums = Sums {
            gram: moments.view((0, 0), (terms, terms)).into_owned(),
            products: moments.column(terms).rows(0, terms).into_owned(),
            squares: moments[(terms, terms)].max(LEAST_SQUARES),
            freedom,
        };
        let fits = sums.all_fits(priors)?;
        let Sums { gram, products, .. } = sums;
        let Average { inverse, noise, .. } = Average::new(&fits, SMOOTHEST, &products)?;
        let wary = Average::new(&fits, SMOOTHEST_FOR_BIAS, &products)?;
        let slopes = &inverse * &products;
        let gap = &wary.inverse * &products - &slopes;
        let of_sampling = noise * &inverse * gram * &inverse;
        let allowance = wary.covariance + &gap * gap.transpose() - of_sampling;
        Some(Self { slopes, inverse: inverse / design_effect, bias: square_root(allowance)? })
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
        let likely: Vec<_> = fits.iter().zip(weights).filter(|(_, weight)| *weight > LEAST_WEIGHT).collect();
        let total: f64 = likely.iter().map(|(_, weight)| weight).sum();
        let zero = DMatrix::zeros(products.len(), products.len());
        let mut inverse = zero.clone();
        let mut second_moments = zero;
        let mut noise = 0.0;
        for (Fit { prior, factor, noise: own_noise, .. }, weight) in likely {
            let own = &prior.shapes * factor.inverse() * prior.shapes.transpose();
            let share = weight / total;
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
