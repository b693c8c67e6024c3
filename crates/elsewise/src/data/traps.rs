//! Columns that are read without fault and still spoil the findings: leaks, codes for a blank, and codes taken as quantities.

use std::collections::{BTreeMap, HashSet};

use super::{Coding, Encoding, Variable, cells, unit_keys};
use crate::error::Result;
use crate::notes::{Note, NoteKind};
use crate::numeric::summary::{correlation, mean, ranks, sorted};
use crate::settings::Roles;
use crate::table::Table;

const MOST_ROWS: usize = 20_000;
/// Of one kind, so that a survey full of codes does not bury the findings.
const MOST_NAMED: usize = 5;
const FEWEST_ON_A_SIDE: usize = 20;
/// A split that explains this share of the outcome's variance gives it away.
const TELLING_SHARE: f64 = 0.8;
/// In nats: how unlikely it must be that one side of a split has a single outcome.
const BEYOND_CHANCE: f64 = 20.0;
/// A network can give each of fewer numbers a value of its own.
const FEWEST_CODES: usize = 15;
/// In standard errors, and as a share of the variance.
const CLEARLY_ROUGH: f64 = 6.0;
const MATTERS: f64 = 0.1;

/// `outcomes` belong to `rows`, in order.
pub(crate) fn traps(
    table: &Table,
    roles: &Roles,
    encoding: &Encoding,
    rows: &[usize],
    outcomes: &[f64],
) -> Result<Vec<Note>> {
    let taken = Vec::from_iter((0..rows.len()).step_by(rows.len().div_ceil(MOST_ROWS)));
    let outcomes = Vec::from_iter(taken.iter().map(|&at| outcomes[at]));
    let rows = Vec::from_iter(taken.iter().map(|&at| rows[at]));
    let read = |variable: &Variable| {
        variable.read(table).map(|all| Vec::from_iter(rows.iter().map(|&row| all[row])))
    };
    // Rows of one unit agree with each other whatever a column means.
    let groups = roles
        .cluster
        .as_ref()
        .or(roles.within.first())
        .or(roles.id.as_ref())
        .map(|name| table.column(name))
        .transpose()?;
    let (keys, mut known) = (unit_keys(groups, &rows), HashSet::new());
    let is_first = |&at: &usize| keys.get(at).copied().flatten().is_none_or(|key| known.insert(key));
    let firsts = Vec::from_iter((0..rows.len()).filter(is_first));

    // A few wild outcomes would make any column look rough.
    let ranked = ranks(&outcomes);

    let (mut leaks, mut blanks, mut codes) = (Vec::new(), Vec::new(), Vec::new());
    blanks.extend(code_for_a_blank(&outcomes).map(|code| format!("{code} in '{}'", roles.outcome)));
    let evidence = encoding.own_evidence().iter().map(|variable| (variable, true));
    for (variable, is_evidence) in
        encoding.actions.iter().map(|action| (&action.variable, false)).chain(evidence)
    {
        let (name, values) = (&variable.name, read(variable)?);
        if is_evidence {
            let is_blank = blank_cells(table, variable, &rows, &values)?;
            leaks.extend(leak(&values, &is_blank, &outcomes).map(|how| format!("'{name}' {how}")));
        }
        if matches!(variable.coding, Coding::Numbers(_)) {
            blanks.extend(code_for_a_blank(&values).map(|code| format!("{code} in '{name}'")));
            codes.extend(is_a_code(&values, &ranked, &firsts).then(|| format!("'{name}'")));
        }
    }
    let told = [
        (
            leaks,
            "evidence gives the outcome away: ",
            ". If it was recorded after the action, it hides the effect: pass it to `ignore`",
        ),
        (
            blanks,
            "a code for a missing value seems to be taken as a number: ",
            ". If it is one, pass it to `blank`",
        ),
        (
            codes,
            "whole numbers are taken as quantities, but neighbouring ones differ as much as any, like codes: ",
            ". If they are names, pass the column to `text`",
        ),
    ];
    let note = |(found, before, after): (Vec<String>, &str, &str)| {
        let more = found
            .len()
            .checked_sub(MOST_NAMED + 1)
            .map_or(String::new(), |more| format!(" and {} more", more + 1));
        let named = found[..found.len().min(MOST_NAMED)].join(", ");
        (!found.is_empty()).then(|| Note::new(NoteKind::Role, format!("{before}{named}{more}{after}")))
    };
    Ok(told.into_iter().filter_map(note).collect())
}

fn blank_cells(table: &Table, variable: &Variable, rows: &[usize], values: &[f64]) -> Result<Vec<bool>> {
    Ok(match variable.coding {
        Coding::Numbers(_) => values.iter().map(|value| value.is_nan()).collect(),
        Coding::Categories(_) => {
            let labels = cells::labels(table, &variable.name)?;
            rows.iter().map(|&row| labels.get(row).is_none()).collect()
        }
    })
}

/// The outcomes on each side.
fn split(sides: &[bool], outcomes: &[f64]) -> [Vec<f64>; 2] {
    [false, true]
        .map(|side| outcomes.iter().zip(sides).filter(|pair| *pair.1 == side).map(|pair| *pair.0).collect())
}

