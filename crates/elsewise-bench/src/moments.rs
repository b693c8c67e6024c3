//! The mean and variance of a stream of numbers, by Welford's update.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The world is built with this, so a change of its arithmetic changes the pinned hashes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1.0;
        let step = value - self.mean;
        self.mean += step / self.count;
        self.squares += step * (value - self.mean);
    }

    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The unbiased estimate; 0 for fewer than two values.
    pub fn variance(&self) -> f64 {
        self.squares / (self.count - 1.0).max(1.0)
    }

    /// Of the mean.
    pub fn standard_error(&self) -> f64 {
        (self.variance() / self.count.max(1.0)).sqrt()
    }

    /// Half the width of the two-sided t interval of the mean. One value gives none.
    pub fn margin(&self, confidence: f64) -> Option<f64> {
        let law =
            StudentsT::new(0.0, 1.0, self.count - 1.0).ok().filter(|_| (0.0..1.0).contains(&confidence))?;
        Some(-law.inverse_cdf(0.5 * (1.0 - confidence)) * self.standard_error())
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }
}

/// The mean of some numbers; 0 if there are none.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    Moments::from_iter(values).mean()
}
