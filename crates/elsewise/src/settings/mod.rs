//! What users ask for, before it is checked.

mod choice;

pub use choice::{Abduction, ActionBasis, Decoder, EventLaw, EventScale, Inputs, Mechanism, OutcomeType};
use serde::{Deserialize, Serialize};

/// What each column of the training table is for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Roles {
    /// The number to answer about.
    pub outcome: String,
    /// What was set, and what a question changes. With none, the model is a plain regression.
    pub actions: Vec<String>,
    /// The setting in which the action was taken. A question may change it while the unit stays fixed.
    pub context: Vec<String>,
    /// What was known before the action. By default, every column that has no other role.
    pub evidence: Option<Vec<String>>,
    /// Columns kept out of the default evidence.
    pub ignore: Vec<String>,
    /// The name of each unit.
    pub id: Option<String>,
    /// How much each row counts, in training and in averages.
    pub weight: Option<String>,
    /// Rows of a cluster share a fold and their errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// Each level of these columns has a baseline of its own, so effects come from changes inside it. Without a
    /// `cluster`, errors are clustered by the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub within: Vec<String>,
    /// Every unit had the same chances of each action.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub randomised: bool,
    /// The chances that the design gave each action.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub propensity: Option<Propensity>,
    /// 1 where the outcome was seen, and 0 where it is only known to lie beyond that value, as a censored time does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<String>,
}

/// Propensities that are known.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Propensity {
    /// Every unit's chance of the second of two treatments.
    Chance(f64),
    /// A column with the chance of the action that each row got.
    Column(String),
}

impl Roles {
    /// Roles in which every column but the outcome and the actions is evidence.
    pub fn new(outcome: &str, actions: &[&str]) -> Self {
        Self {
            outcome: outcome.into(),
            actions: actions.iter().map(|&name| name.into()).collect(),
            ..Self::default()
        }
    }

    /// The column of known propensities, if there is one.
    #[doc(hidden)]
    pub fn propensity_column(&self) -> Option<&String> {
        if let Some(Propensity::Column(name)) = &self.propensity { Some(name) } else { None }
    }

    /// Whether the design, and no model, gives the propensities.
    pub(crate) fn has_known_propensities(&self) -> bool {
        self.randomised || self.propensity.is_some()
    }

    /// The column whose levels share their errors, unless only the id's do.
    pub(crate) fn cluster_column(&self) -> Option<&String> {
        self.cluster.as_ref().or(self.within.first())
    }

    /// The design in words, unless none was declared.
    pub(crate) fn design(&self) -> Option<String> {
        let chances = match &self.propensity {
            Some(Propensity::Chance(chance)) => Some(format!("randomised with a chance of {chance}")),
            Some(Propensity::Column(name)) => Some(format!("known propensities in {name}")),
            None => self.randomised.then(|| "randomised".into()),
        };
        let within =
            (!self.within.is_empty()).then(|| format!("fixed effects of {}", self.within.join(" and ")));
        let clusters = self.cluster_column().map(|name| format!("errors clustered by {name}"));
        let weights = self.weight.as_ref().map(|name| format!("weighted by {name}"));
        let censored = self.observed.as_ref().map(|name| format!("censored where {name} is 0"));
        let parts: Vec<String> =
            [chances, within, clusters, weights, censored].into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

/// A declared coupling in the outcome's units: one shared state, and noise on the record.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    /// The lowest and highest loading of the shared state.
    pub loading: (f64, f64),
    /// The standard deviation of the noise on a record.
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
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The mechanism; `auto` by default.
    pub model: Option<Mechanism>,
    /// The law of the unit state.
    pub abduction: Option<Abduction>,
    /// The law of the event noise.
    pub event: Option<EventLaw>,
    /// Whether the event law varies.
    pub event_scale: Option<EventScale>,
    /// How the action is read.
    pub query: Option<ActionBasis>,
    /// The decoder of `unit`.
    pub decoder: Option<Decoder>,
    /// What the networks see of each column.
    pub inputs: Option<Inputs>,
    /// The size of the unit state, or the rank of `low-rank`.
    pub latent_dim: Option<usize>,
    /// The number of types, or of components in a mixture over unit states.
    pub components: Option<usize>,
    /// The number of components in a mixture event law.
    pub event_components: Option<usize>,
    /// The width of the hidden layers.
    pub width: Option<usize>,
    /// The bends of each coordinate of the state, where `unit` or `varying` has several numeric actions.
    /// With 0 the mean is nearly linear in the evidence. By default, held-out rows choose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bends: Option<usize>,
    /// Replaces the numeric evidence by this many whitened principal components.
    pub whiten: Option<usize>,
    /// The number of members, each trained without one fold. One turns the ensemble off.
    pub members: Option<usize>,
    /// The most passes over the training rows.
    pub epochs: Option<usize>,
    /// The strength of the penalty on weights and gates; 1 is moderate.
    pub penalty: Option<f64>,
    /// Adam's first learning rate.
    pub learning_rate: Option<f64>,
    /// Samples of the unit state for each row in training, where the likelihood needs them.
    pub samples: Option<usize>,
    /// Samples of the unit state in answers.
    pub particles: Option<usize>,
    /// Guessed from the training rows if left out.
    pub outcome_type: Option<OutcomeType>,
    /// The lowest and highest outcome; `None` is no bound on that side. Guessed if left out.
    pub bounds: Option<(Option<f64>, Option<f64>)>,
    /// A coupling declared at fit time.
    pub contract: Option<Contract>,
    /// Skips the model of which units got which actions. `in_support` then looks at ranges only.
    pub skip_overlap: bool,
    /// Fixes every random choice.
    pub seed: u64,
}
