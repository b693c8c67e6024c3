//! A study's finding in one sentence.

use elsewise::{AverageEffect, EffectMeasure, Study, Verdict};

use super::{digits_for, nothing};
use crate::labels::Labels;
use crate::words::capitalised;

/// More clear effects are only counted.
const MOST_NAMED: usize = 3;

/// Such as `changing law from 0 to 1` or `one unit more of price`.
fn change(average: &AverageEffect, labels: Labels) -> String {
    let term = average.term();
    let of_treatments = || {
        let (column, treatments) = term.rsplit_once(": ")?;
        let (to, from) = treatments.split_once(" vs ")?;
        Some(labels.change(column, from, to))
    };
    let of_a_dose = term.strip_suffix(": one unit more").map(|column| format!("one unit more of {column}"));
    of_a_dose.or_else(of_treatments).unwrap_or(term)
}

fn of_one_effect(study: &Study, labels: Labels) -> String {
    let headline = &study.averages[0];
    let change = change(headline, labels);
    let quantity = match headline.measure {
        EffectMeasure::OddsRatio => {
            format!("the odds of {}", study.quantity.trim_start_matches("the chance of "))
        }
        _ => study.quantity.clone(),
    };
    let Some((low, high)) = headline.interval else {
        return format!("This table cannot tell the effect of {change} on {quantity}.");
    };
    let digits = digits_for(headline);
    let (verb, sign) = match headline.estimate < 0.0 {
        _ if headline.ratio => ("multiplies", 1.0),
        true => ("lowers", -1.0),
        false => ("raises", 1.0),
    };
    let (claim, ends) = if (low..=high).contains(&nothing(headline)) {
        (format!("{change} has no clear effect on {quantity}"), (low, high))
    } else {
        let size = digits.show(sign * headline.estimate).replace("points", "percentage points");
        (
            format!("{change} {verb} {quantity} by {size}"),
            if sign < 0.0 { (-high, -low) } else { (low, high) },
        )
    };
    let reservation = headline.reservation().map_or(String::new(), |words| format!(", {words}"));
    capitalised(&format!("{claim} ({} {}){reservation}.", study.interval_name(), digits.range(ends)))
}

/// The first effect of many would be a pick among them, so this says which stand once all are allowed for.
fn of_a_scorecard(study: &Study, overall: &[&AverageEffect], labels: Labels) -> String {
    let count = overall.len();
    let withheld = overall.iter().filter(|one| one.withheld.is_some()).count();
    if withheld == count {
        return format!("This table cannot tell any of the {count} effects.");
    }
    let mut clear =
        Vec::from_iter(overall.iter().filter(|one| one.p_adjusted.is_some_and(|p| p < 1.0 - one.level)));
    clear.sort_by_key(|one| one.verdict != Some(Verdict::Worse));
    let claim = |one: &&&AverageEffect| {
        let term = one.term();
        // A name such as `gold` speaks for itself, and a number or `yes` does not.
        let is_a_name =
            |to: &&str| to.parse::<f64>().is_err() && !["true", "yes"].contains(&&*to.to_lowercase());
        let named = term
            .rsplit_once(": ")
            .and_then(|(_, arms)| arms.split_once(" vs "))
            .map(|(to, _)| to)
            .filter(is_a_name);
        let arm = named.map_or(change(one, labels), String::from);
        let quantity = if one.outcome == study.outcome { &study.quantity } else { &one.outcome };
        let verdict = one.verdict.map_or(String::new(), |verdict| format!(" ({verdict})"));
        format!("{arm} {} {quantity}{verdict}", if one.estimate > nothing(one) { "raises" } else { "lowers" },)
    };
    let named = Vec::from_iter(clear.iter().take(MOST_NAMED).map(claim)).join("; ");
    let found = match clear.len() {
        0 => format!("None of the {count} effects is clear, once all are allowed for."),
        few @ 1..=MOST_NAMED => {
            format!("{few} of {count} effects {} clear: {named}.", if few == 1 { "is" } else { "are" })
        }
        many => format!("{many} of {count} effects are clear, such as: {named}."),
    };
    let sequels = [
        (withheld > 0).then(|| format!(" The table cannot tell {withheld}.")),
        overall.iter().find_map(|one| one.reservation()).map(|words| format!(" Figures are given {words}.")),
    ];
    found + &String::from_iter(sequels.into_iter().flatten())
}

pub(super) fn finding(study: &Study, labels: Labels) -> String {
    let overall = Vec::from_iter(study.averages.iter().filter(|average| average.group.is_none()));
    let is_a_scorecard = overall.len() > 1 && (study.details.is_none() || study.outcomes().len() > 1);
    let found =
        if is_a_scorecard { of_a_scorecard(study, &overall, labels) } else { of_one_effect(study, labels) };
    study.doubt_of_the_split().map_or(found.clone(), |doubt| format!("{doubt} {found}"))
}
