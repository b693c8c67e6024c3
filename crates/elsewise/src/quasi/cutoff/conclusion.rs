//! A cutoff's study.

use super::jump::Discontinuity;
use super::local_linear;
use super::placed::Placed;
use super::screen::screened;
use crate::average::{AverageEffect, Method};
use crate::data::cells::parse_number;
use crate::diagnostic::Checks;
use crate::error::{Error, Result, refuse};
use crate::notes::Notes;
use crate::quasi::call::Call;
use crate::quasi::records::{Records, count_of, picked};
use crate::quasi::scored::Conclusion;
use crate::quasi::wording::{Contrast, Found, beside, strength};
use crate::settings::Estimator;
use crate::study::{Details, Study};

const DESIGN: &str = "a cutoff";
/// The usual estimator is left out of a larger table unless it is asked for.
const MOST_UNASKED_ROWS: usize = 200_000;

fn cutoff(Records { call, roles, .. }: &Records) -> Result<(String, f64)> {
    let (Some(name), Some(text)) = (&roles.running, &roles.cutoff) else {
        refuse!("a cutoff needs both the `running` variable and its `cutoff`");
    };
    let as_written = || call.table.spellings.get(name)?.notation.parse(text);
    match parse_number(text).or_else(as_written).filter(|cutoff| cutoff.is_finite()) {
        Some(cutoff) => Ok((name.clone(), cutoff)),
        None => refuse!(
            "the `cutoff` '{text}' is no value of '{name}': give a number, or for dates one such as 2024-09-01"
        ),
    }
}

impl Placed<'_> {
    fn local_linear(&self) -> Option<Found> {
        let records = &self.records;
        let sides = self.places.sides(&records.weights, &self.clusters, false);
        let is_clustered = count_of(&self.clusters) < records.len();
        local_linear::estimate(
            &sides,
            [&records.outcomes, &self.amounts],
            is_clustered,
            records.call.confidence(),
        )
    }

    /// Its effect by the spline, and by the usual estimator if that is wanted or quick. The headline comes first.
    fn averages(
        &self,
        found: &Discontinuity,
        contrast: Contrast,
        checks: &Checks,
    ) -> Result<Vec<AverageEffect>> {
        let records = &self.records;
        let ratio = found.ratio();
        let mut checks = checks.clone();
        checks.extend(self.is_fuzzy().then(|| strength(&ratio, "the cutoff", records)));
        let average = |found: Found, estimator: Estimator| {
            found.judged(
                contrast.unjudged(records, estimator, Method::RegressionDiscontinuity),
                &checks,
                records,
            )
        };
        let own = average(Found::of_a_ratio(&ratio, records.call.confidence()), Estimator::Spline);
        if records.call.estimation.estimator != Estimator::LocalLinear {
            let usual = (records.len() <= MOST_UNASKED_ROWS).then(|| self.local_linear()).flatten();
            return Ok([own]
                .into_iter()
                .chain(usual.map(|usual| average(usual, Estimator::LocalLinear)))
                .collect());
        }
        let Some(usual) = self.local_linear() else {
            refuse!(
                "`estimator=local-linear` finds too few values of the running variable near the cutoff: leave it out"
            );
        };
        Ok(vec![average(usual, Estimator::LocalLinear), own])
    }
}

pub(in crate::quasi) fn study(call: Call) -> Result<Conclusion> {
    call.refuse_all_but(DESIGN, &[])?;
    call.check_estimator(DESIGN, &[Estimator::Spline, Estimator::LocalLinear])?;
    let mut notes = Notes::default();
    let records = Records::read(call, &mut notes)?;
    let (running, cutoff) = cutoff(&records)?;
    let contrast = Contrast::only(&records, DESIGN)?;
    let (placed, checks) = screened(records, contrast, (&running, cutoff), &mut notes)?;
    let records = &placed.records;

    let plain = placed.discontinuity(&records.outcomes)?;
    let (outcomes, found) = if records.evidence().is_empty() {
        (records.outcomes.clone(), plain)
    } else {
        let outcomes = placed.adjusted(&plain)?;
        let found = placed.discontinuity(&outcomes)?;
        (outcomes, found)
    };
    let mut averages = placed.averages(&found, contrast, &checks)?;
    let others = averages.split_off(1).into_iter().map(beside).collect();
    let is_given = averages[0].withheld.is_none();
    let groups = records.groups()?;
    for (name, members) in groups.iter().flat_map(|(_, groups)| groups) {
        let of_group = |own: Placed| {
            Ok(own
                .averages(&own.discontinuity(&picked(&outcomes, members))?, contrast, &checks)?
                .swap_remove(0))
        };
        let own = placed.take(members).and_then(of_group).unwrap_or_else(|_: Error| {
            let unjudged = contrast.unjudged(records, averages[0].estimator, Method::RegressionDiscontinuity);
            Found::NOTHING.judged(AverageEffect { units: members.len(), ..unjudged }, &checks, records)
        });
        averages.push(AverageEffect { group: Some(name.clone()), ..own });
    }

    let mut study = unfilled(&placed, contrast, &running, notes);
    study.add(averages, others);
    study.details = Some(Details::Cutoff(placed.details(&found, (running, cutoff), is_given)));
    Ok(Conclusion::of(study))
}

/// The study with its estimand and its assumptions.
fn unfilled(placed: &Placed, contrast: Contrast, running: &str, notes: Notes) -> Study {
    let records = &placed.records;
    let (fuzzy, action) = (placed.is_fuzzy(), records.action.name());
    let text = records.roles.cutoff.as_deref().unwrap_or_default();
    let more =
        if contrast == Contrast::Dose { format!("of one unit more of {action}, ") } else { String::new() };
    let following =
        if fuzzy { format!(" whose {action} follows the side that they are on") } else { String::new() };
    let mut assumed = vec![format!(
        "Nothing but {action} jumps where {running} crosses {text}, and no unit chose its side."
    )];
    assumed.extend(fuzzy.then(|| format!("The cutoff moves no unit's {action} the other way.")));
    assumed.push(
        "Near the cutoff, the mean outcome bends no more sharply than the rest of its curve allows.".into(),
    );
    contrast.study(
        records,
        "cutoff",
        &format!("{more}among the units at {running} = {text}{following}"),
        assumed,
        notes,
    )
}
