//! What users ask for, before it is checked.

mod averaging;
mod choice;
mod fit;
mod measures;
mod metric;
#[cfg(feature = "clap")]
mod parse;
mod roles;
mod split;
mod values;

pub(crate) use averaging::check_level;
pub use averaging::{Among, Averaging, Confidence, Cut, Estimator, level_in_words};
pub use choice::{
    Abduction, ActionBasis, Decoder, EventLaw, EventScale, Inputs, Mechanism, OutcomeType, StateVariance,
};
pub use fit::{Contract, Settings};
pub use measures::{EffectMeasure, Measures};
pub use metric::Metric;
pub use roles::{Propensity, Roles, names_in};
pub(crate) use split::Split;
pub use values::{ColumnValues, Ends};
