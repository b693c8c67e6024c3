//! The sum of a Gaussian unit term and a Laplace event term, which has a closed form.
//!
//! With z = residual / spread, k = spread / scale and Mills' ratio M, let A = φ(z) M(k − z) and
//! B = φ(z) M(k + z). The density is (A + B) / (2 · scale), and the survival function Φ(−z) + (A − B) / 2.

use super::component::Curve;
use super::gaussian::{self, Gaussian};
use super::{Likelihood, Placement, Standard};

pub(super) fn at(curve: Curve, residual: f64, Placement { scale, spread, .. }: Placement) -> Likelihood {
    let (z, k) = (residual.abs() / spread, spread / scale);
    let log_part = |z: f64| match k - z {
        gap if gap > 0.0 => gaussian::log_density(z) + gaussian::log_mills_ratio(gap),
        gap => k * (0.5 * k - z) + gaussian::cdf(-gap).ln(),
    };
    // All else is relative to A, which is the larger since z ≥ 0.
    let log_a = log_part(z);
    let [b, height] = [log_part(-z), gaussian::log_density(z)].map(|log| (log - log_a).exp());
    let (sum, difference) = (1.0 + b, 1.0 - b);
    match curve {
        Curve::Density => {
            let (pull, bend) = (difference / sum, k - 2.0 * height / sum);
            Likelihood {
                log: log_a + (0.5 * sum / scale).ln(),
                by_location: pull.copysign(residual) / scale,
                by_scale: (k * (z * pull - bend) - 1.0) / scale,
                by_spread: bend / scale,
                by_shape: 0.0,
            }
        }
        Curve::Survival => {
            let tail = (Gaussian.log_tail(z).0 - log_a).exp() + 0.5 * difference;
            let (log, per_survival) = if residual >= 0.0 {
                (log_a + tail.ln(), 1.0 / tail)
            } else {
                let other_side = log_a.exp() * tail;
                ((-other_side).ln_1p(), -log_a.exp() / (1.0 - other_side))
            };
            let factor = 0.5 * per_survival / scale;
            Likelihood {
                log,
                by_location: factor.abs() * sum,
                by_scale: factor * k * (z * sum - k * difference),
                by_spread: factor * k * difference,
                by_shape: 0.0,
            }
        }
    }
}
