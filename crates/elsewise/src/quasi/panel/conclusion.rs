//! A panel's study: its averages, its details, and what it knows of single units.

use super::events::{Course, events};
use super::evidence;
use super::familiar::{self, Familiar};
use super::imputed::{Donors, Imputed};
use super::layout::{Cell, Panel, State};
use super::route::Route;
use super::targets::Targets;
use crate::average::{AverageEffect, Method};
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::{Result, refuse};
use crate::inference::{Figure, Measured};
use crate::notes::{Note, NoteKind, Notes};
use crate::quasi::call::Call;
use crate::quasi::records::{Records, picked};
use crate::quasi::scored::{Conclusion, Scored, UnitPaths};
use crate::quasi::wording::{Contrast, Found, beside};
use crate::settings::{Among, Estimator, Roles};
use crate::study::{Cohort, Details, Donor, PanelDetails, Quantity, estimate_by_scores};

const OWN: [Estimator; 2] = [Estimator::GlsImputation, Estimator::GaussianPaths];
/// A dose is taken to switch on if at least this share of the rows have none.
const OFTEN_NONE: f64 = 0.1;
/// The lighter ones are left out.
const MOST_DONORS: usize = 200;
/// A group is studied with its own controls if it has so many clusters of them.
const FEWEST_OWN_CONTROLS: usize = 8;

pub(in crate::quasi) fn study(call: Call) -> Result<Conclusion> {
    let of_the_panel =
        |name: &String| [&call.roles.id, &call.roles.time].iter().any(|role| role.as_ref() == Some(name));
    let within = if call.roles.within.iter().all(of_the_panel) { "within" } else { "" };
    let mut notes = Notes::default();
    let mut records = Records::read(call, &mut notes)?;
    let Some(contrasts) = contrasts(&records)? else { return by_fixed_effects(call, &records.roles) };
    call.refuse_all_but("a panel", &["ratio", "among=treated", within])?;
    call.check_estimator("a panel", &[&OWN[..], &familiar::ALL].concat())?;
    if contrasts[0] == Contrast::Dose && call.estimation.averaging.ratio {
        refuse!("a dose in a panel has no `ratio`: leave it out");
    }
    records.roles.within.clear();

    let control = if let Contrast::Treatments { control, .. } = contrasts[0] { control } else { 0.0 };
    let mut panel = Panel::read(&records, control)?;
    if evidence::audit(&mut records, &panel, &mut notes)? {
        panel = Panel::read(&records, control)?;
    }
    records.audit(&mut notes)?;
    let groups = records.groups()?;
    let members = groups.as_ref().map_or(&[][..], |(_, groups)| groups);
    let fitted = Fitted::new(&records, panel, &contrasts, members, &mut notes)?;

    let whom = match contrasts[0] {
        Contrast::Dose => "of one unit of the dose, over the treated units' treated periods",
        Contrast::Treatments { .. } => "over the treated units' treated periods",
    };
    let mut study = contrasts[0].study(&records, "panel", whom, fitted.assumptions(), notes);
    for &contrast in &contrasts {
        let mut averages = vec![fitted.average(contrast, None, call.estimation.estimator)?];
        let others = if study.averages.is_empty() { fitted.others(contrast) } else { Vec::new() };
        for (number, (name, members)) in members.iter().enumerate() {
            let own = fitted.in_group(contrast, number, members)?;
            averages.extend(own.map(|own| AverageEffect { group: Some(name.clone()), ..own }));
        }
        study.add(averages, others);
    }
    study.by = groups.as_ref().map(|(name, _)| name.clone());
    let is_given = fitted.average(contrasts[0], None, Estimator::default())?.withheld.is_none();
    study.details = Some(Details::Panel(fitted.details(is_given)?));
    if !call.with_units {
        return Ok(Conclusion::of(study));
    }
    Ok(Conclusion { paths: Some(fitted.unit_paths(is_given)), scored: Some(fitted.scored()?), study })
}

