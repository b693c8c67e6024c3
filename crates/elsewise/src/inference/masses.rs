//! How many rows or clusters an estimate really rests on, given their uneven weights in it.

use serde::{Deserialize, Serialize};

/// Where one cluster holds nearly all the weight, its residual tells nothing. This bounds what is made of it.
const LEAST_SPREAD_KEPT: f64 = 0.1;
/// An estimate of a variance on fewer degrees of freedom has no mean, and an interval from it no use.
pub(super) const LEAST_FREEDOM: f64 = 2.0;

/// The sums of the first four powers of some weights.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Masses {
    /// The weights that are not zero.
    pub count: usize,
    powers: [f64; 4],
}

impl Masses {
    pub(crate) fn add(&mut self, mass: f64) {
        self.add_times(mass, 1.0);
    }

    /// Adds so many equal weights.
    pub(crate) fn add_times(&mut self, mass: f64, count: f64) {
        self.count += usize::from(mass != 0.0) * count as usize;
        self.powers.iter_mut().zip(1..).for_each(|(sum, power)| *sum += count * mass.abs().powi(power));
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.powers.iter_mut().zip(other.powers).for_each(|(sum, more)| *sum += more);
    }

    pub(crate) fn total(&self) -> f64 {
        self.powers[0]
    }

    /// The variance of the weighted mean of values whose own is one. Its inverse is Kish's effective number.
    pub(crate) fn variance(&self) -> f64 {
        self.powers[1] / self.powers[0].powi(2)
    }

    /// Satterthwaite's degrees of freedom of that variance's estimate, less one for the mean.
    pub(crate) fn freedom(&self) -> f64 {
        self.powers[1].powi(2) / self.powers[3] - 1.0
    }

    /// The same, where each mass is itself a part of the variance.
    pub(crate) fn freedom_of_parts(&self) -> f64 {
        (self.variance().recip() - 1.0).max(1.0)
    }

    /// Welch's degrees of freedom of the difference from a mean of other rows, whose outcomes vary alike.
    pub(crate) fn freedom_beside(&self, other: &Self) -> f64 {
        let doubt = |masses: &Self| masses.variance().powi(2) / masses.freedom().max(LEAST_FREEDOM);
        (self.variance() + other.variance()).powi(2) / (doubt(self) + doubt(other))
    }

    /// The weight of a row that matters to the variance.
    pub(crate) fn typical(&self) -> f64 {
        (self.powers[3] / self.powers[1].max(f64::MIN_POSITIVE)).sqrt()
    }

    /// What residuals about their weighted mean have lost of their spread.
    pub(crate) fn inflation(&self) -> f64 {
        let [sum, squares, cubes, _] = self.powers;
        let kept = 1.0 - 2.0 * cubes / (squares * sum) + self.variance();
        kept.max(LEAST_SPREAD_KEPT).sqrt().recip()
    }
}

impl FromIterator<f64> for Masses {
    fn from_iter<I: IntoIterator<Item = f64>>(masses: I) -> Self {
        let mut all = Self::default();
        masses.into_iter().for_each(|mass| all.add(mass));
        all
    }
}

/// The masses in one term, and in its difference from the first. Those are the same for the first itself.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct TermMasses {
    pub own: Masses,
    pub net: Masses,
}

impl TermMasses {
    pub(super) fn add(&mut self, own: f64, net: f64) {
        self.own.add(own);
        self.net.add(net);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.own.merge(&other.own);
        self.net.merge(&other.net);
    }
}
