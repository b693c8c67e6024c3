//! Pairs a table of queries with the chunks of units that they are about.

use std::collections::HashSet;
use std::sync::mpsc::{self, IntoIter};
use std::{iter, panic, thread};

use elsewise::{Column, Error, Questions, Result, Table};
use elsewise_io::Selection;

const QUERIES_IN_A_CHUNK: usize = 1 << 14;

/// Visits each chunk of units with its queries. If the queries are in another order than the units, both
/// tables are visited whole.
pub(super) fn for_each(
    units: &mut Selection,
    id: Option<&str>,
    chunk_rows: usize,
    queries: &mut Selection,
    mut visit: impl FnMut(&Table, &Questions) -> Result<()>,
) -> Result<()> {
    let counts =
        if units.rows() > chunk_rows { count_by_chunk(units, id, chunk_rows, queries)? } else { None };
    let Some(counts) = counts else { return visit(&units.read()?, &Questions::listed(queries.read()?)) };
    let mut is_asked_about = counts.iter().map(|&count| count > 0);
    pulling(queries, counts.iter().copied().filter(|&count| count > 0), |mut parts| {
        units.for_each_chunk(chunk_rows, |table| match is_asked_about.next() {
            Some(true) => visit(&table, &Questions::listed(parts.next().ok_or(Error::Interrupted)?)),
            _ => Ok(()),
        })
    })
}

/// How many queries are about each chunk, if they come in the chunks' order.
fn count_by_chunk(
    units: &mut Selection,
    id: Option<&str>,
    chunk_rows: usize,
    queries: &mut Selection,
) -> Result<Option<Vec<usize>>> {
    let mut counts = Vec::new();
    let all_are_placed = pulling(queries, iter::repeat(QUERIES_IN_A_CHUNK), |parts| {
        let mut wanted = parts.flat_map(|part| texts(&part.columns()[0], part.rows())).peekable();
        units.for_each_chunk(chunk_rows, |table| {
            let ids = match id {
                Some(id) => texts(table.column(id)?, table.rows()),
                None => (0..table.rows()).map(|row| table.row_number(row).to_string()).collect(),
            };
            let ids: HashSet<String> = ids.into_iter().collect();
            counts.push(iter::from_fn(|| wanted.next_if(|id| ids.contains(id))).count());
            Ok(())
        })?;
        Ok(wanted.next().is_none())
    })?;
    Ok(all_are_placed.then_some(counts))
}

fn texts(column: &Column, rows: usize) -> Vec<String> {
    (0..rows).map(|row| column.text(row).unwrap_or_default().into_owned()).collect()
}

/// Lets `work` draw parts of a table at its own pace, from a thread that reads one part ahead.
fn pulling<T>(
    table: &mut Selection,
    sizes: impl Iterator<Item = usize> + Send,
    work: impl FnOnce(IntoIter<Table>) -> Result<T>,
) -> Result<T> {
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::scope(|scope| {
        let reader = scope
            .spawn(move || table.for_each_part(sizes, |part| sender.send(part).or(Err(Error::Interrupted))));
        let outcome = work(receiver.into_iter());
        match reader.join().unwrap_or_else(|cause| panic::resume_unwind(cause)) {
            // The work had no use for the rest.
            Ok(()) | Err(Error::Interrupted) => outcome,
            Err(unreadable) => Err(unreadable),
        }
    })
}
