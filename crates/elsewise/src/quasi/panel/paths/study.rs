//! The gaps of the treated paths, with errors from the placebos.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::controls::Controls;
use super::forecast::Forecast;
use super::series::{Paths, Series};
use crate::numeric::summary::{mean, sorted, standard_deviation};
use crate::numeric::{student_chance_above, student_quantile};
use crate::quasi::panel::figures::Figures;
use crate::quasi::panel::imputed::{Donors, Imputed, Leads};
use crate::quasi::panel::layout::{Panel, State};
use crate::quasi::panel::targets::Targets;
use crate::settings::{Confidence, Estimator};

/// With a shorter past, a path's level would be drawn towards the controls', though it may differ for good.
pub(in crate::quasi::panel) const LONG_PAST: usize = 10;
/// The last third of the past is forecast as a placebo, up to so many periods.
const MOST_LEADS: usize = 8;
/// The chance below which the treated units' earlier slope is not that of a control.
const UNLIKE_A_CONTROL: f64 = 0.004;

/// One treated series, as some estimates use it.
struct Member<'a> {
    series: &'a Series,
    cluster: u32,
    /// The position of its forecast.
    forecast: usize,
    past: DVector<f64>,
    /// A row for each period, with its share in each estimate.
    shares: DMatrix<f64>,
}

/// Some estimates that are sums of the members' errors of forecast.
struct Study<'a> {
    controls: &'a Controls,
    forecasts: Vec<Forecast<'a>>,
    members: Vec<Member<'a>>,
}

