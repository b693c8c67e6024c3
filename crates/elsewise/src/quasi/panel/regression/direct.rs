//! The treated cells' own part in an estimate's error: each gap, less the usual effect of such cells.

use std::collections::BTreeMap;

use crate::quasi::panel::layout::{Panel, State};
use crate::quasi::panel::targets::Targets;

/// With fewer treated clusters, an estimate takes their noise from the controls.
pub(in crate::quasi::panel) const MANY_CLUSTERS: usize = 8;
/// Cells of one start and period have a usual effect of their own if so many clusters have them.
const CLUSTERS_AN_EFFECT: usize = 4;

/// Sums of cells that are alike.
#[derive(Clone, Copy, Default)]
struct Alike {
    gaps: f64,
    amounts: f64,
    clusters: usize,
    last_cluster: Option<u32>,
}

impl Alike {
    fn add(&mut self, cluster: u32, gap: f64, amount: f64) {
        self.gaps += gap;
        self.amounts += amount;
        self.clusters += usize::from(self.last_cluster.replace(cluster) != Some(cluster));
    }
}

/// For each treated cell, its gap less the usual effect, inflated for its own part in that.
fn departures(panel: &Panel, targets: &Targets, gaps: &[f64]) -> Vec<f64> {
    // For each period, its cells by their treatment and start. Then all cells by their treatment.
    let mut of_periods = vec![BTreeMap::<(u64, i32), Alike>::new(); panel.periods.len()];
    let mut of_treatments = BTreeMap::<u64, Alike>::new();
    let treated = || {
        panel.units.iter().flat_map(|unit| panel.positions(unit, State::Treated).map(|at| (unit.cluster, at)))
    };
    let treatment = |at: usize| (panel.cells[at].action / targets.amount(&panel.cells[at])).to_bits();
    for (cluster, at) in treated() {
        let cell = &panel.cells[at];
        let size = cell.weight * cell.scale;
        let own = of_periods[cell.period as usize].entry((treatment(at), cell.since)).or_default();
        for alike in [own, of_treatments.entry(treatment(at)).or_default()] {
            alike.add(cluster, size * gaps[at], size * targets.amount(cell));
        }
    }
    let mut departures = vec![0.0; gaps.len()];
    for (_, at) in treated() {
        let cell = &panel.cells[at];
        let own = &of_periods[cell.period as usize][&(treatment(at), cell.since)];
        let alike = if own.clusters >= CLUSTERS_AN_EFFECT { own } else { &of_treatments[&treatment(at)] };
        let inflation = (alike.clusters as f64 / (alike.clusters as f64 - 1.0).max(1.0)).sqrt();
        departures[at] = inflation * (gaps[at] - targets.amount(cell) * alike.gaps / alike.amounts);
    }
    departures
}

/// The treated cells' direct part in some estimates.
pub(super) struct Direct<'a> {
    pub targets: &'a Targets,
    pub departures: Vec<f64>,
    /// For each estimate, how many clusters have a part.
    clusters: Vec<usize>,
}

impl<'a> Direct<'a> {
    pub(super) fn new(panel: &Panel, targets: &'a Targets, gaps: &[f64]) -> Self {
        let mut alike = vec![Alike::default(); targets.len()];
        for unit in &panel.units {
            let shares =
                panel.positions(unit, State::Treated).flat_map(|at| targets.shares(at, &panel.cells[at]));
            shares.for_each(|(target, _)| alike[target].add(unit.cluster, 0.0, 0.0));
        }
        Self {
            targets,
            departures: departures(panel, targets, gaps),
            clusters: alike.iter().map(|one| one.clusters).collect(),
        }
    }

    pub(super) fn is_thin(&self, target: usize) -> bool {
        self.clusters[target] < MANY_CLUSTERS
    }
}
