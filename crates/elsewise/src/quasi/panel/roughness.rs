//! How far an untreated path strays, as the controls show it, and how much further one unit's does than another's.

use nalgebra::DMatrix;

use super::layout::{Panel, State, Unit};
use crate::numeric::summary::{logistic, mean, standard_deviation, weighted_mean};

/// A unit's own roughness is shrunk to the usual one as if by so many periods, within these limits.
const PRIOR_PERIODS: (f64, f64) = (1.0, 50.0);
/// Of the usual roughness. A path that is exactly flat is no surer than this.
const LEAST_ROUGHNESS: f64 = 1e-3;
/// A shorter past shows too little of a path's roughness.
const SHORTEST_PAST: usize = 3;
const ODDS_OF_NO_EXCESS: f64 = 10.0;
/// Pairs of periods are summed over about so many pairs of cells.
const MOST_PAIRS: usize = 20_000_000;

/// A mean of squares, and how many there were.
#[derive(Clone, Copy)]
pub(super) struct Roughness {
    pub mean: f64,
    pub count: f64,
}

/// What is believed of a path's roughness before it is seen.
#[derive(Clone, Copy)]
pub(super) struct Shrinkage {
    periods: f64,
    /// The prior's centre, over the mean of all.
    centre: f64,
}

impl Shrinkage {
    /// An inverse gamma law, from how much more the logarithms differ than chance would have them.
    pub(super) fn of(paths: &[Roughness]) -> Self {
        let paths = Vec::from_iter(paths.iter().filter(|path| path.count >= 1.0 && path.mean.is_finite()));
        let usual = mean(&Vec::from_iter(paths.iter().map(|path| path.mean)));
        let logarithms =
            Vec::from_iter(paths.iter().map(|path| (path.mean / usual).max(LEAST_ROUGHNESS).ln()));
        let of_chance =
            mean(&Vec::from_iter(paths.iter().map(|path| 2.0 / path.count * (1.0 + 1.5 / path.count))));
        let excess = (standard_deviation(&logarithms).powi(2) - of_chance).max(f64::MIN_POSITIVE);
        let periods = (2.0 / excess + 1.0).clamp(PRIOR_PERIODS.0, PRIOR_PERIODS.1);
        let centre =
            (mean(&logarithms) + mean(&Vec::from_iter(paths.iter().map(|path| path.count.recip())))).exp();
        Self { periods, centre: centre.min(1.0) }
    }

    /// A path's variance, where `expected` is the mean roughness of such paths.
    pub(super) fn variance(self, path: Roughness, expected: f64) -> f64 {
        let own = if path.count > 0.0 { path.count * path.mean } else { 0.0 };
        (own + self.periods * self.centre * expected) / (path.count + self.periods)
    }
}

/// How much rougher the treated are, all together, than the controls would have them. Small pilots often are.
#[derive(Clone, Copy)]
pub(super) struct Excess {
    pub factor: f64,
    /// The inverse of the degrees of freedom that it is known to.
    pub doubt: f64,
}

impl Excess {
    pub(super) const NONE: Self = Self { factor: 1.0, doubt: 0.0 };

    /// Each path comes with the mean roughness of such controls. The ratio counts by the odds that it is no accident.
    pub(super) fn of(paths: impl Iterator<Item = (Roughness, f64)>) -> Self {
        let ratios = Vec::from_iter(
            paths.filter(|(path, _)| path.count > 0.0).map(|(path, usual)| (path.mean / usual, path.count)),
        );
        let count: f64 = ratios.iter().map(|(_, count)| count).sum();
        let ratio = weighted_mean(ratios);
        if !(ratio > 1.0 && ratio.is_finite()) {
            return Self::NONE;
        }
        let chance = logistic(0.5 * count * (ratio - 1.0 - ratio.ln()) - ODDS_OF_NO_EXCESS.ln());
        Self { factor: 1.0 + chance * (ratio - 1.0), doubt: chance * chance / count.max(1.0) }
    }
}

/// A residual in each of some periods.
pub(super) type Path = Vec<(usize, f64)>;

