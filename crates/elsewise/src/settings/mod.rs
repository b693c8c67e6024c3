//! What users ask for, before it is checked.

mod averaging;
mod choice;
mod fit;
#[cfg(feature = "clap")]
mod parse;
mod roles;
mod values;

pub(crate) use averaging::check_level;
pub use averaging::{Among, Averaging, Confidence, Cut, Estimator, level_in_words};
pub use choice::{Abduction, ActionBasis, Decoder, EventLaw, EventScale, Inputs, Mechanism, OutcomeType};
pub use fit::{Contract, Settings};
pub use roles::{Propensity, Roles, names_in};
pub use values::{ColumnValues, Ends};
