//! What a panel shows beside its averages.

use super::events::{Course, events};
use super::fitted::{Fitted, arm};
use super::imputed::Donors;
use crate::error::Result;
use crate::quasi::records::Records;
use crate::quasi::wording::Contrast;
use crate::study::{Cohort, Donor, PanelDetails, Quantity};

/// The lighter ones are left out.
const MOST_DONORS: usize = 200;

impl Fitted<'_> {
    pub(super) fn details(&self, is_given: bool) -> Result<PanelDetails> {
        let Self { records, imputed, .. } = self;
        let (panel, confidence) = (self.panel(), records.call.confidence());
        let is_headline =
            |at: usize| panel.cells[at].is_treated() && arm(self.contrasts, &panel.cells[at]) == Some(0);
        let mut sizes = vec![0; panel.periods.len()];
        for unit in &panel.units {
            let cells = unit.cells.clone().filter(|&at| is_headline(at));
            let mut last = None;
            for start in cells.map(|at| panel.cells[at].start()) {
                sizes[start] += usize::from(last.replace(start) != Some(start));
            }
        }
        let cohort = |&(start, target): &(usize, usize)| Cohort {
            start: panel.periods[start].clone(),
            units: sizes[start],
            effect: Quantity::of(imputed.effects.found(target, confidence).figure.filter(|_| is_given)),
        };
        let events = events(imputed, &self.since, is_given, confidence);
        let course = Course::new(panel, &imputed.gaps, is_headline);
        let is_of_a_dose = self.contrasts[0] == Contrast::Dose;
        let start = if let [(start, _)] = self.cohorts[..] { Some(start) } else { None };
        let headline = imputed.effects.found(0, confidence).figure.filter(|_| is_given);
        Ok(PanelDetails {
            path: course.path(panel, start, &events, is_of_a_dose),
            events,
            cohorts: self.cohorts.iter().map(cohort).collect(),
            donors: imputed.donors.as_ref().map_or(Ok(Vec::new()), |donors| self.named(donors))?,
            fit_before_start: imputed
                .donors
                .as_ref()
                .map(|_| course.misfit())
                .filter(|misfit| misfit.is_finite()),
            placebo_error: imputed.donors.as_ref().map(|donors| donors.placebo_error),
            overturning_drift: headline
                .and_then(|figure| course.overturning_drift(figure.measured, is_of_a_dose)),
            largest_earlier_drift: imputed.leads.largest_step(),
        })
    }

    fn named(&self, donors: &Donors) -> Result<Vec<Donor>> {
        let Records { call, roles, rows, .. } = self.records;
        let names =
            call.table.column(roles.cluster.as_ref().or(roles.id.as_ref()).map_or("", String::as_str))?;
        let mut weights = donors.weights.clone();
        weights.sort_by(|a, b| b.1.total_cmp(&a.1));
        let name =
            |unit: usize| names.text(rows[self.panel().units[unit].record]).unwrap_or_default().into_owned();
        Ok(weights
            .into_iter()
            .take(MOST_DONORS)
            .map(|(unit, weight)| Donor { name: name(unit), weight })
            .collect())
    }
}