/// None for a dose that no rows, or hardly any, are without.
fn contrasts(records: &Records) -> Result<Option<Vec<Contrast>>> {
    let Records { call, action, actions, .. } = records;
    let estimation = call.estimation;
    let is_named = estimation.control.is_some() || !estimation.ends.from.is_empty();
    if action.discrete
        && (action.range().is_none()
            || action.classes.len() == 2
            || action.classes.contains(&0.0)
            || is_named)
    {
        return Contrast::of_treatments(records).map(Some);
    }
    let untreated = actions.iter().filter(|&&dose| dose == 0.0).count() as f64;
    let switches_on =
        untreated >= OFTEN_NONE * actions.len() as f64 && actions.iter().all(|&dose| dose >= 0.0);
    Ok((switches_on && !is_named).then(|| vec![Contrast::Dose]))
}

/// `settled` are the roles in the table's spelling.
fn by_fixed_effects(call: Call, settled: &Roles) -> Result<Conclusion> {
    let Some(id) = &settled.id else {
        refuse!("a panel needs its units as well as its `time`: name their column with `id`")
    };
    let mut within = Vec::from_iter([id].into_iter().chain(&settled.time).cloned());
    within.extend(
        settled.within.iter().filter(|name| *name != id && Some(*name) != settled.time.as_ref()).cloned(),
    );
    let roles = Roles { time: None, within, ..call.roles.clone() };
    let mut study = estimate_by_scores(call.table, &roles, call.settings, call.estimation, call.runtime)?;
    let text = format!(
        "'{}' is a dose that hardly any row is without, so its changes are compared inside each unit and period",
        settled.actions[0]
    );
    study.warnings.add(Note::new(NoteKind::Choice, text));
    Ok(Conclusion::of(study))
}

/// A panel with all its targets estimated. The first target is the headline.
struct Fitted<'a> {
    records: &'a Records<'a>,
    route: Route,
    contrasts: &'a [Contrast],
    targets: Targets,
    /// The target of each contrast, by its position: over all units, and then in each group.
    overall: Vec<(usize, usize)>,
    in_groups: Vec<((usize, usize), usize)>,
    since: Vec<(i32, usize)>,
    cohorts: Vec<(usize, usize)>,
    imputed: Imputed,
    spreads: Vec<f64>,
    checks: Checks,
}

