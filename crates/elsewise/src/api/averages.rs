//! One effect's averages, as `effect` tells them.

use std::fmt;

use serde::Serialize;

use super::request::Request;
use crate::average::AverageEffect;
use crate::model::Model;
use crate::settings::ColumnValues;

#[derive(Debug, Clone, Serialize)]
pub struct Averages {
    outcome: String,
    #[serde(skip)]
    outcome_in_words: String,
    from: Vec<String>,
    to: Vec<String>,
    by: Option<String>,
    averages: Vec<AverageEffect>,
    assumption: &'static str,
}

impl Averages {
    /// `averages` are over all units, and then in each group of the column `by`. Units with no records have none.
    pub fn new(request: &Request, model: &Model, by: Option<String>, averages: Vec<AverageEffect>) -> Self {
        let typed = |end: &[ColumnValues]| end.iter().map(ToString::to_string).collect();
        Self {
            outcome: model.roles().outcome.clone(),
            outcome_in_words: model.schema().outcome_in_words(),
            from: typed(&request.estimation.ends.from),
            to: typed(&request.estimation.ends.to),
            by,
            averages,
            assumption: model.assumption(),
        }
    }
}

impl fmt::Display for Averages {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(overall) = self.averages.first() {
            let outcome = &self.outcome_in_words;
            let [from, to] = [&self.from, &self.to].map(|end| end.join(" and "));
            let ratio = if overall.ratio { ", as a ratio of means" } else { "" };
            let among =
                self.by.as_ref().map_or(String::new(), |_| format!(", among {}", overall.among.in_words()));
            writeln!(f, "The average effect on {outcome} of going from {from} to {to}{ratio}{among}:")?;
            for average in &self.averages {
                match self.by.as_ref().filter(|_| average.group.is_some()) {
                    Some(by) => writeln!(f, "  {by} = {average}")?,
                    None => writeln!(f, "  {average}")?,
                }
            }
            writeln!(
                f,
                "An average does not rest on the coupling, and one unit's effect may lie far outside its interval."
            )?;
        }
        write!(f, "Assumed: {}.", self.assumption)
    }
}
