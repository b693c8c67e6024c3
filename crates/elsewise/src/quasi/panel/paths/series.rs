//! A panel as a few paths: one for each control cluster, and one for the units of a cluster that start together.

use std::collections::BTreeMap;

use crate::numeric::summary::weighted_mean;
use crate::quasi::panel::layout::{Panel, State, Unit};
use crate::quasi::panel::regression::Solution;

/// A control must be seen in this share of the periods. Its gaps are bridged by straight lines.
const MOSTLY_SEEN: f64 = 0.7;

pub(in crate::quasi::panel) struct Series {
    pub(super) units: Vec<usize>,
    /// In each period, the mean residual of its control cells about its level, plus that. NaN where it has none.
    pub(super) values: Vec<f64>,
    pub(super) level: f64,
    /// The weight of its records in a usual period, times its size if outcomes are in proportion to that.
    pub(super) size: f64,
    pub(super) start: usize,
}

pub(in crate::quasi::panel) struct Paths {
    /// With no gaps.
    pub(super) controls: Vec<Series>,
    /// In the order of their clusters.
    pub(super) treated: Vec<Series>,
}

fn is_a_control(unit: &Unit, end: u32) -> bool {
    unit.start.is_none_or(|start| start > end)
}

/// For each cluster that is seen often enough, the units that stay untreated for as long as any effect is measured.
pub(in crate::quasi::panel) fn usable_controls(panel: &Panel) -> Vec<Vec<usize>> {
    let end = panel.end();
    let is_mostly_seen = |units: &Vec<usize>| {
        let mut is_seen = vec![false; end as usize + 1];
        let cells = units.iter().flat_map(|&unit| panel.cells_of(&panel.units[unit]));
        cells.filter(|cell| cell.period <= end).for_each(|cell| is_seen[cell.period as usize] = true);
        is_seen.iter().filter(|&&is_seen| is_seen).count() as f64
            >= (MOSTLY_SEEN * is_seen.len() as f64).max(2.0)
    };
    let of_cluster =
        |units: std::ops::Range<usize>| units.filter(|&unit| is_a_control(&panel.units[unit], end)).collect();
    panel.clusters().map(of_cluster).filter(is_mostly_seen).collect()
}

impl Series {
    fn new(panel: &Panel, units: Vec<usize>, solution: &Solution, periods: usize) -> Self {
        let members = || units.iter().map(|&unit| &panel.units[unit]);
        let level =
            weighted_mean(units.iter().map(|&unit| (solution.levels[unit], panel.units[unit].weight)));
        let mut sums = vec![(0.0, 0.0); periods];
        for unit in members() {
            for at in panel.positions(unit, State::Control) {
                let Some((sum, weight)) = sums.get_mut(panel.cells[at].period as usize) else { continue };
                *sum += unit.weight * solution.residuals[at];
                *weight += unit.weight;
            }
        }
        Self {
            values: sums.iter().map(|(sum, weight)| level + sum / weight).collect(),
            level,
            size: members().map(|unit| unit.weight).sum(),
            start: members().filter_map(|unit| unit.start).min().map_or(periods, |start| start as usize),
            units,
        }
    }

    /// The periods in which it is seen untreated.
    pub(super) fn known(&self) -> Vec<usize> {
        (0..self.values.len()).filter(|&period| !self.values[period].is_nan()).collect()
    }

    fn bridged(mut self) -> Self {
        let known = self.known();
        for period in 0..self.values.len() {
            let next = known.partition_point(|&other| other < period);
            let (before, after) = (known[next.max(1) - 1], known[next.min(known.len() - 1)]);
            if self.values[period].is_nan() {
                let along =
                    if before < after { (period - before) as f64 / (after - before) as f64 } else { 0.0 };
                self.values[period] =
                    self.values[before] + along * (self.values[after] - self.values[before]);
            }
        }
        self
    }
}

impl Paths {
    pub(in crate::quasi::panel) fn new(panel: &Panel, solution: &Solution) -> Self {
        let periods = panel.end() as usize + 1;
        // Units that stop again are together only if they do so together.
        let mut treated = BTreeMap::<_, Vec<usize>>::new();
        for (number, unit) in panel.units.iter().enumerate().filter(|(_, unit)| panel.is_treated(unit)) {
            let pauses = Vec::from_iter(panel.after_a_treatment(unit).map(|at| panel.cells[at].period));
            treated.entry((unit.cluster, unit.start, pauses)).or_default().push(number);
        }
        let series = |units: Vec<usize>| Series::new(panel, units, solution, periods);
        Self {
            controls: usable_controls(panel).into_iter().map(|units| series(units).bridged()).collect(),
            treated: treated.into_values().map(series).filter(|series| !series.known().is_empty()).collect(),
        }
    }
}
