//! What a model makes of each unit, from its evidence alone.

use nalgebra::DMatrix;

use super::posterior::Reads;
use super::{Questions, Units};
use crate::error::Result;
use crate::learner::neural::family::mechanism_terms;
use crate::table::{Column, Table};

/// What a model makes of each unit.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Explanation {
    /// Each unit's `location` and `scale` under its own action, before any rounding or bound; and for
    /// mechanisms that are affine in the action, its `intercept` and a `slope_…` for each input.
    pub units: Table,
    /// How much the slopes vary among the units along each principal direction, largest first: standard
    /// deviations, in outcome units for one standard deviation of the inputs.
    pub spectrum: Vec<f64>,
}

impl Units {
    /// Each unit's location, scale, intercept and slopes, from its evidence alone, and the slopes' spectrum.
    /// A mixture or an ensemble gives their weighted averages.
    pub fn explain(&self) -> Result<Explanation> {
        let (model, outcome_scale) = (&self.model, self.model.outcome_scale());
        let asked = self.resolve(&Questions::own())?;
        let placed = self.map_questions(&asked, Reads::Priors, |posterior, question| {
            let mixture = posterior.prior_mixture(question);
            mixture.map_or([f64::NAN; 2], |mixture| {
                [
                    outcome_scale.centre + outcome_scale.spread * mixture.location(),
                    outcome_scale.spread * mixture.typical_scale(),
                ]
            })
        })?;
        let numbers = |name: &str, values: Vec<f64>| (name.to_owned(), Column::Numbers(values));
        let mut columns = vec![
            numbers("location", placed.iter().map(|pair| pair[0]).collect()),
            numbers("scale", placed.iter().map(|pair| pair[1]).collect()),
        ];
        let mut spectrum = Vec::new();
        if let Some(lines) = self.standardised_lines() {
            let basis = &mechanism_terms(&model.description.spec, model.encoding())[..lines.ncols() - 1];
            let slope = |unit: usize, term: usize| lines[(unit, term + 1)] / basis[term].spread;
            let intercept = |unit: usize| {
                outcome_scale.centre + lines[(unit, 0)]
                    - (0..basis.len()).map(|term| slope(unit, term) * basis[term].centre).sum::<f64>()
            };
            columns.push(numbers("intercept", (0..self.len()).map(intercept).collect()));
            for (term, input) in basis.iter().enumerate() {
                columns.push(numbers(
                    &format!("slope_{}", input.name),
                    (0..self.len()).map(|unit| slope(unit, term)).collect(),
                ));
            }
            spectrum = principal_deviations(lines.remove_column(0));
        }
        Ok(Explanation { units: self.labelled(&asked, columns)?, spectrum })
    }

    /// A row for each unit: its location at the inputs' centre, and its slopes in the standardised inputs.
    fn standardised_lines(&self) -> Option<DMatrix<f64>> {
        let networks = &self.model.outcome.networks;
        let mut lines = DMatrix::zeros(self.len(), 1 + self.model.outcome.first().network.line?.slopes.width);
        for (member, at) in networks.answering(&self.folds) {
            let line = member.network.line.filter(|line| 1 + line.slopes.width == lines.ncols())?;
            member.run(
                &[line.intercept, line.slopes],
                (&self.rows, &at),
                |workspace, slot, unit, weights| {
                    for (copy, weight) in weights.iter().enumerate() {
                        let weight =
                            weight * networks.weight(self.folds[unit]) * self.model.outcome_scale().spread;
                        let entries = std::iter::once((line.intercept, 0))
                            .chain((0..line.slopes.width).map(|term| (line.slopes, term)));
                        for (column, (node, feature)) in entries.enumerate() {
                            lines[(unit, column)] +=
                                weight * workspace.value(node, feature, (copy, weights.len()), slot);
                        }
                    }
                },
            );
        }
        Some(lines)
    }
}

fn principal_deviations(mut rows: DMatrix<f64>) -> Vec<f64> {
    if rows.nrows() < 2 || rows.ncols() == 0 {
        return Vec::new();
    }
    rows.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
    let variances = (rows.transpose() * &rows / (rows.nrows() - 1) as f64).symmetric_eigen().eigenvalues;
    let mut deviations: Vec<f64> = variances.iter().map(|variance| variance.max(0.0).sqrt()).collect();
    deviations.sort_by(|a, b| b.total_cmp(a));
    deviations
}
