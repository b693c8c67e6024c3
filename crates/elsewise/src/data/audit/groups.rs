//! Groups of rows that the table shows: clusters that got their action whole, and units whose level confounds.

use std::collections::{HashMap, HashSet};

use nalgebra::{DMatrix, DVector};

use super::sample::{Sample, Series, is_constant, levels, picked, rows_by_key};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::{mean, standard_deviation};
use crate::settings::Roles;
use crate::table::listing;

/// With fewer, no member could both learn from some clusters and stop on another.
const FEWEST_CLUSTERS: usize = 3;
/// One row in this many may lack its cluster. More are likely a sheet that names each cluster only once.
const FEW_BLANKS: usize = 20;
/// A column of fewer levels is more likely what decides the action than a name for groups.
const FEWEST_LEVELS: usize = 6;
/// So is a column of fewer names, such as bands of income, unless the action is known to be random.
const FEWEST_NAMES: usize = 20;
/// An action counts as constant in levels only if chance would have made this many rows differ from their level.
const FEWEST_EXPECTED_CHANGES: f64 = 8.0;
/// With fewer units whose action changes, a comparison inside them would say little.
const FEWEST_CHANGING_UNITS: usize = 20;
/// A z-score that chance gives in one table of 370.
const CLEARLY_CONFOUNDED: f64 = 3.0;
/// Some of a unit's rows may be lost.
const MOSTLY: f64 = 0.95;
const MOST_CONTROLS: usize = 40;
/// The usual rule of ten cases for each slope.
const CLUSTERS_A_COLUMN: usize = 10;

pub(super) fn refuse_unusable_clusters(sample: &Sample) -> Result<()> {
    let Some(name) = &sample.roles.cluster else { return Ok(()) };
    let keys = sample.keys(Some(name));
    let blank = keys.iter().filter(|key| key.is_none()).count();
    // In a partly nested trial, one arm has groups and the other has none.
    let is_whole = |arm: &Vec<usize>| arm.iter().all(|&row| keys[row].is_none() == keys[arm[0]].is_none());
    let arms = sample.arms();
    let is_by_arm = (1..sample.len() / 2).contains(&arms.len()) && arms.iter().all(is_whole);
    if FEW_BLANKS * blank > keys.len() && !is_by_arm && !sample.roles.trusts(name) {
        refuse!(
            "the cluster '{name}' is blank in {:.0}% of the rows: fill it in on every row. If each of those is a unit on \
             its own, pass the column to `trust`",
            100.0 * blank as f64 / keys.len() as f64
        );
    }
    let count = rows_by_key(&keys).len() + blank;
    if count < FEWEST_CLUSTERS {
        refuse!(
            "a `cluster` needs at least {FEWEST_CLUSTERS} levels, and '{name}' has {count}: leave it out, which makes that \
             column evidence"
        );
    }
    Ok(())
}

/// Clusters by the coarsest evidence column inside whose levels the action never changes.
pub(super) fn declare_clusters(sample: &Sample, settled: &mut Roles, notes: &mut Notes) {
    let Some(action) = sample.actions.first().filter(|_| settled.cluster_column().is_none()) else { return };
    let is_open = |column: &Series| {
        !settled.trusts(column.name) && !settled.ignore.iter().any(|name| name == column.name)
    };
    let candidates = sample.evidence().filter(is_open);
    let found = candidates.filter_map(|column| Some((cluster_count(sample, action, &column)?, column)));
    let Some((count, column)) = found.min_by_key(|(count, column)| (*count, column.is_numeric)) else {
        return;
    };
    let name = column.name;
    settled.cluster = Some(name.into());
    // An amount may still tell of its cluster, and a name cannot once clusters are held out whole.
    if !column.is_numeric || settled.has_known_propensities() && !sample.is_evidence_named {
        settled.evidence.iter_mut().for_each(|evidence| evidence.retain(|other| other != name));
    }
    let text = format!(
        "'{}' never changes inside any of the {count} levels of '{name}', so that is taken as the `cluster`; `trust` keeps \
         it as plain evidence",
        action.name
    );
    notes.add(Note::new(NoteKind::Guess, text));
}

