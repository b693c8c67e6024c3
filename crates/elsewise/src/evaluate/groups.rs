//! A model's scores inside groups of rows, such as the arms of a holdout.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::errors::{Case, mean_error};
use super::metrics::{Metrics, RowMetrics};
use crate::counterfactual::{Questions, Reads, Units};
use crate::data::{DesignColumns, Outcomes};
use crate::diagnostic::Checks;
use crate::error::Result;
use crate::inference::Measured;
use crate::notes::Notes;
use crate::numeric::summary::weighted_mean;
use crate::numeric::{Key, rounded};
use crate::study::{Separation, check_group_count, group_order};
use crate::table::Column;

/// The scores of one group.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GroupScores {
    /// The value of the grouping column. A blank is empty.
    pub group: String,
    /// As for all rows.
    #[serde(flatten)]
    pub scores: Metrics,
    /// The mean prediction.
    pub predicted: f64,
    /// The mean outcome.
    pub observed: f64,
    /// The second less the first, with errors that are clustered as an average's are.
    pub bias: Option<Measured>,
}

impl GroupScores {
    /// Each list has an entry for every unit.
    pub(super) fn of(
        groups: &Column,
        units: &Units,
        design: &DesignColumns,
        scores: &[Option<RowMetrics>],
        outcomes: &Outcomes,
        notes: &mut Notes,
    ) -> Result<Vec<Self>> {
        let mut members = BTreeMap::<String, Vec<usize>>::new();
        for unit in (0..units.len()).filter(|&unit| scores[unit].is_some()) {
            members.entry(groups.text(unit).unwrap_or_default().into_owned()).or_default().push(unit);
        }
        check_group_count(members.len())?;
        let centres = units.map_questions(
            &units.resolve(&Questions::own())?,
            Reads::Priors,
            |posterior, question| posterior.ex_ante(question).map_or(f64::NAN, |law| law.centre()),
        )?;
        // Where times are censored, each group's errors are weighted by its own chances of being seen.
        let mut stand_ins = outcomes.values.clone();
        for members in members.values() {
            let scored = outcomes.take(members).scored(units.model.horizon());
            members
                .iter()
                .zip(scored)
                .for_each(|(&unit, seen)| stand_ins[unit] = seen.stand_in(centres[unit]));
        }
        let weight = |unit: usize| outcomes.weight(unit);
        let outcomes = &stand_ins;
        let (ids, mut separation) = (units.id_keys(), Separation::default());
        for (unit, group) in
            members.iter().flat_map(|(group, members)| members.iter().map(move |&unit| (unit, group)))
        {
            separation.add_case(unit, 0, Key(0).with_text(group), [0.0, outcomes[unit] - centres[unit], 0.0]);
        }
        let confidence = units.model.confidence();
        let checks = Checks::from_iter(separation.objection("the grouping column"));
        // The errors of such groups are what they are, and only mislead if they are read as the model's fault.
        notes.merge(&checks.faults());
        let of_group = |(group, members): (String, Vec<usize>)| {
            let of = |values: &[f64]| weighted_mean(members.iter().map(|&unit| (values[unit], weight(unit))));
            let case = |&unit: &usize| Case {
                outcome: outcomes[unit],
                predicted: centres[unit],
                weight: weight(unit),
                cluster: design.cluster(unit).or(ids.get(unit).copied().flatten()),
            };
            Self {
                group,
                scores: Metrics::average(&Vec::from_iter(members.iter().filter_map(|&unit| scores[unit]))),
                predicted: of(&centres),
                observed: of(outcomes),
                bias: mean_error(members.iter().map(case), units.model.outcome_scale(), confidence),
            }
        };
        let mut all: Vec<Self> = members.into_iter().map(of_group).collect();
        all.sort_by(|a, b| group_order(&a.group).total_cmp(&group_order(&b.group)));
        Ok(all)
    }

    pub(super) fn name(&self) -> &str {
        if self.group.is_empty() { "(blank)" } else { &self.group }
    }
}

impl fmt::Display for GroupScores {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bias = self.bias.map_or("the table cannot tell".into(), |bias| bias.to_string());
        write!(
            f,
            "  {:26}{:>11}{:>11}   {bias}",
            self.name(),
            rounded(self.predicted),
            rounded(self.observed)
        )
    }
}