/// Whether a part of the outcomes is all one value, beyond chance.
fn is_pure(part: &[f64], outcomes: &[f64]) -> bool {
    let share =
        || outcomes.iter().filter(|&&outcome| outcome == part[0]).count() as f64 / outcomes.len() as f64;
    part.len() >= FEWEST_ON_A_SIDE
        && part.iter().all(|&outcome| outcome == part[0])
        && -(part.len() as f64) * share().ln() > BEYOND_CHANCE
}

/// Whether one side of a split has a single outcome, or the sides all but tell it.
fn tells(sides: &[bool], outcomes: &[f64]) -> bool {
    let parts = split(sides, outcomes);
    let share = || correlation(&Vec::from_iter(sides.iter().map(|&side| f64::from(side))), outcomes).powi(2);
    parts.iter().any(|part| is_pure(part, outcomes))
        || parts.iter().all(|part| part.len() >= FEWEST_ON_A_SIDE) && share() > TELLING_SHARE
}

fn leak(values: &[f64], is_blank: &[bool], outcomes: &[f64]) -> Option<&'static str> {
    if tells(is_blank, outcomes) {
        return Some("by where it is blank");
    }
    let above = |cut: f64| Vec::from_iter(values.iter().map(|&value| value > cut));
    // A flag or an amount that stays at its least until the outcome happens.
    let sides = above(values.iter().copied().fold(f64::INFINITY, f64::min));
    let follows = split(&sides, outcomes).iter().any(|part| is_pure(part, outcomes));
    // A number that a 0/1 outcome was cut from.
    let greatest = |outcome: f64| {
        let own = values.iter().zip(outcomes).filter(|pair| *pair.1 == outcome);
        own.fold(f64::NEG_INFINITY, |greatest, pair| greatest.max(*pair.0))
    };
    let separates =
        split(&above(greatest(0.0).min(greatest(1.0))), outcomes).iter().all(|part| is_pure(part, outcomes));
    (follows || separates).then_some("by its value")
}

/// Such as −999, 9998 or 88.
fn looks_like_a_code(value: f64) -> bool {
    if value.fract() != 0.0 || !(9.0..1e10).contains(&value.abs()) {
        return false;
    }
    let digits = value.abs().to_string().into_bytes();
    let (last, rest) = digits.split_last().unwrap_or((&0, &[]));
    let is_repeated = matches!(last, b'7'..=b'9') && rest.iter().all(|digit| digit == last);
    (is_repeated || matches!(last, b'7' | b'8') && rest.iter().all(|&digit| digit == b'9'))
        && (value < 0.0 || digits.len() > 1)
}

/// One that is repeated, and lies far outside all the other values.
fn code_for_a_blank(values: &[f64]) -> Option<f64> {
    let (codes, others): (Vec<f64>, Vec<f64>) =
        values.iter().filter(|value| !value.is_nan()).partition(|&&value| looks_like_a_code(value));
    let (&low, &high) =
        (others.iter().min_by(|a, b| a.total_cmp(b))?, others.iter().max_by(|a, b| a.total_cmp(b))?);
    let is_far =
        |code: f64| code < 0.0 && low >= 0.0 || high > low && (code - high).max(low - code) > high - low;
    let far = sorted(codes.into_iter().filter(|&code| is_far(code)).collect());
    let commonest = far.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
    (commonest.len() > 1 || commonest[0].abs() >= 999.0).then_some(commonest[0])
}

/// Whether the outcome's mean jumps between neighbouring whole numbers as it does between any two.
fn is_a_code(values: &[f64], outcomes: &[f64], taken: &[usize]) -> bool {
    if !values.iter().all(|value| value.is_nan() || value.fract() == 0.0) {
        return false;
    }
    let mut levels = BTreeMap::<i64, Vec<f64>>::new();
    for &at in taken.iter().filter(|&&at| !values[at].is_nan()) {
        levels.entry(values[at] as i64).or_default().push(outcomes[at]);
    }
    let (count, rows) = (levels.len() as f64, levels.values().map(Vec::len).sum::<usize>() as f64);
    if levels.len() < FEWEST_CODES || rows < 2.0 * count {
        return false;
    }
    let means = Vec::from_iter(levels.values().map(|own| (mean(own), own.len() as f64)));
    let squares = |own: &Vec<f64>, centre: f64| own.iter().map(|value| (value - centre).powi(2)).sum::<f64>();
    let overall = means.iter().map(|(mean, size)| mean * size).sum::<f64>() / rows;
    let total = levels.values().map(|own| squares(own, overall)).sum::<f64>() / (rows - 1.0);
    let noise =
        levels.values().zip(&means).map(|(own, level)| squares(own, level.0)).sum::<f64>() / (rows - count);
    // Each jump's square is the noise, plus twice the roughness times its weight.
    let jumps = means
        .windows(2)
        .map(|pair| (1.0 / (1.0 / pair[0].1 + 1.0 / pair[1].1), (pair[1].0 - pair[0].0).powi(2)));
    let (weights, sum) =
        jumps.fold((0.0, 0.0), |(weights, sum), (weight, square)| (weights + weight, sum + weight * square));
    let excess = sum - (count - 1.0) * noise;
    let roughness = excess / (2.0 * weights);
    excess > CLEARLY_ROUGH * noise * (3.0 * count).sqrt()
        && roughness > f64::max(0.5 * (total - noise), MATTERS * total)
}
