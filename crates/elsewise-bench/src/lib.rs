//! The sealed one-record benchmark: a world with known answers, Bayes oracles, gates, controls and a verdict.
//!
//! This crate is a part of the `elsewise` program. Its items are not promised to other programs.
//!
//! A [`Run`] is a folder. Each of its [`Cell`]s passes three doors: a learner is trained on public records,
//! it is asked about other actions, and only once its draws are locked by hash are the answers opened.
//!
//! ```
//! use elsewise_bench::{Family, Plan, Run};
//!
//! let folder = tempfile::tempdir().unwrap();
//! let mut plan = Plan::tiny();
//! plan.family = Family::FewTerms;
//! let run = Run::develop(&folder, &plan)?;
//! run.run_cell(&"1.main.unit".parse()?, &elsewise::Runtime::new(None)?)?;
//! let report = run.report()?;
//! assert_eq!((report.rows.len(), report.verdict), (2, None));
//! # Ok::<(), elsewise::Error>(())
//! ```

#![doc(hidden)]

mod ceiling;
mod command;
mod digest;
mod moments;
mod oracle;
mod page;
mod preflight;
mod report;
mod run;
mod score;
mod study;
mod world;

pub use command::{Command, run};
pub use elsewise_learners::{Budget, Learner, Trial};
pub use page::bench_html;
pub use preflight::{Check, Figure, Preflight, preflight};
pub use report::{
    Comparison, Criterion, Equivalence, LearnerFit, LeftOut, OtherDecoder, Report, Row, SweepPoint, Verdict,
};
pub use run::{
    Cell, Choices, DEVELOPMENT_SEEDS, Frozen, Plan, Power, Protocol, PublicTables, RelativeRules, Rerun,
    Rules, Run, Shard, Sight, Submission, Terms, Threshold,
};
pub use score::{Endpoint, Region, RegionScores, Score, Scores};
pub use world::{Control, Family, Size};

/// Returns early with an error that blames the input.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(elsewise::Error::Input(format!($($message)*)))
    };
}
pub(crate) use refuse;
