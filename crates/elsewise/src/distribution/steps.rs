//! The normal scores at which a count steps up. They turn many scores into counts exactly, with no inverse.

use std::collections::VecDeque;

use super::{Mixture, OutcomeScale};

const MOST_STEPS: usize = 160;

/// Those of one mixture so far, which grow to cover the scores that are asked.
pub(crate) struct Steps {
    /// The count below the first score.
    least: f64,
    scores: VecDeque<f64>,
}

impl Steps {
    /// None unless the outcome is a count, with few likely values.
    pub(crate) fn new(mixture: &Mixture, scale: &OutcomeScale) -> Option<Self> {
        let (least, deviation) = (scale.record(mixture.location()), scale.spread * mixture.typical_scale());
        let are_few = scale.whole_numbers && 16.0 * deviation < MOST_STEPS as f64 && least.abs() < 1e12;
        are_few.then(|| Self { least, scores: VecDeque::new() })
    }

    /// Replaces each score by its count. If that would take too many steps, it does nothing and says so.
    pub(crate) fn apply(&mut self, mixture: &Mixture, scale: &OutcomeScale, scores: &mut [f64]) -> bool {
        let (lowest, highest) = scale.bounds();
        let ends = scores.iter().fold([f64::MAX, f64::MIN], |[low, high], &score| {
            [if score < low { score } else { low }, if score > high { score } else { high }]
        });
        while self.scores.len() < MOST_STEPS {
            let greatest = self.least + self.scores.len() as f64;
            if self.least > lowest && self.scores.front().is_none_or(|&step| step > ends[0]) {
                self.scores.push_front(mixture.score(scale.latent(self.least - 0.5)));
                self.least -= 1.0;
            } else if greatest < highest && self.scores.back().is_none_or(|&step| step < ends[1]) {
                self.scores.push_back(mixture.score(scale.latent(greatest + 0.5)));
            } else {
                let steps = self.scores.make_contiguous();
                for score in scores {
                    *score = self.least + f64::from(steps.partition_point(|step| *step <= *score) as u32);
                }
                return true;
            }
        }
        false
    }
}
