//! What a panel, an instrument or a cutoff shows besides the average effect.

use serde::Serialize;

use crate::inference::{Figure, Measured};

/// The findings that are particular to a design.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Details {
    /// Under `id` and `time`.
    Panel(PanelDetails),
    /// Under `instruments`.
    Instrument(InstrumentDetails),
    /// Under `running` and `cutoff`.
    Cutoff(CutoffDetails),
}

/// A figure beside the headline. All its parts are None if it is withheld.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Quantity {
    /// The estimate.
    pub estimate: Option<f64>,
    /// Its standard error.
    pub standard_error: Option<f64>,
    /// Its confidence interval.
    pub interval: Option<(f64, f64)>,
    /// Two-sided, against zero.
    pub p_value: Option<f64>,
}

impl Quantity {
    pub(crate) fn of(figure: Option<Figure>) -> Self {
        Self {
            estimate: figure.map(|one| one.measured.estimate),
            standard_error: figure.map(|one| one.measured.standard_error),
            interval: figure.map(|one| one.measured.interval),
            p_value: figure.and_then(|one| one.p_value),
        }
    }

    /// The estimate with its interval, unless it is withheld.
    pub fn measured(&self) -> Option<Measured> {
        Some(Measured {
            estimate: self.estimate?,
            interval: self.interval?,
            standard_error: self.standard_error?,
        })
    }
}

/// A panel's findings. They are those of the design's own estimator, whichever gives the headline.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PanelDetails {
    /// The event study.
    pub events: Vec<Event>,
    /// The effect among the units that start in each period.
    pub cohorts: Vec<Cohort>,
    /// For few treated units: the controls that count most in their untreated path, the heaviest first.
    pub donors: Vec<Donor>,
    /// The treated units' mean outcome, and what it would have been.
    pub path: Vec<PathPoint>,
    /// For few treated units: the root mean squared gap to their donors before the start.
    pub fit_before_start: Option<f64>,
    /// And the root mean squared error of the same estimate for single controls, to which nothing happened.
    pub placebo_error: Option<f64>,
    /// The least drift from the controls, for each period from the start on, that would bring the interval to zero.
    pub overturning_drift: Option<f64>,
    /// The largest step between two earlier periods of the event study, to compare that with.
    pub largest_earlier_drift: Option<f64>,
}

/// The effect so many periods after the start. Before it, this is a placebo.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// The first treated period is 0.
    pub period: i32,
    /// The figure.
    #[serde(flatten)]
    pub effect: Quantity,
    /// An interval that holds for all periods at once.
    pub band: Option<(f64, f64)>,
}

/// The units that start together.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cohort {
    /// Their first treated period, as the table wrote it.
    pub start: String,
    /// How many they are.
    pub units: usize,
    /// The effect over their treated periods.
    #[serde(flatten)]
    pub effect: Quantity,
}

/// A control that the treated are compared with.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Donor {
    /// Its id, or its cluster.
    pub name: String,
    /// The weights of all controls sum to one, and some may be negative.
    pub weight: f64,
}

/// The treated units in one period.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PathPoint {
    /// The first treated period is 0.
    pub period: i32,
    /// As the table wrote it, if all units start together.
    pub time: Option<String>,
    /// Their mean outcome.
    pub observed: f64,
    /// What it would have been untreated, unless that is withheld.
    pub untreated: Option<f64>,
    /// From the start on, the confidence interval of that.
    pub interval: Option<(f64, f64)>,
}

/// An instrument's findings.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InstrumentDetails {
    /// The instrument's effect on the action. Several are taken together, as the action that they predict.
    pub first_stage: Quantity,
    /// Its effect on the outcome.
    pub intention_to_treat: Quantity,
    /// Those whose action it moves.
    pub compliers: Compliers,
    /// Along the instrument, the mean action and the mean outcome, both adjusted for the evidence.
    pub bins: Vec<Bin>,
}

/// The units whose action follows the instrument.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Compliers {
    /// Their share of all, if the instrument and the action each have two values.
    pub share: Option<f64>,
    /// The share that takes the action whatever the instrument.
    pub always_takers: Option<f64>,
    /// The share that never does.
    pub never_takers: Option<f64>,
    /// How they differ from all units, the clearest difference first.
    pub traits: Vec<Trait>,
}

/// An evidence column, or one of its categories, among the compliers.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trait {
    /// The column, or `column = category`.
    pub name: String,
    /// Its mean among the compliers.
    pub compliers: Measured,
    /// Its mean among all units.
    pub all: f64,
}

/// A cutoff's findings.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CutoffDetails {
    /// The running variable's column.
    pub running: String,
    /// Its threshold.
    pub cutoff: f64,
    /// Whether the side of the cutoff leaves the action open.
    pub fuzzy: bool,
    /// That of the local linear regression which has the headline's noise.
    pub bandwidth: f64,
    /// The jump in the action, from below the cutoff to above it.
    pub first_stage: Quantity,
    /// The outcome and the action along the running variable.
    pub bins: Vec<Bin>,
    /// The effect by local linear regression at several bandwidths, with no allowance for its bias.
    pub bandwidths: Vec<AtBandwidth>,
}

/// Some rows that lie together along a running variable or an instrument.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bin {
    /// Their mean place along it.
    pub at: f64,
    /// How many they are.
    pub rows: usize,
    /// Their mean action.
    pub action: f64,
    /// Their mean outcome.
    pub outcome: f64,
    /// At a cutoff, the smooth curve of the outcome there, unless the effect is withheld.
    pub curve: Option<f64>,
}

impl Bin {
    /// With fewer, it would all but show single units.
    pub(crate) const FEWEST_ROWS: usize = 5;
}

/// The effect at one bandwidth.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AtBandwidth {
    /// How far from the cutoff rows count.
    pub bandwidth: f64,
    /// The figure.
    #[serde(flatten)]
    pub effect: Quantity,
}
