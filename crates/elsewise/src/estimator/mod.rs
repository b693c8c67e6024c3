//! Estimators that several designs share. Each turns rows into [`Scores`], one list for each mean.

mod absorbed;
mod familiar;
mod regression;
mod scores;
mod weighting;

pub(crate) use absorbed::{Absorbed, Cases, fits_clearly_better};
pub(crate) use familiar::{Familiar, familiar};
pub(crate) use regression::Regression;
pub(crate) use scores::{Score, Scores};
pub(crate) use weighting::{LEAST_RELATIVE_PROPENSITY, Weighting};
