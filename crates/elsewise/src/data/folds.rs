//! Which member never saw which row. Nothing here reads an outcome.

use super::{Encoding, Rows, cells};
use crate::numeric::Key;
use crate::table::Column;

/// Rows with no id that look alike stay in one fold only up to this many. A larger group is a cell of the
/// design rather than a unit, and holding all of it out would hide the cell from a member.
const LARGEST_GROUP: usize = 3;

fn id_key(ids: Option<&Column>, row: usize) -> Option<Key> {
    Some(Key(1).with_text(&cells::canonical(&ids?.text(row)?)))
}

/// A hash of each row's id and evidence, or of its evidence and action where it has no id.
/// `rows` gives each encoded row's place in `ids`.
pub(crate) fn fingerprints(
    encoding: &Encoding,
    encoded: &Rows,
    ids: Option<&Column>,
    rows: &[usize],
) -> Vec<Key> {
    let fingerprint = |(position, &row): (usize, &usize)| {
        let (values, id) = (encoded.row(position), id_key(ids, row));
        let action = if id.is_some() { &[] } else { &values[encoding.first_action()..] };
        let bits = |value: &f32| if value.is_nan() { u64::MAX } else { value.to_bits().into() };
        values[..encoding.evidence.len()].iter().chain(action).map(bits).fold(id.unwrap_or(Key(0)), Key::with)
    };
    rows.iter().enumerate().map(fingerprint).collect()
}

/// The fold of each training row that can be recognised, sorted by fingerprint.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct FoldIndex {
    pub fingerprints: Vec<u64>,
    pub folds: Vec<u8>,
}

impl FoldIndex {
    pub(crate) fn find(&self, fingerprint: Key) -> Option<u8> {
        self.fingerprints.binary_search(&fingerprint.0).ok().map(|position| self.folds[position])
    }
}

pub(crate) struct Folds {
    /// The positions of each fold's rows, in an order that does not depend on the table's.
    pub rows: Vec<Vec<u32>>,
    pub index: FoldIndex,
    /// Rows whose id an earlier row has too.
    pub repeated_ids: usize,
}

/// Shuffles the units by their hashes and deals them out, so that the folds are even.
pub(crate) fn assign_folds(
    fingerprints: &[Key],
    ids: Option<&Column>,
    rows: &[usize],
    count: usize,
    seed: u64,
) -> Folds {
    let unit = |position: usize| {
        let id = id_key(ids, rows[position]);
        (Key(seed).with(id.unwrap_or(fingerprints[position]).0), id.is_some(), position as u32)
    };
    let mut units: Vec<(Key, bool, u32)> = (0..rows.len()).map(unit).collect();
    units.sort_unstable();

    let mut folds = Folds { rows: vec![Vec::new(); count], index: FoldIndex::default(), repeated_ids: 0 };
    let (mut known, mut dealt) = (Vec::new(), 0);
    for group in units.chunk_by(|a, b| a.0 == b.0) {
        let has_id = group[0].1;
        let together = has_id || group.len() <= LARGEST_GROUP;
        folds.repeated_ids += if has_id { group.len() - 1 } else { 0 };
        for &(_, _, position) in group {
            folds.rows[dealt % count].push(position);
            if together {
                known.push((fingerprints[position as usize].0, (dealt % count) as u8));
            } else {
                dealt += 1;
            }
        }
        dealt += usize::from(together);
    }
    known.sort_unstable();
    known.dedup_by_key(|(fingerprint, _)| *fingerprint);
    (folds.index.fingerprints, folds.index.folds) = known.into_iter().unzip();
    folds
}
