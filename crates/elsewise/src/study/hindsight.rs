//! Noticing a grouping or a ranking that was made from the outcomes.
//!
//! Such a column sorts the outcomes, the model's errors or the units' effects in hindsight inside each action nearly as
//! well as any column could. One that was known beforehand does so only if it is a strong predictor that the evidence lacks.

use std::collections::BTreeMap;

use crate::diagnostic::{Check, CheckName};
use crate::nuisance::Row;
use crate::numeric::Key;
use crate::numeric::summary::{mean, ranks};

/// So many rows show any such column, and keep the memory of a streamed table flat.
const MOST_KEPT: usize = 20_000;
/// The share of the separation of residuals that groups of their sizes could have at most. A forgotten predictor
/// seldom reaches it.
const SUSPECT: f64 = 0.45;
/// A column that the evidence predicts can sort outcomes and effects too, but leaves the residuals alone. So one that
/// sorts those nearly perfectly is suspect only if it also sorts the residuals a little.
const NEARLY_PERFECT: f64 = 0.8;
const A_LITTLE: f64 = 0.03;
/// About how much of a residual goes into a unit's effect, under the usual couplings.
const IN_THE_EFFECT: f64 = 0.7;
/// In standard deviations of what groups explain by chance, whose law has a long tail.
const BEYOND_CHANCE: f64 = 6.0;

/// Where each of a case's values lies.
const RESIDUAL: usize = 0;
const OUTCOME: usize = 1;
/// The effect in hindsight, if the action was its end or its start.
const EFFECTS: [usize; 2] = [2, 3];

#[derive(Debug, Clone)]
struct Case {
    lot: Key,
    arm: usize,
    group: Key,
    values: [f64; 4],
}

/// Sums of squares of ranks.
#[derive(Clone, Copy, Default)]
struct Explained {
    by_groups: f64,
    /// By groups of the same sizes that were cut from the ranks themselves.
    at_most: f64,
    by_chance: f64,
    freedom: f64,
}

impl Explained {
    /// Of one of the values of one arm's cases.
    fn of(cases: &[&Case], measure: usize) -> Self {
        let ranks = ranks(&Vec::from_iter(cases.iter().map(|case| case.values[measure])));
        let centre = mean(&ranks);
        let size = ranks.len() as f64;
        let mut values = Vec::from_iter(ranks.iter().map(|rank| (rank - centre) / size));
        let mut groups = BTreeMap::<Key, Vec<f64>>::new();
        cases
            .iter()
            .zip(&values)
            .for_each(|(case, &value)| groups.entry(case.group).or_default().push(value));
        let mut groups = Vec::from_iter(groups.values().map(|group| (mean(group), group.len())));
        groups.sort_by(|a, b| a.0.total_cmp(&b.0));
        values.sort_by(f64::total_cmp);

        let freedom = (groups.len() - 1) as f64;
        let by_chance = freedom * values.iter().map(|value| value * value).sum::<f64>() / size;
        let mut explained = Self { by_chance, freedom, ..Self::default() };
        let mut rest = &values[..];
        for &(centre, count) in &groups {
            explained.by_groups += count as f64 * centre * centre;
            explained.at_most += count as f64 * mean(rest.split_off(..count).unwrap_or_default()).powi(2);
        }
        explained
    }

    fn and(self, other: Self) -> Self {
        Self {
            by_groups: self.by_groups + other.by_groups,
            at_most: self.at_most + other.at_most,
            by_chance: self.by_chance + other.by_chance,
            freedom: self.freedom + other.freedom,
        }
    }

    /// From zero to one, and zero if chance could explain it.
    fn separation(self) -> f64 {
        let Self { by_groups, at_most, by_chance, freedom } = self;
        let is_real = by_groups - by_chance > BEYOND_CHANCE * by_chance * (2.0 / freedom).sqrt();
        if is_real { (by_groups - by_chance) / (at_most - by_chance) } else { 0.0 }
    }
}

/// A fair sample of the rows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Separation(Vec<Case>);

impl Separation {
    pub(crate) fn add(&mut self, row: &Row, arm: usize, group: Key) {
        let Some(outcome) = row.outcome else { return };
        let effect = row.asked[row.asked.len() - 1].mean - row.asked[0].mean;
        self.add_case(row.number, arm, group, [outcome, row.residual(), effect]);
    }

    /// The last three are the outcome, the residual and the predicted effect.
    pub(crate) fn add_case(
        &mut self,
        number: usize,
        arm: usize,
        group: Key,
        [outcome, residual, effect]: [f64; 3],
    ) {
        let values =
            [residual, outcome, effect + IN_THE_EFFECT * residual, effect - IN_THE_EFFECT * residual];
        self.0.push(Case { lot: Key(0).with(number as u64), arm, group, values });
        if self.0.len() == 2 * MOST_KEPT {
            self.0.sort_unstable_by_key(|case| case.lot);
            self.0.truncate(MOST_KEPT);
        }
    }

    /// `subject` names the column.
    pub(crate) fn objection(&self, subject: &str) -> Option<Check> {
        let mut arms = BTreeMap::<usize, Vec<&Case>>::new();
        self.0.iter().for_each(|case| arms.entry(case.arm).or_default().push(case));
        let separation = |measures: &[usize]| {
            let of_arm = |cases: &Vec<&Case>| {
                let each = measures.iter().map(|&measure| Explained::of(cases, measure));
                each.max_by(|a, b| a.by_groups.total_cmp(&b.by_groups))
            };
            arms.values().filter_map(of_arm).fold(Explained::default(), Explained::and).separation()
        };
        let of_residuals = separation(&[RESIDUAL]);
        let of_others = separation(&[OUTCOME]).max(separation(&EFFECTS));
        let text = format!(
            "{subject} seems to be derived from the outcome, which it sorts far better than the evidence can. Units \
             picked by their own outcomes are not comparable, so their figures would be wrong: use \
             a column that was known before the action, or `heterogeneity`. If it was, add it to the evidence"
        );
        let is_suspect = of_residuals > SUSPECT || (of_residuals > A_LITTLE && of_others > NEARLY_PERFECT);
        is_suspect.then(|| Check::failed(CheckName::Hindsight, text))
    }
}
