//! What a unit's outcome would have been under other actions, as a calibrated distribution.
//!
//! [`estimate`] goes from a [`Table`] to its average effects in one call. For single units, a table is [`fit`] to a [`Model`], which abducts a table of [`Units`] once,
//! and those answer [`Questions`]. One record per unit cannot identify how a unit's outcomes move
//! together, so that [`Coupling`] is declared, and is learned only from units that were measured more than once.
//!
//! ```
//! use elsewise::{Column, Coupling, Questions, Roles, Runtime, Settings, Table};
//!
//! let price: Vec<f64> = (0..200).map(|i| f64::from(i % 10)).collect();
//! let taste: Vec<f64> = (0..200).map(|i| f64::from(i).sin()).collect();
//! let sales = (0..200).map(|i| 20.0 - price[i] + taste[i] + (i as f64 * 7.0).cos()).collect();
//! let table = Table::new([
//!     ("price", Column::Numbers(price)),
//!     ("taste", Column::Numbers(taste)),
//!     ("sales", Column::Numbers(sales)),
//! ])?;
//!
//! let runtime = Runtime::new(None)?;
//! let model = elsewise::fit(&table, &Roles::new("sales", &["price"]), &Settings::default(), &runtime)?;
//! let units = model.abduct(&table, &Coupling::default(), &runtime)?;
//! let answers = units.answer(&Questions::parse(&["price=2,8"])?, &[0.05, 0.95])?;
//! assert_eq!(answers.rows(), 400);
//! # Ok::<(), elsewise::Error>(())
//! ```

// Each of these imports only those above it, which tests/library/layers.rs checks.
mod error;

mod notes;

mod diagnostic;

mod runtime;

mod spelling;

mod table;

mod settings;

mod numeric;

mod distribution;

mod data;

mod learner;

mod crossfit;

mod nuisance;

// One wing: what a study says of a population.
mod inference;

mod estimator;

mod average;

mod design;

mod study;

mod quasi;

mod arms;

mod scorecard;

mod survival;

mod route;

// The other: what a unit model says of one unit.
mod model;

mod counterfactual;

// What stands on both.
mod bridge;

mod targeting;

mod evaluate;

mod findings;

mod declared;

mod api;

pub use average::{AverageEffect, Method, Verdict};
pub use counterfactual::{Criterion, Explanation, Goal, Questions, Units};
pub use declared::StudyModel;
pub use diagnostic::{Check, CheckName};
pub use distribution::Distribution;
pub use error::{Error, Result};
pub use evaluate::{
    Calibration, Comparison, Estimate, Evaluation, Finding, GroupScores, Lead, Metrics as Scores, Standing,
    compare, compare_at,
};
pub use inference::Measured;
pub use model::{
    Coefficients, Coupling, CouplingInForce, CouplingSource, Ingredient, Model, Stage, Summary, Term,
    Training, Tried, fit, fit_with_validation,
};
pub use notes::{Note, NoteKind, Notes, Notes as Remarks, Setting, Severity, respell};
pub use route::{Plan, Planning, estimate, power};
pub use runtime::{Progress, Runtime};
pub use settings::{
    Abduction, ActionBasis as Query, Among, Averaging, ColumnValues, Confidence, Contract, Cut, Decoder,
    EffectMeasure, Ends, Estimator, EventLaw as Event, EventScale, Inputs, Measures, Mechanism, Metric,
    OutcomeType, Propensity, Roles, Settings, StateVariance,
};
pub use study::{
    Arm, AtBandwidth, Balance, Benchmark, Bin, Characteristic, Cohort, ColumnBalance, Compliers, Confounding,
    CutoffDetails, Details, Donor, Estimation, Event as EventEffect, InstrumentDetails, Interaction,
    PanelDetails, PathPoint, Quantity, Sensitivity, Study, SurvivalCurve, Trait,
};
pub use table::{Column, Labels, Table};
pub use targeting::{
    Allotment, Assignment, Budget, BudgetPoint, Condition, Direction, Driver, Heterogeneity, Leaf, Policy,
    SavedPolicy, Targeting, Warrant,
};

/// For the other crates of this project. Like every hidden method, these may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::api::{Averages, Command, OverParts, Request, Response, Subject, Wording, WordingOptions};
    pub use crate::arms::{Sampling, Survey};
    pub use crate::bridge::AverageEffects;
    pub use crate::counterfactual::{Purpose, check_quantiles};
    pub use crate::data::Ranges;
    pub use crate::evaluate::{Contender, contend};
    pub use crate::learner::neural::engine::narrow;
    pub use crate::model::{ColumnInfo, TowerPoint, TowerReader};
    pub use crate::numeric::round_values;
    pub use crate::route::{estimate_in_parts, plan_in_parts};
    pub use crate::scorecard::{PartSums, Parts, Scorecard};
    pub use crate::settings::{level_in_words, names_in};
    pub use crate::spelling::{Convention, Notation, Spelling, Spellings, Ticks};
    pub use crate::study::{Sums, Supplied, TrainingRows};
    pub use crate::table::find_name;

    /// What `analyze` concludes.
    pub mod findings {
        pub use crate::findings::*;
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/rust.md")]
struct Manual;
