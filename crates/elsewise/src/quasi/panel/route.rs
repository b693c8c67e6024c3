//! Choosing a panel's estimator and its scale from the table's shape.

use nalgebra::DVector;

use super::evidence::{Evidence, Trends};
use super::imputed::Imputed;
use super::layout::Panel;
use super::paths::{self, LONG_PAST, Paths, usable_controls};
use super::regression::{Fit, Noise, Regressors, Solution, plain_residuals};
use super::roughness::{Variogram, path_of};
use super::spells::identified;
use super::targets::Targets;
use crate::error::{Result, refuse};
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::weighted_mean;
use crate::quasi::records::Records;
use crate::runtime::Runtime;
use crate::settings::{Confidence, Estimator};

/// With more treated clusters, their own outcomes show their noise.
const FEW_TREATED: usize = 12;
/// With fewer control clusters, placebos say too little.
const FEWEST_CONTROLS: usize = 8;
/// Paths are forecast one by one, and no more than so many.
const MOST_TREATED: usize = 300;
/// Beside the outcomes' size: gaps below this are rounding, in a table that has no noise.
const ROUNDING: f64 = 1e-7;

/// A panel that is ready for its targets.
pub(super) struct Route {
    pub panel: Panel,
    pub evidence: Evidence,
    pub trends: Vec<DVector<f64>>,
    pub noise: Noise,
    estimator: Estimator,
    /// Whether the treated have a long past, and controls whose paths can be learned.
    has_long_paths: bool,
    is_scaled: bool,
}

impl Route {
    pub(super) fn new(records: &Records, mut panel: Panel, notes: &mut Notes) -> Result<Self> {
        let evidence = Evidence::read(records, &mut panel)?;
        let mut panel = identified(panel, records, &evidence.changing, notes)?;
        let (estimator, has_long_paths) = chosen(&panel, records.call.estimation.estimator)?;
        // A long past tells all that a unit's size and its lasting evidence could.
        let is_told_by_the_past = has_long_paths && estimator == Estimator::GaussianPaths;
        let mut residuals = plain_residuals(&panel, &[], &evidence.changing)?;
        let mut is_scaled = false;
        if let Some(scaled) = (!is_told_by_the_past).then(|| panel.scaled()).flatten() {
            let of_scaled = plain_residuals(&scaled, &[], &evidence.changing)?;
            is_scaled = scaled.gains_by_its_scales(&of_scaled, &residuals);
            if is_scaled {
                let text = "the units' outcomes move in proportion to their sizes, so trends are taken to be parallel in percent";
                notes.add(Note::new(NoteKind::Choice, text));
                (panel, residuals) = (scaled, of_scaled);
            }
        }
        let mut trends = Vec::new();
        if !evidence.lasting.is_empty() && !is_told_by_the_past {
            trends = Trends::new(records, &panel, &evidence.lasting).features(&residuals, notes)?;
            residuals = plain_residuals(&panel, &trends, &evidence.changing)?;
        }
        records.call.runtime.check()?;
        let noise = Noise::likeliest(&panel, &residuals);
        Ok(Self { panel, evidence, trends, noise, estimator, has_long_paths, is_scaled })
    }

    /// What must be true of the untreated outcomes.
    pub(super) fn assumption(&self, estimator: Estimator) -> String {
        if [Estimator::SyntheticControl, Estimator::SyntheticDid].contains(&estimator) {
            return "Untreated, the treated would have gone on as a weighted mean of the controls did."
                .into();
        }
        if [Estimator::Imputation, Estimator::CallawaySantanna, Estimator::Twfe].contains(&estimator) {
            return "Untreated, the treated would have moved in parallel with the controls.".into();
        }
        if estimator == Estimator::GaussianPaths && self.has_long_paths {
            return "Untreated, each treated unit would have gone on as the controls with such a past did."
                .into();
        }
        let percent = if self.is_scaled { ", in percent" } else { "" };
        let alike =
            if self.trends.is_empty() { "the controls" } else { "the controls with the same evidence" };
        format!("Untreated, the treated would have moved in parallel with {alike}{percent}.")
    }

    /// `with_spreads` asks for the standard deviation of each treated cell's error too.
    pub(super) fn impute(
        &self,
        targets: &Targets,
        records: &Records,
        with_spreads: bool,
        notes: &mut Notes,
    ) -> Result<(Imputed, Vec<f64>)> {
        let confidence = records.call.confidence();
        let regressors = Regressors::new(&self.panel, &self.trends, &self.evidence.changing);
        let fit = Fit::new(&regressors, self.noise);
        let solution = fit.solve()?;
        let by_paths = |is_level_free: bool| {
            let paths = Paths::new(&self.panel, &solution);
            let imputed =
                paths::impute(&self.panel, &paths, &solution.residuals, targets, is_level_free, confidence);
            imputed.map(|imputed| self.rounded_off(imputed))
        };
        // Paths with no noise at all have no covariance to learn.
        let of_paths = (self.estimator == Estimator::GaussianPaths)
            .then(|| by_paths(self.is_scaled || !self.has_long_paths));
        let mut imputed = match of_paths.flatten() {
            Some(imputed) => imputed,
            None => self.rounded_off(by_regression(&fit, &solution, targets, records.call.runtime)?),
        };
        let is_open = records.call.estimation.estimator != Estimator::GlsImputation
            && self.estimator != Estimator::GaussianPaths;
        let is_wanted = is_open && self.has_long_paths && diverges(&imputed, confidence);
        if let Some(other) =
            is_wanted.then(|| by_paths(true)).flatten().filter(|other| !diverges(other, confidence))
        {
            let text = "the treated were moving apart from the controls as a whole, but as those with a like past did, so each is \
                        compared with such controls";
            notes.add(Note::new(NoteKind::Choice, text));
            imputed = other;
        }
        if imputed.estimator == Estimator::GlsImputation && !diverges(&imputed, confidence) {
            notes.extend(imputed.allow_for_a_drift(targets, confidence));
        }
        let spreads = if with_spreads { self.spreads(&fit, &solution, &imputed) } else { Vec::new() };
        Ok((imputed, spreads))
    }

