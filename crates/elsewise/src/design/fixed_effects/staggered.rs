//! Levels that start a treatment at different times.
//!
//! Least squares would compare late starters with early ones, whose effect may still be growing. So the levels' effects
//! are fitted to the untreated rows alone, and impute the others (Borusyak, Jaravel and Spiess, 2024).

use std::collections::BTreeSet;

use nalgebra::{DMatrix, DVector};

use super::sample::{Sample, scattered};
use crate::diagnostic::{Check, CheckName};
use crate::estimator::{Absorbed, Cases, Score, Scores};
use crate::nuisance::{Question, Row};
use crate::numeric::Components;

/// The levels of the first two factors, numbered together, and how many there are.
fn pairs(sample: &Sample) -> Option<(Vec<[usize; 2]>, usize)> {
    let [units, periods, ..] = &sample.levels[..] else { return None };
    let first_period = *units.iter().max()? as usize + 1;
    let pair = |(&unit, &period): (&u32, &u32)| [unit as usize, first_period + period as usize];
    Some((units.iter().zip(periods).map(pair).collect(), first_period + *periods.iter().max()? as usize + 1))
}

/// Whether the periods have an order in which no unit ever stops. That is so if these arrows make no circle: from a
/// unit to the periods in which it is treated, and to it from the others.
fn never_stops(pairs: &[[usize; 2]], count: usize, is_treated: &[bool]) -> bool {
    let mut onward = vec![Vec::new(); count];
    let mut arriving = vec![0usize; count];
    for (&[unit, period], &is_treated) in pairs.iter().zip(is_treated) {
        let (from, to) = if is_treated { (unit, period) } else { (period, unit) };
        onward[from].push(to);
        arriving[to] += 1;
    }
    let mut free = Vec::from_iter((0..count).filter(|&level| arriving[level] == 0));
    while let Some(level) = free.pop() {
        for &next in &onward[level] {
            arriving[next] -= 1;
            free.extend((arriving[next] == 0).then_some(next));
        }
    }
    arriving.iter().all(|&left| left == 0)
}

/// Whether all that are treated are so in the same periods, where least squares weighs them alike.
fn start_together(pairs: &[[usize; 2]], is_treated: &[bool]) -> bool {
    let treated = pairs.iter().zip(is_treated).filter(|(_, is_treated)| **is_treated);
    let touched = BTreeSet::from_iter(treated.flat_map(|(pair, _)| pair));
    let is_inside = |pair: &[usize; 2]| pair.iter().all(|level| touched.contains(level));
    pairs.iter().zip(is_treated).all(|(pair, &is_treated)| is_treated || !is_inside(pair))
}

/// The treated cases whose levels are all joined by untreated ones.
fn imputable(sample: &Sample, is_treated: &[bool]) -> Vec<bool> {
    let factors = sample.levels.len() as u32;
    let count = sample.levels.iter().flatten().max().map_or(0, |last| (last + 1) * factors);
    let levels =
        |case: usize| sample.levels.iter().zip(0..).map(move |(own, factor)| own[case] * factors + factor);
    let first = |case: usize| sample.levels[0][case] * factors;
    let mut joined = Components::new(count as usize);
    for case in (0..is_treated.len()).filter(|&case| !is_treated[case]) {
        levels(case).for_each(|level| joined.join(level, first(case)));
    }
    let is_imputable = |case: usize| {
        is_treated[case] && levels(case).all(|level| joined.root(level) == joined.root(first(case)))
    };
    (0..is_treated.len()).map(is_imputable).collect()
}

/// None unless the starts are staggered. The means are those of the treated rows.
pub(super) fn scores(question: &Question, rows: &[&Row], sample: &Sample) -> Option<Vec<Scores>> {
    let (column, action) = &question.cells.columns[0];
    let targets = question.targets.as_ref().filter(|_| action.classes.len() == 2)?;
    let control = action.control(None).ok()?;
    let is_treated = Vec::from_iter(sample.rows.iter().map(|row| row.action[*column] != control));
    let (pairs, count) = pairs(sample)?;
    if !never_stops(&pairs, count, &is_treated) || start_together(&pairs, &is_treated) {
        return None;
    }
    let is_imputed = imputable(sample, &is_treated);
    let weights_of = |is_taken: &dyn Fn(usize) -> bool| {
        DVector::from_fn(is_treated.len(), |case, _| sample.weights[case] * f64::from(is_taken(case)))
    };
    let untreated = weights_of(&|case| !is_treated[case]);
    let imputed = weights_of(&|case| is_imputed[case]);
    let total = Some(imputed.sum()).filter(|&total| total > 0.0)?;
    let shares = imputed / total;

    let cases = Cases { levels: &sample.levels, weights: untreated.as_slice() };
    let fitted = Absorbed::new(cases, sample.columns(&DMatrix::zeros(0, 0), &sample.outcomes))?;
    let pulls = fitted.pulls_on_fitted(&shares) * total;
    let effect = shares.dot(&fitted.residuals);
    let mean_seen = shares.dot(&DVector::from_column_slice(&sample.outcomes));
    let score = |target: usize, case: usize| {
        let population = f64::from(is_imputed[case]);
        let residual = fitted.residuals[case];
        match target == action.class(control) {
            true => {
                let weight = if is_treated[case] { 0.0 } else { pulls[case] };
                Score { population, weight, residual, ..Score::plain(mean_seen - effect) }
            }
            false => Score {
                population,
                weight: population,
                residual: residual - effect,
                ..Score::plain(mean_seen)
            },
        }
    };
    let of_target = |&target: &usize| scattered(rows, |case| score(target, case)).collect::<Scores>();
    let mut all = Vec::from_iter(targets.iter().map(of_target));
    let [treated, imputed] =
        [&is_treated, &is_imputed].map(|flags| flags.iter().filter(|&&flag| flag).count());
    let text = format!(
        "levels start at different times, so the untreated rows alone impute the treated ones, which count alike: {imputed} \
         of {treated} have controls"
    );
    all[0].checks.add(Check::passed(CheckName::NegativeWeights, text));
    Some(all)
}
