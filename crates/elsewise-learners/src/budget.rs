//! What a learner may spend. It is the same for all of them.

use elsewise::{Error, Result};
use serde::{Deserialize, Serialize};

/// What every learner may spend. In a file, whatever is left out is as in [`Budget::full`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default = "Budget::full", deny_unknown_fields)]
#[non_exhaustive]
pub struct Budget {
    /// The parameters of one member. Each learner gets the hidden width that comes nearest.
    pub parameters: usize,
    /// The members of the ensemble.
    pub members: usize,
    /// The most passes over the training units.
    pub epochs: usize,
    /// Samples of the unit state for each record in training, where the likelihood needs them.
    pub samples: usize,
    /// Samples of the unit state for each member in answers.
    pub particles: usize,
    /// The share of the state's variance that the particles of `towers+latent` carry.
    pub particle_share: f64,
    /// The size of the unit state.
    pub latent_dim: usize,
    /// The evidence is replaced by this many whitened principal components.
    pub whiten: usize,
    /// The bends of each coordinate of the state, in a mean of two towers.
    #[serde(skip_serializing_if = "is_zero")]
    pub bends: usize,
    /// In development each is fitted with one member, and the best by validation likelihood gets the whole
    /// ensemble. Freezing fixes each learner's.
    pub trials: Vec<Trial>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// One setting of the optimiser.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trial {
    /// The strength of the penalty on weights.
    pub penalty: f64,
    /// Adam's first learning rate.
    pub learning_rate: f64,
}

impl Budget {
    /// For the benchmark proper.
    pub fn full() -> Self {
        Self {
            parameters: 24_000,
            members: 2,
            epochs: 20,
            samples: 16,
            particles: 64,
            particle_share: 0.5,
            latent_dim: 64,
            whiten: 64,
            bends: 0,
            trials: [(6.0, 5e-3), (12.0, 5e-3), (24.0, 1e-2), (48.0, 1e-2)]
                .map(|(penalty, learning_rate)| Trial { penalty, learning_rate })
                .into(),
        }
    }

    /// For trying the machinery out.
    pub fn small() -> Self {
        let trials = vec![Trial { penalty: 3.0, learning_rate: 1e-2 }];
        Self { members: 1, epochs: 8, samples: 4, particles: 16, trials, ..Self::full() }
    }

    /// The trial with the highest of these validation log-likelihoods, or the first if there are none.
    pub fn best_trial(&self, likelihoods: &[f64]) -> Result<Trial> {
        let best = self.trials.iter().zip(likelihoods).max_by(|a, b| a.1.total_cmp(b.1));
        (best.map(|(trial, _)| trial).or(self.trials.first()).copied())
            .ok_or_else(|| Error::Input("the budget needs at least one trial".into()))
    }
}
