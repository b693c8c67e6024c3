//! Results with their columns' labels in the place of the names. Only people read these: the JSON keeps the names.

use elsewise::internal::Wording;
use elsewise::internal::findings::{Findings, Sweep};
use elsewise::{AverageEffect, Characteristic, Condition, Details, Interaction, Policy, Study};

/// What follows a column's name where the library writes it beside a value.
const JOINTS: [&str; 4] = ["=", " = ", ": ", " is "];
/// A flag's two values, from off to on.
const FLAGS: [[&str; 2]; 3] = [["0", "1"], ["false", "true"], ["no", "yes"]];

#[derive(Clone, Copy)]
pub(crate) struct Labels<'a>(pub &'a Wording);

impl Labels<'_> {
    /// Such as `changing law from 0 to 1`. To turn on a flag that was given a label is to do what the label says.
    pub(crate) fn change(self, column: &str, from: &str, to: &str) -> String {
        let is_turned_on =
            FLAGS.iter().any(|[off, on]| off.eq_ignore_ascii_case(from) && on.eq_ignore_ascii_case(to));
        match is_turned_on && self.0.chosen.iter().any(|label| label == column) {
            true => column.into(),
            false => format!("changing {column} from {from} to {to}"),
        }
    }

    /// For those who must find the columns again.
    pub(crate) fn fact(self) -> Option<(&'static str, String)> {
        let entries =
            Vec::from_iter(self.0.labels.iter().map(|(column, label)| format!("{column}: {label}")));
        (!entries.is_empty()).then(|| ("Labels", entries.join("; ")))
    }

    /// A column's name, alone or before a value.
    fn name(self, text: &mut String) {
        let relabelled = |(column, label): (&String, &String)| {
            let rest = text.strip_prefix(column)?;
            (rest.is_empty() || JOINTS.iter().any(|joint| rest.starts_with(joint)))
                .then(|| format!("{label}{rest}"))
        };
        // The longer of two names that start alike comes first.
        if let Some(found) = self.0.labels.iter().rev().find_map(relabelled) {
            *text = found;
        }
    }

    fn names<'t>(self, texts: impl IntoIterator<Item = &'t mut String>) {
        texts.into_iter().for_each(|text| self.name(text));
    }

    /// The same in each part of a list.
    fn list(self, text: &mut String, separator: &str) {
        let mut parts = Vec::from_iter(text.split(separator).map(String::from));
        self.names(&mut parts);
        *text = parts.join(separator);
    }

    /// Where a sentence first has a column's name as a word. Later it may be a plain word, as `units` may.
    fn in_a_sentence(self, sentence: &mut String, column: &str) {
        let Some(label) = self.0.labels.get(column) else { return };
        let is_a_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        let is_a_word = |&at: &usize| {
            !sentence[..at].ends_with(is_a_letter) && !sentence[at + column.len()..].starts_with(is_a_letter)
        };
        if let Some(at) = sentence.match_indices(column).map(|(at, _)| at).find(is_a_word) {
            sentence.replace_range(at..at + column.len(), label);
        }
    }

    fn averages<'t>(self, averages: impl IntoIterator<Item = &'t mut AverageEffect>) {
        for AverageEffect { outcome, from, to, by, .. } in averages {
            self.names([outcome].into_iter().chain(from).chain(to).chain(by));
        }
    }

    fn arms(self, interactions: &mut [Interaction], table_one: &mut [Characteristic]) {
        interactions
            .iter_mut()
            .for_each(|Interaction { by, outcome, term, .. }| self.names([by, outcome, term]));
        self.names(table_one.iter_mut().map(|line| &mut line.column));
    }

    pub(crate) fn study(self, mut study: Study) -> Study {
        for outcome in Vec::from_iter(study.outcomes().into_iter().map(String::from)) {
            self.in_a_sentence(&mut study.estimand, &outcome);
        }
        self.in_a_sentence(&mut study.quantity, &study.outcome);
        self.name(&mut study.outcome);
        self.averages(study.averages.iter_mut().chain(&mut study.others));
        self.arms(&mut study.interactions, &mut study.table_one);
        match &mut study.details {
            Some(Details::Cutoff(details)) => self.name(&mut details.running),
            Some(Details::Instrument(details)) => {
                self.names(details.compliers.traits.iter_mut().map(|one| &mut one.name))
            }
            _ => {}
        }
        study
    }

    fn sweep(self, Sweep { action, held, points, .. }: &mut Sweep) {
        let settings = points.iter_mut().flat_map(|point| &mut point.setting).chain(held);
        self.names(settings.map(|(column, _)| column).chain(action));
    }

    fn policy(self, policy: &mut Policy, outcome: &str) {
        self.in_a_sentence(&mut policy.payoff, outcome);
        self.list(&mut policy.best_single, ", ");
        policy.actions.iter_mut().for_each(|allotment| self.list(&mut allotment.action, ", "));
        for leaf in policy.rule.iter_mut().flatten() {
            self.list(&mut leaf.when, ", and ");
            self.list(&mut leaf.allotment.action, ", ");
        }
    }

    pub(crate) fn findings(self, mut findings: Findings) -> Findings {
        if let Some(advice) = &mut findings.policy {
            self.policy(&mut advice.policy, &findings.outcome);
            self.policy(&mut advice.by_rule, &findings.outcome);
        }
        self.names([&mut findings.outcome].into_iter().chain(&mut findings.by).chain(&mut findings.evidence));
        self.arms(&mut findings.interactions, &mut findings.table_one);
        findings.sweeps.iter_mut().for_each(|sweep| self.sweep(sweep));
        findings.combinations.iter_mut().for_each(|point| self.list(&mut point.label, ", "));
        for driver in findings.heterogeneity.iter_mut().flat_map(|found| &mut found.drivers) {
            let Condition { column, .. } = &mut driver.higher_where;
            self.names([&mut driver.name, column].into_iter().chain(&mut driver.interacts_with));
        }
        self.names(
            findings
                .balance
                .iter_mut()
                .flat_map(|balance| &mut balance.columns)
                .map(|column| &mut column.name),
        );
        findings
    }
}
