//! A panel's study, from its table to its conclusion.

use super::evidence;
use super::familiar;
use super::fitted::Fitted;
use super::layout::Panel;
use super::periods::Periods;
use crate::average::AverageEffect;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::quasi::call::Call;
use crate::quasi::records::Records;
use crate::quasi::regressed;
use crate::quasi::scored::Conclusion;
use crate::quasi::wording::Contrast;
use crate::settings::{Estimator, Roles};
use crate::study::Details;

const OWN: [Estimator; 2] = [Estimator::GlsImputation, Estimator::GaussianPaths];
/// A dose is taken to switch on if at least this share of the rows have none.
const OFTEN_NONE: f64 = 0.1;

pub(in crate::quasi) fn study(call: Call) -> Result<Conclusion> {
    let of_the_panel =
        |name: &String| [&call.roles.id, &call.roles.time].iter().any(|role| role.as_ref() == Some(name));
    let within = if call.roles.within.iter().all(of_the_panel) { "within" } else { "" };
    let mut notes = Notes::default();
    let mut records = Records::read(call, &mut notes)?;
    let Some(contrasts) = contrasts(&records)? else { return by_fixed_effects(call, &records.roles) };
    call.refuse_all_but("a panel", &["ratio", "among=treated", within])?;
    call.check_estimator("a panel", &[&OWN[..], &familiar::ALL].concat())?;
    if contrasts[0] == Contrast::Dose && call.estimation.averaging.ratio {
        refuse!("a dose in a panel has no `ratio`: leave it out");
    }
    records.roles.within.clear();

    let control = if let Contrast::Treatments { control, .. } = contrasts[0] { control } else { 0.0 };
    if contrasts[0] != Contrast::Dose {
        refuse_a_late_control(&records, control)?;
    }
    let mut panel = Panel::read(&records, control)?;
    if evidence::audit(&mut records, &panel, &mut notes)? {
        panel = Panel::read(&records, control)?;
    }
    records.audit(&mut notes)?;
    let groups = records.groups()?;
    let members = groups.as_ref().map_or(&[][..], |(_, groups)| groups);
    let fitted = Fitted::new(&records, panel, &contrasts, members, &mut notes)?;

    let whom = match contrasts[0] {
        Contrast::Dose => "of one unit of the dose, over the treated units' treated periods",
        Contrast::Treatments { .. } => "over the treated units' treated periods",
    };
    let mut study = contrasts[0].study(&records, "panel", whom, fitted.assumptions(), notes);
    let is_given = fitted.average(contrasts[0], None, Estimator::default())?.withheld.is_none();
    let overall = |&contrast: &Contrast| fitted.average(contrast, None, call.estimation.estimator);
    let (overall, details) =
        call.runtime.join(|| call.runtime.map(&contrasts, overall), || fitted.details(is_given));
    for (&contrast, average) in contrasts.iter().zip(overall?) {
        let mut averages = vec![average];
        let others = if study.averages.is_empty() { fitted.others(contrast) } else { Vec::new() };
        for (number, (name, members)) in members.iter().enumerate() {
            let own = fitted.in_group(contrast, number, members)?;
            averages.extend(own.map(|own| AverageEffect { group: Some(name.clone()), ..own }));
        }
        study.add(averages, others);
    }
    let text =
        format!("the event study, the cohorts and any donors are those of {}", study.averages[0].term());
    study.warnings.extend((contrasts.len() > 1).then(|| Note::new(NoteKind::Explanation, text)));
    study.details = Some(Details::Panel(details?));
    if !call.with_units {
        return Ok(Conclusion::of(study));
    }
    Ok(Conclusion { paths: Some(fitted.unit_paths(is_given)), scored: Some(fitted.scored()?), study })
}

/// None for a dose that no rows, or hardly any, are without.
fn contrasts(records: &Records) -> Result<Option<Vec<Contrast>>> {
    let Records { call, action, actions, .. } = records;
    let estimation = call.estimation;
    let is_named = estimation.control.is_some() || !estimation.ends.from.is_empty();
    if action.discrete
        && (action.range().is_none()
            || action.classes.len() == 2
            || action.classes.contains(&0.0)
            || is_named)
    {
        let first = || control_at_the_start(records);
        let unnamed = (!is_named && action.obvious_control().is_none()).then(first).transpose()?.flatten();
        return unnamed
            .map_or_else(
                || Contrast::of_treatments(records),
                |control| Ok(Contrast::against(action, control)),
            )
            .map(Some);
    }
    let untreated = actions.iter().filter(|&&dose| dose == 0.0).count() as f64;
    let switches_on =
        untreated >= OFTEN_NONE * actions.len() as f64 && actions.iter().all(|&dose| dose >= 0.0);
    Ok((switches_on && !is_named).then(|| vec![Contrast::Dose]))
}

/// With a treatment for the control, the units that have yet to start would pass for the treated.
fn refuse_a_late_control(records: &Records, control: f64) -> Result<()> {
    let action = &records.action;
    if action.obvious_control() == Some(control) {
        return Ok(());
    }
    match control_at_the_start(records)? {
        Some(first) if first != control => refuse!(
            "a panel compares each treatment with what its units started from, which is {} = {}: make that the `control`, or the `from`",
            action.name(),
            action.text(first)
        ),
        _ => Ok(()),
    }
}

/// The commonest action of the first period.
fn control_at_the_start(records: &Records) -> Result<Option<f64>> {
    let Some(time) = &records.roles.time else { return Ok(None) };
    let periods = Periods::read(records, time)?.of_records;
    let count = |class: f64| {
        records
            .actions
            .iter()
            .zip(&periods)
            .filter(|&(&action, &period)| period == 0 && action == class)
            .count()
    };
    Ok(records.action.classes.iter().copied().rev().max_by_key(|&class| count(class)))
}

/// `settled` are the roles in the table's spelling.
fn by_fixed_effects(call: Call, settled: &Roles) -> Result<Conclusion> {
    let Some(id) = &settled.id else {
        refuse!("a panel needs its units as well as its `time`: name their column with `id`")
    };
    let mut within = Vec::from_iter([id].into_iter().chain(&settled.time).cloned());
    within.extend(
        settled.within.iter().filter(|name| *name != id && Some(*name) != settled.time.as_ref()).cloned(),
    );
    let roles = Roles { time: None, within, ..call.roles.clone() };
    let mut study = regressed::study(Call { roles: &roles, ..call })?;
    let text = format!(
        "'{}' is a dose that hardly any row is without, so its changes are compared inside each unit and period",
        settled.actions[0]
    );
    study.warnings.add(Note::new(NoteKind::Choice, text));
    Ok(Conclusion::of(study))
}
