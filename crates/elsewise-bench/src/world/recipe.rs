//! The constants of the world, and how each negative control departs from them.

use std::f64::consts::PI;

use clap::ValueEnum;
use elsewise::{Contract, Error};
use elsewise_learners::Action;
use serde::{Deserialize, Serialize};

use super::Family;

/// The main world, or the negative control that a cell runs under.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Control {
    /// The world on which the verdict is reached.
    Main,
    /// All units respond alike, and the contract says so.
    NoHeterogeneity,
    /// Units differ only in the shared state.
    SharedOnly,
    /// Each test unit is shown another's outcome.
    Permuted,
    /// The shared state disturbs the record but no answer, and the contract says so.
    Uninformative,
    /// The same world under the main contract, which is false there.
    FalseContract,
    /// The public tables of the main world, with another coupling behind them.
    Twin,
    /// The response has 4 terms instead of 64.
    LowRank,
    /// The evidence leaves half of the state's variance instead of a twelfth.
    WeakProxies,
    /// The candidate's draws are moved a little toward the sealed answers, which must be caught.
    Leak,
}

impl Control {
    /// Whether the oracle is exact Bayes here, and leaves something unknown that a leak could give away.
    pub(crate) fn is_searched_for_leaks(self) -> bool {
        matches!(self, Self::Main | Self::Permuted | Self::LowRank | Self::WeakProxies | Self::Leak)
    }

    pub(crate) fn recipe(self, family: Family) -> Recipe {
        let main = family.recipe();
        match self {
            Self::Main | Self::Permuted | Self::Leak => main,
            Self::NoHeterogeneity => Recipe { heterogeneity: 0.0, loading: (0.0, 0.0), ..main },
            Self::SharedOnly => Recipe { heterogeneity: 0.0, ..main },
            // A constant loading makes the disturbance plain noise, which a contract can state exactly.
            Self::Uninformative | Self::FalseContract => {
                Recipe { coupling: Coupling::RecordOnly, loading: (0.75, 0.75), ..main }
            }
            Self::Twin => Recipe { coupling: Coupling::Turning, ..main },
            Self::LowRank => Recipe { terms: 4, ..main },
            Self::WeakProxies => Recipe { view_noise: 2.0, ..main },
        }
    }

    /// What the learners are told, in every family.
    pub(crate) fn contract(self) -> Contract {
        let Recipe { loading, obs_noise, .. } = self.recipe(Family::First);
        match self {
            Self::FalseContract => Self::Main.contract(),
            Self::Uninformative => {
                Contract { loading: (0.0, 0.0), obs_noise: libm::hypot(loading.0, obs_noise) }
            }
            _ => Contract { loading, obs_noise },
        }
    }
}

impl std::fmt::Display for Control {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| formatter.pad(value.get_name()))
    }
}

impl std::str::FromStr for Control {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        ValueEnum::from_str(name, false).map_err(|_| {
            let names: Vec<String> = Self::value_variants().iter().map(Self::to_string).collect();
            Error::Input(format!("'{name}' is no control: choose from {}", names.join(", ")))
        })
    }
}

/// The constants that, with a seed, fix a world.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Recipe {
    /// The dimension of U. The evidence has four times as many columns.
    pub states: usize,
    /// The number of products φ(U) ψ(a) in the response; at most `states`.
    pub terms: usize,
    /// The standard deviation of the noise on each view of U.
    pub view_noise: f64,
    /// The standard deviation of the part of the response that U drives.
    pub heterogeneity: f64,
    /// The standard deviation of each ψ's argument. Smoother ψ give a lower rank.
    pub sharpness: f64,
    /// Whether over a fifth of what U drives is nonlinear in U, and not a fourteenth.
    pub is_curved: bool,
    /// The range of λ*.
    pub loading: (f64, f64),
    /// σ_obs.
    pub obs_noise: f64,
    pub coupling: Coupling,
}

impl Recipe {
    pub const MAIN: Self = Self {
        states: 64,
        terms: 64,
        view_noise: 0.6,
        heterogeneity: 1.5,
        sharpness: 2.25,
        is_curved: false,
        loading: (0.5, 1.0),
        obs_noise: 0.15,
        coupling: Coupling::Shared,
    };
}

/// How the state R that moved the record reaches the other actions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Coupling {
    /// In full: the declared coupling.
    Shared,
    /// The state under an action is a fixed random pair, read at an angle that turns with the action.
    /// Every single outcome keeps its law, so no record can tell this from `Shared`.
    Turning,
    /// Not at all, and nothing takes its place.
    RecordOnly,
}

impl Coupling {
    /// The weights of R and of an independent state R′ under the action asked about.
    pub fn weights(self, taken: &Action, asked: &Action) -> [f64; 2] {
        match self {
            Self::Shared => [1.0, 0.0],
            Self::Turning => {
                let (sine, cosine) = libm::sincos(PI * (asked[7] - taken[7]));
                [cosine, sine]
            }
            Self::RecordOnly => [0.0, 0.0],
        }
    }
}