/// The position of a cell's treatment among the contrasts.
fn arm(contrasts: &[Contrast], cell: &Cell) -> Option<usize> {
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
    fn new(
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

    fn panel(&self) -> &Panel {
        &self.route.panel
    }

    fn assumptions(&self) -> Vec<String> {
        let panel = self.panel();
        let mut all = vec![
            self.route.assumption(self.imputed.estimator),
            "The action had no effect before it began.".into(),
        ];
        let stops = panel.units.iter().any(|unit| panel.after_a_treatment(unit).next().is_some());
        all.extend(stops.then(|| "It has none after it ends.".into()));
        all
    }

    /// By the estimator that is asked for, over all units or in the group at some position.
    fn average(&self, contrast: Contrast, group: Option<usize>, asked: Estimator) -> Result<AverageEffect> {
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
        let estimator = if familiar::ALL.contains(&asked) { asked } else { imputed.estimator };
        let found = match target {
            Some(target) if estimator == imputed.estimator => {
                imputed.effects.found(target, records.call.confidence())
            }
            Some(_) if group.is_none() => {
                Familiar::new(records, &self.route, contrast).estimate(estimator)?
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
        let mut checks = self.checks.clone();
        let found = match target.filter(|_| unjudged.ratio) {
            Some(target) => as_a_ratio(found, targets.observed(target), &mut checks),
            None => found,
        };
        Ok(found.judged(unjudged, &checks, records))
    }

    /// A group with controls of its own is a panel of its own, so its trends may differ. None if it has no treated rows.
    fn in_group(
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
        let has_controls = panel.count_clusters(|unit| unit.start != last_start) >= FEWEST_OWN_CONTROLS;
        let contrasts = [contrast];
        let own = (has_controls || self.in_groups.is_empty())
            .then(|| Fitted::new(records, panel, &contrasts, &[], &mut Notes::default()));
        match own {
            Some(Ok(own)) => own.average(contrast, None, asked).map(Some),
            _ => self.average(contrast, Some(number), asked).map(Some),
        }
    }

    fn others(&self, contrast: Contrast) -> Vec<AverageEffect> {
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

    fn details(&self, is_given: bool) -> Result<PanelDetails> {
        let Self { records, imputed, .. } = self;
        let (panel, confidence) = (self.panel(), records.call.confidence());
        let is_headline =
            |at: usize| panel.cells[at].is_treated() && arm(self.contrasts, &panel.cells[at]) == Some(0);
        let mut sizes = vec![0; panel.periods.len()];
        (0..panel.cells.len())
            .filter(|&at| panel.cells[at].since == 0 && is_headline(at))
            .for_each(|at| sizes[panel.cells[at].start()] += 1);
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

    fn unit_paths(&self, is_given: bool) -> UnitPaths {
        let (records, panel) = (self.records, self.panel());
        let blank = vec![f64::NAN; records.call.table.rows()];
        let floor =
            if records.outcomes.iter().all(|&outcome| outcome >= 0.0) { 0.0 } else { f64::NEG_INFINITY };
        let mut paths = UnitPaths {
            action: records.action.clone(),
            control: panel.control,
            observed: blank.clone(),
            untreated: blank.clone(),
            spreads: blank,
            floor,
            notes: Notes::default(),
        };
        for (&row, at) in records.rows.iter().zip(panel.of_records.iter().map(|&at| at as usize)) {
            let cell = &panel.cells[at];
            paths.observed[row] = cell.observed;
            if cell.action == panel.control && (cell.is_control() || cell.since < 0) {
                (paths.untreated[row], paths.spreads[row]) = (cell.observed, 0.0);
            } else if cell.is_treated() && is_given {
                paths.untreated[row] = cell.observed - cell.scale * self.imputed.gaps[at];
                paths.spreads[row] = cell.scale * self.spreads[at];
            }
        }
        let text = "units have several rows in a period, so each answer is about the mean of those rows";
        paths
            .notes
            .extend((panel.cells.len() < records.len()).then(|| Note::new(NoteKind::Explanation, text)));
        paths
    }

    fn scored(&self) -> Result<Scored> {
        let (records, panel) = (self.records, self.panel());
        let firsts = Vec::from_iter(panel.units.iter().map(|unit| unit.record));
        let amount = |at: usize| {
            let cell = &panel.cells[at];
            self.targets.share_in_first(at, cell) / cell.scale * self.targets.amount(cell)
        };
        let count = firsts.len() as f64;
        let weights = Vec::from_iter(panel.units.iter().map(|unit| panel.cells[unit.cells.start].weight));
        let for_a_weight_of_one = |parts: Vec<f64>| {
            parts.iter().zip(&weights).map(|(part, weight)| count * part / weight).collect()
        };
        Ok(Scored {
            rows: picked(&records.rows, &firsts),
            evidence: records.columns(&self.route.evidence.lasting, &firsts)?,
            clusters: panel.units.iter().map(|unit| unit.cluster).collect(),
            numerators: for_a_weight_of_one(self.route.parts_in_headline(&self.targets, &self.imputed.gaps)?),
            denominators: for_a_weight_of_one(
                panel
                    .units
                    .iter()
                    .map(|unit| panel.positions(unit, State::Treated).map(amount).sum())
                    .collect(),
            ),
            weights,
        })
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
    checks.extend(found.figure.map(|_| crate::average::Tally::denominator_of(figure)));
    Found { estimate: ratio(found.estimate), figure }
}
