//! The kinds of world that the studies have.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::world::{Stream, dot};

const HEAVY_FREEDOM: usize = 3;

/// The law of Z and of E.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Tails {
    Light,
    Heavy,
    Cauchy,
}

impl Tails {
    pub fn draw(self, stream: &mut Stream) -> f64 {
        let normal = stream.normal();
        match self {
            Self::Light => normal,
            Self::Cauchy => normal / stream.normal(),
            Self::Heavy => {
                let others = stream.normals(HEAVY_FREEDOM);
                normal / (dot(&others, &others) / HEAVY_FREEDOM as f64).sqrt()
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Kind {
    pub tails: Tails,
    pub low_rank: bool,
    #[serde(default, skip_serializing_if = "Form::is_bilinear")]
    pub form: Form,
    /// The action is the evidence too, as in an ordinary regression.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own_evidence: bool,
}

/// How the state and the action make the outcome.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Form {
    /// The equation of `bilinear`.
    #[default]
    Bilinear,
    /// The same, but what the evidence leaves of U is wide, and falls into two clumps along one line.
    Clumped,
    /// Sines, whose phases the state sets.
    Waves,
    /// Each unit has a best action of its own, and loses by its distance from it.
    Peaks,
    /// These three have one dose and a context. The context only shifts the outcome, unless it is `Transported`.
    StraightDose,
    PeakedDose,
    Transported,
}

impl Form {
    fn is_bilinear(&self) -> bool {
        *self == Self::Bilinear
    }

    pub fn has_one_dose(self) -> bool {
        matches!(self, Self::StraightDose | Self::PeakedDose | Self::Transported)
    }
}

impl Kind {
    /// Exactly the family of Gaussian `bilinear`.
    pub const MATCHED: Self =
        Self { tails: Tails::Light, low_rank: true, form: Form::Bilinear, own_evidence: false };
    pub const ALL: [Self; 4] = [
        Self::MATCHED,
        Self { tails: Tails::Heavy, ..Self::MATCHED },
        Self { low_rank: false, ..Self::MATCHED },
        Self { tails: Tails::Heavy, low_rank: false, ..Self::MATCHED },
    ];
    pub const OF_EVERY_TAIL: [Self; 3] =
        [Self::ALL[0], Self::ALL[1], Self { tails: Tails::Cauchy, ..Self::MATCHED }];

    pub const fn of(form: Form) -> Self {
        Self { form, ..Self::MATCHED }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let tails = ["light", "heavy", "cauchy"][self.tails as usize];
        let own_form = format!("{}-rank-{tails}-tails", if self.low_rank { "low" } else { "full" });
        let forms = [&own_form, "clumped", "waves", "peaks", "straight-dose", "peaked-dose", "transported"];
        write!(out, "{}{}", forms[self.form as usize], if self.own_evidence { "-own-evidence" } else { "" })
    }
}
