//! Long calls: without the GIL, open to Ctrl-C, and on threads that end with the call.

use std::cell::Cell;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use elsewise::{Error, Runtime};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::notes::with_parameters;

const BETWEEN_POLLS: Duration = Duration::from_millis(50);

/// What the command line ends with status 2 is a `ValueError`, and the rest a `RuntimeError`.
pub fn raised(error: Error) -> PyErr {
    match error {
        Error::Input(message) => PyValueError::new_err(with_parameters(message)),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        other => PyRuntimeError::new_err(other.to_string()),
    }
}

/// Does `work` on the caller's thread. It must now and then call what it is given, which fails after a signal.
pub fn run_here<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&dyn Fn() -> elsewise::Result<()>) -> elsewise::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| {
        let signal = Cell::new(None);
        let stopped = |raised: PyErr| {
            signal.set(Some(raised));
            Error::Interrupted
        };
        let result = work(&|| Python::attach(|py| py.check_signals()).map_err(stopped));
        result.map_err(|error| signal.take().unwrap_or_else(|| raised(error)))
    })
}

/// Does `work` on a pool of its own, since one that outlived the call would have no threads after a fork.
pub fn run<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    work: impl FnOnce(&Runtime) -> elsewise::Result<T> + Send,
) -> PyResult<T> {
    run_observed(py, threads, None, work)
}

/// The same, calling `observer(finished, total)` on the caller's thread as the steps of a fit end.
pub fn run_observed<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    observer: Option<&Py<PyAny>>,
    work: impl FnOnce(&Runtime) -> elsewise::Result<T> + Send,
) -> PyResult<T> {
    let latest = Arc::new(Mutex::new(None));
    let reported = Arc::clone(&latest);
    let runtime = Runtime::new(threads).map_err(raised)?.with_progress(move |progress| {
        if let Ok(mut latest) = reported.lock() {
            *latest = Some((progress.finished, progress.total));
        }
    });
    // Python runs signal handlers only on its main thread, so that thread must stay free to ask for them.
    let poll = || {
        let progress = latest.lock().ok().and_then(|mut latest| latest.take());
        Python::attach(|py| {
            py.check_signals()?;
            observer.zip(progress).map_or(Ok(()), |(observer, counts)| observer.call1(py, counts).map(drop))
        })
    };
    py.detach(|| {
        thread::scope(|scope| {
            let (runtime, (sender, receiver)) = (&runtime, mpsc::channel());
            let worker =
                thread::Builder::new().spawn_scoped(scope, move || drop(sender.send(work(runtime))))?;
            let outcome = loop {
                match receiver.recv_timeout(BETWEEN_POLLS) {
                    Ok(result) => break result.map_err(raised),
                    Err(RecvTimeoutError::Disconnected) => {
                        break Err(PyRuntimeError::new_err(
                            "a fault in elsewise itself, which is worth reporting: see standard error",
                        ));
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        if let Err(signal) = poll() {
                            runtime.stop();
                            break Err(signal);
                        }
                    }
                }
            };
            // A panic has been told above, and joining keeps the scope from repeating it.
            let _ = worker.join();
            outcome
        })
    })
}
