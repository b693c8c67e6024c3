//! Whether a table that is too long to hold has an id more than once.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use elsewise::Result;
use elsewise_io::Selection;

/// Costs 8 bytes a row. A chance collision only makes the caller hold the table.
pub(super) fn any_repeats(units: &mut Selection, id: &str, chunk_rows: usize) -> Result<bool> {
    let (hasher, mut hashes) = (BuildHasherDefault::<DefaultHasher>::new(), Vec::with_capacity(units.rows()));
    units.for_each_chunk(chunk_rows, |table| {
        let ids = table.column(id)?;
        hashes.extend((0..table.rows()).filter_map(|row| Some(hasher.hash_one(ids.text(row)?))));
        Ok(())
    })?;
    hashes.sort_unstable();
    Ok(!hashes.is_sorted_by(|a, b| a < b))
}
