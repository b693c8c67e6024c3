//! The settings that a message can point to, and how a front end spells them.
//!
//! The library writes a setting as `` `name` `` or `` `name=value` ``. [`respell`] turns that into a flag, a
//! Python parameter, or whatever else the caller offers its users.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! settings {
    ($($variant:ident = $name:literal,)*) => {
        /// A role, a setting of a fit, or an argument of a question.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Setting {
            $(#[doc = concat!("`", $name, "`")] #[serde(rename = $name)] $variant,)*
        }

        impl Setting {
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in snake case.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

settings! {
    Action = "action",
    Context = "context",
    Id = "id",
    Ignore = "ignore",
    Trust = "trust",
    Weight = "weight",
    Cluster = "cluster",
    Within = "within",
    Randomised = "randomised",
    Propensity = "propensity",
    Split = "split",
    Strata = "strata",
    Count = "count",
    Cause = "cause",
    Entry = "entry",
    At = "at",
    OddsRatio = "odds_ratio",
    HazardRatio = "hazard_ratio",
    Sequential = "sequential",
    HigherIsBetter = "higher_is_better",
    LowerIsBetter = "lower_is_better",
    Power = "power",
    Effect = "effect",
    Rows = "rows",
    Time = "time",
    Instrument = "instrument",
    Running = "running",
    Cutoff = "cutoff",
    Evidence = "evidence",
    Among = "among",
    Ratio = "ratio",
    From = "from",
    To = "to",
    Control = "control",
    By = "by",
    Level = "level",
    Despite = "despite",
    Estimator = "estimator",
    Elasticity = "elasticity",
    Text = "text",
    Number = "number",
    Blank = "blank",
    Decimal = "decimal",
    Dates = "dates",
    Model = "model",
    Query = "query",
    Decoder = "decoder",
    StateVariance = "state_variance",
    LatentDim = "latent_dim",
    Components = "components",
    EventComponents = "event_components",
    Bends = "bends",
    Whiten = "whiten",
    Members = "members",
    Samples = "samples",
    Particles = "particles",
    SkipOverlap = "skip_overlap",
    OutcomeType = "outcome_type",
    Bounds = "bounds",
    Seed = "seed",
    Shared = "shared",
    Noise = "noise",
    Reach = "reach",
    Repeat = "repeat",
    NoiseFree = "noise_free",
    Quantiles = "quantiles",
    Minimize = "minimize",
    AllowUnsupported = "allow_unsupported",
    ByQuantile = "by_quantile",
    ChanceAbove = "chance_above",
    Revenue = "revenue",
    UnitCost = "unit_cost",
    Cost = "cost",
    Budget = "budget",
    Depth = "depth",
    Score = "score",
    Observed = "observed",
    Positive = "positive",
    Horizon = "horizon",
    AllRecords = "all_records",
    AnyCoupling = "any_coupling",
    ShowUnits = "show_units",
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}`", self.name())
    }
}

/// The text with each mention of a setting, and its value if it has one, replaced by `spell`.
pub fn respell(text: &str, spell: impl Fn(Setting, Option<&str>) -> String) -> String {
    let mention = |inner: &str| {
        let (name, value) = inner.split_once('=').map_or((inner, None), |(name, value)| (name, Some(value)));
        Some(spell(*Setting::ALL.iter().find(|setting| setting.name() == name)?, value))
    };
    let (mut spelled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('`') {
        let found = after.split_once('`').and_then(|(inner, after)| Some((mention(inner)?, after)));
        let (replacement, after) = found.unwrap_or(("`".into(), after));
        spelled.extend([before, &replacement]);
        rest = after;
    }
    spelled + rest
}

pub(super) fn first_named(text: &str) -> Option<Setting> {
    let first = std::cell::OnceCell::new();
    respell(text, |setting, _| first.get_or_init(|| setting).to_string());
    first.into_inner()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_settings_are_respelled() {
        let shout = |setting: Setting, value: Option<&str>| format!("<{} {value:?}>", setting.name());
        assert_eq!(
            respell("'a`b' wants `members=6` or `id`, and `calibrate` stays`", shout),
            "'a`b' wants <members Some(\"6\")> or <id None>, and `calibrate` stays`"
        );
    }
}
