//! Intervals and p-values that hold at every look: asymptotic confidence sequences (Waudby-Smith, Arbour, Sinha, Kennedy
//! and Ramdas, 2024).
//!
//! Under no effect, a mixture over effects of the likelihood ratio is a martingale, which ever reaches 1/α with a
//! chance of at most α. The mixture has several scales, since nobody says how large the experiment will grow.

use crate::numeric::{normal_quantile, student_chance_above};

/// Each normal prior is worth so many units, and has this weight. It is sharpest at about eight times as many. They
/// must not depend on the table, or each look would have a martingale of its own.
const PRIORS: [(f64, f64); 4] = [(10.0, 0.1), (500.0, 0.6), (1e5, 0.2), (2e7, 0.1)];
/// No double has a z-score beyond it.
const FURTHEST: f64 = 40.0;
const HALVINGS: usize = 50;

/// One look at so many units.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Look {
    pub units: f64,
}

impl Look {
    fn likelihood_ratio(self, z_score: f64) -> f64 {
        let of_prior = |&(worth, weight): &(f64, f64)| {
            let gain = self.units / worth;
            weight * (0.5 * z_score * z_score * gain / (1.0 + gain)).exp() / (1.0 + gain).sqrt()
        };
        PRIORS.iter().map(of_prior).sum()
    }

    /// The level at which a usual interval is the sequence's. So Student's, Wilson's and Fieller's corrections carry over.
    pub(crate) fn usual_level(self, level: f64) -> f64 {
        let mut short = 0.0;
        let mut enough = FURTHEST;
        for _ in 0..HALVINGS {
            let middle = 0.5 * (short + enough);
            let is_enough = self.likelihood_ratio(middle) * (1.0 - level) >= 1.0;
            *if is_enough { &mut enough } else { &mut short } = middle;
        }
        1.0 - 2.0 * student_chance_above(enough, f64::INFINITY)
    }

    /// From the usual one.
    pub(crate) fn p_value(self, usual: f64) -> f64 {
        self.likelihood_ratio(normal_quantile(0.5 * usual)).recip().min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Key;
    use crate::numeric::checks::assert_near;

    #[test]
    fn an_interval_is_under_twice_the_usual_one_and_ends_where_the_test_rejects() {
        for power in 8..=36 {
            let look = Look { units: 10f64.powf(f64::from(power) / 4.0) };
            let level = look.usual_level(0.95);
            assert!(normal_quantile(0.5 + 0.5 * level) < 2.0 * 1.96, "{look:?}");
            assert_near!(look.p_value(1.0 - level), 0.05, 1e-6);
        }
    }

    #[test]
    fn a_random_walk_that_is_watched_at_every_step_is_seldom_stopped() {
        let reaches = (1..=2000).map(|step| Look { units: 50.0 * f64::from(step) }.usual_level(0.9));
        let reaches = Vec::from_iter(reaches.map(|level| normal_quantile(0.5 + 0.5 * level)));
        let is_stopped = |&walk: &u64| {
            let mut stream = Key(walk).stream();
            let mut sum = 0.0;
            reaches.iter().zip(1..).any(|(reach, step)| {
                sum += stream.normal();
                sum.abs() > reach * f64::from(step).sqrt()
            })
        };
        let stopped = (0..2000).filter(is_stopped).count();
        assert!((60..=200).contains(&stopped), "{stopped} of 2000");
    }
}
