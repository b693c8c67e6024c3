//! The `elsewise` command line: arguments, files and progress. All statistics are in the `elsewise` crate.
//!
//! This crate is a part of the `elsewise` program. Its items are not promised to other programs.
//!
//! No signal is caught. Files appear whole or not at all, so Ctrl-C may end the process at any moment.

#![doc(hidden)]

mod charts;
mod commands;
mod console;
mod files;
mod flags;
mod memory;
mod stream;

use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use clap::Parser;
use elsewise::{Error, Result};

use crate::commands::Program;

/// Runs the program with the given arguments, the first of which is its own name, and gives the exit status:
/// 0, or 2 for a wrong call or bad input, or 1 for anything else.
///
/// It replaces the process's panic hook, and from then on the process ends if its memory runs out.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    memory::tell_when_it_runs_out();
    let program = match Program::try_parse_from(arguments) {
        Ok(program) => program,
        Err(help_or_fault) => {
            // A closed pipe is no reason to change the status.
            let _ = help_or_fault.print();
            return if help_or_fault.use_stderr() { 2 } else { 0 };
        }
    };
    match without_panics(|| program.run()) {
        // The reader of a pipe has seen enough.
        Ok(()) | Err(Error::Interrupted) => 0,
        Err(error) => {
            console::say(&format!("error: {}", console::with_flags(&error)));
            if matches!(error, Error::Input(_)) { 2 } else { 1 }
        }
    }
}

/// The table reader turns the panics of format libraries into refusals, so only one that escapes is told.
fn without_panics(work: impl FnOnce() -> Result<()>) -> Result<()> {
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = panic.to_string();
        }
    }));
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let cause = LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default();
        Err(Error::Failed(format!("a fault in elsewise itself, which is worth reporting: {cause}")))
    })
}
