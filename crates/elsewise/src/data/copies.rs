//! Which identical rows are copies of one record, and which are different units that look alike.
//!
//! A copy in another fold would give a held-out row away. But in a table of a few categories and a 0/1 outcome
//! thousands of units are identical by chance, and to hold them out together would hide a whole cell of the
//! design, or all of its events. So rows count as copies if chance is no explanation.

use super::folds::bits;
use super::{Dataset, fingerprint};

/// Identical rows are copies if independent columns would give fewer than this share of them.
const CHANCE: f64 = 0.01;
/// Sets with one outcome may be units that did nothing. So many others show that rows were copied.
const FEWEST_OTHER_SETS: usize = 5;
/// Rows that merely look alike differ in their outcomes more than once in so many sets.
const SELDOM: usize = 10;

/// Rows that seem to be copies of each other.
pub(super) struct Copies {
    pub rows: Vec<u32>,
    /// Columns that go together, such as those of one shop, make rows alike too. That cannot explain these.
    pub is_sure: bool,
}

pub(super) fn find(data: &Dataset) -> Vec<Copies> {
    let outcome = |row: u32| (data.outcomes[row as usize] + 0.0).to_bits();
    let cell = |row: u32| fingerprint(&data.encoding, data.rows.row(row as usize), None);
    let mut rows: Vec<_> = (0..data.len() as u32).map(|row| (cell(row), outcome(row), row)).collect();
    rows.sort_unstable();

    // Each set of identical rows, and whether its evidence and action occur with no other outcome.
    let mut sets: Vec<(Vec<u32>, bool)> = Vec::new();
    let mut mixed_cells = 0;
    for cell in rows.chunk_by(|a, b| a.0 == b.0) {
        mixed_cells += usize::from(cell[0].1 != cell[cell.len() - 1].1);
        let identical = cell.chunk_by(|a, b| a.1 == b.1).filter(|set| set.len() > 1);
        sets.extend(identical.map(|set| (set.iter().map(|row| row.2).collect(), set.len() == cell.len())));
    }
    if sets.is_empty() {
        return Vec::new();
    }
    // For each set, the number of rows in the table that have its value.
    let alike = |value: &dyn Fn(u32) -> u64| -> Vec<usize> {
        let mut values = Vec::from_iter(sets.iter().map(|(set, _)| value(set[0])));
        values.sort_unstable();
        values.dedup();
        let mut counts = vec![0; values.len()];
        (0..data.len() as u32)
            .filter_map(|row| values.binary_search(&value(row)).ok())
            .for_each(|at| counts[at] += 1);
        sets.iter().map(|(set, _)| counts[values.partition_point(|&other| other < value(set[0]))]).collect()
    };
    let same_outcome = alike(&outcome);
    let mut expected: Vec<f64> = same_outcome.iter().map(|&count| count as f64).collect();
    let (encoding, all) = (&data.encoding, data.len() as f64);
    for column in (0..encoding.evidence.len()).chain(encoding.first_action()..encoding.width()) {
        let counts = alike(&|row| bits(data.rows.row(row as usize)[column]));
        expected.iter_mut().zip(counts).for_each(|(expected, count)| *expected *= count as f64 / all);
    }
    let judged = sets.into_iter().zip(expected.into_iter().zip(same_outcome));
    let copies = judged.filter(|((set, is_whole_cell), (expected, same_outcome))| {
        // A cell is never split by an outcome that other rows have too, such as 0 and 1.
        *expected < CHANCE * set.len() as f64 && (*is_whole_cell || *same_outcome == set.len())
    });
    let copies = Vec::from_iter(copies.map(|((set, _), (_, same_outcome))| (set, same_outcome)));
    let commonest =
        copies.iter().max_by_key(|(_, same_outcome)| same_outcome).map(|(set, _)| outcome(set[0]));
    let other_sets = copies.iter().filter(|(set, _)| Some(outcome(set[0])) != commonest).count();
    let outcomes_agree = SELDOM * mixed_cells <= copies.len();
    let weighed = |(rows, same_outcome): (Vec<u32>, usize)| {
        let is_sure = other_sets >= FEWEST_OTHER_SETS && (outcomes_agree || same_outcome == rows.len());
        Copies { rows, is_sure }
    };
    copies.into_iter().map(weighed).collect()
}
