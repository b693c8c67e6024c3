//! The columns of many levels that drive an action, and their levels' effects with no shrinkage.

use super::Tabular;
use super::levels::LevelEffects;
use super::target::Residual;
use crate::data::Dataset;
use crate::numeric::summary::mean;

/// Each column is fitted so often to what the others leave.
const TURNS: usize = 30;

/// Least squares of some rows' residuals on the levels of some columns. The actions' classes are fitted beside them
/// and then left out, so that no level is credited with what its actions did.
pub(crate) fn plain_levels(
    data: &Dataset,
    columns: &[usize],
    positions: &[usize],
    mut residuals: Vec<Residual>,
) -> Tabular {
    let rows = Vec::from_iter(positions.iter().map(|&row| data.rows.row(row)));
    let mut factors = LevelEffects::of_evidence(&data.encoding);
    factors.retain(|factor| columns.contains(&factor.column));

    // A row that lacks a level is not compared inside one, so it gets no class.
    let actions = &data.encoding.actions;
    let classes_of = |(&position, row): (&usize, &&[f32])| {
        let has_levels = columns.iter().all(|&column| !row[column].is_nan());
        let classes = actions.iter().zip(data.action(position)).map(|(action, &taken)| action.class(taken));
        Vec::from_iter(classes.map(|class| if has_levels { class as f32 } else { f32::NAN }))
    };
    let classes = Vec::from_iter(positions.iter().zip(&rows).map(classes_of));
    let classes = Vec::from_iter(classes.iter().map(Vec::as_slice));
    let of_action = |column: usize| LevelEffects::none(column, actions[column].classes.len());
    let mut of_actions = Vec::from_iter((0..actions.len()).map(of_action));

    for _ in 0..TURNS {
        factors.iter_mut().for_each(|factor| factor.refit_plainly(&rows, &mut residuals));
        of_actions.iter_mut().for_each(|factor| factor.refit_plainly(&classes, &mut residuals));
    }
    Tabular { factors, ..Tabular::default() }
}

/// The evidence columns of many levels, whose levels differ in their actions beyond chance.
pub(crate) fn levels_that_drive_actions(data: &Dataset) -> Vec<usize> {
    let rows = Vec::from_iter((0..data.len()).map(|row| data.rows.row(row)));
    let differ_in = |factor: &LevelEffects, values: &[f64]| {
        let centre = mean(values);
        let residuals = values.iter().map(|value| Residual { value: value - centre, weight: 1.0 });
        let mut factor = factor.clone();
        factor.refit(&rows, &mut Vec::from_iter(residuals));
        factor.has_any()
    };
    let drives =
        |factor: &&LevelEffects| data.action_contrasts().any(|(_, values)| differ_in(factor, &values));
    LevelEffects::of_evidence(&data.encoding).iter().filter(drives).map(|factor| factor.column).collect()
}
