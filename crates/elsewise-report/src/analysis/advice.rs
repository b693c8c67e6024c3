//! For whom it works and what to do, in plain words.

use elsewise::internal::findings::settings;
use elsewise::{Allotment, Heterogeneity, Measured, NoteKind, Policy};

use super::Analysis;
use crate::number::{Digits, count, percent};
use crate::words::capitalised;

pub(super) const FIFTHS: [&str; 5] = ["Lowest fifth", "Second", "Middle", "Fourth", "Highest fifth"];

impl Analysis {
    /// Each test of whether units differ, after the change that it is about.
    pub(super) fn tested(&self) -> impl Iterator<Item = (String, &Heterogeneity)> {
        self.effects()
            .map(|(sweep, contrast)| capitalised(&self.change(sweep, contrast)))
            .zip(&self.heterogeneity)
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

    /// Such as `a higher profit`.
    pub(super) fn aim_in_words(&self, policy: &Policy) -> String {
        let direction = if policy.minimize { "lower" } else { "higher" };
        let chance = if self.is_binary() && policy.payoff == self.outcome { "chance of " } else { "" };
        format!("a {direction} {chance}{}", policy.payoff.trim_start_matches("the "))
    }

    pub(super) fn aim(&self, policy: &Policy) -> String {
        let is_assumed = !policy.minimize && policy.payoff == self.outcome;
        let other = if is_assumed { " If lower is better, ask to minimize." } else { "" };
        format!("The aim is {}.{other}", self.aim_in_words(policy))
    }

    /// Whether a policy's gain would be a second figure for an average effect: it has no costs and no budget, and its choice
    /// among the units is not shown to help.
    pub(super) fn repeats_the_average(&self, policy: &Policy) -> bool {
        let helps = policy.gain_over_random.is_some_and(|gain| gain.interval.0 > 0.0);
        policy.budget.is_none() && policy.payoff == self.outcome && !helps
    }

    /// What to do, which never goes beyond what the rows have shown.
    pub(super) fn recommendation(&self, policy: &Policy) -> String {
        let is_clear = |gain: Option<Measured>| gain.is_some_and(|gain| gain.interval.0 > 0.0);
        let given = |Allotment { action, share, .. }: &Allotment| format!("{action} to {}", percent(*share));
        let (baseline, is_limited) = (&policy.actions[0].action, policy.budget.is_some());
        let used = policy.actions.iter().skip(is_limited.into()).filter(|action| action.units > 0);
        let (shares, matches) =
            (used.map(given).collect::<Vec<_>>().join(", "), is_clear(policy.gain_over_random));
        let [figure, interval] = self.gain_figures(policy, policy.best_single_over_baseline);
        let whom = if policy.notes().iter().any(|note| note.kind == NoteKind::Support) {
            "all that are in its support"
        } else {
            "all"
        };
        match policy.value {
            None => "This table cannot tell what a policy would earn, so none is advised.".into(),
            _ if !is_limited && matches && is_clear(policy.gain_over_best_single) => {
                format!("Choose unit by unit: give {shares}.")
            }
            _ if !is_limited && is_clear(policy.best_single_over_baseline) => {
                // With no costs, its gain is an average effect, which has its figure already.
                let sequel = match policy.payoff == self.outcome {
                    true => "Choosing".into(),
                    false => format!("That gains {figure} a unit ({interval}), and choosing"),
                };
                format!(
                    "Give {} to {whom}. {sequel} unit by unit is not shown to do better.",
                    policy.best_single
                )
            }
            _ if !is_clear(policy.gain_over_baseline) => self
                .advice_of_the_averages()
                .unwrap_or_else(|| format!("No policy is shown to do better than {baseline} for all.")),
            _ if matches => format!("Follow the model's ranking: give {shares}."),
            _ => format!("Give {shares}. The model's choice of them is not shown to beat a random one."),
        }
    }

    /// A policy is judged with the doubt of having been picked, and an average that was asked for is not.
    fn advice_of_the_averages(&self) -> Option<String> {
        let (sweep, contrast) = self.clearest_gain()?;
        let [from, to] = sweep.ends(contrast).map(|point| settings(&point.setting));
        Some(format!(
            "Give {to} rather than {from}: its average effect is {}, {}. Choosing unit by unit is not shown to do better.",
            self.effect_figure(contrast),
            self.confidence(contrast)
        ))
    }

    /// What a policy earns over the baseline, for each unit and for all of them together.
    pub(super) fn earnings(&self, name: &str, policy: &Policy) -> Option<String> {
        let (gain, [figure, interval]) =
            (policy.gain_over_baseline?, self.gain_figures(policy, policy.gain_over_baseline));
        let total = Digits::of((gain.interval.1 - gain.interval.0) * policy.population / 2.0, 2)
            .show(gain.estimate * policy.population);
        Some(format!(
            "Against {} for all, {name} gains {figure} a unit ({} {interval}), or about {total} over {} such units.",
            policy.actions[0].action,
            self.confidence_name(),
            count(policy.population.round() as usize)
        ))
    }
}
