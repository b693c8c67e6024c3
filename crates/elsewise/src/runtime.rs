//! Threads, progress and interruption. None of them affects any result.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::error::{Error, Result};

/// How far a long call has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress {
    /// Steps that have ended. Most steps train one network.
    pub finished: usize,
    /// Steps in all.
    pub total: usize,
    /// Passes over the rows made by the network that reports.
    pub epoch: usize,
}

type Observer = Arc<dyn Fn(Progress) + Send + Sync>;
type UnitsObserver = Arc<dyn Fn(usize, usize) + Send + Sync>;

/// Where the work runs. It owns its threads, because a global pool would hang in a forked process.
#[derive(Clone)]
pub struct Runtime {
    pool: Arc<rayon::ThreadPool>,
    stopped: Arc<AtomicBool>,
    observer: Option<Observer>,
    of_units: Option<UnitsObserver>,
}

impl Runtime {
    /// With no count given, `OMP_NUM_THREADS` decides, and otherwise the number of cores.
    pub fn new(threads: Option<usize>) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let from_environment = || std::env::var("OMP_NUM_THREADS").ok()?.trim().parse().ok();
        let threads = threads.or_else(from_environment).filter(|&count| count > 0).unwrap_or(cores);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.min(4 * cores))
            .build()
            .map_err(|cause| Error::Failed(format!("could not start {threads} threads: {cause}")))?;
        Ok(Self { pool: Arc::new(pool), stopped: Arc::default(), observer: None, of_units: None })
    }

    /// Calls `observer`, from any thread, as training goes on.
    #[must_use]
    pub fn with_progress(self, observer: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// Calls `observer`, from any thread, with the units that a pass over a table has just done and the number of all.
    #[must_use]
    #[doc(hidden)]
    pub fn with_progress_over_units(self, observer: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self { of_units: Some(Arc::new(observer)), ..self }
    }

    pub(crate) fn report_units(&self, done: usize, all: usize) {
        self.of_units.iter().for_each(|observer| observer(done, all));
    }

    /// The number of threads.
    #[doc(hidden)]
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Makes every call on this runtime and its clones end soon with [`Error::Interrupted`].
    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    /// The same threads, for an inner call whose progress would confuse the observer.
    pub(crate) fn unobserved(&self) -> Self {
        Self { observer: None, ..self.clone() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.stopped.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Starts to count the steps of a long call.
    pub(crate) fn meter(&self, total: usize) -> Meter<'_> {
        Meter { runtime: self, finished: AtomicUsize::new(0), total }
    }

    /// The results of independent jobs in their order, or the first error in that order.
    #[doc(hidden)]
    pub fn map<J: Sync, T: Send>(&self, jobs: &[J], work: impl Fn(&J) -> Result<T> + Sync) -> Result<Vec<T>> {
        let results: Vec<Result<T>> = self.pool.install(|| {
            jobs.par_iter().with_max_len(1).map(|job| self.check().and_then(|()| work(job))).collect()
        });
        results.into_iter().collect()
    }

    /// The results of two independent jobs.
    pub(crate) fn join<A: Send, B: Send>(
        &self,
        one: impl FnOnce() -> A + Send,
        other: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        self.pool.join(one, other)
    }
}

/// Tells a runtime's observer how far a long call has come.
pub(crate) struct Meter<'a> {
    pub runtime: &'a Runtime,
    finished: AtomicUsize,
    total: usize,
}

impl Meter<'_> {
    pub(crate) fn report(&self, epoch: usize) {
        if let Some(observer) = &self.runtime.observer {
            observer(Progress { finished: self.finished.load(Ordering::Relaxed), total: self.total, epoch });
        }
    }

    /// Counts steps that have ended, or that turned out not to be needed.
    pub(crate) fn advance(&self, steps: usize, epoch: usize) {
        self.finished.fetch_add(steps, Ordering::Relaxed);
        self.report(epoch);
    }
}
