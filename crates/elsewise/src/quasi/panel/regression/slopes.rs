//! How the targets move with the regression's slopes, and so with the control cells.

use nalgebra::DMatrix;

use super::fit::{Fit, Pattern, Solution};
use crate::quasi::panel::layout::State;
use crate::quasi::panel::targets::Targets;

/// The features of some units' cells in one period, summed by their shares in one target.
struct Run {
    target: usize,
    features: Vec<f64>,
}

impl Fit<'_> {
    /// For each target, its slope in each of the regression's.
    pub(super) fn slopes_of(&self, targets: &Targets) -> DMatrix<f64> {
        let regressors = self.regressors;
        let mut slopes = DMatrix::zeros(regressors.width(), targets.len());
        self.patterns.iter().for_each(|pattern| self.add_slopes_by_period(pattern, targets, &mut slopes));
        for (column, changing) in regressors.changing.as_slice().chunks(self.panel.cells.len()).enumerate() {
            self.for_each_forecast(|_, at, forecast| {
                let missed = forecast.of(changing) - changing[at];
                for (target, share) in targets.shares(at, &self.panel.cells[at]) {
                    slopes[(regressors.first_changing() + column, target)] += share * missed;
                }
            });
        }
        slopes
    }

    /// A pattern's units share their forecasts, so those that follow each other in a target are added at once.
    fn add_slopes_by_period(&self, pattern: &Pattern, targets: &Targets, slopes: &mut DMatrix<f64>) {
        let Self { regressors, panel, .. } = *self;
        let forecasts = self.forecasts(pattern);
        let cells = panel.cells_of(&panel.units[pattern.units[0]]);
        let mut end_run = |treated: usize, run: &mut Run| {
            let sums = &mut slopes.as_mut_slice()[run.target * regressors.width()..];
            regressors.add_by_period(&run.features, &pattern.precision.periods, &forecasts[treated], sums);
            regressors.add_by_period(&run.features, &[cells[pattern.treated[treated]].period], &[-1.0], sums);
            run.features.fill(0.0);
        };
        let mut runs = Vec::from_iter(pattern.treated.iter().map(|_| Vec::<Run>::new()));
        for &unit in &pattern.units {
            let features = regressors.features_of(unit);
            for (treated, (place, runs)) in pattern.treated.iter().zip(&mut runs).enumerate() {
                let at = panel.units[unit].cells.start + place;
                for (slot, (target, share)) in targets.shares(at, &panel.cells[at]).enumerate() {
                    if slot == runs.len() {
                        runs.push(Run { target, features: vec![0.0; features.len()] });
                    }
                    let run = &mut runs[slot];
                    if run.target != target {
                        end_run(treated, run);
                        run.target = target;
                    }
                    run.features.iter_mut().zip(features).for_each(|(sum, feature)| *sum += share * feature);
                }
            }
        }
        for (treated, runs) in runs.iter_mut().enumerate() {
            runs.iter_mut().for_each(|run| end_run(treated, run));
        }
    }

    /// Each unit's part in the first target: its treated cells' gaps, and what its control cells do through the slopes.
    pub(in crate::quasi::panel) fn parts_in_first(
        &self,
        solution: &Solution,
        targets: &Targets,
        gaps: &[f64],
    ) -> Vec<f64> {
        let direction = solution.equations.solve(&self.slopes_of(targets).columns(0, 1).into_owned());
        let mut buffers = Default::default();
        let of_unit = |unit: usize| {
            let mut score = DMatrix::zeros(direction.nrows(), 1);
            self.add_unit(unit, |at| solution.residuals[at], &mut buffers, score.as_mut_slice());
            let treated = self.panel.positions(&self.panel.units[unit], State::Treated);
            direction.dot(&score)
                + treated.map(|at| targets.share_in_first(at, &self.panel.cells[at]) * gaps[at]).sum::<f64>()
        };
        (0..self.panel.units.len()).map(of_unit).collect()
    }
}
