//! A study as tables.

use super::result::Study;
use super::table_one::Characteristic;
use crate::average::AverageEffect;
use crate::error::{Result, refuse};
use crate::table::{Column, Table};

type Named = (String, Column);

impl Study {
    fn texts(&self, name: &str, of: impl Fn(&AverageEffect) -> Option<String>) -> Named {
        (name.into(), Column::Labels(self.averages.iter().map(of).collect()))
    }

    fn numbers(&self, name: &str, of: impl Fn(&AverageEffect) -> Option<f64>) -> Named {
        (name.into(), Column::Numbers(self.averages.iter().map(|one| of(one).unwrap_or(f64::NAN)).collect()))
    }

    /// A row for each average: `outcome`, `term`, `group`, `estimate`, `std_error`, `ci_low`, `ci_high`, `p_value` and
    /// `withheld`. Where they apply, `despite`, `by`, `p_adjusted`, `verdict`, the two arms' sizes and means, and the
    /// lift follow.
    pub fn table(&self) -> Result<Table> {
        let has = |is_so: fn(&AverageEffect) -> bool| self.averages.iter().any(is_so);
        let mut columns = vec![
            self.texts("outcome", |one| Some(one.outcome.clone())),
            self.texts("term", |one| Some(one.term())),
            self.texts("group", |one| one.group.as_ref().map(|_| one.group_in_words().into())),
            self.numbers("estimate", |one| Some(one.estimate)),
            self.numbers("std_error", |one| one.standard_error),
            self.numbers("ci_low", |one| Some(one.interval?.0)),
            self.numbers("ci_high", |one| Some(one.interval?.1)),
            self.numbers("p_value", |one| one.p_value),
        ];
        columns.extend(AverageEffect::verdict_columns(&self.averages));
        columns.extend(has(|one| one.by.is_some()).then(|| self.texts("by", |one| one.by.clone())));
        columns.extend((self.averages.len() > 1).then(|| self.numbers("p_adjusted", |one| one.p_adjusted)));
        if has(|one| one.verdict.is_some()) {
            columns.push(self.texts("verdict", |one| Some(one.verdict?.to_string())));
        }
        for (at, end) in ["from", "to"].into_iter().enumerate().filter(|_| has(|one| one.sizes.is_some())) {
            columns.push(self.numbers(&format!("units_{end}"), |one| Some(one.sizes?[at] as f64)));
            columns.push(self.numbers(&format!("mean_{end}"), |one| Some(one.means?[at].estimate)));
        }
        if has(|one| one.sizes.is_some() && !one.ratio) {
            columns.push(self.numbers("lift", |one| Some(one.lift?.estimate)));
            columns.push(self.numbers("lift_low", |one| Some(one.lift?.interval.0)));
            columns.push(self.numbers("lift_high", |one| Some(one.lift?.interval.1)));
        }
        Table::new(columns)
    }

    /// The first table of a paper: each arm's size, and its means and shares of the evidence.
    pub fn table_one(&self) -> Result<Table> {
        if self.arms.is_empty() {
            refuse!(
                "a first table has a column for each treatment, and this study has no arms of its own to describe"
            );
        }
        Characteristic::table(&self.arms, &self.table_one)
    }
}
