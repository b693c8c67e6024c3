//! The normal equations of the untreated cells, and what their solution leaves of every cell.

use std::collections::HashMap;

use nalgebra::{DMatrix, DVector};

use super::noise::{Noise, Precision};
use super::regressors::Regressors;
use crate::error::{Error, Result};
use crate::numeric::NormalEquations;
use crate::quasi::panel::layout::{Panel, State};

/// The units that are seen in the same periods, in the same states.
pub(super) struct Pattern {
    pub units: Vec<usize>,
    /// The places of their control cells, and of their treated ones, among a unit's.
    pub controls: Vec<usize>,
    pub treated: Vec<usize>,
    /// For each control cell, the column of its placebo.
    pub leads: Vec<Option<usize>>,
    pub precision: Precision,
}

pub(in crate::quasi::panel) struct Fit<'a> {
    pub(super) regressors: &'a Regressors<'a>,
    pub(super) panel: &'a Panel,
    pub(super) patterns: Vec<Pattern>,
    /// Each unit's pattern, unless it has no control cell.
    pub(super) of_units: Vec<Option<u32>>,
    products: DMatrix<f64>,
    sums: DMatrix<f64>,
}

/// A fit's slopes, with the leads or without.
pub(in crate::quasi::panel) struct Solution {
    pub(super) equations: NormalEquations,
    pub(super) slopes: DMatrix<f64>,
    /// For each cell, its outcome less its fitted value and its unit's level.
    pub residuals: Vec<f64>,
    pub levels: Vec<f64>,
}

/// How a treated cell is forecast from its unit's control cells.
#[derive(Clone, Copy)]
pub(in crate::quasi::panel) struct Forecast<'a> {
    /// The unit's first cell, and the places of those from it on.
    start: usize,
    places: &'a [usize],
    weights: &'a [f64],
}

impl Forecast<'_> {
    /// Each of those cells with its weight.
    fn terms(self) -> impl Iterator<Item = (usize, f64)> {
        self.places.iter().zip(self.weights).map(move |(place, &weight)| (self.start + place, weight))
    }

    /// From a value for each cell.
    pub(super) fn of(self, values: &[f64]) -> f64 {
        self.terms().map(|(cell, weight)| weight * values[cell]).sum()
    }

    /// The weight of each period in its error for the cell that it is of.
    pub(in crate::quasi::panel) fn contrast(
        self,
        panel: &Panel,
        at: usize,
    ) -> impl Iterator<Item = (usize, f64)> {
        [(at, -1.0)]
            .into_iter()
            .chain(self.terms())
            .map(|(cell, weight)| (panel.cells[cell].period as usize, weight))
    }
}

/// With independent noise and no leads.
pub(in crate::quasi::panel) fn plain_residuals(
    panel: &Panel,
    trends: &[DVector<f64>],
    changing: &DMatrix<f64>,
) -> Result<Vec<f64>> {
    Ok(Fit::new(&Regressors::new(panel, trends, changing), Noise::INDEPENDENT).solve()?.residuals)
}

fn patterns(regressors: &Regressors, noise: Noise) -> Vec<Pattern> {
    let panel = regressors.panel;
    let mut known = HashMap::<Vec<u32>, usize>::new();
    let mut patterns = Vec::<Pattern>::new();
    let mut key = Vec::new();
    for (number, unit) in panel.units.iter().enumerate() {
        let cells = panel.cells_of(unit);
        key.clear();
        key.extend(cells.iter().map(|cell| cell.period << 2 | cell.state as u32));
        if let Some(&at) = known.get(&key) {
            patterns[at].units.push(number);
            continue;
        }
        let places = |state: State| Vec::from_iter((0..cells.len()).filter(|&at| cells[at].state == state));
        let (controls, treated) = (places(State::Control), places(State::Treated));
        if !controls.is_empty() {
            known.insert(key.clone(), patterns.len());
            patterns.push(Pattern {
                units: vec![number],
                leads: controls
                    .iter()
                    .map(|&at| regressors.lead(&cells[at]).filter(|_| !treated.is_empty()))
                    .collect(),
                precision: Precision::new(noise, controls.iter().map(|&at| cells[at].period).collect()),
                controls,
                treated,
            });
        }
    }
    patterns
}

impl<'a> Fit<'a> {
    pub(in crate::quasi::panel) fn new(regressors: &'a Regressors<'a>, noise: Noise) -> Self {
        let panel = regressors.panel;
        let patterns = patterns(regressors, noise);
        let mut of_units = vec![None; panel.units.len()];
        patterns.iter().zip(0..).for_each(|(pattern, number)| {
            pattern.units.iter().for_each(|&unit| of_units[unit] = Some(number))
        });
        let width = regressors.width() + regressors.leads;
        let (mut products, mut sums) = (DMatrix::zeros(width, width), DMatrix::zeros(width, 1));
        let mut fit = Self {
            regressors,
            panel,
            patterns,
            of_units,
            products: DMatrix::zeros(0, 0),
            sums: DMatrix::zeros(0, 0),
        };

        fit.patterns.iter().for_each(|pattern| fit.add_shared_products(pattern, &mut products));
        fit.add_products_with(|at| panel.cells[at].outcome, sums.as_mut_slice());
        for column in 0..regressors.changing.ncols() {
            let mut own = DMatrix::zeros(width, 1);
            fit.add_products_with(|at| regressors.changing[(at, column)], own.as_mut_slice());
            products.set_column(regressors.first_changing() + column, &own.column(0));
            products.set_row(regressors.first_changing() + column, &own.column(0).transpose());
        }
        (fit.products, fit.sums) = (products, sums);
        fit
    }

