//! A panel's averages: over all units and in groups, by its own estimator and by the familiar ones.

use super::familiar::{self, Familiar};
use super::imputed::Imputed;
use super::layout::{Cell, Panel};
use super::route::Route;
use super::targets::Targets;
use crate::average::{AverageEffect, Method, Tally};
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::{Result, refuse};
use crate::inference::{Figure, Measured};
use crate::notes::{Note, NoteKind, Notes};
use crate::quasi::records::Records;
use crate::quasi::wording::{Contrast, Found, beside};
use crate::settings::{Among, EffectMeasure, Estimator};

/// A group is studied with its own controls if it has so many clusters of them.
const FEWEST_OWN_CONTROLS: usize = 8;

/// A panel with all its targets estimated. The first target is the headline.
pub(super) struct Fitted<'a> {
    pub records: &'a Records<'a>,
    pub route: Route,
    pub contrasts: &'a [Contrast],
    pub targets: Targets,
    /// The target of each contrast, by its position: over all units, and then in each group.
    overall: Vec<(usize, usize)>,
    in_groups: Vec<((usize, usize), usize)>,
    pub since: Vec<(i32, usize)>,
    pub cohorts: Vec<(usize, usize)>,
    pub imputed: Imputed,
    pub spreads: Vec<f64>,
    checks: Checks,
}

/// The position of a cell's treatment among the contrasts.
pub(super) fn arm(contrasts: &[Contrast], cell: &Cell) -> Option<usize> {
    contrasts.iter().position(|contrast| contrast.amount(cell.action) != 0.0)
}

/// Each cell's group, unless some cell has records of two.
fn groups_of_cells(panel: &Panel, groups: &[(String, Vec<usize>)]) -> Option<Vec<Option<usize>>> {
    let mut of_cells = vec![None; if groups.is_empty() { 0 } else { panel.cells.len() }];
    for (number, (_, members)) in groups.iter().enumerate() {
        for &record in members {
            let known = *of_cells[panel.of_records[record] as usize].get_or_insert(number);
            (known == number).then_some(())?;
        }
    }
    Some(of_cells)
}

impl<'a> Fitted<'a> {
    pub(super) fn new(
        records: &'a Records<'a>,
        panel: Panel,
        contrasts: &'a [Contrast],
        groups: &[(String, Vec<usize>)],
        notes: &mut Notes,
    ) -> Result<Self> {
        let route = Route::new(records, panel, notes)?;
        let panel = &route.panel;
        let mut targets = Targets::new(contrasts[0]);
        let is_headline = |cell: &Cell| arm(contrasts, cell) == Some(0);
        let mut overall = targets.add(panel, |_, cell| is_headline(cell).then_some(0));
        if overall.is_empty() {
            refuse!("no row of the first treatment has controls: compare another with `from` and `to`");
        }
        if contrasts.len() > 1 {
            overall.extend(targets.add(panel, |_, cell| arm(contrasts, cell).filter(|&arm| arm > 0)));
        }
        let since = targets.add(panel, |_, cell| is_headline(cell).then_some(cell.since));
        let cohorts = targets.add(panel, |_, cell| is_headline(cell).then(|| cell.start()));
        let of_cells = groups_of_cells(panel, groups).filter(|_| !groups.is_empty());
        let in_groups = of_cells
            .map_or(Vec::new(), |groups| targets.add(panel, |at, cell| arm(contrasts, cell).zip(groups[at])));

        let (imputed, spreads) = route.impute(&targets, records, records.call.with_units, notes)?;
        let confidence = records.call.confidence();
        let mut checks = Checks::from_iter(imputed.leads.check(confidence));
        if checks.as_slice().is_empty() {
            let text = "the table has too few periods or units before the start to check the earlier trends";
            notes.add(Note::new(NoteKind::Explanation, text));
        }
        checks.extend(route.mediation(records, &targets, &imputed)?);
        let fault = imputed.effects.found(0, confidence).figure.is_none().then(|| {
            "with a single control unit or cluster, an effect cannot be told from a shock to either. If there are no such \
             shocks, pass the id and the time to `within`, and a column that names each row to `cluster`"
                .into()
        });
        checks.add(Check::of(CheckName::SampleSize, fault, "enough controls show the noise"));
        Ok(Self {
            records,
            route,
            contrasts,
            targets,
            overall,
            in_groups,
            since,
            cohorts,
            imputed,
            spreads,
            checks,
        })
    }

    pub(super) fn panel(&self) -> &Panel {
        &self.route.panel
    }

    fn estimator(&self, asked: Estimator) -> Estimator {
        if familiar::ALL.contains(&asked) { asked } else { self.imputed.estimator }
    }

    pub(super) fn assumptions(&self) -> Vec<String> {
        let mut all = vec![
            self.route.assumption(self.estimator(self.records.call.estimation.estimator)),
            "The action had no effect before it began.".into(),
        ];
        all.extend(self.panel().has_a_pause().then(|| "It has none after it ends.".into()));
        all
    }

