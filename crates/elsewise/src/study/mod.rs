//! What a table says of a population: it picks the design, runs its checks, and concludes.
//!
//! An [`Inquiry`] puts one question to one design. Its rows come from any [`Population`]: a table with cheap learners
//! in [`estimate`], or the units of a fitted model.

mod balance;
mod bias;
mod comparing;
mod contrasts;
mod curve;
mod details;
mod effects;
mod estimate;
mod estimation;
mod familiar;
mod family;
mod footing;
mod groundwork;
mod groups;
mod hindsight;
mod influences;
mod inquiry;
mod learning;
mod repeated_ids;
mod result;
mod sensitivity;
mod sums;
mod supplied;
mod survival_curve;
mod table_one;
#[cfg(test)]
mod tests;
mod text;
mod text_of_details;
mod tidy;

pub(crate) use balance::group_sums;
pub use balance::{Balance, ColumnBalance};
pub(crate) use bias::Bias;
pub(crate) use comparing::{Compared, Comparing};
pub(crate) use curve::Curve;
pub use details::{
    AtBandwidth, Bin, Cohort, Compliers, CutoffDetails, Details, Donor, Event, InstrumentDetails,
    PanelDetails, PathPoint, Quantity, Trait,
};
pub(crate) use effects::{Effects, Grouping, effects_against};
pub(crate) use estimate::estimate_by_scores;
pub use estimation::Estimation;
pub(crate) use familiar::{Comparer, check_estimator};
pub use family::Interaction;
pub(crate) use family::directions;
pub(crate) use footing::{Footing, Population};
pub(crate) use groundwork::Groundwork;
pub(crate) use groups::{check_group_count, group_order, read_grouping};
pub(crate) use hindsight::Separation;
pub(crate) use influences::Influences;
pub(crate) use inquiry::Inquiry;
pub(crate) use learning::{EncodedTable, LearnedTable};
pub use result::Study;
pub(crate) use result::{assumptions, estimand, independence};
pub use sensitivity::{Benchmark, Confounding, Sensitivity};
pub use sums::Sums;
pub use supplied::{Supplied, TrainingRows};
pub use survival_curve::SurvivalCurve;
pub use table_one::{Arm, Characteristic};
pub(crate) use table_one::{Moments, TableOne};