impl<'a> Study<'a> {
    /// Each series comes with the periods that it is forecast from, and its shares.
    fn new(
        panel: &Panel,
        controls: &'a Controls,
        is_level_free: bool,
        series: impl Iterator<Item = (&'a Series, Vec<usize>, DMatrix<f64>)>,
    ) -> Option<Self> {
        let mut study = Self { controls, forecasts: Vec::new(), members: Vec::new() };
        let mut positions = BTreeMap::new();
        for (series, known, shares) in series {
            let past = controls.path_of(series, &known);
            let forecast = *positions.entry(known.clone()).or_insert(study.forecasts.len());
            if forecast == study.forecasts.len() {
                let is_short = known.len() < LONG_PAST;
                study.forecasts.push(Forecast::new(controls, known, is_level_free || is_short)?);
            }
            study.members.push(Member {
                series,
                cluster: panel.units[series.units[0]].cluster,
                forecast,
                past,
                shares,
            });
        }
        Some(study)
    }

    fn forecast_of(&self, member: &Member) -> DVector<f64> {
        &self.forecasts[member.forecast].weights * &member.past
    }

    /// A row for each placebo: the errors that a member would add to each estimate, were it that control.
    fn placebos(&self, member: &Member) -> DMatrix<f64> {
        &self.forecasts[member.forecast].standardised * &member.shares
    }

    /// The errors that all members share, since they learn from the same controls.
    fn shared_errors(&self, placebos: &[DMatrix<f64>]) -> DMatrix<f64> {
        let mut shared = &placebos[0] * 0.0;
        for (position, forecast) in self.forecasts.iter().enumerate() {
            let members =
                || self.members.iter().zip(placebos).filter(|(member, _)| member.forecast == position);
            for (estimate, mut errors) in shared.column_iter_mut().enumerate() {
                let share = |member: &Member| member.shares.column(estimate).sum();
                let total: f64 = members().map(|(member, _)| share(member)).sum();
                if total != 0.0 {
                    let past = members().map(|(member, _)| &member.past * (share(member) / total)).sum();
                    let spread = forecast.doubt(&past).sqrt();
                    members().for_each(|(_, own)| errors.axpy(spread, &own.column(estimate), 1.0));
                }
            }
        }
        shared
    }

    fn figures(&self, values: Vec<f64>, confidence: &Confidence) -> Figures {
        let placebos = Vec::from_iter(self.members.iter().map(|member| self.placebos(member)));
        let count = placebos[0].nrows();
        let shared = self.shared_errors(&placebos);
        let mut covariance = shared.transpose() * &shared;
        let mut clusters = vec![0; values.len()];
        let all = Vec::from_iter(self.members.iter().zip(&placebos));
        for together in all.chunk_by(|a, b| a.0.cluster == b.0.cluster) {
            let spread = |member: &Member| {
                self.forecasts[member.forecast].variance(&member.past, member.series.size).sqrt()
            };
            let errors: DMatrix<f64> =
                together.iter().map(|(member, placebos)| *placebos * spread(member)).sum();
            covariance.gemm(1.0, &errors.transpose(), &errors, 1.0);
            clusters
                .iter_mut()
                .zip(errors.column_iter())
                .for_each(|(count, own)| *count += usize::from(own.amax() > 0.0));
        }
        covariance /= count as f64;
        // No table tells whether the treated would drift back to the controls' level, so the interval allows for both.
        let shift =
            |member: &Member| member.shares.tr_mul(&self.forecasts[member.forecast].shifts(&member.past));
        let shifts: DVector<f64> = self.members.iter().map(shift).sum();
        covariance.ger(1.0, &shifts, &shifts, 1.0);

        let freedom = count as f64 - 1.0;
        let widening = |at: usize| {
            if clusters[at] == 1 { widening_for_one(shared.column(at).as_slice(), confidence) } else { 1.0 }
        };
        let factors = DVector::from_fn(values.len(), |at, _| self.controls.unit * widening(at));
        let covariance = covariance.component_mul(&(&factors * factors.transpose()));
        Figures { freedoms: vec![freedom; values.len()], values, covariance }
    }
}

/// One path's error need not be normal. Its interval reaches at least as far as that share of the placebos does.
fn widening_for_one(placebos: &[f64], confidence: &Confidence) -> f64 {
    let sizes = sorted(placebos.iter().map(|error| error.abs()).collect());
    let rank = (confidence.level * (sizes.len() + 1) as f64 - 1.0).clamp(0.0, (sizes.len() - 1) as f64);
    let reached = sizes[rank.floor() as usize]
        + rank.fract() * (sizes[rank.ceil() as usize] - sizes[rank.floor() as usize]);
    let typical = mean(&Vec::from_iter(sizes.iter().map(|size| size * size))).sqrt();
    (reached / typical / student_quantile(confidence.upper_quantile(), sizes.len() as f64 - 1.0)).max(1.0)
}

/// With `is_level_free`, each path keeps its level for good however long its past. None if the numbers overflow.
pub(in crate::quasi::panel) fn impute(
    panel: &Panel,
    paths: &Paths,
    residuals: &[f64],
    targets: &Targets,
    is_level_free: bool,
    confidence: &Confidence,
) -> Option<Imputed> {
    let controls = &Controls::new(paths)?;
    let periods = controls.paths.ncols();
    let shares_of = |series: &Series| {
        let mut shares = DMatrix::zeros(periods, targets.len());
        for at in series.units.iter().flat_map(|&unit| panel.positions(&panel.units[unit], State::Treated)) {
            let cell = &panel.cells[at];
            targets
                .shares(at, cell)
                .for_each(|(target, share)| shares[(cell.period as usize, target)] += share);
        }
        shares
    };
    let treated = paths.treated.iter().map(|series| (series, series.known(), shares_of(series)));
    let study = Study::new(panel, controls, is_level_free, treated)?;

    let share = |member: &Member| member.shares.column(0).sum();
    let total: f64 = study.members.iter().map(share).sum();
    let mut gaps = residuals.to_vec();
    let mut spreads = vec![f64::NAN; gaps.len()];
    let mut weights = DVector::zeros(paths.controls.len());
    let mut placebo_variance = 0.0;
    for member in &study.members {
        let forecast = &study.forecasts[member.forecast];
        let donors = forecast.donors(&member.past);
        study.write_cells(panel, member, &donors, &mut gaps, &mut spreads);
        weights.axpy(share(member) / total, &donors, 1.0);
        let errors = &forecast.errors * member.shares.column(0);
        placebo_variance +=
            total * errors.norm_squared() / errors.len() as f64 / share(member).max(f64::MIN_POSITIVE);
    }
    let donors = Donors {
        weights: paths
            .controls
            .iter()
            .zip(&weights)
            .map(|(series, &weight)| (series.units[0], weight))
            .collect(),
        placebo_error: controls.unit * placebo_variance.sqrt(),
        spreads,
    };
    let pasts = Vec::from_iter(study.members.iter().map(|member| (member.series, share(member))));
    Some(Imputed {
        estimator: Estimator::GaussianPaths,
        effects: study.figures(targets.values(panel, &gaps), confidence),
        leads: leads(panel, controls, &pasts, is_level_free, confidence)?,
        donors: Some(donors),
        gaps,
    })
}

impl Study<'_> {
    /// Turns the residuals of a member's cells into gaps. Before the start those are to its donors, about their mean.
    fn write_cells(
        &self,
        panel: &Panel,
        member: &Member,
        donors: &DVector<f64>,
        gaps: &mut [f64],
        spreads: &mut [f64],
    ) {
        let Self { controls, .. } = self;
        let (series, forecast) = (member.series, &self.forecasts[member.forecast]);
        let foretold = self.forecast_of(member);
        let of_donors = controls.paths.tr_mul(donors);
        let offset = (&member.past - of_donors.select_rows(&forecast.known)).mean();
        let variance = forecast.variance(&member.past, series.size) + forecast.doubt(&member.past);
        for at in series.units.iter().flat_map(|&unit| panel.units[unit].cells.clone()) {
            let (cell, period) = (&panel.cells[at], panel.cells[at].period as usize);
            if period >= foretold.len() {
                continue;
            }
            let expected = if cell.is_treated() { foretold[period] } else { of_donors[period] + offset };
            gaps[at] = controls.unit * (controls.standardised(series.level + gaps[at], period) - expected);
            if cell.is_treated() && series.units.len() == 1 {
                let placebos = forecast.standardised.column(period);
                // As in Student's law, the divisor allows for having learned the spread.
                let usual = placebos.norm_squared() / (placebos.len() as f64 - 2.0);
                spreads[at] = controls.unit * (variance * usual).sqrt();
            }
        }
    }
}

