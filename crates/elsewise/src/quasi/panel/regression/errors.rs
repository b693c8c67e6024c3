//! The errors of the regression's estimates, from each cluster's part in them.
//!
//! A part comes from the cluster's control cells through the slopes, and from its treated cells directly. The first is
//! inflated for its leverage. The second is a gap less the usual effect of such cells, unless the treated clusters are
//! too few to show their noise, which is then taken from the controls.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::direct::Direct;
use super::fit::{Fit, Solution};
use crate::inference::Masses;
use crate::quasi::panel::figures::Figures;
use crate::quasi::panel::layout::State;
use crate::quasi::panel::roughness::{Variogram, path_of};
use crate::quasi::panel::targets::Targets;

/// A cluster with more of an estimate's variance is fitted exactly, and shows nothing of its noise.
const HIGHEST_LEVERAGE: f64 = 0.95;
/// So that the parts of a block of clusters stay in the cache.
const CLUSTERS_AT_ONCE: usize = 256;

/// One estimate's variance from one source, and the clusters' shares in it.
#[derive(Clone, Copy, Default)]
struct Source {
    variance: f64,
    masses: Masses,
}

/// Welch's degrees of freedom, from variances that each have their own.
fn freedom(parts: &[(f64, f64)]) -> f64 {
    let total: f64 = parts.iter().map(|(variance, _)| variance).sum();
    let doubt: f64 = parts
        .iter()
        .filter(|(variance, _)| *variance > 0.0)
        .map(|(variance, freedom)| variance * variance / freedom)
        .sum();
    if doubt > 0.0 { (total * total / doubt).max(1.0) } else { 1.0 }
}

