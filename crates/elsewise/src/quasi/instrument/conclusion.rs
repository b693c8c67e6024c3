//! An instrument's study.

use std::borrow::Cow;

use super::compliers::traits;
use super::offer::{self, Offered, as_an_action};
use super::partialled::Partialled;
use super::stages::Stages;
use crate::average::{AverageEffect, Method};
use crate::data::settle_roles;
use crate::diagnostic::{CheckName, Checks};
use crate::error::{Result, refuse};
use crate::inference::Ratio;
use crate::notes::{NoteKind, Notes};
use crate::quasi::call::Call;
use crate::quasi::records::{Records, count_of, groups_of, is_constant_in};
use crate::quasi::scored::Conclusion;
use crate::quasi::wording::{Contrast, Found, beside, strength};
use crate::settings::{Among, Estimator, Roles};
use crate::study::{Compliers, Details, InstrumentDetails, Quantity};
use crate::table::listing;

const DESIGN: &str = "an instrument";

/// Whether it is one column of two values. Refuses one that is constant, or that is the action again.
fn is_an_offer(records: &Records) -> Result<bool> {
    let actions = groups_of(records.actions.iter().map(|value| (value + 0.0).to_bits()));
    let mut counts = Vec::new();
    for name in &records.roles.instruments {
        let values = records.values(name)?;
        let levels = groups_of(values.iter().map(|value| (value + 0.0).to_bits()));
        if count_of(&levels) < 2 {
            refuse!(
                "the `instrument` '{name}' is the same in every row, so it moves nothing: name one that varies"
            );
        }
        let repeats = 2 * count_of(&levels) <= records.len();
        if values == records.actions
            || (repeats && is_constant_in(&levels, &records.actions) && is_constant_in(&actions, &values))
        {
            refuse!(
                "the `instrument` '{name}' is the action '{}' itself. If that was given at random and all complied, leave the \
                 instrument out, ignore its column, and declare `randomised`",
                records.action.name()
            );
        }
        counts.push(count_of(&levels));
    }
    Ok(counts == [2])
}

/// Amends the records' roles as the audit of the instrument's own study does, and finds both stages.
fn stages<'t>(records: &mut Records<'t>, contrast: Contrast, notes: &mut Notes) -> Result<Stages<'t>> {
    let call = records.call;
    let is_an_offer = is_an_offer(records)?;
    let amounts = records.action.variable.read(call.table)?;
    let instruments: Vec<_> =
        records.roles.instruments.iter().map(|name| call.table.column(name)).collect::<Result<_>>()?;
    let is_known =
        |&row: &usize| !amounts[row].is_nan() && instruments.iter().all(|column| !column.is_blank(row));
    let rows = Vec::from_iter((0..call.table.rows()).filter(is_known));
    let table = if rows.len() < call.table.rows() {
        Cow::Owned(call.table.take(&rows))
    } else {
        Cow::Borrowed(call.table)
    };
    let asked = Roles { evidence: call.roles.evidence.clone(), ..as_an_action(&records.roles) };
    let roles = settle_roles(&asked, &table, notes)?;
    records.roles = Roles {
        evidence: roles.evidence.clone(),
        cluster: roles.cluster.clone(),
        within: roles.within.clone(),
        ..records.roles.clone()
    };

    if is_an_offer && roles.within.is_empty() {
        let is_copied = |name: &&String| {
            let (Ok(values), Ok(offer)) = (records.values(name), records.values(&roles.actions[0])) else {
                return false;
            };
            let levels = groups_of(values.iter().map(|value| value.to_bits()));
            count_of(&levels) == 2 && is_constant_in(&levels, &offer)
        };
        if let Some(name) = records.evidence().iter().find(is_copied) {
            refuse!(
                "the evidence '{name}' absorbs the `instrument` '{}', which it repeats: pass it to `ignore`",
                roles.actions[0]
            );
        }
        call.refuse_all_but(DESIGN, &["propensity", "observed", "horizon", "cluster", "among=overlap"])?;
        // Its own study tells again of the rows that are left out.
        let mut told_again = Notes::default();
        let stages = offer::stages(
            records,
            Offered { table: &table, rows: &rows, roles: &roles },
            contrast,
            &mut told_again,
        )?;
        notes.extend(told_again.iter().filter(|note| note.kind != NoteKind::RowsLeftOut).cloned());
        return Ok(stages);
    }
    call.refuse_all_but("an instrument of more than two values, or one with fixed effects,", &["within"])?;
    Partialled::new(records, contrast, true)?.stages()
}

