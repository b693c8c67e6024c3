//! The questions to ask when the user sets none.

use super::order::{along, sorted, thinned};
use crate::data::{ActionVariable, Schema};
use crate::error::Result;
use crate::numeric::round_values;
use crate::settings::ColumnValues;
use crate::table::Table;

/// Several action columns are crossed only up to this many questions a unit.
const LARGEST_GRID: usize = 64;
const MOST_DOSES: usize = 11;

/// Every treatment of a discrete action, and round doses across the middle 90% of a continuous one.
///
/// Several action columns are crossed, with fewer values each, up to 64 questions a unit; those that do not
/// fit keep each unit's own value, as does the context. `table` is the training table.
pub(crate) fn default_grid(schema: &Schema, table: &Table) -> Result<Vec<ColumnValues>> {
    let outcome = &schema.roles.outcome;
    let actions = &schema.encoding.actions[..schema.roles.actions.len().min(LARGEST_GRID.ilog2() as usize)];
    let (mut grid, mut room) = (Vec::new(), LARGEST_GRID);
    let mut columns: Vec<(usize, Vec<String>)> = Vec::new();
    for (position, action) in actions.iter().enumerate() {
        columns.push((position, values(action, outcome, table, MOST_DOSES)?));
    }
    // Columns with few values go first, and leave their room to the others.
    columns.sort_by_key(|(_, values)| values.len());
    for (done, (position, all)) in columns.into_iter().enumerate() {
        let (action, left) = (&actions[position], (actions.len() - done) as u32);
        let most = (2..=room).take_while(|count| count.pow(left) <= room).last().unwrap_or(2);
        let chosen = match (actions.len() == 1 || all.len() <= most, action.discrete) {
            (true, _) => all,
            (false, true) => thinned(&all, most),
            (false, false) => values(action, outcome, table, most)?,
        };
        room /= chosen.len().max(1);
        grid.push((position, (action.name().to_owned(), chosen)));
    }
    grid.sort();
    Ok(grid.into_iter().map(|(_, (name, values))| ColumnValues(name, values)).collect())
}

/// Treatments come with their control first.
fn values(action: &ActionVariable, outcome: &str, table: &Table, most_doses: usize) -> Result<Vec<String>> {
    let Some((least, greatest)) = action.range().filter(|_| !action.discrete) else {
        let control = action.control(None)?;
        let others = action.classes.iter().filter(|&&value| value != control);
        return Ok([&control].into_iter().chain(others).map(|&value| action.text(value)).collect());
    };
    let cells = table.column(action.name())?;
    let outcomes = table.column(outcome)?;
    let trained = (0..table.rows()).filter(|&row| outcomes.text(row).is_some());
    let given = trained.filter_map(|row| cells.text(row)?.parse().ok());
    let all = sorted(given.filter(|value| (least..=greatest).contains(value)));
    let mut distinct = all.clone();
    distinct.dedup();
    let chosen = match distinct.len() {
        ..2 => vec![least, greatest],
        _ => doses(&all, &distinct, most_doses),
    };
    Ok(chosen.iter().map(f64::to_string).collect())
}

/// Even steps if the doses are spread evenly enough for that, and otherwise their quantiles.
fn doses(all: &[f64], distinct: &[f64], most: usize) -> Vec<f64> {
    let [low, middle, high] = [0.05, 0.5, 0.95].map(|level| along(all, level));
    if (0.15..=0.85).contains(&((middle - low) / (high - low))) {
        let (steps, _) = round_values(low, high, most);
        let whole = |values: &[f64]| values.iter().all(|value| value.fract() == 0.0);
        if steps.len() >= most.min(4) && (whole(&steps) || !whole(distinct)) {
            return steps;
        }
    }
    let (least, greatest, count) = (distinct[0], along(distinct, 1.0), most.min(7));
    // A dose that many units share at the bottom, such as none at all, belongs on the grid.
    let first = if low == least { 0.0 } else { 0.05 };
    let level = |index: usize| first + (0.95 - first) * index as f64 / (count - 1) as f64;
    let mut exact: Vec<f64> = (0..count).map(|index| along(distinct, level(index))).collect();
    exact.dedup();
    let rounded = |decimals: usize| -> Vec<f64> {
        exact.iter().map(|value| format!("{value:.decimals$e}").parse().unwrap_or(*value)).collect()
    };
    let will_do = |doses: &Vec<f64>| {
        doses.is_sorted_by(|a, b| a < b) && doses.iter().all(|dose| (least..=greatest).contains(dose))
    };
    (1..12).map(rounded).find(will_do).unwrap_or(exact)
}
