//! The two towers of a fitted `unit`, from which the benchmark builds rival couplings on the very same mean.

use super::{Model, ProcessPoint};
use crate::data::Rows;
use crate::error::{Result, refuse};
use crate::learner::neural::engine::Node;
use crate::learner::neural::family::Towers;
use crate::notes::Notes;
use crate::table::Table;

/// Some units, as each member of a model with a bent state reads them.
pub struct TowerReader {
    model: Model,
    units: Rows,
    towers: Vec<Towers>,
}

/// One member's law of one unit's noise-free outcome under one action, in the outcome's units.
#[derive(Debug, Clone)]
pub struct TowerPoint {
    /// Its mean.
    pub mean: f64,
    /// Its variance.
    pub variance: f64,
    /// The action's tower. Two units' means differ by its product with the difference of their states.
    pub basis: Vec<f32>,
    /// The loading of the shared state, and then of each coordinate of the state. Their squares sum to the variance.
    pub loadings: Vec<f32>,
}

impl TowerReader {
    /// Reads the evidence of `table`.
    pub fn new(model: &Model, table: &Table) -> Result<Self> {
        let members = model.outcome.networks.members.iter();
        let towers = members.map(|member| member.network.process.and(member.network.towers));
        if model.outcome.terms() > model.outcome.networks.members.len() {
            refuse!("the towers of a sampled state cannot be read");
        }
        let (Some(towers), Some(_)) = (towers.collect(), &model.encoding().whitening) else {
            refuse!("only `unit` with bends and whitened evidence has towers to read");
        };
        let all: Vec<usize> = (0..table.rows()).collect();
        let units = model.encoding().encode_evidence(table, &all, &mut Notes::default())?;
        Ok(Self { model: model.clone(), units, towers })
    }

    /// The size of the ensemble.
    pub fn members(&self) -> usize {
        self.towers.len()
    }

    /// The number of whitened components of the evidence.
    pub fn components(&self) -> usize {
        self.model.encoding().first_action() - self.model.encoding().evidence.len()
    }

    /// What each member says of a unit under each of the actions.
    pub fn points(&self, unit: usize, actions: &[&[f64]]) -> Vec<Vec<TowerPoint>> {
        let (encoding, scale) = (self.model.encoding(), self.model.outcome_scale());
        let mut rows = self.units.take(&vec![unit; actions.len()]);
        actions.iter().enumerate().for_each(|(at, action)| encoding.write_action(action, rows.row_mut(at)));
        let predictions = self.model.predictions(&rows, &vec![None; actions.len()], true);
        let of_member = |(member, towers): (usize, &Towers)| {
            let point = |(prediction, mut basis): (_, Vec<f32>)| {
                let point = ProcessPoint::of(&self.model, prediction, member);
                basis.iter_mut().for_each(|entry| *entry *= scale.spread as f32);
                let variance = scale.spread.powi(2) * point.covariance(point, 1.0);
                let loadings = point.loadings.iter().map(|loading| loading * scale.spread as f32).collect();
                TowerPoint { mean: scale.record(point.mean), variance, basis, loadings }
            };
            predictions.iter().zip(self.read(member, towers.basis, &rows)).map(point).collect()
        };
        self.towers.iter().enumerate().map(of_member).collect()
    }

    /// The unit's tower, with the whitened components of its evidence moved by each of the shifts.
    pub fn states(&self, member: usize, unit: usize, shifts: &[Vec<f32>]) -> Vec<Vec<f32>> {
        let mut rows = self.units.take(&vec![unit; shifts.len()]);
        for (at, shift) in shifts.iter().enumerate() {
            let components =
                &mut rows.row_mut(at)[self.model.encoding().evidence.len()..][..self.components()];
            components.iter_mut().zip(shift).for_each(|(component, shift)| *component += shift);
        }
        self.read(member, self.towers[member].state, &rows)
    }

    fn read(&self, member: usize, node: Node, rows: &Rows) -> Vec<Vec<f32>> {
        self.model.outcome.networks.members[member].values(node, rows)
    }
}
