//! The field's estimators for panels, each as its reference computes it.

mod callaway;
mod cells;
mod least_squares;
mod synthetic;

use self::cells::outcomes;
use super::layout::{Cell, Panel};
use super::regression::{MANY_CLUSTERS, Noise};
use super::route::Route;
use super::targets::Targets;
use crate::error::{Result, refuse};
use crate::inference::Figure;
use crate::quasi::records::Records;
use crate::quasi::wording::{Contrast, Found};
use crate::settings::Estimator;

pub(super) const ALL: [Estimator; 5] = [
    Estimator::Imputation,
    Estimator::CallawaySantanna,
    Estimator::SyntheticDid,
    Estimator::SyntheticControl,
    Estimator::Twfe,
];
/// An estimator that nobody asked for is left out of a panel with more cells, or if it is synthetic, with more units.
const MOST_UNASKED_CELLS: usize = 200_000;
const MOST_UNASKED_UNITS: usize = 120;

pub(super) struct Familiar<'a> {
    records: &'a Records<'a>,
    route: &'a Route,
    contrast: Contrast,
}

impl<'a> Familiar<'a> {
    pub(super) fn new(records: &'a Records, route: &'a Route, contrast: Contrast) -> Self {
        Self { records, route, contrast }
    }

    /// Whether it is worth showing unasked.
    pub(super) fn is_quick(&self, estimator: Estimator) -> bool {
        let panel = &self.route.panel;
        match estimator {
            // Their placebos are of single units.
            Estimator::SyntheticControl | Estimator::SyntheticDid => {
                let has_few_treated =
                    2 * panel.units.iter().filter(|unit| unit.start.is_some()).count() < panel.units.len();
                let has_a_past = panel.cells.iter().any(|cell| cell.since < -2);
                panel.units.len() <= MOST_UNASKED_UNITS
                    && self.records.roles.cluster.is_none()
                    && has_few_treated
                    && has_a_past
            }
            _ => panel.cells.len() <= MOST_UNASKED_CELLS,
        }
    }

    /// A few treated clusters cannot show their own noise, so a sandwich then gives way to what the controls show of
    /// such a contrast (Conley and Taber, 2011). `target` is the same average among the targets.
    pub(super) fn estimate(&self, estimator: Estimator, targets: &Targets, target: usize) -> Result<Found> {
        let found = self.as_its_reference(estimator)?;
        let panel = &self.route.panel;
        let noise = match estimator {
            _ if panel.count_clusters(|unit| panel.is_treated(unit)) >= MANY_CLUSTERS => return Ok(found),
            Estimator::Twfe | Estimator::Imputation => Noise::INDEPENDENT,
            Estimator::CallawaySantanna => Noise::WANDERING,
            _ => return Ok(found),
        };
        let (borrowed, freedom) = self.route.error_under(noise, targets, target)?;
        let widened = found.figure.filter(|_| freedom >= 1.0).map(|figure| {
            let variance = borrowed.max(figure.measured.standard_error.powi(2));
            Figure::new(found.estimate, variance, freedom, self.records.call.confidence())
        });
        Ok(Found { figure: widened, ..found })
    }

    fn as_its_reference(&self, estimator: Estimator) -> Result<Found> {
        let Self { records, route: Route { panel, evidence, .. }, contrast } = *self;
        let confidence = records.call.confidence();
        match estimator {
            Estimator::Twfe => Ok(least_squares::two_way(panel, &evidence.changing, contrast, confidence)),
            Estimator::Imputation => {
                Ok(least_squares::imputation(panel, &evidence.changing, contrast, confidence))
            }
            _ if contrast == Contrast::Dose || !never_stops(panel, contrast) => {
                refuse!(
                    "`estimator={estimator}` is for one treatment that stays on once it starts: leave it out"
                )
            }
            Estimator::CallawaySantanna => {
                let firsts = Vec::from_iter(panel.units.iter().map(|unit| unit.record));
                let lasting = records.inputs(&evidence.lasting, &firsts)?.values.insert_column(0, 1.0);
                Ok(callaway::estimate(panel, &outcomes(panel), &lasting, confidence))
            }
            _ => synthetic::estimate(panel, &outcomes(panel), estimator, records),
        }
    }
}

fn never_stops(panel: &Panel, contrast: Contrast) -> bool {
    let stays_on = |start: Option<u32>, cell: &Cell| {
        start.is_none_or(|start| cell.period < start || contrast.amount(cell.action) == 1.0)
    };
    panel.units.iter().all(|unit| panel.cells_of(unit).iter().all(|cell| stays_on(unit.start, cell)))
}