pub(in crate::quasi) fn study(call: Call) -> Result<Conclusion> {
    call.refuse_all_but(
        DESIGN,
        &["within", "propensity", "observed", "horizon", "cluster", "among=overlap"],
    )?;
    call.check_estimator(DESIGN, &[Estimator::TwoStage])?;
    let mut notes = Notes::default();
    let mut records = Records::read(call, &mut notes)?;
    let contrast = Contrast::only(&records, DESIGN)?;
    let wants_two_stages = call.estimation.estimator == Estimator::TwoStage;
    let has_two_stages = call.refuse_all_but("`estimator=2sls`", &["within"]);
    if wants_two_stages {
        has_two_stages.clone()?;
    }
    let stages = stages(&mut records, contrast, &mut notes)?;
    let instruments = listing(&records.roles.instruments);
    let cause = format!("the instrument {instruments}");
    let with_strength = |ratio: &Ratio| {
        let mut checks = stages.checks.clone();
        checks.add(strength(ratio, &cause, &records));
        checks
    };
    let checks = with_strength(&stages.ratio);
    let average = |found: Found, estimator: Estimator, checks: &Checks, units: usize| {
        let unjudged = contrast.unjudged(&records, estimator, Method::InstrumentalVariables);
        found.judged(
            AverageEffect {
                units,
                horizon: stages.horizon,
                among: call.estimation.averaging.among,
                ..unjudged
            },
            checks,
            &records,
        )
    };
    let two_stages = |records: &Records| Ok(Partialled::new(records, contrast, false)?.two_stage());
    let own =
        average(Found::of_a_ratio(&stages.ratio, call.confidence()), Estimator::Dml, &checks, records.len());
    let familiar = has_two_stages
        .and_then(|()| two_stages(&records))
        .map(|found| average(found, Estimator::TwoStage, &checks, records.len()));
    let is_given = own.withheld.is_none();
    let (headline, other) = if wants_two_stages { (familiar?, Some(own)) } else { (own, familiar.ok()) };

    let mut averages = vec![headline];
    let groups = stages.records.groups()?;
    for (name, members) in groups.iter().flat_map(|(_, groups)| groups) {
        let ratio = stages.scored.ratio(|unit| members.binary_search(&unit).is_ok());
        let checks = with_strength(&ratio);
        let found = match wants_two_stages {
            true => two_stages(&stages.records.take(members)).unwrap_or(Found::NOTHING),
            false => Found::of_a_ratio(&ratio, call.confidence()),
        };
        averages.push(AverageEffect {
            group: Some(name.clone()),
            ..average(found, averages[0].estimator, &checks, members.len())
        });
    }

    let mut study =
        contrast.study(&records, "instrument", &whom(&records, contrast), assumptions(&records), notes);
    study.add(averages, other.map(beside).into_iter().collect());
    study.details = Some(Details::Instrument(details(&stages, is_given)?));
    Ok(Conclusion { study, paths: None, scored: Some(stages.scored) })
}

fn whom(Records { roles, action, call, .. }: &Records, contrast: Contrast) -> String {
    let (action, instruments) = (action.name(), roles.instruments.join(" and "));
    let overlap = if call.estimation.averaging.among == Among::Overlap {
        ", each by how open its instrument was"
    } else {
        ""
    };
    match contrast {
        Contrast::Dose => format!(
            "of one unit more of {action}, among the units whose {action} follows {instruments}{overlap}"
        ),
        Contrast::Treatments { .. } => {
            format!("among the compliers: the units whose {action} follows {instruments}{overlap}")
        }
    }
}

fn assumptions(Records { roles, action, .. }: &Records) -> Vec<String> {
    let (action, instruments) = (action.name(), roles.instruments.join(" and "));
    let inside = if roles.within.is_empty() {
        String::new()
    } else {
        format!(" and inside each level of {}", roles.within.join(" and "))
    };
    vec![
        format!("Given the evidence{inside}, the instrument ({instruments}) is as good as random."),
        format!("It reaches {} through {action} alone.", roles.outcome),
        format!("It moves no unit's {action} the other way."),
    ]
}

fn details(stages: &Stages, is_given: bool) -> Result<InstrumentDetails> {
    let confidence = stages.records.call.confidence();
    // The instrument's own effects need it to be as good as random, and nothing more.
    let is_its_own =
        |check: &CheckName| *check < CheckName::WeakInstrument && !confidence.despite.contains(check);
    let is_random = !stages.checks.objections().any(|check| is_its_own(&check));
    let compliers = if is_given {
        Compliers { traits: traits(stages)?, ..stages.compliers.clone() }
    } else {
        Compliers::default()
    };
    Ok(InstrumentDetails {
        first_stage: Quantity::of(is_random.then(|| stages.ratio.denominator(confidence))),
        intention_to_treat: Quantity::of(is_random.then(|| stages.ratio.numerator(confidence))),
        compliers,
        bins: if is_random { stages.bins.clone() } else { Vec::new() },
    })
}
