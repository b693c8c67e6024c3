//! The sum of a unit term and an event term from different families, by quadrature.

use super::component::Curve;
use super::{Likelihood, Placement, Standard};
use crate::numeric::{Tolerance, integrate};

/// Beyond this multiple of the problem's size, the integrand is a plain power or nothing.
const REACH: f64 = 8.0;
const ACCURACY: f64 = 1e-7;

/// ∫ f_U(u) · curve_E(residual − u) du, differentiated under the integral sign.
///
/// The integrand has one peak at u = 0 and another at u = residual, of very different widths. So the line
/// is cut into four pieces that each start at a peak, and distances from the peak grow like sinh.
/// The two tails that remain are integrated over the inverse of the distance.
pub(super) fn convolve(
    curve: Curve,
    unit: &dyn Standard,
    event: &dyn Standard,
    residual: f64,
    at: Placement,
) -> Likelihood {
    let factors = |u: f64, e: f64| (Curve::Density.at(unit, u, at.spread), curve.at(event, e, at.scale));
    let log_product = |(of_unit, of_event): (Likelihood, Likelihood)| of_unit.log + of_event.log;
    let (log_heights, distance) =
        ([factors(0.0, residual), factors(residual, 0.0)].map(log_product), residual.abs());
    // Dividing by the higher peak keeps far tails from underflowing.
    let reference = log_heights[0].max(log_heights[1]);
    let widths = [at.spread.min(distance + at.scale), at.scale.min(distance + at.spread)];
    let rough_total: f64 = (0..2).map(|peak| (log_heights[peak] - reference).exp() * widths[peak]).sum();
    let tolerance = Tolerance { absolute: ACCURACY * rough_total, relative: ACCURACY };
    let far = REACH * (distance + at.scale + at.spread);

    let mut sums = [0.0; 5];
    for (peak, width, inward) in
        [(0.0, widths[0], residual.signum()), (residual, widths[1], -residual.signum())]
    {
        let integrand = |offset: f64, stretch: f64| {
            let (of_unit, of_event) = factors(peak + offset, (residual - peak) - offset);
            let weight = stretch * (of_unit.log + of_event.log - reference).min(600.0).exp();
            if weight == 0.0 {
                return [0.0; 5];
            }
            [1.0, of_event.by_location, of_event.by_scale, of_unit.by_scale, of_event.by_shape]
                .map(|x| x * weight)
        };
        let piece = |direction: f64, length: f64| {
            let stretched = |position: f64| {
                let (rise, fall) = (0.5 * width * position.exp(), 0.5 * width * (-position).exp());
                integrand(direction * (rise - fall), rise + fall)
            };
            integrate(stretched, 0.0, (length / width).asinh(), tolerance)
        };
        let tail = integrate(|t| integrand(-inward * far / t, far / (t * t)), 0.0, 1.0, tolerance);
        for part in [piece(inward, 0.5 * distance), piece(-inward, far), tail] {
            sums.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
        }
    }
    let [_, by_location, by_scale, by_spread, by_shape] = sums.map(|sum| sum / sums[0]);
    Likelihood { log: reference + sums[0].ln(), by_location, by_scale, by_spread, by_shape }
}