    /// The products of the columns that a pattern's units have alike, but for their features.
    fn add_shared_products(&self, pattern: &Pattern, products: &mut DMatrix<f64>) {
        let features = &self.regressors.features;
        let count = features.nrows();
        let mut moments = DMatrix::zeros(count, count);
        for &unit in &pattern.units {
            moments.ger(self.panel.units[unit].weight, &features.column(unit), &features.column(unit), 1.0);
        }
        // Each control cell's columns, with the feature that each holds.
        let of_cell = |(&period, lead): (&u32, &Option<usize>)| {
            let of_period = (0..count).map(|feature| (period as usize * count + feature, feature));
            Vec::from_iter(of_period.chain(lead.map(|lead| (lead, 0))))
        };
        let columns = Vec::from_iter(pattern.precision.periods.iter().zip(&pattern.leads).map(of_cell));
        let (mut alone, mut entries) = (vec![0.0; columns.len()], Vec::new());
        for (cell, own) in columns.iter().enumerate() {
            alone[cell] = 1.0;
            pattern.precision.apply(&alone, &mut entries);
            alone[cell] = 0.0;
            for (others, entry) in columns.iter().zip(&entries) {
                for &(column, feature) in own {
                    others.iter().for_each(|&(row, other)| {
                        products[(row, column)] += entry * moments[(other, feature)]
                    });
                }
            }
        }
    }

    /// Adds the products of every column with some values of the cells.
    fn add_products_with(&self, value: impl Fn(usize) -> f64, sums: &mut [f64]) {
        let mut buffers = Default::default();
        (0..self.panel.units.len()).for_each(|unit| self.add_unit(unit, &value, &mut buffers, sums));
    }

    /// The same for one unit. Sums that are too short for the leads get none.
    pub(super) fn add_unit(
        &self,
        unit: usize,
        value: impl Fn(usize) -> f64,
        buffers: &mut [Vec<f64>; 2],
        sums: &mut [f64],
    ) {
        let Some(pattern) = self.of_units[unit].map(|at| &self.patterns[at as usize]) else { return };
        let [values, pulls] = buffers;
        let own = &self.panel.units[unit];
        values.clear();
        values.extend(pattern.controls.iter().map(|place| own.weight * value(own.cells.start + place)));
        pattern.precision.apply(values, pulls);
        self.regressors.add_by_period(
            self.regressors.features_of(unit),
            &pattern.precision.periods,
            pulls,
            sums,
        );
        for (column, changing) in self.regressors.changing.column_iter().enumerate() {
            let products = pattern
                .controls
                .iter()
                .zip(&*pulls)
                .map(|(place, pull)| pull * changing[own.cells.start + place]);
            sums[self.regressors.first_changing() + column] += products.sum::<f64>();
        }
        for (lead, &pull) in pattern.leads.iter().zip(&*pulls) {
            lead.and_then(|lead| sums.get_mut(lead)).into_iter().for_each(|sum| *sum += pull);
        }
    }

    pub(in crate::quasi::panel) fn solve(&self) -> Result<Solution> {
        self.solve_for(self.regressors.width())
    }

    pub(in crate::quasi::panel) fn slopes_of_changing(&self) -> Result<Vec<f64>> {
        Ok(self.solve()?.slopes.as_slice()[self.regressors.first_changing()..].to_vec())
    }

    /// With the first so many columns.
    pub(super) fn solve_for(&self, width: usize) -> Result<Solution> {
        let equations = NormalEquations::new(self.products.view((0, 0), (width, width)).into_owned());
        let equations = equations
            .ok_or_else(|| Error::Input("the panel's weights or evidence are too large to square".into()))?;
        let slopes = equations.solve(&self.sums.rows(0, width).into_owned());
        let mut residuals = vec![f64::NAN; self.panel.cells.len()];
        let mut levels = vec![f64::NAN; self.panel.units.len()];
        let mut known = Vec::new();
        for pattern in &self.patterns {
            for &unit in &pattern.units {
                let own = &mut residuals[self.panel.units[unit].cells.clone()];
                self.regressors.write_residuals(unit, slopes.as_slice(), own);
                for (&place, lead) in pattern.controls.iter().zip(&pattern.leads) {
                    own[place] -= lead.and_then(|lead| slopes.get(lead)).unwrap_or(&0.0);
                }
                known.clear();
                known.extend(pattern.controls.iter().map(|&place| own[place]));
                levels[unit] = pattern.precision.level(&known);
                own.iter_mut().for_each(|residual| *residual -= levels[unit]);
            }
        }
        Ok(Solution { equations, slopes, residuals, levels })
    }

    /// For each of a pattern's treated cells, the weights of its control cells in the forecast.
    pub(super) fn forecasts(&self, pattern: &Pattern) -> Vec<Vec<f64>> {
        let cells = self.panel.cells_of(&self.panel.units[pattern.units[0]]);
        pattern.treated.iter().map(|&place| pattern.precision.forecast(cells[place].period)).collect()
    }

    /// Visits each treated cell with its unit and its forecast.
    pub(in crate::quasi::panel) fn for_each_forecast(&self, mut visit: impl FnMut(usize, usize, Forecast)) {
        for pattern in &self.patterns {
            let forecasts = self.forecasts(pattern);
            for &unit in &pattern.units {
                let start = self.panel.units[unit].cells.start;
                for (place, weights) in pattern.treated.iter().zip(&forecasts) {
                    visit(unit, start + place, Forecast { start, places: &pattern.controls, weights });
                }
            }
        }
    }

    /// The residuals, less what a treated cell's own past foretells of it.
    pub(in crate::quasi::panel) fn gaps(&self, solution: &Solution) -> Vec<f64> {
        let mut gaps = solution.residuals.clone();
        self.for_each_forecast(|_, at, forecast| gaps[at] -= forecast.of(&solution.residuals));
        gaps
    }
}