impl Fit<'_> {
    /// The targets' estimates.
    pub(in crate::quasi::panel) fn effects(
        &self,
        solution: &Solution,
        targets: &Targets,
        gaps: &[f64],
    ) -> Figures {
        let direct = Direct::new(self.panel, targets, gaps);
        // For each thin target and each of its clusters, the weight of every period.
        let mut contrasts = BTreeMap::<(u32, usize), BTreeMap<usize, f64>>::new();
        if (0..targets.len()).any(|target| direct.is_thin(target)) {
            self.for_each_forecast(|unit, at, forecast| {
                for (target, share) in
                    targets.shares(at, &self.panel.cells[at]).filter(|one| direct.is_thin(one.0))
                {
                    let contrast = contrasts.entry((self.panel.units[unit].cluster, target)).or_default();
                    for (period, weight) in forecast.contrast(self.panel, at) {
                        *contrast.entry(period).or_default() += share * weight;
                    }
                }
            });
        }
        let borrowed = self.borrowed_variances(solution, targets.len(), contrasts);
        self.figures(
            solution,
            targets.values(self.panel, gaps),
            &self.slopes_of(targets),
            Some((&direct, &borrowed)),
        )
    }

    /// The variance that each contrast has among the controls, scaled to its own cluster's roughness.
    fn borrowed_variances(
        &self,
        solution: &Solution,
        count: usize,
        contrasts: BTreeMap<(u32, usize), BTreeMap<usize, f64>>,
    ) -> Vec<f64> {
        let mut variances = vec![0.0; count];
        if contrasts.is_empty() {
            return variances;
        }
        let clusters = Vec::from_iter(self.panel.clusters().map(|units| &self.panel.units[units]));
        let variogram = Variogram::new(self.panel, &clusters, &solution.residuals);
        for ((cluster, target), contrast) in contrasts {
            let units = clusters[clusters.partition_point(|units| units[0].cluster < cluster)];
            let roughness = variogram.variance_of(&path_of(self.panel, units, &solution.residuals));
            variances[target] += roughness * variogram.of_contrast(&Vec::from_iter(contrast));
        }
        variances
    }

    /// For each pattern and each estimate, the share that a unit of weight one has in the variance through the slopes.
    fn leverages(&self, directions: &DMatrix<f64>) -> DMatrix<f64> {
        let features = self.regressors.features.nrows();
        let (mut values, mut pulls) = (Vec::new(), Vec::new());
        let mut leverages = DMatrix::from_fn(directions.ncols(), self.patterns.len(), |estimate, pattern| {
            let (pattern, direction) = (&self.patterns[pattern], directions.column(estimate));
            let of_cell = |(&period, lead): (&u32, &Option<usize>)| {
                direction[period as usize * features]
                    + lead.and_then(|lead| direction.get(lead)).unwrap_or(&0.0)
            };
            values.clear();
            values.extend(pattern.precision.periods.iter().zip(&pattern.leads).map(of_cell));
            pattern.precision.apply(&values, &mut pulls);
            values.iter().zip(&pulls).map(|(value, pull)| value * pull).sum::<f64>().max(0.0)
        });
        let weight = |units: &[usize]| units.iter().map(|&unit| self.panel.units[unit].weight).sum();
        let totals = &leverages
            * DVector::from_iterator(self.patterns.len(), self.patterns.iter().map(|one| weight(&one.units)));
        leverages.column_iter_mut().for_each(|mut own| {
            own.zip_apply(&totals, |share, total| *share /= total.max(f64::MIN_POSITIVE))
        });
        leverages
    }

    /// Of some estimates, each with its `slopes` in the regression's own. Effects also have a direct part, and the
    /// variances that stand in for it where it is thin.
    pub(super) fn figures(
        &self,
        solution: &Solution,
        values: Vec<f64>,
        slopes: &DMatrix<f64>,
        direct: Option<(&Direct, &[f64])>,
    ) -> Figures {
        let count = values.len();
        let directions = solution.equations.solve(slopes);
        let leverages = self.leverages(&directions);
        let directions = directions.transpose();
        let mut covariance = DMatrix::zeros(count, count);
        let mut sources = vec![[Source::default(); 2]; count];
        let mut highest = DVector::<f64>::zeros(count);
        let mut buffers = Default::default();
        for block in Vec::from_iter(self.panel.clusters()).chunks(CLUSTERS_AT_ONCE) {
            let mut scores = DMatrix::zeros(directions.ncols(), block.len());
            let [mut shares, mut own, mut masses] =
                [(); 3].map(|()| DMatrix::<f64>::zeros(count, block.len()));
            for (column, unit) in block
                .iter()
                .enumerate()
                .flat_map(|(column, units)| units.clone().map(move |unit| (column, unit)))
            {
                let sums = &mut scores.as_mut_slice()[column * directions.ncols()..][..directions.ncols()];
                self.add_unit(unit, |at| solution.residuals[at], &mut buffers, sums);
                let Some(pattern) = self.of_units[unit] else { continue };
                let unit = &self.panel.units[unit];
                shares.column_mut(column).axpy(unit.weight, &leverages.column(pattern as usize), 1.0);
                let Some((direct, _)) = direct else { continue };
                for at in self.panel.positions(unit, State::Treated) {
                    for (target, share) in
                        direct.targets.shares(at, &self.panel.cells[at]).filter(|one| !direct.is_thin(one.0))
                    {
                        own[(target, column)] += share * direct.departures[at];
                        masses[(target, column)] += share;
                    }
                }
            }
            let through_slopes = (&directions * scores)
                .zip_map(&shares, |part, share| part / (1.0 - share.min(HIGHEST_LEVERAGE)).sqrt());
            for (at, [of_controls, of_treated]) in sources.iter_mut().enumerate() {
                of_controls.variance += through_slopes.row(at).norm_squared();
                of_treated.variance += own.row(at).norm_squared();
                shares.row(at).iter().for_each(|&share| of_controls.masses.add(share));
                masses
                    .row(at)
                    .iter()
                    .filter(|mass| **mass != 0.0)
                    .for_each(|mass| of_treated.masses.add(mass * mass));
                highest[at] = highest[at].max(shares.row(at).max());
            }
            let parts = through_slopes + own;
            covariance.gemm(1.0, &parts, &parts.transpose(), 1.0);
        }

        let borrowed = direct.map_or(vec![0.0; count], |(_, borrowed)| borrowed.to_vec());
        covariance.set_diagonal(&(covariance.diagonal() + DVector::from_column_slice(&borrowed)));
        let of_estimate = |at: usize| {
            let [of_controls, of_treated] =
                sources[at].map(|source| (source.variance, source.masses.freedom_of_parts()));
            let parts = [(of_controls.0 + borrowed[at], of_controls.1), of_treated];
            // With one control, or one treated cluster's lead, no residual shows the noise.
            if highest[at] >= HIGHEST_LEVERAGE || self.panel.clusters().nth(2).is_none() {
                0.0
            } else {
                freedom(&parts)
            }
        };
        Figures { values, covariance, freedoms: (0..count).map(of_estimate).collect() }
    }
}
