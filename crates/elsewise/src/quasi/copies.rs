//! Records that were copied, which an instrument or a cutoff would count as more units.

use super::records::Records;
use crate::design::copies;
use crate::diagnostic::Check;
use crate::error::Result;
use crate::numeric::Key;

/// If chance alone repeats more than this share of the records, their cells are too coarse to tell copies.
const COARSE: f64 = 0.01;

/// The records that repeat one of another cluster.
fn repeats(prints: impl Iterator<Item = Key>, clusters: &[u32]) -> usize {
    let mut records = Vec::from_iter(prints.zip(clusters));
    records.sort_unstable();
    records.dedup();
    records.windows(2).filter(|pair| pair[0].0 == pair[1].0).count()
}

/// None if the table cannot tell. What chance would repeat is found by shuffling the outcomes.
pub(super) fn check(records: &Records) -> Result<Option<Check>> {
    let roles = &records.roles;
    if roles.count.is_some() {
        return Ok(None);
    }
    let mut prints = Vec::from_iter(records.actions.iter().map(|action| Key(0).with(action.to_bits())));
    for name in records.evidence().iter().chain(&roles.instruments).chain(&roles.running).chain(&roles.within)
    {
        prints
            .iter_mut()
            .zip(records.values(name)?)
            .for_each(|(print, value)| *print = print.with(value.to_bits()));
    }
    let clusters = records.clusters()?;
    let count = |outcomes: &[f64]| {
        repeats(prints.iter().zip(outcomes).map(|(print, outcome)| print.with(outcome.to_bits())), &clusters)
    };
    let seen = count(&records.outcomes);
    let check = copies::check(seen, records.len());
    if check.passed {
        return Ok(Some(check));
    }
    let mut shuffled = records.outcomes.clone();
    Key(0).stream().shuffle(&mut shuffled);
    let is_fine = count(&shuffled) as f64 <= COARSE * records.len() as f64;
    Ok(is_fine.then_some(check))
}
