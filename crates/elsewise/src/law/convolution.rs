//! The sum of a unit term and an event term from different families, by quadrature.

use super::kernel::Curve;
use super::{Likelihood, Placement, Standard};
use crate::numeric::{Tolerance, integrate};

/// How far the integral runs, in multiples of the problem's size. A Cauchy tail leaves out the inverse.
const REACH: f64 = 1e9;

/// ∫ f_U(u) · curve_E(residual − u) du, differentiated under the integral sign.
///
/// The integrand has one peak at u = 0 and another at u = residual, of very different widths. So the line
/// is cut into four pieces that each start at a peak, and distances from the peak grow like sinh.
pub(super) fn convolve(
    curve: Curve,
    unit: &dyn Standard,
    event: &dyn Standard,
    residual: f64,
    at: Placement,
) -> Likelihood {
    let factors = |u: f64, e: f64| (Curve::Density.at(unit, u, at.spread), curve.at(event, e, at.scale));
    let log_product = |(of_unit, of_event): (Likelihood, Likelihood)| of_unit.log + of_event.log;
    // Dividing by the higher peak keeps far tails from underflowing.
    let reference = log_product(factors(0.0, residual)).max(log_product(factors(residual, 0.0)));
    let narrowest = at.scale.min(at.spread);
    let (toward, half_way) = (residual.signum(), 0.5 * residual.abs());
    let far = REACH * (residual.abs() + at.scale + at.spread);

    let mut sums = [0.0; 5];
    for (peak, direction, length) in
        [(0.0, -toward, far), (0.0, toward, half_way), (residual, -toward, half_way), (residual, toward, far)]
    {
        let integrand = |position: f64| {
            let growth = position.exp();
            let offset = direction * narrowest * 0.5 * (growth - 1.0 / growth);
            let (of_unit, of_event) = factors(peak + offset, (residual - peak) - offset);
            let height = (of_unit.log + of_event.log - reference).min(600.0).exp();
            let weight = height * narrowest * 0.5 * (growth + 1.0 / growth);
            if weight == 0.0 {
                return [0.0; 5];
            }
            [1.0, of_event.by_location, of_event.by_scale, of_unit.by_scale, of_event.by_shape]
                .map(|x| x * weight)
        };
        let piece = integrate(integrand, 0.0, (length / narrowest).asinh(), Tolerance::Relative(1e-5));
        sums.iter_mut().zip(piece).for_each(|(sum, part)| *sum += part);
    }
    let [_, by_location, by_scale, by_spread, by_shape] = sums.map(|sum| sum / sums[0]);
    Likelihood { log: reference + sums[0].ln(), by_location, by_scale, by_spread, by_shape }
}
