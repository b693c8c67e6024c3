//! How a unit's outcomes under different actions move together. One record per unit cannot tell: it is declared, or
//! learned from repeats.

mod fit;
mod kernel;
mod position;
mod repeats;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) use self::kernel::Kernel;
pub(super) use self::kernel::unshared_error;
pub(crate) use self::position::ActionPosition;
pub(crate) use self::repeats::{FEWEST_UNITS, Repeats, Series};
use super::Model;
use crate::distribution::OutcomeScale;
use crate::error::{Result, refuse};
use crate::numeric::rounded;
use crate::settings::Contract;

/// What a question declares. Whatever is `None` stays as the model has it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[cfg_attr(
    feature = "clap",
    command(next_help_heading = "Coupling (declared: one record per unit cannot identify it)")
)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Coupling {
    /// The share of a unit's unexplained variance that follows it to every action. By default the model's.
    #[cfg_attr(feature = "clap", arg(long, value_name = "S", allow_negative_numbers = true))]
    pub shared: Option<f64>,
    /// The share that each event draws afresh. By default the model's.
    #[cfg_attr(feature = "clap", arg(long, value_name = "S", allow_negative_numbers = true))]
    pub noise: Option<f64>,
    /// The distance between actions, in training ranks, over which the rest fades. By default the model's.
    #[cfg_attr(feature = "clap", arg(long, value_name = "R", allow_negative_numbers = true))]
    pub reach: Option<f64>,
    /// At the action taken, asks about a new event rather than the one seen.
    #[cfg_attr(feature = "clap", arg(long))]
    pub repeat: bool,
    /// Asks about the structural outcome, without the fresh noise of a record.
    #[cfg_attr(feature = "clap", arg(long))]
    pub noise_free: bool,
    /// Rows with one id are one unit, whose answers use all of them. Its evidence and its own action are its last row's.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all_records: bool,
    /// Quantiles and ranges hold whatever share, from nothing to everything, is carried from one action to another. They
    /// do so unasked if no coupling is declared or learned.
    #[cfg_attr(feature = "clap", arg(long))]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub any_coupling: bool,
}

impl Coupling {
    /// Refuses what no model of such an outcome could answer under.
    pub(crate) fn check(&self, scale: &OutcomeScale) -> Result<()> {
        if self.noise_free && scale.whole_numbers {
            refuse!("a binary or count outcome has no noise-free value: leave out `noise_free`");
        }
        let [shared, noise, reach] = [self.shared, self.noise, self.reach].map(Option::unwrap_or_default);
        Shares { shared, noise, reach, source: CouplingSource::Declared }.check()
    }
}

/// Where a coupling's numbers come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CouplingSource {
    /// Nobody chose them.
    Default,
    /// The question gave at least one.
    Declared,
    /// The contract given at fit time.
    Contract,
    /// Units that were measured more than once.
    Calibrated,
}

/// A Gaussian copula in which two events of one unit correlate by `shared + (1 − shared − noise) · k`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shares {
    pub shared: f64,
    pub noise: f64,
    pub reach: f64,
    pub source: CouplingSource,
}

impl Shares {
    pub(crate) const DEFAULT: Self =
        Self { shared: 0.3, noise: 0.25, reach: 0.3, source: CouplingSource::Default };

    pub(crate) fn check(&self) -> Result<()> {
        let Self { shared, noise, reach, .. } = *self;
        for (name, share) in [("shared", shared), ("noise", noise)] {
            if !(0.0..=1.0).contains(&share) {
                refuse!("{name} is a share, so it must be between 0 and 1, not {share}");
            }
        }
        if shared + noise > 1.0 + 1e-9 {
            refuse!("shared {shared} and noise {noise} add up to more than 1: lower one of them");
        }
        if !(reach >= 0.0 && reach.is_finite()) {
            refuse!("reach must be a finite number of at least 0, not {reach}");
        }
        Ok(())
    }

    /// The correlation of two different events of one unit, at a distance from [`ActionPosition::squared_distance`].
    pub(crate) fn correlation(&self, squared_distance: f64) -> f64 {
        let closeness =
            if squared_distance == 0.0 { 1.0 } else { (-0.5 * squared_distance / self.reach.powi(2)).exp() };
        self.correlation_at(closeness)
    }