    /// By the estimator that is asked for, over all units or in the group at some position.
    pub(super) fn average(
        &self,
        contrast: Contrast,
        group: Option<usize>,
        asked: Estimator,
    ) -> Result<AverageEffect> {
        let Self { records, targets, imputed, .. } = self;
        let arm = self.contrasts.iter().position(|&other| other == contrast);
        let target = match group {
            None => self.overall.iter().find(|(own, _)| Some(*own) == arm).map(|one| one.1),
            Some(group) => self
                .in_groups
                .iter()
                .find(|((own, other), _)| Some(*own) == arm && *other == group)
                .map(|one| one.1),
        };
        let estimator = self.estimator(asked);
        let found = match target {
            Some(target) if estimator == imputed.estimator => {
                imputed.effects.found(target, records.call.confidence())
            }
            Some(target) if group.is_none() => {
                Familiar::new(records, &self.route, contrast).estimate(estimator, targets, target)?
            }
            _ => Found::NOTHING,
        };
        let is_synthetic = [Estimator::GaussianPaths, Estimator::SyntheticControl, Estimator::SyntheticDid]
            .contains(&estimator);
        let method = if is_synthetic { Method::SyntheticControl } else { Method::DifferenceInDifferences };
        let mut unjudged = contrast.unjudged(records, estimator, method);
        unjudged.among = Among::Treated;
        unjudged.units =
            target.filter(|_| group.is_some()).map_or(records.len(), |target| targets.records(target));
        unjudged.ratio = records.call.estimation.averaging.ratio;
        unjudged.measure = EffectMeasure::of_means(unjudged.ratio);
        let mut checks = self.checks.clone();
        let found = match target.filter(|_| unjudged.ratio) {
            Some(target) => as_a_ratio(found, targets.observed(target), &mut checks),
            None => found,
        };
        Ok(found.judged(unjudged, &checks, records))
    }

    /// A group of whole units, with controls among them, is a panel of its own, so its trends may differ. None if it has no treated rows.
    pub(super) fn in_group(
        &self,
        contrast: Contrast,
        number: usize,
        members: &[usize],
    ) -> Result<Option<AverageEffect>> {
        let asked = self.records.call.estimation.estimator;
        let cell = |&record: &usize| &self.panel().cells[self.panel().of_records[record] as usize];
        if !members.iter().map(cell).any(|cell| cell.is_treated() && contrast.amount(cell.action) != 0.0) {
            return Ok(None);
        }
        let records = &self.records.take(members);
        let panel = Panel::read(records, self.panel().control)?;
        let last_start = panel.units.iter().filter_map(|unit| unit.start).min();
        let has_whole_units = panel.cells.len()
            == panel.units.iter().map(|unit| self.cells_beside(members[unit.record])).sum::<usize>();
        let has_controls =
            has_whole_units && panel.count_clusters(|unit| unit.start != last_start) >= FEWEST_OWN_CONTROLS;
        let contrasts = [contrast];
        let own = (has_controls || self.in_groups.is_empty())
            .then(|| Fitted::new(records, panel, &contrasts, &[], &mut Notes::default()));
        match own {
            Some(Ok(own)) => own.average(contrast, None, asked).map(Some),
            _ => self.average(contrast, Some(number), asked).map(Some),
        }
    }

    /// How many cells a record's unit has.
    fn cells_beside(&self, record: usize) -> usize {
        let Panel { units, of_records, .. } = self.panel();
        units[units.partition_point(|unit| unit.cells.end <= of_records[record] as usize)].cells.len()
    }

    pub(super) fn others(&self, contrast: Contrast) -> Vec<AverageEffect> {
        let asked = self.records.call.estimation.estimator;
        let familiar = Familiar::new(self.records, &self.route, contrast);
        let own = familiar::ALL.contains(&asked).then_some(self.imputed.estimator);
        let unasked = familiar::ALL.into_iter().filter(|&other| other != asked && familiar.is_quick(other));
        let averages = own
            .into_iter()
            .chain(unasked)
            .filter_map(|estimator| self.average(contrast, None, estimator).ok());
        let is_withheld = self.checks.objections().next().is_some();
        averages.filter(|other| other.withheld.is_none() || is_withheld).map(beside).collect()
    }
}

/// What was seen is known, so the ratio's interval is that of the effect, seen through it.
fn as_a_ratio(found: Found, observed: f64, checks: &mut Checks) -> Found {
    let ratio = |effect: f64| observed / (observed - effect);
    let sound = found.figure.filter(|figure| observed > 0.0 && figure.measured.interval.1 < observed);
    let figure = sound.map(
        |Figure { measured: Measured { estimate, interval: (low, high), standard_error }, p_value }| {
            let standard_error = standard_error * ratio(estimate).powi(2) / observed;
            Figure {
                measured: Measured {
                    estimate: ratio(estimate),
                    interval: (ratio(low), ratio(high)),
                    standard_error,
                },
                p_value,
            }
        },
    );
    checks.extend(found.figure.map(|_| Tally::denominator_of(figure)));
    Found { estimate: ratio(found.estimate), figure }
}
