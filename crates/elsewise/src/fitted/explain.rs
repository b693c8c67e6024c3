//! What a model learned, in the user's own units and column names.

use std::fmt;

use nalgebra::DMatrix;
use serde::Serialize;

use super::Model;
use crate::error::Result;
use crate::model::mechanism_terms;
use crate::net::Workspace;
use crate::numeric::rounded;
use crate::query::{Questions, Units};
use crate::settings::{Event, EventScale};
use crate::table::{Column, Table};

/// One input of the mechanism.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Term {
    /// A column, or a function of one.
    pub name: String,
    /// Its entry of β: the slope that all units share.
    pub beta: f64,
    /// Its row of B: how each coordinate of the unit state changes that slope.
    #[serde(rename = "B")]
    pub b: Vec<f64>,
}

/// The coefficients of Y = α + βᵀx + aᵀU + xᵀBU + σE. For `low-rank`, B holds L.
///
/// U has no natural origin, order or scale, so these differ between fits that predict alike.
/// Each unit's intercept and slopes, from [`Units::explain`], do not.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coefficients {
    /// α, where the mechanism has one.
    pub alpha: Option<f64>,
    /// How each coordinate of the unit state moves the intercept.
    pub a: Vec<f64>,
    /// β and B, one input after another.
    pub terms: Vec<Term>,
    /// The event scale, where it is one number.
    pub sigma: Option<f64>,
}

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

impl Model {
    pub(super) fn coefficients(&self) -> Vec<Coefficients> {
        let (network, spec, recording) = (&self.0.network, &self.0.description.spec, self.recording());
        let basis = mechanism_terms(spec, self.encoding());
        let of_member = |parameters: &Vec<f32>| {
            let block = |name: &str| -> Option<Vec<f64>> {
                Some(
                    network
                        .graph
                        .block(name, parameters)?
                        .iter()
                        .map(|&value| recording.unit * f64::from(value))
                        .collect(),
                )
            };
            let (beta, b) = (block("beta")?, block("B").unwrap_or_default());
            let size = b.len() / beta.len().max(1);
            let term = |(i, beta): (usize, &f64)| Term {
                name: basis[i].name.clone(),
                beta: beta / basis[i].unit,
                b: b[i * size..][..size].iter().map(|entry| entry / basis[i].unit).collect(),
            };
            let terms: Vec<Term> = beta.iter().enumerate().map(term).collect();
            // The network reads centred inputs; moving the origin back to zero changes α and a.
            let at_centre = |of: &dyn Fn(&Term) -> f64| {
                terms.iter().zip(&basis).map(|(term, input)| of(term) * input.centre).sum::<f64>()
            };
            let alpha =
                block("alpha").map(|alpha| recording.centre + alpha[0] - at_centre(&|term| term.beta));
            let a = block("a").unwrap_or_default().into_iter().enumerate();
            let a = a.map(|(j, a)| a - at_centre(&|term| term.b.get(j).copied().unwrap_or(0.0))).collect();
            let sigma = (spec.event_scale == EventScale::Global && spec.event != Event::Mixture).then(|| {
                let mut workspace =
                    Workspace::new(&network.graph, &[network.head.event_scale], self.encoding().width(), 1);
                workspace.forward(parameters);
                recording.unit * workspace.value(network.head.event_scale, 0, (0, 1), 0)
            });
            Some(Coefficients { alpha, a, terms, sigma })
        };
        self.0.weights.members.iter().filter_map(of_member).collect()
    }
}

impl Units {
    /// Each unit's location, scale, intercept and slopes, from its evidence alone, and the slopes' spectrum.
    /// A mixture or an ensemble gives their weighted averages.
    pub fn explain(&self) -> Result<Explanation> {
        let (model, recording) = (&self.model, self.model.recording());
        let asked = self.resolve(&Questions::own())?;
        let placed = self.map_questions(&asked, false, |joint, question| {
            let pool = joint.prior_pool(question);
            pool.map_or([f64::NAN; 2], |pool| {
                [recording.centre + recording.unit * pool.location(), recording.unit * pool.typical_scale()]
            })
        })?;
        let numbers = |name: &str, values: Vec<f64>| (name.to_owned(), Column::Numbers(values));
        let mut columns = vec![
            numbers("location", placed.iter().map(|pair| pair[0]).collect()),
            numbers("scale", placed.iter().map(|pair| pair[1]).collect()),
        ];
        let mut spectrum = Vec::new();
        if let Some(lines) = self.standardised_lines() {
            let basis = &mechanism_terms(&model.0.description.spec, model.encoding())[..lines.ncols() - 1];
            let slope = |unit: usize, term: usize| lines[(unit, term + 1)] / basis[term].unit;
            let intercept = |unit: usize| {
                recording.centre + lines[(unit, 0)]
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
        let (model, network) = (&self.model, &self.model.0.network);
        let (line, copies) = (network.line?, network.head.copies());
        let outputs = [network.head.outputs(), vec![line.intercept, line.slopes]].concat();
        let (mut lines, mut weights) = (DMatrix::zeros(self.len(), 1 + line.slopes.width), vec![0.0; copies]);
        model.run(
            (&network.graph, &outputs, &model.0.weights.members),
            &self.rows,
            &self.folds,
            |workspace, slot, unit, _| {
                network.head.weigh(workspace, slot, &mut weights);
                for (copy, weight) in weights.iter().enumerate() {
                    let weight = weight * model.share_of_a_member(self.folds[unit]) * model.recording().unit;
                    let entries = std::iter::once((line.intercept, 0))
                        .chain((0..line.slopes.width).map(|term| (line.slopes, term)));
                    for (column, (node, feature)) in entries.enumerate() {
                        lines[(unit, column)] +=
                            weight * workspace.value(node, feature, (copy, copies), slot);
                    }
                }
            },
        );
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

impl fmt::Display for Coefficients {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let row = |values: &[f64]| {
            values.iter().map(|value| format!("{:>12}", rounded(*value))).collect::<String>()
        };
        let width = self.terms.iter().map(|term| term.name.chars().count()).fold(9, usize::max);
        write!(f, "  {:width$}{:>12}   per coordinate of U (a, B)", "", "alpha, beta")?;
        if let Some(alpha) = self.alpha {
            write!(f, "\n  {:width$}{} {}", "intercept", row(&[alpha]), row(&self.a))?;
        }
        for term in &self.terms {
            write!(f, "\n  {:width$}{} {}", term.name, row(&[term.beta]), row(&term.b))?;
        }
        self.sigma.map_or(Ok(()), |sigma| write!(f, "\n  {:width$}{}", "sigma", row(&[sigma])))
    }
}
