//! Where the sorted training values of an action lie: its classes, and the ranges that they fill.

use crate::numeric::summary::quantile;

const CLASSES: usize = 8;
/// A value that holds one row in this many, such as no discount at all, is a class of its own.
const HEAP: usize = 10;
/// A gap is a hole if it is wider than this share of the range of the middle 80% of the distinct doses.
const WIDEST_GAP: f64 = 0.25;
const FEWEST_ROWS: usize = 5;

fn runs(values: &[f64]) -> impl Iterator<Item = &[f64]> {
    values.chunk_by(|a, b| a == b)
}

/// The least value of each class. Between heaps, the classes hold about equally many rows.
pub(super) fn class_edges(values: &[f64]) -> Vec<f64> {
    let is_heap = |run: &[f64]| HEAP * run.len() >= values.len();
    let runs: Vec<&[f64]> = runs(values).collect();
    let spread_rows: usize = runs.iter().filter(|run| !is_heap(run)).map(|run| run.len()).sum();
    let rows_a_class = (spread_rows / CLASSES).max(values.len() / (4 * CLASSES)).max(1);
    let mut edges = Vec::new();
    for stretch in runs.chunk_by(|a, b| !is_heap(a) && !is_heap(b)) {
        let rows: usize = stretch.iter().map(|run| run.len()).sum();
        let classes = ((rows + rows_a_class / 2) / rows_a_class).max(1);
        let (mut before, mut last) = (0, None);
        for run in stretch {
            let class = Some((before + run.len() / 2) * classes / rows);
            edges.extend((class != last).then_some(run[0]));
            (before, last) = (before + run.len(), class);
        }
    }
    edges
}

/// Ranges with no hole and enough rows. Between two treatments that each have enough there is no hole.
pub(super) fn supported_ranges(values: &[f64], discrete: bool) -> Vec<(f64, f64)> {
    let is_enough = |rows: &[f64]| rows.len() >= FEWEST_ROWS.min(values.len() / 20);
    if discrete {
        let runs: Vec<&[f64]> = runs(values).collect();
        let stretches = runs.split(|run| !is_enough(run));
        return stretches.filter_map(|stretch| Some((stretch.first()?[0], stretch.last()?[0]))).collect();
    }
    let distinct: Vec<f64> = runs(values).map(|run| run[0]).collect();
    let widest = WIDEST_GAP * (quantile(&distinct, 0.9) - quantile(&distinct, 0.1));
    let stretches = values.chunk_by(|a, b| b - a <= widest).filter(|rows| is_enough(rows));
    stretches.map(|rows| (rows[0], rows[rows.len() - 1])).collect()
}
