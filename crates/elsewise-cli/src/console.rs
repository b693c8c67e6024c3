//! Standard error: notes, warnings and progress.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Duration;

use clap::Args;
use elsewise::{Notes, Progress, Result, Runtime, Severity, respell};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const FEWEST_ROWS_FOR_A_BAR: usize = 10_000;

/// How a command runs. Nothing here changes a result.
#[derive(Args, Clone)]
#[command(next_help_heading = "Running")]
pub struct Console {
    /// Threads to use [default: OMP_NUM_THREADS, or else all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// No progress and no notes. Warnings and errors are still told
    #[arg(long, short)]
    quiet: bool,
}

impl Console {
    pub fn runtime(&self) -> Result<Runtime> {
        Runtime::new(self.threads.map(usize::from))
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet
    }

    /// Runs `work` under a bar that counts the steps of a fit.
    pub fn training<T>(&self, work: impl FnOnce(&Runtime) -> Result<T>) -> Result<T> {
        let bar = self.bar("training {wide_bar} {pos}/{len} steps, {msg} {elapsed}", 1);
        work(&self.runtime()?.with_progress(move |Progress { finished, total, epoch, .. }| {
            bar.set_length(total as u64);
            bar.set_position(finished as u64);
            bar.set_message(format!("epoch {epoch:<4}"));
        }))
    }

    /// Runs `work` under a bar that counts the learners of a study.
    pub fn learning<T>(&self, work: impl FnOnce(&Runtime) -> Result<T>) -> Result<T> {
        let bar = self.bar("learning {wide_bar} {pos}/{len} steps, {elapsed}", 1);
        work(&self.runtime()?.with_progress(move |Progress { finished, total, .. }| {
            bar.set_length(total as u64);
            bar.set_position(finished as u64);
        }))
    }

    /// A runtime that shows a bar during each pass over a large table.
    pub fn estimating(&self) -> Result<Runtime> {
        let (console, pass) = (self.clone(), Mutex::new((0, None::<ProgressBar>)));
        Ok(self.runtime()?.with_progress_over_units(move |done, all| {
            let Some(mut pass) = pass.lock().ok().filter(|_| all >= FEWEST_ROWS_FOR_A_BAR) else { return };
            let (number, shown) = &mut *pass;
            let bar = shown.get_or_insert_with(|| {
                *number += 1;
                console
                    .bar("estimating, pass {msg} {wide_bar} {human_pos}/{human_len} rows", all)
                    .with_message(number.to_string())
            });
            bar.inc(done as u64);
            shown.take_if(|bar| bar.position() >= all as u64);
        }))
    }

    /// Runs `work`, which must tell nothing, beside a clock.
    pub fn reading<T>(&self, work: impl FnOnce() -> T) -> T {
        let _clock = self.bar("reading the table {spinner} {elapsed}", 0);
        work()
    }

    /// A bar that counts answered rows.
    pub fn answering(&self, rows: usize) -> ProgressBar {
        self.bar("answering {wide_bar} {human_pos}/{human_len} rows, {eta} left", rows)
    }

    /// It is drawn only on a terminal, and goes when it is dropped.
    fn bar(&self, template: &str, length: usize) -> ProgressBar {
        if self.quiet {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(length as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        bar
    }

    pub fn notes(&self, notes: &Notes) {
        for note in notes.iter() {
            match note.severity {
                Severity::Info => self.tell("note", with_flags(note)),
                _ => say(&format!("warning: {}", with_flags(note))),
            }
        }
    }

    /// Tells a line under a label of its own, such as the coupling in force.
    pub fn tell(&self, label: &str, text: impl std::fmt::Display) {
        if !self.quiet {
            say(&format!("{label}: {text}"));
        }
    }
}

/// A message of the library, with each setting that it names spelled as a flag.
pub fn with_flags(message: impl std::fmt::Display) -> String {
    respell(&message.to_string(), |setting, value| {
        let flag = format!("--{}", setting.name().replace('_', "-"));
        value.map_or(flag.clone(), |value| format!("{flag} {value}"))
    })
}

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// Names and cells come from files, and a terminal would obey the control characters in them.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}
