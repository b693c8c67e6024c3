//! Estimates that are sums of the treated paths' errors of forecast, with errors from the placebos.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::controls::Controls;
use super::forecast::Forecast;
use super::series::Series;
use crate::numeric::student_quantile;
use crate::numeric::summary::{mean, sorted};
use crate::quasi::panel::figures::Figures;
use crate::quasi::panel::layout::Panel;
use crate::quasi::panel::roughness::Excess;
use crate::settings::Confidence;

/// With a shorter past, a path's level would be drawn towards the controls', though it may differ for good.
pub(in crate::quasi::panel) const LONG_PAST: usize = 10;

/// One treated series, as some estimates use it.
pub(super) struct Member<'a> {
    pub series: &'a Series,
    cluster: u32,
    /// The position of its forecast.
    pub forecast: usize,
    pub past: DVector<f64>,
    /// A row for each period, with its share in each estimate.
    pub shares: DMatrix<f64>,
}

/// Some estimates that are sums of the members' errors of forecast.
pub(super) struct Study<'a> {
    pub controls: &'a Controls,
    pub forecasts: Vec<Forecast<'a>>,
    pub members: Vec<Member<'a>>,
    pub excess: Excess,
}

impl<'a> Study<'a> {
    /// Each series comes with the periods that it is forecast from, and its shares.
    pub(super) fn new(
        panel: &Panel,
        controls: &'a Controls,
        is_level_free: bool,
        series: impl Iterator<Item = (&'a Series, Vec<usize>, DMatrix<f64>)>,
    ) -> Option<Self> {
        let mut study = Self { controls, forecasts: Vec::new(), members: Vec::new(), excess: Excess::NONE };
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
        let roughness =
            |member: &Member| study.forecasts[member.forecast].roughness_of(&member.past, member.series.size);
        let excess = Excess::of(study.members.iter().map(roughness));
        Some(Self { excess, ..study })
    }

    pub(super) fn forecast_of(&self, member: &Member) -> DVector<f64> {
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

    pub(super) fn figures(&self, values: Vec<f64>, confidence: &Confidence) -> Figures {
        let placebos = Vec::from_iter(self.members.iter().map(|member| self.placebos(member)));
        let count = placebos[0].nrows();
        let shared = self.shared_errors(&placebos);
        let mut covariance = shared.transpose() * &shared;
        let mut clusters = vec![0; values.len()];
        let all = Vec::from_iter(self.members.iter().zip(&placebos));
        for together in all.chunk_by(|a, b| a.0.cluster == b.0.cluster) {
            let spread = |member: &Member| {
                self.forecasts[member.forecast].variance(&member.past, member.series.size, self.excess).sqrt()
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

        let freedom = ((count as f64 - 1.0).recip() + self.excess.doubt).recip().max(1.0);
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
