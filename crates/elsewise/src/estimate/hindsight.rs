//! Noticing a grouping or a ranking that was made from the outcomes.
//!
//! Such a column sorts the outcomes, the model's errors or the units' effects in hindsight inside each action nearly as well as any column could.
//! One that was known beforehand does so only if it is a strong predictor that the evidence lacks.

use std::collections::BTreeMap;

use super::Row;
use crate::notes::{Note, NoteKind};
use crate::numeric::Key;
use crate::numeric::summary::{mean, ranks};

const MOST_KEPT: usize = 20_000;
/// The share of the separation that groups of their sizes could have at most.
const SUSPECT: f64 = 0.45;
/// A column that the evidence predicts can sort outcomes and effects too, but leaves the residuals alone. These are the
/// shares of the residuals, and of either of those, at which it is suspect.
const SUSPECT_TOGETHER: (f64, f64) = (0.03, 0.8);
/// About how much of a residual goes into a unit's effect, under the usual couplings.
const IN_THE_EFFECT: f64 = 0.7;
/// In standard deviations of what groups explain by chance.
const BEYOND_CHANCE: f64 = 6.0;

#[derive(Debug, Clone)]
struct Case {
    lot: Key,
    arm: usize,
    group: Key,
    /// The residual, the outcome, and the effect in hindsight if the action was its end or its start.
    values: [f64; 4],
}

/// A fair sample of the rows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Separation(Vec<Case>);

/// The sum of squares that groups explain of one arm's ranks, the most that they could, and what chance explains
/// for each degree of freedom, with the number of those.
fn explained(cases: &[&Case], measure: usize) -> [f64; 4] {
    let values = ranks(&cases.iter().map(|case| case.values[measure]).collect::<Vec<_>>());
    let (centre, size) = (mean(&values), values.len() as f64);
    let mut values: Vec<f64> = values.iter().map(|rank| (rank - centre) / size).collect();
    let mut groups = BTreeMap::<Key, Vec<f64>>::new();
    cases.iter().zip(&values).for_each(|(case, &value)| groups.entry(case.group).or_default().push(value));
    let mut groups: Vec<(f64, usize)> = groups.values().map(|group| (mean(group), group.len())).collect();
    groups.sort_by(|a, b| a.0.total_cmp(&b.0));
    values.sort_by(f64::total_cmp);

    let (mut found, mut most, mut rest) = (0.0, 0.0, &values[..]);
    for &(centre, count) in &groups {
        found += count as f64 * centre * centre;
        most += count as f64 * mean(rest.split_off(..count).unwrap_or_default()).powi(2);
    }
    let freedom = (groups.len() - 1) as f64;
    [found, most, freedom * values.iter().map(|value| value * value).sum::<f64>() / size, freedom]
}

impl Separation {
    pub(super) fn add(&mut self, row: &Row, arm: usize, group: Key) {
        let effect = row.asked[row.asked.len() - 1].0 - row.asked[0].0;
        row.outcome
            .into_iter()
            .for_each(|outcome| self.add_case(row.number, arm, group, [outcome, row.residual(), effect]));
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
    pub(crate) fn note(&self, subject: &str) -> Option<Note> {
        let mut arms = BTreeMap::<usize, Vec<&Case>>::new();
        self.0.iter().for_each(|case| arms.entry(case.arm).or_default().push(case));
        let separation = |measures: &[usize]| {
            let sums = arms.values().filter_map(|cases| {
                measures.iter().map(|&measure| explained(cases, measure)).max_by(|a, b| a[0].total_cmp(&b[0]))
            });
            let [found, most, chance, freedom] =
                sums.fold([0.0; 4], |a, b| std::array::from_fn(|at| a[at] + b[at]));
            let is_real = found - chance > BEYOND_CHANCE * chance * (2.0 / freedom).sqrt();
            if is_real { (found - chance) / (most - chance) } else { 0.0 }
        };
        let (of_residuals, of_others) = (separation(&[0]), separation(&[1]).max(separation(&[2, 3])));
        let text = format!(
            "{subject} seems to be derived from the outcome, which it sorts far better than the evidence can. Units \
             picked by their own outcomes are not comparable, so these figures and their intervals would be wrong: use \
             a column that was known before the action, or `heterogeneity`. If it was, add it to the evidence"
        );
        (of_residuals > SUSPECT || (of_residuals > SUSPECT_TOGETHER.0 && of_others > SUSPECT_TOGETHER.1))
            .then(|| Note::new(NoteKind::Hindsight, text))
    }
}