/// How many levels a column has, if they got their action whole.
fn cluster_count(sample: &Sample, action: &Series, column: &Series) -> Option<usize> {
    let groups = levels(&column.values);
    let filled: usize = groups.iter().map(Vec::len).sum();
    let is_whole = groups.iter().all(|rows| is_constant(&action.values, rows));
    if groups.len() < FEWEST_LEVELS || !is_whole || FEW_BLANKS * (sample.len() - filled) > sample.len() {
        return None;
    }
    let ids = sample.keys(sample.roles.id.as_ref());
    let units = |rows: &Vec<usize>| {
        let unit = |&row: &usize| ids.get(row).copied().flatten().ok_or(row);
        HashSet::<_>::from_iter(rows.iter().map(unit)).len()
    };
    let repeats: usize = groups.iter().map(|rows| units(rows) - 1).sum();
    let share = |arm: &Vec<usize>| arm.len() as f64 / sample.len() as f64;
    let chance_of_a_change = 1.0 - sample.arms().iter().map(|arm| share(arm).powi(2)).sum::<f64>();
    let is_beyond_chance = repeats as f64 * chance_of_a_change >= FEWEST_EXPECTED_CHANGES;
    // Copies of a row make every column look like a name for groups.
    let are_copies = groups.iter().all(|rows| is_constant(&sample.outcomes, rows));
    // An action that only rises or only falls along an amount is decided by it.
    let actions = || groups.iter().map(|rows| action.values[rows[0]]);
    let is_decided = column.is_numeric && (actions().is_sorted() || actions().rev().is_sorted());
    let may_decide = !column.is_numeric && groups.len() < FEWEST_NAMES;
    let is_by_rule = (is_decided || may_decide) && !sample.roles.has_known_propensities();
    (is_beyond_chance && !are_copies && !is_by_rule).then_some(groups.len())
}

/// In a trial of few clusters, slopes in what is constant in a cluster add more noise than they take away.
pub(super) fn leave_out_what_clusters_cannot_teach(sample: &Sample, settled: &mut Roles, notes: &mut Notes) {
    if sample.is_evidence_named || !settled.has_known_propensities() || settled.cluster.is_none() {
        return;
    }
    let clusters = rows_by_key(&sample.keys(settled.cluster.as_ref()));
    let is_open = |column: &Series| {
        !settled.trusts(column.name) && settled.evidence.iter().flatten().any(|name| name == column.name)
    };
    let is_of_clusters = |column: &Series| clusters.iter().all(|rows| is_constant(&column.values, rows));
    let names = Vec::from_iter(
        sample.evidence().filter(is_open).filter(is_of_clusters).map(|one| one.name.to_owned()),
    );
    let are_groups = 2 * clusters.len() <= sample.len();
    if are_groups && CLUSTERS_A_COLUMN * names.len() > clusters.len() {
        names.iter().for_each(|name| settled.leave_out(name));
        let text = format!(
            "{} clusters are too few to learn from what is constant in each, and a trial does not need it: {} left out of \
             the evidence; `trust` keeps a column",
            clusters.len(),
            listing(&names)
        );
        notes.add(Note::new(NoteKind::Guess, text));
    }
}