    /// The same, from the kernel's value k.
    pub(crate) fn correlation_at(&self, closeness: f64) -> f64 {
        self.shared + (1.0 - self.shared - self.noise).max(0.0) * closeness
    }
}

/// The coupling that answers rest on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CouplingInForce {
    /// See [`Coupling::shared`].
    pub shared: f64,
    /// See [`Coupling::noise`].
    pub noise: f64,
    /// See [`Coupling::reach`].
    pub reach: f64,
    /// Where those come from.
    pub source: CouplingSource,
    /// Present if the model answers by Bayes' rule on its own latent state. The shares then only describe it.
    pub contract: Option<Contract>,
    /// See [`Coupling::repeat`].
    pub repeat: bool,
    /// See [`Coupling::noise_free`].
    pub noise_free: bool,
    /// See [`Coupling::any_coupling`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub any_coupling: bool,
}

impl CouplingInForce {
    pub(crate) fn shares(&self) -> Shares {
        Shares { shared: self.shared, noise: self.noise, reach: self.reach, source: self.source }
    }
}

impl fmt::Display for CouplingInForce {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Contract { loading: (low, high), obs_noise }) = self.contract {
            let [low, high, noise] = [low, high, obs_noise].map(rounded);
            return write!(
                f,
                "a contract with loading {low} to {high} and observation noise {noise} (declared, not learned)"
            );
        }
        let source = match self.source {
            CouplingSource::Default => "the default: an assumption, not learned",
            CouplingSource::Declared => "declared, not learned",
            CouplingSource::Contract => "from the declared contract, not learned",
            CouplingSource::Calibrated => "estimated from units measured more than once",
        };
        write!(
            f,
            "shared {}, noise {}, reach {} ({source})",
            rounded(self.shared),
            rounded(self.noise),
            rounded(self.reach)
        )
    }
}

impl Model {
    pub(crate) fn own_coupling(&self) -> CouplingInForce {
        let (Shares { shared, noise, reach, source }, spread) =
            (self.description.shares, self.outcome_scale().spread);
        let by_bayes = source == CouplingSource::Contract && self.outcome.first().network.process.is_some();
        let contract =
            self.description.spec.contract.filter(|_| by_bayes).map(|contract| contract.scaled(spread));
        CouplingInForce {
            shared,
            noise,
            reach,
            source,
            contract,
            repeat: false,
            noise_free: false,
            any_coupling: source == CouplingSource::Default,
        }
    }

    /// The kernels of a coupling, each with its chance. Those of repeats hold the model's own error already.
    pub(crate) fn kernels(&self, coupling: &CouplingInForce) -> Vec<(f64, Kernel)> {
        match (&self.description.repeats, coupling.source) {
            (Some(Repeats { kernels: all, .. }), CouplingSource::Calibrated) => {
                all.iter().map(|&(weight, one)| (weight, Kernel::Learned(one))).collect()
            }
            (None, CouplingSource::Calibrated) => vec![(1.0, Kernel::Shares(coupling.shares(), 0.0))],
            _ => vec![(1.0, Kernel::Shares(coupling.shares(), self.description.own_error.share))],
        }
    }

    /// The coupling that a question's answers would rest on.
    pub fn coupling(&self, asked: &Coupling) -> Result<CouplingInForce> {
        asked.check(&self.outcome_scale())?;
        let own =
            CouplingInForce { repeat: asked.repeat, noise_free: asked.noise_free, ..self.own_coupling() };
        if asked.shared.or(asked.noise).or(asked.reach).is_none() {
            return Ok(CouplingInForce { any_coupling: own.any_coupling || asked.any_coupling, ..own });
        }
        let shrunk_to_fit = |share: f64, other: Option<f64>| share.min(1.0 - other.unwrap_or(0.0)).max(0.0);
        let declared = CouplingInForce {
            shared: asked.shared.unwrap_or(shrunk_to_fit(own.shared, asked.noise)),
            noise: asked.noise.unwrap_or(shrunk_to_fit(own.noise, asked.shared)),
            reach: asked.reach.unwrap_or(own.reach),
            source: CouplingSource::Declared,
            contract: None,
            any_coupling: asked.any_coupling,
            ..own
        };
        declared.shares().check()?;
        Ok(declared)
    }
}
