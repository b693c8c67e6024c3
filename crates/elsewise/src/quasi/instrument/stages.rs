//! What either way of using an instrument finds.

use crate::diagnostic::Checks;
use crate::inference::Ratio;
use crate::quasi::records::Records;
use crate::quasi::scored::Scored;
use crate::study::{Bin, Compliers};

pub(super) struct Stages<'t> {
    /// Those that are scored.
    pub records: Records<'t>,
    /// The instrument's effect on the outcome, over that on the action.
    pub ratio: Ratio,
    /// The same for each record.
    pub scored: Scored,
    /// With no traits yet.
    pub compliers: Compliers,
    pub bins: Vec<Bin>,
    pub checks: Checks,
    pub horizon: Option<f64>,
}
