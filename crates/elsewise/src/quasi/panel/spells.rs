//! Actions that end again: whether the periods after them may serve as controls.

use std::ops::Range;

use nalgebra::DMatrix;

use super::layout::{Panel, State, Unit};
use super::regression::{MANY_CLUSTERS, plain_residuals};
use crate::error::Result;
use crate::inference::Ratio;
use crate::notes::{Note, NoteKind, Notes};
use crate::quasi::records::Records;
use crate::settings::Confidence;

/// An effect is taken to last if the period after it ends is this unlikely otherwise. Erring costs only precision.
const LASTING: f64 = 0.1;
/// With this share of the treated cells in first spells that have a past, later periods add little as controls.
const MOSTLY: f64 = 0.8;

/// The panel without the cells that cannot be used.
pub(super) fn identified(
    mut panel: Panel,
    records: &Records,
    changing: &DMatrix<f64>,
    notes: &mut Notes,
) -> Result<Panel> {
    if !panel.has_a_pause() {
        panel.identify(records, notes)?;
        return Ok(panel);
    }
    let (mut with_pauses, mut of_rows) = (panel.clone(), Notes::default());
    with_pauses.identify(records, &mut of_rows)?;
    if !has_first_spells(&with_pauses) && !does_the_effect_last(&with_pauses, changing) {
        notes.merge(&of_rows);
        return Ok(with_pauses);
    }
    let pauses = Vec::from_iter(panel.units.iter().flat_map(|unit| panel.after_a_treatment(unit)));
    pauses.into_iter().for_each(|at| panel.cells[at].state = State::Unused);
    panel.identify(records, notes)?;
    let text = "the effect may last after the action ends, so only a unit's periods before its first start are controls";
    notes.add(Note::new(NoteKind::Choice, text));
    Ok(panel)
}

/// Whether most treated cells follow their unit's untreated past, in periods that have other such cells.
fn has_first_spells(panel: &Panel) -> bool {
    let mut has_controls = vec![false; panel.periods.len()];
    for unit in &panel.units {
        let past = panel.cells_of(unit).iter().take_while(|cell| cell.is_control());
        past.for_each(|cell| has_controls[cell.period as usize] = true);
    }
    let in_first_spell = |unit: &Unit| {
        let cells = panel.cells_of(unit);
        let spell = cells.iter().skip_while(|cell| cell.is_control()).take_while(|cell| cell.is_treated());
        spell.filter(|cell| cells[0].is_control() && has_controls[cell.period as usize]).count()
    };
    let treated = panel.cells.iter().filter(|cell| cell.is_treated()).count();
    panel.units.iter().map(in_first_spell).sum::<usize>() as f64 >= MOSTLY * treated as f64
}

/// Whether the first period after an action ends has a gap, when it is taken for treated too.
fn does_the_effect_last(panel: &Panel, changing: &DMatrix<f64>) -> bool {
    let mut tried = panel.clone();
    let mut firsts = vec![Vec::new(); panel.units.len()];
    for (unit, own) in panel.units.iter().zip(&mut firsts) {
        own.extend(panel.after_a_treatment(unit).filter(|&at| panel.cells[at - 1].action != panel.control));
        own.iter().for_each(|&at| tried.cells[at].state = State::Unused);
    }
    let Ok(residuals) = plain_residuals(&tried, &[], changing) else { return false };
    let mut is_seen = vec![false; panel.periods.len()];
    tried.cells.iter().filter(|cell| cell.is_control()).for_each(|cell| is_seen[cell.period as usize] = true);
    let of_cluster = |units: Range<usize>| {
        let cells = firsts[units]
            .iter()
            .flatten()
            .filter(|&&at| is_seen[panel.cells[at].period as usize] && !residuals[at].is_nan());
        cells.fold([0.0; 3], |[weight, sum, _], &at| {
            [weight + panel.cells[at].weight, sum + panel.cells[at].weight * residuals[at], 0.0]
        })
    };
    let clusters = Vec::from_iter(panel.clusters().map(of_cluster).filter(|[weight, ..]| *weight > 0.0));
    // Too few cannot show that it does not.
    let is_untestable =
        clusters.len() < MANY_CLUSTERS && panel.units.iter().all(|unit| unit.start != Some(0));
    is_untestable
        || Ratio::of_means(&clusters)
            .numerator(&Confidence::default())
            .p_value
            .is_some_and(|p_value| p_value < LASTING)
}
