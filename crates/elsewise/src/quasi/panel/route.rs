//! Choosing a panel's estimator and its scale from the table's shape.

use nalgebra::DMatrix;

use super::evidence::{Evidence, Trends};
use super::imputed::Imputed;
use super::layout::{Panel, State};
use super::paths::{self, LONG_PAST, Paths, usable_controls};
use super::regression::{Fit, Noise, Regressors, Solution};
use super::roughness::{Variogram, path_of};
use super::targets::Targets;
use crate::error::{Error, Result, refuse};
use crate::inference::Ratio;
use crate::notes::{Note, NoteKind, Notes};
use crate::numeric::summary::weighted_mean;
use crate::quasi::records::Records;
use crate::settings::{Confidence, Estimator};

/// With more treated clusters, their own outcomes show their noise.
const FEW_TREATED: usize = 12;
/// With fewer control clusters, placebos say too little.
const FEWEST_CONTROLS: usize = 8;
/// Paths are forecast one by one, and no more than so many.
const MOST_TREATED: usize = 300;
/// An effect is taken to last if the period after it ends is this unlikely otherwise. Erring costs only precision.
const LASTING: f64 = 0.1;
/// Beside the outcomes' size: gaps below this are rounding, in a table that has no noise.
const ROUNDING: f64 = 1e-7;

/// A panel that is ready for its targets.
pub(super) struct Route {
    pub panel: Panel,
    pub evidence: Evidence,
    trends: Vec<nalgebra::DVector<f64>>,
    noise: Noise,
    estimator: Estimator,
    /// Whether the treated have a long past, and controls whose paths can be learned.
    has_long_paths: bool,
    is_scaled: bool,
}

/// With independent noise and no leads.
fn plain_residuals(
    panel: &Panel,
    trends: &[nalgebra::DVector<f64>],
    changing: &DMatrix<f64>,
) -> Result<Vec<f64>> {
    Ok(Fit::new(&Regressors::new(panel, trends, changing), Noise::INDEPENDENT).solve()?.residuals)
}

impl Route {
    pub(super) fn new(records: &Records, mut panel: Panel, notes: &mut Notes) -> Result<Self> {
        let evidence = Evidence::read(records, &mut panel)?;
        let before = panel.clone_if_any_stops();
        let mut of_rows = Notes::default();
        panel.identify(records, &mut of_rows)?;
        if let Some(mut before) = before.filter(|_| does_the_effect_last(&panel, &evidence.changing)) {
            let later = Vec::from_iter(before.units.iter().flat_map(|unit| before.after_a_treatment(unit)));
            later.into_iter().for_each(|at| before.cells[at].state = State::Unused);
            of_rows = Notes::default();
            before.identify(records, &mut of_rows)?;
            let text = "the effect seems to last after the action ends, so only a unit's periods before its first start are controls";
            of_rows.add(Note::new(NoteKind::Choice, text));
            panel = before;
        }
        notes.merge(&of_rows);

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
            imputed
                .map(|imputed| self.rounded_off(imputed))
                .ok_or_else(|| Error::Input("the outcomes are too large to square".into()))
        };
        let mut imputed = match self.estimator {
            Estimator::GaussianPaths => by_paths(self.is_scaled || !self.has_long_paths)?,
            _ => self.rounded_off(by_regression(&fit, &solution, targets)?),
        };
        let is_open = records.call.estimation.estimator != Estimator::GlsImputation
            && self.estimator != Estimator::GaussianPaths;
        if is_open && self.has_long_paths && diverges(&imputed, confidence) {
            let other = by_paths(true)?;
            if !diverges(&other, confidence) {
                let text = "the treated were moving apart from the controls as a whole, but as those with a like past did, so each \
                            is compared with such controls";
                notes.add(Note::new(NoteKind::Choice, text));
                imputed = other;
            }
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
        fit.for_each_forecast(|unit, at, known| {
            let roughness = last.filter(|&(other, _)| other == unit).map(|(_, roughness)| roughness);
            let roughness = roughness
                .unwrap_or_else(|| variogram.variance_of(&path_of(panel, units[unit], &solution.residuals)));
            last = Some((unit, roughness));
            if spreads[at].is_nan() {
                let terms = [(at, -1.0)].into_iter().chain(known.iter().copied());
                let contrast =
                    Vec::from_iter(terms.map(|(cell, weight)| (panel.cells[cell].period as usize, weight)));
                spreads[at] = (roughness * variogram.of_contrast(&contrast)).sqrt();
            }
        });
        spreads
    }

    /// For each unit, its part in the headline's numerator: its treated cells' gaps, less its pull on the controls' trends.
    pub(super) fn parts_in_headline(&self, targets: &Targets, gaps: &[f64]) -> Result<Vec<f64>> {
        let regressors = Regressors::new(&self.panel, &self.trends, &self.evidence.changing);
        let fit = Fit::new(&regressors, self.noise);
        Ok(fit.parts_in_first(&fit.solve()?, targets, gaps))
    }
}

fn by_regression(fit: &Fit, solution: &Solution, targets: &Targets) -> Result<Imputed> {
    let gaps = fit.gaps(solution);
    let effects = fit.effects(solution, targets, &gaps);
    Ok(Imputed { estimator: Estimator::GlsImputation, effects, leads: fit.leads()?, donors: None, gaps })
}

fn diverges(imputed: &Imputed, confidence: &Confidence) -> bool {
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

impl Panel {
    fn clone_if_any_stops(&self) -> Option<Self> {
        self.units.iter().any(|unit| self.after_a_treatment(unit).next().is_some()).then(|| self.clone())
    }
}

/// Whether the first period after an action ends has a gap, when it is taken for treated too.
fn does_the_effect_last(panel: &Panel, changing: &DMatrix<f64>) -> bool {
    let mut tried = panel.clone();
    let mut firsts = vec![Vec::new(); panel.units.len()];
    for (unit, own) in panel.units.iter().zip(&mut firsts) {
        own.extend(panel.after_a_treatment(unit).filter(|&at| panel.cells[at - 1].action != panel.control));
        own.iter().for_each(|&at| tried.cells[at].state = State::Unused);
    }
    let Ok(residuals) = plain_residuals(&tried, &[], changing) else { return false };
    let mut is_seen = vec![false; panel.periods.len()];
    tried.cells.iter().filter(|cell| cell.is_control()).for_each(|cell| is_seen[cell.period as usize] = true);
    let of_cluster = |units: std::ops::Range<usize>| {
        let cells = firsts[units]
            .iter()
            .flatten()
            .filter(|&&at| is_seen[panel.cells[at].period as usize] && !residuals[at].is_nan());
        cells.fold([0.0; 3], |[weight, sum, _], &at| {
            [weight + panel.cells[at].weight, sum + panel.cells[at].weight * residuals[at], 0.0]
        })
    };
    let clusters = Vec::from_iter(panel.clusters().map(of_cluster).filter(|[weight, ..]| *weight > 0.0));
    // Too few cannot show that it does not.
    clusters.len() < FEWEST_CONTROLS && panel.units.iter().all(|unit| unit.start != Some(0))
        || Ratio::of_means(&clusters)
            .numerator(&Confidence::default())
            .p_value
            .is_some_and(|p_value| p_value < LASTING)
}
