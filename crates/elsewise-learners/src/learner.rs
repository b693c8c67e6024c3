//! The learners: models of the `elsewise` library, all given the same inputs and contract.

use std::fmt;

use elsewise::{Contract, Decoder, Event, Inputs, Mechanism, OutcomeType, Query, Settings, StateVariance};
use serde::{Deserialize, Serialize};

use crate::{Budget, Trial};

/// A model that takes part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Learner {
    /// One network on the raw evidence and action. It is a yardstick, and never a rival.
    Plain,
    /// A marginal model, which takes the contract as shares.
    Direct,
    /// Another.
    Varying,
    /// A Gaussian process with a deep kernel.
    Gp,
    /// A generic latent function.
    Latent,
    /// The candidate with its exact decoder.
    Unit,
    /// The candidate with its neural decoder.
    UnitNeural,
    /// The exact decoder, with one variance for all coordinates of its state.
    UnitOneVariance,
    /// The fit of `unit`, with the contract as shares of each variance.
    #[serde(rename = "towers+shares")]
    TowersShares,
    /// The same fit, with a loading read from its own variance.
    #[serde(rename = "towers+variance")]
    TowersVariance,
    /// The same fit, with an RBF kernel on the action's tower.
    #[serde(rename = "towers+gp")]
    TowersGp,
    /// The same fit, with sampled states that go through the unit's tower.
    #[serde(rename = "towers+latent")]
    TowersLatent,
    /// The same fit, with the covariance of other units' fitted means.
    #[serde(rename = "towers+covariance")]
    TowersCovariance,
}

impl Learner {
    /// Every learner that has a fit of its own.
    pub const ALL: [Self; 8] = [
        Self::Plain,
        Self::Direct,
        Self::Varying,
        Self::Gp,
        Self::Latent,
        Self::Unit,
        Self::UnitNeural,
        Self::UnitOneVariance,
    ];
    /// The better of these by validation likelihood is the candidate.
    pub const CANDIDATES: [Self; 2] = [Self::Unit, Self::UnitNeural];
    /// The better of these by validation likelihood is a rival.
    pub const MARGINALS: [Self; 2] = [Self::Direct, Self::Varying];

    /// They are trained apart from the candidate, and are its rivals.
    pub const TRAINED_APART: [Self; 2] = [Self::Gp, Self::Latent];
    /// In a family of worlds they are scored beside the others, and have no part in the verdict.
    pub const BASELINES: [Self; 3] = [Self::Direct, Self::Varying, Self::UnitOneVariance];

    /// The rivals that answer from the fit of `unit`. No entered model can have a name with a plus sign.
    pub const ON_ONE_FIT: [Self; 5] = [
        Self::TowersShares,
        Self::TowersVariance,
        Self::TowersGp,
        Self::TowersLatent,
        Self::TowersCovariance,
    ];

    /// The learner whose fit it answers from.
    pub fn fitted_as(self) -> Self {
        if Self::ON_ONE_FIT.contains(&self) { Self::Unit } else { self }
    }

    /// The learner with the same mean network, whose trial a baseline takes over.
    pub fn tuned_as(self) -> Self {
        match self {
            Self::Direct => Self::Gp,
            Self::Varying | Self::UnitOneVariance => Self::Unit,
            _ => self,
        }
    }

    /// Its name in cells and reports.
    pub fn name(self) -> &'static str {
        let own = ["plain", "direct", "varying", "gp", "latent", "unit", "unit-neural", "unit-one-variance"];
        let on_one_fit =
            ["towers+shares", "towers+variance", "towers+gp", "towers+latent", "towers+covariance"];
        [&own[..], &on_one_fit].concat()[self as usize]
    }

    pub(crate) fn is_sampled(self) -> bool {
        matches!(self, Self::Latent | Self::UnitNeural)
    }

    pub(crate) fn settings(
        self,
        budget: &Budget,
        trial: Trial,
        width: usize,
        contract: Contract,
    ) -> Settings {
        let mut settings = Settings::default();
        settings.model = Some(match self {
            Self::Plain | Self::Direct => Mechanism::Direct,
            Self::Varying => Mechanism::Varying,
            Self::Gp => Mechanism::Gp,
            Self::Latent => Mechanism::Latent,
            _ => Mechanism::Unit,
        });
        settings.decoder = (self == Self::UnitNeural).then_some(Decoder::Neural);
        settings.state_variance = (self == Self::UnitOneVariance).then_some(StateVariance::One);
        settings.event = Some(Event::Gaussian);
        settings.outcome_type = Some(OutcomeType::Continuous);
        settings.contract = Some(contract);
        settings.skip_overlap = true;
        settings.width = Some(width);
        settings.bends = Some(budget.bends);
        settings.latent_dim = Some(budget.latent_dim);
        settings.epochs = Some(budget.epochs);
        settings.samples = Some(budget.samples);
        settings.particles = Some(budget.particles);
        settings.penalty = Some(trial.penalty);
        settings.learning_rate = Some(trial.learning_rate);
        if self == Self::Plain {
            settings.inputs = Some(Inputs::Plain);
            settings.query = Some(Query::Prediction);
            settings.members = Some(1);
        } else {
            settings.inputs = Some(Inputs::Rich);
            settings.query = Some(Query::Dose);
            settings.members = Some(budget.members);
            settings.whiten = Some(budget.whiten);
        }
        settings
    }
}

impl fmt::Display for Learner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