/// Placebos in time: the last periods before the start, forecast from those before them. Each series has its share.
fn leads(
    panel: &Panel,
    controls: &Controls,
    pasts: &[(&Series, f64)],
    is_level_free: bool,
    confidence: &Confidence,
) -> Option<Leads> {
    let before = |series: &Series, cut: usize| {
        Vec::from_iter(series.known().into_iter().filter(|&period| period + cut < series.start))
    };
    let longest = pasts.iter().map(|(series, _)| before(series, 0).len()).max()?;
    let count = (longest / 3).clamp(1, MOST_LEADS);
    let usable = Vec::from_iter(
        pasts.iter().filter(|(series, share)| *share > 0.0 && !before(series, count).is_empty()),
    );
    let total: f64 = pasts.iter().map(|(_, share)| share).sum();
    let is_seen = |series: &Series, lead: usize| !series.values[series.start - lead].is_nan();
    let seen = |lead: usize| {
        usable.iter().filter(|(series, _)| is_seen(series, lead)).map(|(_, share)| share).sum::<f64>()
    };
    let shown = Vec::from_iter((1..=count).rev().filter(|&lead| seen(lead) > 0.0));
    if shown.is_empty() {
        return Some(Leads::default());
    }
    let with_shares = |&&(series, share): &&(&'_ Series, f64)| {
        let mut shares = DMatrix::zeros(controls.paths.ncols(), shown.len() + 1);
        for (at, &lead) in shown.iter().enumerate().filter(|(_, lead)| is_seen(series, **lead)) {
            shares[(series.start - lead, at)] = total * share / seen(lead);
            shares[(series.start - lead, shown.len())] = total * share / seen(lead) / shown.len() as f64;
        }
        shares
    };
    let members = usable.iter().map(|one| (one.0, before(one.0, count), with_shares(one)));
    let study = Study::new(panel, controls, is_level_free, members)?;
    let of_member = |member: &Member| {
        let all = Vec::from_iter(0..controls.paths.ncols());
        let errors = controls.path_of(member.series, &all) - study.forecast_of(member);
        member.shares.tr_mul(&errors.map(|error| if error.is_nan() { 0.0 } else { controls.unit * error }))
    };
    let values: DVector<f64> = study.members.iter().map(of_member).sum();
    Some(Leads {
        periods: shown.iter().map(|&lead| -(lead as i32)).collect(),
        figures: study.figures(values.as_slice().to_vec(), confidence),
        is_unlike_all_controls: is_unlike_all_controls(controls, pasts),
    })
}

/// Whether the treated rose or fell before their start faster than every control, and beyond chance. Then nothing in
/// the table shows how such a path goes on.
fn is_unlike_all_controls(controls: &Controls, pasts: &[(&Series, f64)]) -> bool {
    let mut own = 0.0;
    let mut of_controls = DVector::zeros(controls.paths.nrows());
    let mut shares = Vec::new();
    let mut longest = 0;
    for &(series, share) in pasts {
        let known = Vec::from_iter(series.known().into_iter().filter(|&period| period < series.start));
        if known.len() > 1 {
            let periods = DVector::from_iterator(known.len(), known.iter().map(|&period| period as f64));
            let centred = periods.add_scalar(-periods.mean());
            let slope = &centred * (share / centred.norm_squared());
            own += controls.path_of(series, &known).dot(&slope);
            of_controls += controls.paths.select_columns(&known) * slope;
            shares.push(share);
            longest = longest.max(known.len());
        }
    }
    // A long past shows each path's own slope, and a short one mostly noise, which several paths average out.
    let averaged = shares.iter().map(|share| share * share).sum::<f64>() / shares.iter().sum::<f64>().powi(2);
    let share_of_a_variance =
        if longest >= LONG_PAST { 1.0 } else { averaged } + (of_controls.len() as f64).recip();
    let z_score = (own - of_controls.mean()).abs()
        / standard_deviation(of_controls.as_slice())
        / share_of_a_variance.sqrt();
    let is_outside = own < of_controls.min() || own > of_controls.max();
    is_outside
        && (z_score.is_infinite()
            || 2.0 * student_chance_above(z_score, of_controls.len() as f64 - 1.0) < UNLIKE_A_CONTROL)
}