/// Compares rows inside their ids, if an id's usual action tells of its outcomes beyond each row's own (Mundlak, 1978).
pub(super) fn declare_a_panel(sample: &Sample, settled: &mut Roles, notes: &mut Notes) -> Result<()> {
    let (Some(id), [action]) = (&sample.roles.id, &sample.actions[..]) else { return Ok(()) };
    let is_declared = !settled.within.is_empty() || settled.has_known_propensities() || settled.trusts(id);
    if is_declared || !(action.is_numeric || sample.arms().len() == 2) {
        return Ok(());
    }
    let keys = sample.keys(Some(id));
    let units = rows_by_key(&keys);
    let changing = units.iter().filter(|rows| !is_constant(&action.values, rows)).count();
    if changing < FEWEST_CHANGING_UNITS || keys.contains(&None) {
        return Ok(());
    }
    if mundlak_z_score(sample, action, &units).is_some_and(|z_score| z_score.abs() > CLEARLY_CONFOUNDED) {
        // Actions that respond to earlier outcomes give the same sign, and fixed effects would then add Nickell's bias.
        if let Some(column) = sample.evidence().find(|column| is_an_earlier_outcome(sample, column, &units)) {
            refuse!(
                "evidence '{0}' is an earlier outcome of the same '{id}', and the table cannot tell whether that or something \
                 constant in each id drove '{1}'. If it was the earlier outcome, pass '{id}' to `trust`. Otherwise pass it to \
                 `within`, and '{0}' to `ignore`",
                column.name,
                action.name
            );
        }
        settled.within = vec![id.clone()];
        let text = format!(
            "what is constant in one '{id}' goes with both '{}' and the outcome, so rows are compared inside each id, as \
             `within` would have it; `trust` pools them",
            action.name
        );
        notes.add(Note::new(NoteKind::Guess, text));
    }
    Ok(())
}

/// Whether, in each unit, all but about one of a column's values are outcomes of that unit.
fn is_an_earlier_outcome(sample: &Sample, column: &Series, units: &[Vec<usize>]) -> bool {
    let matches = |rows: &Vec<usize>| {
        let mut outcomes = HashMap::<u64, usize>::new();
        rows.iter().for_each(|&row| *outcomes.entry(sample.outcomes[row].to_bits()).or_default() += 1);
        let takes_one = |&&row: &&usize| match outcomes.get_mut(&column.values[row].to_bits()) {
            Some(left @ 1..) => {
                *left -= 1;
                true
            }
            _ => false,
        };
        rows.iter().filter(takes_one).count().min(rows.len() - 1)
    };
    let later_rows = units.iter().map(|rows| rows.len() - 1).sum::<usize>();
    column.is_numeric && units.iter().map(matches).sum::<usize>() as f64 >= MOSTLY * later_rows as f64
}

/// With a blank at the mean, and a spread of one.
fn standardised(values: &[f64]) -> DVector<f64> {
    let filled = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    let (centre, spread) = (mean(&filled), standard_deviation(&filled));
    let standard = |value: &f64| Some((value - centre) / spread).filter(|one| one.is_finite()).unwrap_or(0.0);
    DVector::from_iterator(values.len(), values.iter().map(standard))
}

/// Of the slope of the outcome in its unit's mean action, beside its own action and evidence, with clustered errors.
fn mundlak_z_score(sample: &Sample, action: &Series, units: &[Vec<usize>]) -> Option<f64> {
    let own = standardised(&action.values);
    let mut usual = DVector::zeros(sample.len());
    for rows in units {
        let centre = mean(&picked(own.as_slice(), rows));
        rows.iter().for_each(|&row| usual[row] = centre);
    }
    let mut controls = vec![DVector::repeat(sample.len(), 1.0), own.map(|one| one * one), own];
    let amounts = sample.evidence().filter(|column| column.is_numeric);
    controls.extend(amounts.take(MOST_CONTROLS).map(|column| standardised(&column.values)));
    let controls = DMatrix::from_columns(&controls);
    let inverse = controls.tr_mul(&controls).pseudo_inverse(1e-9 * sample.len() as f64).ok()?;
    let cleared = |column: DVector<f64>| &column - &controls * (&inverse * controls.tr_mul(&column));
    let (usual, outcomes) = (cleared(usual), cleared(standardised(&sample.outcomes)));
    // The score test, whose variance is taken where ids do not confound.
    let scores = Vec::from_iter(
        units.iter().map(|rows| rows.iter().map(|&row| usual[row] * outcomes[row]).sum::<f64>()),
    );
    Some(scores.iter().sum::<f64>() / scores.iter().map(|score| score * score).sum::<f64>().sqrt())
}
