//! The averages that are wanted of the treated cells.

use std::collections::BTreeMap;

use super::layout::{Cell, Panel};
use crate::quasi::wording::Contrast;

const NONE: u32 = u32::MAX;

/// Each is the weighted sum of some cells' gaps, over that of their amounts of the action.
pub(super) struct Targets {
    is_of_a_dose: bool,
    /// Each way of parting the cells gives a cell one target, or none.
    partitions: Vec<Vec<u32>>,
    totals: Vec<f64>,
    /// For each, its records and the weighted sum of their outcomes.
    records: Vec<usize>,
    observed: Vec<f64>,
    /// And the sums of its cells' weights, and of those times their periods since the start.
    weights: Vec<[f64; 2]>,
}

impl Targets {
    pub(super) fn new(contrast: Contrast) -> Self {
        let is_of_a_dose = contrast == Contrast::Dose;
        Self {
            is_of_a_dose,
            partitions: Vec::new(),
            totals: Vec::new(),
            records: Vec::new(),
            observed: Vec::new(),
            weights: Vec::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.totals.len()
    }

    /// Adds a target for each key that treated cells have. Returns the keys in order, with their targets.
    pub(super) fn add<K: Ord + Copy>(
        &mut self,
        panel: &Panel,
        key: impl Fn(usize, &Cell) -> Option<K>,
    ) -> Vec<(K, usize)> {
        let mut targets = BTreeMap::new();
        let mut partition = vec![NONE; panel.cells.len()];
        for (at, cell) in panel.cells.iter().enumerate().filter(|(_, cell)| cell.is_treated()) {
            let Some(key) = key(at, cell) else { continue };
            let target = *targets.entry(key).or_insert_with(|| {
                self.totals.push(0.0);
                self.records.push(0);
                self.observed.push(0.0);
                self.weights.push([0.0; 2]);
                self.totals.len() - 1
            });
            partition[at] = target as u32;
            self.totals[target] += cell.weight * self.amount(cell);
            self.records[target] += cell.records as usize;
            self.observed[target] += cell.weight * cell.observed;
            self.weights[target][0] += cell.weight;
            self.weights[target][1] += cell.weight * f64::from(cell.since);
        }
        self.partitions.push(partition);
        targets.into_iter().collect()
    }

    /// How much of the action a treated cell has.
    pub(super) fn amount(&self, cell: &Cell) -> f64 {
        if self.is_of_a_dose { cell.action } else { 1.0 }
    }

    /// Each target that a cell is in, with the share that its gap has there. The gap is over the cell's scale.
    pub(super) fn shares(&self, at: usize, cell: &Cell) -> impl Iterator<Item = (usize, f64)> + use<'_> {
        let size = cell.weight * cell.scale;
        let targets =
            self.partitions.iter().map(move |partition| partition[at]).filter(|&target| target != NONE);
        targets.map(move |target| (target as usize, size / self.totals[target as usize]))
    }

    pub(super) fn share_in_first(&self, at: usize, cell: &Cell) -> f64 {
        self.shares(at, cell).find(|(target, _)| *target == 0).map_or(0.0, |(_, share)| share)
    }

    pub(super) fn values(&self, panel: &Panel, gaps: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.len()];
        for (at, cell) in panel.cells.iter().enumerate().filter(|(_, cell)| cell.is_treated()) {
            self.shares(at, cell).for_each(|(target, share)| values[target] += share * gaps[at]);
        }
        values
    }

    /// What a gap that grows by one a period adds to a target, if it opened so many periods before the start.
    pub(super) fn periods_since(&self, target: usize, before: f64) -> f64 {
        let [weight, since] = self.weights[target];
        (since + before * weight) / self.totals[target]
    }

    pub(super) fn records(&self, target: usize) -> usize {
        self.records[target]
    }

    /// For a treatment, the mean outcome that was seen.
    pub(super) fn observed(&self, target: usize) -> f64 {
        self.observed[target] / self.totals[target]
    }
}
