//! The one table of checks: each one's name, and what follows if it fails.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, refuse};
use crate::notes::NoteKind;

/// What follows from a failed check.
#[derive(Clone, Copy, PartialEq)]
enum Consequence {
    /// The figure is given, beside a warning.
    Warns,
    /// There is no figure, unless it is asked for despite the check.
    Withholds,
}

macro_rules! checks {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $consequence:ident, $kind:ident;)*) => {
        /// What a check looks at.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(into = "&str", try_from = "String")]
        #[non_exhaustive]
        pub enum CheckName {
            $($(#[$doc])* $variant,)*
        }

        impl CheckName {
            /// Every check. Of several that withhold a figure, the first is named.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that users type.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            fn consequence(self) -> Consequence {
                match self {
                    $(Self::$variant => Consequence::$consequence,)*
                }
            }

            /// The kind of the warning that tells of its failure.
            pub(super) fn kind(self) -> NoteKind {
                match self {
                    $(Self::$variant => NoteKind::$kind,)*
                }
            }
        }
    };
}

checks! {
    /// The treatments' shares fit the chances that were declared.
    Split = "split", Withholds, Design;
    /// Where no split was declared, the arms' sizes do not just miss an even one.
    EvenSplit = "even_split", Warns, Design;
    /// Hardly any rows are copies of others.
    Copies = "copies", Withholds, Copies;
    /// Units like those of the population got each action, and had their outcomes seen.
    Overlap = "overlap", Withholds, Support;
    /// Enough rows or clusters got each action to measure it and its error.
    SampleSize = "sample_size", Withholds, Support;
    /// What a ratio divides by is clearly above zero.
    Denominator = "denominator", Withholds, Design;
    /// The evidence does not predict an action that was declared random.
    Randomisation = "randomisation", Withholds, Design;
    /// No evidence column names groups that got their action together.
    Clusters = "clusters", Withholds, Design;
    /// Where ids repeat, the effect inside ids agrees with the pooled one.
    RepeatedIds = "repeated_ids", Withholds, Design;
    /// No confounding column has levels that are too small to be learned.
    SmallLevels = "small_levels", Withholds, Design;
    /// Before their start, the treated moved as the controls did.
    PreTrends = "pre_trends", Withholds, Design;
    /// No units were moved across a cutoff.
    Sorting = "sorting", Withholds, Design;
    /// The instrument, or the cutoff, clearly moves the action.
    WeakInstrument = "weak_instrument", Withholds, Design;
    /// The evidence does not jump at a cutoff.
    EvidenceJumps = "evidence_jumps", Withholds, Design;
    /// The instrument moves no outcomes that the action cannot account for.
    Exclusion = "exclusion", Withholds, Design;
    /// The instrument moves no group's action the other way.
    Monotonicity = "monotonicity", Withholds, Design;
    /// Several instruments tell the same effect.
    Overidentification = "overidentification", Withholds, Design;
    /// The ratio of two hazards stays about the same over time.
    ProportionalHazards = "proportional_hazards", Withholds, Design;
    /// The evidence leaves some of a dose's variance.
    DoseVariation = "dose_variation", Warns, Support;
    /// Fixed effects weigh no treated rows below zero.
    NegativeWeights = "negative_weights", Warns, Design;
    /// Where they do, the effect does not go with the weights.
    UnevenEffects = "uneven_effects", Withholds, Design;
    /// A grouping or a ranking was not made from the outcomes.
    Hindsight = "hindsight", Withholds, Hindsight;
    /// No single row decides the estimate.
    Outlier = "outlier", Warns, Outlier;
}

impl CheckName {
    /// Whether a figure is withheld if this check fails.
    pub fn withholds(self) -> bool {
        self.consequence() == Consequence::Withholds
    }
}

impl fmt::Display for CheckName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for CheckName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let typed = text.trim().to_lowercase().replace('-', "_");
        if let Some(&found) = Self::ALL.iter().find(|check| check.name() == typed) {
            return Ok(found);
        }
        let withholding = Self::ALL.iter().filter(|check| check.withholds());
        let names = Vec::from_iter(withholding.map(|check| check.name()));
        refuse!("there is no check '{text}': those that withhold a figure are {}", names.join(", "))
    }
}

impl From<CheckName> for &str {
    fn from(check: CheckName) -> Self {
        check.name()
    }
}

impl TryFrom<String> for CheckName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
