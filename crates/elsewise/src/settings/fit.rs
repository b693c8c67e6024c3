//! The settings of a fit.

use serde::{Deserialize, Serialize};

use super::choice::{
    Abduction, ActionBasis, Decoder, EventLaw, EventScale, Inputs, Mechanism, OutcomeType, StateVariance,
};
#[cfg(feature = "clap")]
use super::parse;

/// A declared coupling in the outcome's units: one shared state, and noise on the record.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct Contract {
    /// A contract: the lowest and highest loading of the shared state, in the outcome's units.
    #[cfg_attr(feature = "clap", arg(long, value_name = "LO,HI", value_parser = parse::loading, allow_hyphen_values = true, help_heading = "Model"))]
    #[cfg_attr(feature = "clap", arg(required = false, requires = "obs_noise"))]
    pub loading: (f64, f64),
    /// A contract: the standard deviation of the noise on a record.
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "S", allow_negative_numbers = true, help_heading = "Model")
    )]
    #[cfg_attr(feature = "clap", arg(required = false, requires = "loading"))]
    pub obs_noise: f64,
}

impl Contract {
    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self {
            loading: (factor * self.loading.0, factor * self.loading.1),
            obs_noise: factor * self.obs_noise,
        }
    }
}

/// The settings of a fit. Whatever is `None` takes the model's own default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(
    feature = "clap",
    command(next_help_heading = "Axes and training (whatever is left out takes the model's own default)")
)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The mechanism. By default `auto`, which chooses by held-out likelihood and says what it chose.
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME", help_heading = "Model"))]
    pub model: Option<Mechanism>,
    /// The law of the unit state.
    #[cfg_attr(feature = "clap", arg(long, value_name = "LAW"))]
    pub abduction: Option<Abduction>,
    /// The law of the event noise.
    #[cfg_attr(feature = "clap", arg(long, value_name = "LAW"))]
    pub event: Option<EventLaw>,
    /// Whether the event law varies.
    #[cfg_attr(feature = "clap", arg(long, value_name = "KIND"))]
    pub event_scale: Option<EventScale>,
    /// How the action is read.
    #[cfg_attr(feature = "clap", arg(long, value_name = "KIND"))]
    pub query: Option<ActionBasis>,
    /// The decoder of `unit`.
    #[cfg_attr(feature = "clap", arg(long, value_name = "KIND"))]
    pub decoder: Option<Decoder>,
    /// Whether each coordinate of the state of `unit` has a variance of its own, or all share one.
    #[cfg_attr(feature = "clap", arg(long, value_name = "KIND"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_variance: Option<StateVariance>,
    /// What the networks see of each column.
    #[cfg_attr(feature = "clap", arg(long, value_name = "KIND"))]
    pub inputs: Option<Inputs>,
    /// The size of the unit state, or the rank of `low-rank`.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub latent_dim: Option<usize>,
    /// The number of types, or of components in a mixture over unit states.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub components: Option<usize>,
    /// The number of components in a mixture event law.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub event_components: Option<usize>,
    /// The width of the hidden layers.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub width: Option<usize>,
    /// The bends of each coordinate of the state, where `unit` or `varying` has several numeric actions.
    /// With 0 the mean is nearly linear in the evidence. By default, held-out rows choose.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bends: Option<usize>,
    /// Replaces the numeric evidence by this many whitened principal components.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub whiten: Option<usize>,
    /// The number of members, each trained without one fold. One turns the ensemble off.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", help_heading = "Model"))]
    pub members: Option<usize>,
    /// The most passes over the training rows.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub epochs: Option<usize>,
    /// The strength of the penalty on weights and gates; 1 is moderate.
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", allow_negative_numbers = true))]
    pub penalty: Option<f64>,
    /// Adam's first learning rate.
    #[cfg_attr(feature = "clap", arg(long, value_name = "X", allow_negative_numbers = true))]
    pub learning_rate: Option<f64>,
    /// Samples of the unit state for each row in training, where the likelihood needs them.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub samples: Option<usize>,
    /// Samples of the unit state in answers.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub particles: Option<usize>,
    /// What kind of number the outcome is. Guessed if left out.
    #[cfg_attr(feature = "clap", arg(long, value_name = "TYPE", help_heading = "Model"))]
    pub outcome_type: Option<OutcomeType>,
    /// The lowest and highest outcome, such as 0,100 or 0,inf. Either may be none. Guessed if left out.
    #[cfg_attr(feature = "clap", arg(long, value_name = "LO,HI", value_parser = parse::bounds, allow_hyphen_values = true, help_heading = "Model"))]
    pub bounds: Option<(Option<f64>, Option<f64>)>,
    /// A coupling declared at fit time.
    #[cfg_attr(feature = "clap", command(flatten))]
    pub contract: Option<Contract>,
    /// Skips the model of which units got which actions. `in_support` then looks at ranges only.
    #[cfg_attr(feature = "clap", arg(long))]
    pub skip_overlap: bool,
    /// Fixes every random choice.
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t, help_heading = "Model"))]
    pub seed: u64,
}
