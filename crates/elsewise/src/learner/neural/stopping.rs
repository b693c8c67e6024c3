//! Early stopping: which round's network to keep, and what that choice is fairly worth.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::learner::error_of_a_difference;

/// In standard errors.
const CLEAR_RISE: f64 = 3.0;
/// In nats a row.
const LEAST_PROGRESS: f64 = 1e-3;

/// Follows the validation loss, round by round.
pub(super) struct EarlyStopping {
    /// How far above its lowest the loss may be for the later network to be kept.
    tolerance: f64,
    /// How far below the kept network's loss a later one's must be to replace it.
    least_gain: Option<f64>,
    kept: f64,
    lowest: f64,
    to_beat: f64,
    pub stale_rounds: usize,
    /// For each half of the rows: its lowest loss, and the other half's loss in the round that it would keep.
    halves: [(f64, f64); 2],
}

impl EarlyStopping {
    pub(super) fn new(tolerance: f64, least_gain: Option<f64>) -> Self {
        let unset = f64::INFINITY;
        Self {
            tolerance,
            least_gain,
            kept: unset,
            lowest: unset,
            to_beat: unset,
            stale_rounds: 0,
            halves: [(unset, unset); 2],
        }
    }

    /// Takes each half's share of a round's mean loss, and says whether to keep that round's network.
    pub(super) fn keeps(&mut self, shares: [f64; 2]) -> bool {
        for (half, (lowest, other)) in self.halves.iter_mut().enumerate() {
            if shares[half] < *lowest + FRAC_1_SQRT_2 * self.tolerance {
                (*lowest, *other) = (lowest.min(shares[half]), shares[1 - half]);
            }
        }
        let loss = shares[0] + shares[1];
        self.stale_rounds = if loss < self.to_beat + self.tolerance { 0 } else { self.stale_rounds + 1 };
        if loss < self.to_beat {
            self.to_beat = loss - LEAST_PROGRESS;
        }
        let keeps =
            loss < self.lowest + self.tolerance && self.least_gain.is_none_or(|gain| loss < self.kept - gain);
        if keeps {
            self.kept = loss;
        }
        self.lowest = self.lowest.min(loss);
        keeps
    }

    /// Whether a round's loss, on so many rows, has clearly risen from the lowest.
    pub(super) fn is_memorising(&self, shares: [f64; 2], rows: usize) -> bool {
        shares[0] + shares[1] > self.lowest + CLEAR_RISE * error_of_a_difference(rows)
    }

    /// The lowest of many noisy losses flatters a network whose loss wanders, so each half of the rows is
    /// scored in the round that the other half would keep. Infinite before the first round.
    pub(super) fn fair_loss(&self) -> f64 {
        self.halves[0].1 + self.halves[1].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Key;

    #[test]
    fn small_gains_replace_a_network_only_once_they_add_up() {
        let mut stopping = EarlyStopping::new(0.0, Some(0.1));
        let kept = [1.0, 0.96, 0.92, 0.88, 0.84].map(|loss| stopping.keeps([loss, 0.0]));
        assert_eq!(kept, [true, false, false, true, false]);
    }

    #[test]
    fn the_fair_loss_of_pure_noise_is_not_flattered() {
        let (mut stream, mut fair, mut lowest) = (Key(0).stream(), 0.0, 0.0);
        for _ in 0..1000 {
            let mut stopping = EarlyStopping::new(0.0, None);
            for _ in 0..30 {
                stopping.keeps([stream.normal(), stream.normal()]);
            }
            (fair, lowest) = (fair + stopping.fair_loss() / 1000.0, lowest + stopping.lowest / 1000.0);
        }
        assert!(fair.abs() < 0.15 && lowest < -2.5, "fair {fair}, lowest {lowest}");
    }
}