    /// Keeps the variances above rounding error, which would otherwise pass for a divergence.
    fn rounded_off(&self, mut imputed: Imputed) -> Imputed {
        let size = weighted_mean(self.panel.cells.iter().map(|cell| (cell.observed.abs(), 1.0)));
        let covariance = &mut imputed.leads.figures.covariance;
        covariance.set_diagonal(&covariance.map_diagonal(|variance| variance.max((ROUNDING * size).powi(2))));
        imputed
    }

    /// How far such a forecast misses for the controls, scaled to each unit's own roughness.
    fn spreads(&self, fit: &Fit, solution: &Solution, imputed: &Imputed) -> Vec<f64> {
        let panel = &self.panel;
        let mut spreads = imputed
            .donors
            .as_ref()
            .map_or(vec![f64::NAN; panel.cells.len()], |donors| donors.spreads.clone());
        let units = Vec::from_iter(panel.units.chunks(1));
        let variogram = Variogram::new(panel, &units, &solution.residuals);
        let mut last = None;
        let controls =
            panel.units.iter().filter(|unit| unit.start.is_none()).count().max(FEWEST_CONTROLS) as f64;
        // The controls' mean is learned, and so is their spread.
        let for_few_controls = (controls + 1.0) / (controls - 3.0);
        fit.for_each_forecast(|unit, at, forecast| {
            let roughness = last.filter(|&(other, _)| other == unit).map(|(_, roughness)| roughness);
            let roughness = roughness
                .unwrap_or_else(|| variogram.variance_of(&path_of(panel, units[unit], &solution.residuals)));
            last = Some((unit, roughness));
            if spreads[at].is_nan() {
                let contrast = Vec::from_iter(forecast.contrast(panel, at));
                spreads[at] = (for_few_controls * roughness * variogram.of_contrast(&contrast)).sqrt();
            }
        });
        spreads
    }

    /// A target's variance and its degrees of freedom, had it been imputed under this noise.
    pub(super) fn error_under(&self, noise: Noise, targets: &Targets, target: usize) -> Result<(f64, f64)> {
        let regressors = Regressors::new(&self.panel, &[], &self.evidence.changing);
        let fit = Fit::new(&regressors, noise);
        let solution = fit.solve()?;
        let effects = fit.effects(&solution, targets, &fit.gaps(&solution));
        Ok((effects.covariance[(target, target)], effects.freedoms[target]))
    }

    /// For each unit, its part in the headline's numerator: its treated cells' gaps, less its pull on the controls' trends.
    pub(super) fn parts_in_headline(&self, targets: &Targets, gaps: &[f64]) -> Result<Vec<f64>> {
        let regressors = Regressors::new(&self.panel, &self.trends, &self.evidence.changing);
        let fit = Fit::new(&regressors, self.noise);
        Ok(fit.parts_in_first(&fit.solve()?, targets, gaps))
    }
}

pub(super) fn by_regression(
    fit: &Fit,
    solution: &Solution,
    targets: &Targets,
    runtime: &Runtime,
) -> Result<Imputed> {
    let of_the_treated = || {
        let gaps = fit.gaps(solution);
        (fit.effects(solution, targets, &gaps), gaps)
    };
    let ((effects, gaps), leads) = runtime.join(of_the_treated, || fit.leads());
    Ok(Imputed { estimator: Estimator::GlsImputation, effects, leads: leads?, donors: None, gaps })
}

pub(super) fn diverges(imputed: &Imputed, confidence: &Confidence) -> bool {
    imputed.leads.check(confidence).is_some_and(|check| !check.passed)
}

/// The estimator that suits a panel unless another is asked for, and whether it has long paths.
fn chosen(panel: &Panel, asked: Estimator) -> Result<(Estimator, bool)> {
    let treated = panel.count_clusters(|unit| panel.is_treated(unit));
    let controls = if treated <= MOST_TREATED { usable_controls(panel).len() } else { 0 };
    let has_paths = controls >= FEWEST_CONTROLS;
    let units = panel.units.iter().filter(|unit| panel.is_treated(unit));
    let past = weighted_mean(
        units.map(|unit| (panel.cells_of(unit).iter().filter(|cell| cell.since < 0).count() as f64, 1.0)),
    );
    let estimator = match asked {
        Estimator::GaussianPaths if !has_paths => refuse!(
            "`estimator={asked}` needs at most {MOST_TREATED} treated units or clusters, and at least {FEWEST_CONTROLS} that stay \
             untreated: leave it out"
        ),
        Estimator::GaussianPaths | Estimator::GlsImputation => asked,
        _ if has_paths && treated <= FEW_TREATED.min(controls) => Estimator::GaussianPaths,
        _ => Estimator::GlsImputation,
    };
    Ok((estimator, has_paths && past >= LONG_PAST as f64))
}
