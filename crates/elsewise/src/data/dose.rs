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

/// Where each class starts, from `least` on. Between heaps, the classes hold about equally many rows.
pub(super) fn class_edges(values: &[f64], least: f64) -> Vec<f64> {
    let is_heap = |run: &[f64]| HEAP * run.len() >= values.len();
    let runs: Vec<&[f64]> = runs(values).collect();
    let spread_rows: usize = runs.iter().filter(|run| !is_heap(run)).map(|run| run.len()).sum();
    let rows_a_class = (spread_rows / CLASSES).max(values.len() / (4 * CLASSES)).max(1);
    // An edge that would be one row's dose lies half-way to the dose before.
    let start_of = |run: &[f64]| match values[..values.partition_point(|&value| value < run[0])].last() {
        None => least,
        Some(before) if run.len() == 1 => before.midpoint(run[0]).max(before.next_up()),
        Some(_) => run[0],
    };
    let mut edges = Vec::new();
    for stretch in runs.chunk_by(|a, b| !is_heap(a) && !is_heap(b)) {
        let rows: usize = stretch.iter().map(|run| run.len()).sum();
        let classes = ((rows + rows_a_class / 2) / rows_a_class).max(1);
        let (mut before, mut last) = (0, None);
        for run in stretch {
            let class = Some((before + run.len() / 2) * classes / rows);
            edges.extend((class != last).then(|| start_of(run)));
            (before, last) = (before + run.len(), class);
        }
    }
    edges
}

/// The values of each stretch with no hole and enough rows. Between two treatments that each have enough there is no hole.
pub(super) fn supported_stretches(values: &[f64], discrete: bool) -> Vec<&[f64]> {
    let is_enough = |rows: &[f64]| rows.len() >= FEWEST_ROWS.min(values.len() / 20);
    if discrete {
        let runs: Vec<&[f64]> = runs(values).collect();
        let of_runs = |runs: &[&[f64]]| {
            let start = values.partition_point(|&value| value < runs[0][0]);
            &values[start..][..runs.iter().map(|run| run.len()).sum()]
        };
        return runs.split(|run| !is_enough(run)).filter(|runs| !runs.is_empty()).map(of_runs).collect();
    }
    let distinct: Vec<f64> = runs(values).map(|run| run[0]).collect();
    let widest = WIDEST_GAP * (quantile(&distinct, 0.9) - quantile(&distinct, 0.1));
    values.chunk_by(|a, b| b - a <= widest).filter(|rows| is_enough(rows)).collect()
}
