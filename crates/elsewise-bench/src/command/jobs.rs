//! Running cells side by side, with a line of progress for each.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use elsewise::{Error, Result, Runtime};
use rayon::iter::{IntoParallelRefIterator, ParallelBridge, ParallelIterator};

use super::arguments::{Part, Work};
use crate::refuse;
use crate::run::{Cell, Run};

impl Work {
    pub fn say(&self, line: std::fmt::Arguments) {
        if !self.quiet {
            // Progress that nobody reads any more is no reason to stop hours of work.
            let _ = writeln!(std::io::stderr(), "{line}");
        }
    }

    /// The results of independent jobs, in their order.
    pub fn map<J: Sync, T: Send>(&self, jobs: &[J], work: impl Fn(&J) -> T + Sync + Send) -> Result<Vec<T>> {
        Ok(self.pool()?.install(|| jobs.par_iter().map(work).collect()))
    }

    fn pool(&self) -> Result<rayon::ThreadPool> {
        let threads = Runtime::new(self.threads)?.threads();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map_err(|cause| Error::Failed(format!("could not start {threads} threads: {cause}")))
    }

    /// Takes `step` on each cell, in about their order. One that fails does not stop the others. Each group stays on
    /// one thread, and its cells pass a state from one to the next.
    pub fn each_in_groups<C: Display + Sync, S: Default>(
        &self,
        groups: &[Vec<C>],
        step: impl Fn(&mut S, &C) -> Result<bool> + Sync,
    ) -> Result<()> {
        let total: usize = groups.iter().map(Vec::len).sum();
        let (seen, done_before) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let one = |state: &mut S, cell: &C| {
            let start = Instant::now();
            let result = step(state, cell);
            let (count, seconds) = (seen.fetch_add(1, Ordering::Relaxed) + 1, start.elapsed().as_secs_f64());
            match &result {
                Ok(true) => self.say(format_args!("{count}/{total}  {cell}  {seconds:.1} s")),
                Ok(false) => drop(done_before.fetch_add(1, Ordering::Relaxed)),
                Err(error) => self.say(format_args!("{count}/{total}  {cell}  failed: {error}")),
            }
            result.err().map(|error| (cell.to_string(), error))
        };
        let whole = |group: &Vec<C>| {
            let mut state = S::default();
            Vec::from_iter(group.iter().filter_map(|cell| one(&mut state, cell)))
        };
        let failures: Vec<(String, Error)> =
            self.pool()?.install(|| groups.iter().par_bridge().flat_map_iter(whole).collect());
        self.say(format_args!(
            "{total} cells: {} were done already, {} failed",
            done_before.into_inner(),
            failures.len()
        ));
        failures.into_iter().min_by(|a, b| a.0.cmp(&b.0)).map_or(Ok(()), |(_, error)| Err(error))
    }
}

pub(super) fn run_cells(run: &Run, part: &Part, work: &Work) -> Result<()> {
    let mut cells = run.protocol().cells();
    if let Some(unknown) = part.cells.iter().find(|cell| !cells.contains(cell)) {
        refuse!("the protocol has no cell {unknown}: `elsewise bench cells` lists them");
    }
    cells.retain(|cell| part.cells.is_empty() || part.cells.contains(cell));
    if let Some(shard) = part.shard {
        cells = shard.select(cells);
    }
    // Threads go over cells, unless there is only one.
    let threads = if cells.len() == 1 { work.threads } else { Some(1) };
    work.each_in_groups(&Cell::sharing_fits(cells), |recent, cell| {
        let runtime = Runtime::new(threads)?;
        if part.lock_only {
            run.lock_cell(cell, &runtime)
        } else {
            run.run_cell_after(recent, cell, &runtime)
        }
    })
}
