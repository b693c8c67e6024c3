//! Which records and columns a cutoff's study uses, and what its table says against the design.

use super::jump::Curves;
use super::placed::Placed;
use super::sides::{Places, Side, neighbour_residuals};
use super::sorting::{self, Heaps};
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::{extremes, mean, standard_deviation};
use crate::quasi::copies;
use crate::quasi::records::{Records, picked};
use crate::quasi::wording::Contrast;
use crate::settings::Estimator;

/// If neighbours differ by less than this share of a column's spread, the running variable decides it.
const DECIDED: f64 = 0.02;
/// A sound table's evidence fails with this chance.
const BEYOND_CHANCE: f64 = 0.005;
const MOST_CATEGORIES: usize = 8;

/// Records at the very cutoff are above it, unless their actions are those of the records below.
fn places(values: &[f64], cutoff: f64, amounts: &[f64]) -> Places {
    /// So many records on each side show its action.
    const NEAREST: usize = 50;
    let distances = Vec::from_iter(values.iter().map(|value| (value - cutoff).abs()));
    let on_it = Vec::from_iter((0..values.len()).filter(|&at| values[at] == cutoff).map(|at| amounts[at]));
    let gap_to = |is_above: bool| {
        let mut side = Vec::from_iter(
            (0..values.len()).filter(|&at| values[at] != cutoff && (values[at] > cutoff) == is_above),
        );
        side.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        let last = side.get(NEAREST).map_or(f64::INFINITY, |&at| distances[at]);
        side.retain(|&at| distances[at] <= last);
        (mean(&picked(amounts, &side)) - mean(&on_it)).abs()
    };
    let chance = || 2.0 * standard_deviation(&on_it) / (on_it.len() as f64).sqrt();
    let belongs_below = !on_it.is_empty() && gap_to(false) + chance() < gap_to(true);
    Places {
        is_above: values.iter().map(|&value| value > cutoff || (value == cutoff && !belongs_below)).collect(),
        distances,
    }
}

impl Placed<'_> {
    /// Whether a column all but follows from the running variable and the side.
    fn decides(&self, values: &[f64]) -> bool {
        let of_side =
            |side: &Side| neighbour_residuals(&side.points, &side.gather(values, &self.records.weights));
        let residuals = Vec::from_iter(self.sides.iter().flat_map(of_side));
        standard_deviation(&residuals) <= DECIDED * standard_deviation(values)
    }

    fn evidence_jumps(&self) -> Result<Option<Check>> {
        let records = &self.records;
        let mut names = records.evidence();
        names.retain(|name| !records.roles.trusts(name));
        let inputs = records.inputs_of_at_most(&names, &Vec::from_iter(0..records.len()), MOST_CATEGORIES)?;
        let p_value = |&at: &usize| {
            let curves = Curves::new(&self.sides, inputs.values.column(at).as_slice(), &records.weights);
            Ok(curves
                .and_then(|curves| curves.alone(&self.sides).numerator(records.call.confidence()).p_value)
                .unwrap_or(1.0))
        };
        let p_values = records.call.runtime.map(&Vec::from_iter(0..inputs.names.len()), p_value)?;
        let Some((name, least)) = inputs.names.iter().zip(&p_values).min_by(|a, b| a.1.total_cmp(b.1)) else {
            return Ok(None);
        };
        let fault = (least * (p_values.len() as f64) < BEYOND_CHANCE).then(|| {
            format!(
                "the evidence '{name}' jumps at the cutoff. If it was measured after the action, pass it to `ignore`. If before, the \
                 units on the two sides are not alike"
            )
        });
        Ok(Some(Check::of(CheckName::EvidenceJumps, fault, "no evidence column jumps at the cutoff")))
    }
}

/// The records that the study uses, with the checks of its table.
pub(super) fn screened<'t>(
    records: Records<'t>,
    contrast: Contrast,
    (running, cutoff): (&str, f64),
    notes: &mut Notes,
) -> Result<(Placed<'t>, Checks)> {
    let values = records.values(running)?;
    let (least, greatest) = extremes(values.iter().copied());
    if !(least..=greatest).contains(&cutoff) {
        refuse!(
            "the `cutoff` {cutoff} lies outside the values of '{running}', which run from {least} to {greatest}"
        );
    }
    let amounts = Vec::from_iter(records.actions.iter().map(|&value| contrast.amount(value)));
    let places = places(&values, cutoff, &amounts);
    let mut placed = Placed::new(records, amounts, places)?;
    refuse_another_threshold(&placed, &values, running)?;

    let mut decided = placed.records.evidence();
    decided.retain(|name| placed.records.values(name).is_ok_and(|values| placed.decides(&values)));
    placed.records.leave_out(&decided, "follows from the running variable", notes);
    placed.records.audit(notes)?;

    let heaps = Heaps::find(&placed.sides);
    let wants_all = placed.records.call.estimation.estimator == Estimator::LocalLinear
        || placed.records.roles.trusts(running);
    let mut is_kept = vec![true; placed.records.len()];
    heaps.records.iter().for_each(|&record| is_kept[record] = false);
    let kept = Vec::from_iter((0..is_kept.len()).filter(|&record| is_kept[record]));
    let smooth = heaps.are_usual().then(|| placed.take(&kept).ok()).flatten();
    let mut checks =
        Checks::from_iter(sorting::check(&smooth.as_ref().unwrap_or(&placed).sides, &heaps, running));
    if let Some(smooth) = smooth.filter(|_| heaps.are_of_rounding() && !wants_all) {
        let text = format!(
            "lie on heaps of '{running}' and are left out, since a rounded value may be on the wrong side or of another kind of unit; \
             `trust` keeps them"
        );
        notes.add(Note::on_rows(NoteKind::RowsLeftOut, heaps.records.len(), text));
        placed = smooth;
    }
    checks.extend(copies::check(&placed.records)?);
    checks.extend(placed.evidence_jumps()?);
    Ok((placed, checks))
}

/// A sharp rule at another value would pass for a fuzzy one at the declared cutoff.
fn refuse_another_threshold(placed: &Placed, values: &[f64], running: &str) -> Result<()> {
    let range_of = |is_first: bool| {
        let own = values
            .iter()
            .zip(&placed.amounts)
            .filter(|(_, amount)| (**amount == placed.amounts[0]) == is_first);
        extremes(own.map(|(&value, _)| value))
    };
    let [first, second] = [range_of(true), range_of(false)];
    let (low, high) = (first.1.min(second.1), first.0.max(second.0));
    if placed.is_fuzzy() && placed.records.action.classes.len() == 2 && low < high {
        refuse!(
            "'{}' switches between {running} = {low} and {high}, and not at the `cutoff`: give a value between those",
            placed.records.action.name()
        );
    }
    Ok(())
}
