//! Several estimates with their covariance, each on its own degrees of freedom.

use nalgebra::DMatrix;

use crate::inference::Figure;
use crate::numeric::summary::{quantile, sorted};
use crate::numeric::{Factor, Key, student_chance_above, student_quantile};
use crate::quasi::wording::Found;
use crate::settings::Confidence;

/// They give the reach of a band to about a hundredth.
const DRAWS: usize = 4000;
/// Beyond this, Student's law is the normal one.
const MOST_FREEDOM: f64 = 1e4;

#[derive(Debug, Clone, Default)]
pub(super) struct Figures {
    pub values: Vec<f64>,
    pub covariance: DMatrix<f64>,
    /// Under one, an estimate has no interval.
    pub freedoms: Vec<f64>,
}

impl Figures {
    pub(super) fn found(&self, at: usize, confidence: &Confidence) -> Found {
        let figure = Figure::new(self.values[at], self.covariance[(at, at)], self.freedoms[at], confidence);
        if self.freedoms[at] >= 1.0 {
            Found::of(figure)
        } else {
            Found { estimate: self.values[at], figure: None }
        }
    }

    /// Draws of the largest of some estimates' errors, each over its standard error.
    fn largest_errors(&self, taken: &[usize], key: Key) -> Vec<f64> {
        let error = |at: usize| self.covariance[(taken[at], taken[at])].sqrt().max(f64::MIN_POSITIVE);
        let factor =
            Factor::new(taken.len(), |a, b| self.covariance[(taken[a], taken[b])] / error(a) / error(b));
        let mut stream = key.stream();
        let mut draw = || {
            let mut errors = vec![0.0; taken.len()];
            factor.add_draw(&mut stream, &mut errors);
            errors.iter().fold(0.0, |largest, one| one.abs().max(largest))
        };
        (0..DRAWS).map(|_| draw()).collect()
    }

    /// The interval of one estimate that misses with this chance.
    pub(super) fn band(&self, at: usize, chance: f64) -> (f64, f64) {
        let reach = student_quantile(1.0 - 0.5 * chance, self.freedoms[at].min(MOST_FREEDOM));
        let margin = reach * self.covariance[(at, at)].max(0.0).sqrt();
        (self.values[at] - margin, self.values[at] + margin)
    }
}

/// The chance with which each interval may miss, so that all hold together. To take the sets for independent only
/// widens them (Šidák, 1967).
pub(super) fn chance_for_a_band(sets: &[(&Figures, Vec<usize>)], confidence: &Confidence) -> f64 {
    let mut largest = vec![0.0f64; DRAWS];
    for ((figures, taken), number) in sets.iter().zip(0..) {
        let errors = figures.largest_errors(taken, Key(number));
        largest.iter_mut().zip(errors).for_each(|(largest, error)| *largest = largest.max(error));
    }
    let drawn = 2.0 * student_chance_above(quantile(&sorted(largest), confidence.level), MOST_FREEDOM);
    let count: usize = sets.iter().map(|(_, taken)| taken.len()).sum();
    let alone = 1.0 - confidence.level;
    // The draws cannot show the far tail, where Bonferroni's bound serves.
    if alone * (DRAWS as f64) < 20.0 {
        alone / count as f64
    } else {
        drawn.clamp(alone / count.max(1) as f64, alone)
    }
}