/// The weighted mean residual of some units in each period in which one is a control.
pub(super) fn path_of(panel: &Panel, units: &[Unit], residuals: &[f64]) -> Path {
    let cells = units.iter().flat_map(|unit| panel.positions(unit, State::Control));
    let mut cells = Vec::from_iter(
        cells.map(|at| (panel.cells[at].period as usize, residuals[at], panel.cells[at].weight)),
    );
    cells.sort_by_key(|cell| cell.0);
    let average = |cells: &[(usize, f64, f64)]| {
        let total: f64 = cells.iter().map(|cell| cell.2).sum();
        (cells[0].0, cells.iter().map(|cell| cell.1 * cell.2).sum::<f64>() / total)
    };
    cells.chunk_by(|a, b| a.0 == b.0).map(average).collect()
}

/// The mean squared change of a path between each two periods, for a path whose variance is one.
pub(super) struct Variogram {
    changes: DMatrix<f64>,
    shrinkage: Shrinkage,
    /// The mean squared step of all paths.
    usual: f64,
    /// Roughness is judged before this period, since a treated path shows none of its later steps.
    end: usize,
    excess: Excess,
}

fn steps(path: &Path, end: usize) -> Roughness {
    let earlier = path.windows(2).filter(|pair| pair[1].0 < end);
    let squares = Vec::from_iter(earlier.map(|pair| (pair[1].1 - pair[0].1).powi(2)));
    // Neighbouring steps share a residual, and so tell less than two.
    Roughness { mean: mean(&squares), count: 0.75 * squares.len() as f64 }
}

impl Variogram {
    /// Of the residuals of some groups of units.
    pub(super) fn new(panel: &Panel, groups: &[&[Unit]], residuals: &[f64]) -> Self {
        let periods = panel.periods.len();
        let stride = (groups.len() * periods * periods).div_ceil(MOST_PAIRS).min(groups.len().div_ceil(100));
        let paths = groups.iter().step_by(stride.max(1)).map(|units| path_of(panel, units, residuals));
        let paths = Vec::from_iter(paths.filter(|path| path.len() > 1));
        let starts = panel.units.iter().filter_map(|unit| Some((unit.start?.into(), 1.0)));
        let end = (weighted_mean(starts) as usize).max(SHORTEST_PAST);
        let end = if paths.iter().any(|path| path[1].0 < end) { end } else { periods };
        let roughness = paths.iter().map(|path| steps(path, end));
        let roughness = Vec::from_iter(roughness.filter(|path| path.count > 0.0));
        let usual = mean(&Vec::from_iter(roughness.iter().map(|path| path.mean))).max(f64::MIN_POSITIVE);
        let treated = groups.iter().filter(|units| units.iter().any(|unit| panel.is_treated(unit)));
        let excess = Excess::of(
            treated
                .step_by(stride.max(1))
                .map(|units| (steps(&path_of(panel, units, residuals), end), usual)),
        );
        let shrinkage = Shrinkage::of(&roughness);
        let mut found = Self { changes: DMatrix::zeros(periods, periods), shrinkage, usual, end, excess };
        let mut counts = DMatrix::<f64>::zeros(periods, periods);
        for path in &paths {
            let variance = shrinkage.variance(steps(path, end), usual).max(f64::MIN_POSITIVE);
            for (&(one, first), &(other, second)) in
                path.iter().flat_map(|a| path.iter().map(move |b| (a, b)))
            {
                found.changes[(other, one)] += (first - second).powi(2) / variance;
                counts[(other, one)] += 1.0;
            }
        }
        // Residuals about their period's mean have lost one path's worth of their spread.
        found.changes.zip_apply(&counts, |sum, count| *sum /= (count - 1.0).max(1.0));
        let widest = found.changes.max();
        found.changes.zip_apply(&counts, |mean, count| *mean = if count > 1.0 { *mean } else { widest });
        found.changes.fill_diagonal(0.0);
        found
    }

    /// How rough a treated path is.
    pub(super) fn variance_of(&self, path: &Path) -> f64 {
        self.shrinkage.variance(steps(path, self.end), self.excess.factor * self.usual).max(f64::MIN_POSITIVE)
    }

    /// The variance of a sum over periods whose weights add up to zero.
    pub(super) fn of_contrast(&self, contrast: &[(usize, f64)]) -> f64 {
        let with = |&(one, first): &(usize, f64)| {
            contrast.iter().map(|&(other, second)| first * second * self.changes[(other, one)]).sum::<f64>()
        };
        (-0.5 * contrast.iter().map(with).sum::<f64>()).max(0.0)
    }
}
