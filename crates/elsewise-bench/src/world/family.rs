//! The families of worlds, each with the protocol that it is run under.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Control, Recipe};

/// A kind of world. Each seed gives one world of it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Family {
    /// The first run's nearly linear world, in which every learner is fitted on its own. Its runs can only be read.
    #[default]
    First,
    /// 64 terms that are clearly nonlinear in the hidden state.
    ManyTerms,
    /// Three terms and weak evidence, so that a record tells of the hidden state.
    FewTerms,
}

impl Family {
    pub(crate) fn is_first(&self) -> bool {
        *self == Self::First
    }

    /// Any change to the bytes of a world needs a new version.
    pub(crate) fn world_version(self) -> u32 {
        if self.is_first() { 1 } else { 2 }
    }

    pub(super) fn recipe(self) -> Recipe {
        let curved = Recipe { is_curved: true, ..Recipe::MAIN };
        match self {
            Self::First => Recipe::MAIN,
            Self::ManyTerms => curved,
            // With four terms the record helps the oracle too little for the first gate.
            Self::FewTerms => Recipe { terms: 3, view_noise: 2.0, ..curved },
        }
    }

    /// Its negative controls. The family with few terms has a low rank and weak proxies already.
    pub(crate) fn controls(self) -> impl Iterator<Item = Control> {
        Control::value_variants().iter().copied().filter(move |control| match control {
            Control::Main => false,
            Control::Leak => !self.is_first(),
            Control::LowRank | Control::WeakProxies => self != Self::FewTerms,
            _ => true,
        })
    }
}

impl fmt::Display for Family {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| formatter.pad(value.get_name()))
    }
}
