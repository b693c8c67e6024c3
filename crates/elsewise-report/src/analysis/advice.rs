//! For whom it works and what to do, in plain words.

use elsewise::internal::findings::Advice;
use elsewise::{Allotment, Heterogeneity, Measured, Policy};

use super::Analysis;
use super::wording::{SweepWording, capitalised};
use crate::number::{Digits, count, percent};

pub(super) const FIFTHS: [&str; 5] = ["Lowest fifth", "Second", "Middle", "Fourth", "Highest fifth"];

impl Analysis {
    /// Each test of whether units differ, after the change that it is about.
    pub(super) fn tested(&self) -> impl Iterator<Item = (String, &Heterogeneity)> {
        self.effects().map(|(sweep, contrast)| capitalised(&sweep.change(contrast))).zip(&self.heterogeneity)
    }

    pub(super) fn fifths_digits(&self, found: &Heterogeneity) -> Digits {
        self.digits(self.half_width(found.average.interval) * 2.0, 2, " points")
    }

    /// Whether a payoff is a chance, whose gains are told in percentage points.
    pub(super) fn is_in_points(&self, policy: &Policy) -> bool {
        self.is_binary() && policy.payoff == self.outcome || policy.payoff.starts_with("the chance of")
    }

    pub(super) fn gain_digits(&self, policy: &Policy) -> Digits {
        let digits = Digits::of(self.half_width(policy.value.map(|value| value.interval)), 2);
        if self.is_in_points(policy) { digits.hundredths(" points") } else { digits }
    }

    /// An estimate and its interval.
    pub(super) fn gain_figures(&self, policy: &Policy, gain: Option<Measured>) -> [String; 2] {
        let digits = self.gain_digits(policy);
        gain.map_or(["–".into(), "–".into()], |gain| {
            [digits.signed(gain.estimate), digits.range(gain.interval)]
        })
    }

    pub(super) fn aim(&self, policy: &Policy) -> String {
        let (direction, other) =
            if policy.minimize { ("lower", "") } else { ("higher", " If lower is better, ask to minimize.") };
        let chance = if self.is_binary() && policy.payoff == self.outcome { "chance of " } else { "" };
        format!("The aim is a {direction} {chance}{}.{other}", policy.payoff.trim_start_matches("the "))
    }

    /// What to do, which never goes beyond what the rows have shown.
    pub(super) fn recommendation(&self, Advice { policy, is_limited, .. }: &Advice) -> String {
        let is_clear = |gain: Option<Measured>| gain.is_some_and(|gain| gain.interval.0 > 0.0);
        let given = |Allotment { action, share, .. }: &Allotment| format!("{action} to {}", percent(*share));
        let used = policy.actions.iter().skip((*is_limited).into()).filter(|action| action.units > 0);
        let shares = used.map(given).collect::<Vec<_>>().join(", ");
        let baseline = &policy.actions[0].action;
        match policy.gain_over_baseline {
            _ if policy.value.is_none() => {
                "This table cannot tell what a policy would earn, so none is advised.".into()
            }
            _ if shares.is_empty() => format!("Keep {baseline} for all: the model expects nothing better."),
            gain if !is_clear(gain) && !is_clear(policy.gain_over_best_single) => {
                format!("No policy is shown to do better than {baseline} for all.")
            }
            _ if *is_limited && is_clear(policy.gain_over_random) => {
                format!("Spend the budget by the model's ranking: give {shares}.")
            }
            _ if *is_limited => {
                format!("Give {shares}. The model's ranking is not shown to beat a random choice of them.")
            }
            _ if is_clear(policy.gain_over_best_single) => format!("Choose unit by unit: give {shares}."),
            _ if policy.best_single == *baseline => {
                format!("Choosing unit by unit beats {baseline} for all: give {shares}.")
            }
            _ => format!(
                "Give {} to all. Choosing unit by unit is not shown to do better.",
                policy.best_single
            ),
        }
    }

    /// What a policy earns over the baseline, for each unit and for the rows together.
    pub(super) fn earnings(&self, name: &str, policy: &Policy, rows: usize) -> Option<String> {
        let (gain, [figure, interval]) =
            (policy.gain_over_baseline?, self.gain_figures(policy, policy.gain_over_baseline));
        let total = Digits::of((gain.interval.1 - gain.interval.0) * rows as f64 / 2.0, 2)
            .show(gain.estimate * rows as f64);
        Some(format!(
            "Against {} for all, {name} gains {figure} a unit (95% confidence interval {interval}), or about {total} over {} such units.",
            policy.actions[0].action,
            count(rows)
        ))
    }
}
