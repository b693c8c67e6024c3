//! A study for each outcome and each grouping, joined into one family.

use crate::data::Ranges;
use crate::error::Result;
use crate::quasi::{self, Call, Conclusion};
use crate::settings::{Estimator, Roles};
use crate::study::{Estimation, Study};
use crate::table::find_name;

/// The roles of one outcome. Least squares in a survey adjusts for what it is given, and not for the strata.
fn roles_of(call: Call, column: &str) -> Roles {
    let mut roles = call.roles.of_outcome(column);
    let is_of_a_survey = call.estimation.estimator == Estimator::Ols && !roles.has_known_propensities();
    let strata = roles
        .strata
        .clone()
        .filter(|name| is_of_a_survey && roles.evidence.is_none() && !roles.ignore.contains(name));
    roles.ignore.extend(strata);
    roles
}

/// Of one outcome, in the groups of at most one column.
fn of_one(call: Call, column: &str, by: Option<&String>) -> Result<Conclusion> {
    let confidence = call.estimation.confidence_at(call.table.rows() as f64);
    let estimation =
        &Estimation { by: by.into_iter().cloned().collect(), confidence, ..call.estimation.clone() };
    let mut found = quasi::conclude(Call { roles: &roles_of(call, column), estimation, ..call })?;
    let names = call.table.names();
    let name = by
        .map(|by| find_name(names, Ranges::parse(by, |name| call.table.column(name).is_ok()).0))
        .transpose()?;
    for average in found.study.averages.iter_mut().filter(|average| average.group.is_some()) {
        average.by = name.map(|at| names[at].clone());
    }
    Ok(found)
}

impl Study {
    /// Puts the groups of another study of the same effects after its own.
    fn add_groups(&mut self, other: Self) {
        self.add_notes(&other);
        for group in other.averages.into_iter().filter(|average| average.group.is_some()) {
            let last =
                self.averages.iter().rposition(|known| (&known.from, &known.to) == (&group.from, &group.to));
            self.averages.insert(last.map_or(self.averages.len(), |last| last + 1), group);
        }
    }

    fn add_notes(&mut self, other: &Self) {
        for note in other.warnings.iter() {
            if self.warnings.iter().all(|told| told != note) {
                let is_of_the_first = other.outcome == self.outcome;
                self.warnings.add(if is_of_the_first { note.clone() } else { note.about(&other.outcome) });
            }
        }
    }
}

/// The details, the checks and the single units are those of the first outcome.
pub(super) fn conclude(call: Call) -> Result<Conclusion> {
    let by = &call.estimation.by;
    let of_outcome = |column: &String| -> Result<Conclusion> {
        let mut found = of_one(call, column, by.first())?;
        for by in by.iter().skip(1) {
            found.study.add_groups(of_one(call, column, Some(by))?.study);
        }
        Ok(found)
    };
    let columns = call.roles.outcome_columns();
    let mut found = of_outcome(&columns[0])?;
    for column in &columns[1..] {
        let other = of_outcome(column)?.study;
        found.study.add_notes(&other);
        found.study.averages.extend(other.averages);
    }
    if columns.len() > 1 {
        found.study.estimand += &format!(" The same holds for {}.", columns[1..].join(", "));
    }
    found.study =
        found.study.conclude(&[], call.estimation, &call.roles.metrics(), call.table.rows() as f64)?;
    Ok(found)
}
