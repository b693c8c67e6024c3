//! The sum of a Gaussian unit term and a Student-t event term.
//!
//! A t is a Gaussian whose precision g has a gamma law, so the sum is a mixture of Gaussians. In t = ln g the integrand
//! is smooth and dies at both ends, where the trapezoid rule converges geometrically.

use statrs::function::gamma::digamma;

use super::component::Curve;
use super::{Family, Likelihood, Placement};

/// The integrand is followed until its logarithm has fallen by this much.
const DEPTH: f64 = 20.0;
/// In standard deviations of t, about.
const STEP: f64 = 0.55;

pub(super) fn at(curve: Curve, freedom: f64, residual: f64, at: Placement) -> Likelihood {
    let (shape, gaussian) = (0.5 * freedom, Family::Gaussian);
    let (log_norm, norm_slope) =
        (shape * shape.ln() - libm::lgamma(shape), shape.ln() + 1.0 - digamma(shape));
    let node = |t: f64| {
        let (precision, event_variance) = (t.exp(), at.scale * at.scale * (-t).exp());
        let deviation = (at.spread * at.spread + event_variance).sqrt();
        let Likelihood { log, by_location, by_scale, .. } = curve.at(gaussian.law(), residual, deviation);
        let slopes = [
            1.0,
            by_location,
            by_scale * event_variance / (at.scale * deviation),
            by_scale * at.spread / deviation,
            0.5 * (norm_slope + t - precision),
        ];
        (log + log_norm + shape * (t - precision), slopes)
    };
    // One peak is the gamma law's own. A far residual makes another, at the precision that would explain it.
    let far_peak = -((residual / at.scale).powi(2) / freedom).min(1e100).ln_1p();
    let (step, width) = (STEP / (shape + 1.0).sqrt(), (2.0 * DEPTH / shape).sqrt());
    let (lowest, highest) = (far_peak - DEPTH / shape - width, (DEPTH / shape + width).ln_1p());

    let (mut reference, mut sums) = (node(0.0).0.max(node(far_peak).0), [0.0; 5]);
    for index in (lowest / step).floor() as i64..=(highest / step).ceil() as i64 {
        let (log, slopes) = node(index as f64 * step);
        if log > reference + 100.0 {
            (sums, reference) = (sums.map(|sum| sum * (reference - log).exp()), log);
        }
        let weight = (log - reference).exp();
        if weight > 0.0 {
            sums.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += weight * slope);
        }
    }
    let [_, by_location, by_scale, by_spread, by_shape] = sums.map(|sum| sum / sums[0]);
    Likelihood { log: reference + (step * sums[0]).ln(), by_location, by_scale, by_spread, by_shape }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distribution::StudentT;
    use crate::distribution::convolution::convolve;

    #[test]
    fn it_agrees_with_the_convolution_integral() {
        for (freedom, spread) in
            [2.01, 3.0, 8.0, 60.0].into_iter().flat_map(|nu| [1e-3, 0.7, 30.0].map(|s| (nu, s)))
        {
            let (event, placement) =
                (StudentT::new(freedom), Placement { location: 0.0, scale: 0.5, spread });
            for residual in [-40.0, -1.0, 0.0, 0.3, 4.0, 150.0, 1e5] {
                for curve in [Curve::Density, Curve::Survival] {
                    let both = [
                        at(curve, freedom, residual, placement),
                        convolve(curve, Family::Gaussian.law(), &event, residual, placement),
                    ];
                    let [found, wanted] =
                        both.map(|of| [of.log, of.by_location, of.by_scale, of.by_spread, of.by_shape]);
                    let is_near = found
                        .iter()
                        .zip(wanted)
                        .all(|(found, wanted)| (found - wanted).abs() < 2e-5 * (1.0 + wanted.abs()));
                    assert!(is_near, "ν {freedom}, spread {spread}, at {residual}: {found:?} and {wanted:?}");
                }
            }
        }
    }
}
