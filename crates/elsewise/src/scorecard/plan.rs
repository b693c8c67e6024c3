//! A scorecard that has learned from its sample, and sums any part of its table.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::source::{Adjustment, Lesson, Quantity, Source, Straight};
use crate::arms::{Census, Ledger, Sample, Sampling, Survey, Target, Treatments, Trial, expanded};
use crate::data::{cells, settle_roles};
use crate::error::{Error, Result, refuse};
use crate::notes::{NoteKind, Notes};
use crate::nuisance::MOST_LEARNING_ROWS;
use crate::numeric::Key;
use crate::quasi::Call;
use crate::runtime::Runtime;
use crate::settings::{Metric, Roles};
use crate::study::{Comparer, Groundwork, Moments, Study};
use crate::table::{Column, Table, find_name};

/// No table has a column of this name.
const NOISE: &str = "\0noise";

/// Hands each part of a table to a visitor, in order. A part knows how many rows come before it.
pub type Parts<'a> = dyn FnMut(&mut dyn FnMut(&Table) -> Result<()>) -> Result<()> + 'a;

/// The plan of a scorecard.
pub struct Scorecard {
    pub(super) trial: Trial,
    pub(super) sources: Vec<Source>,
    /// One for each outcome.
    pub(super) targets: Vec<Target>,
    /// The headline with no adjustment, unless the `comparer` has it or it is the headline itself.
    pub(super) unadjusted: Option<Target>,
    pub(super) comparer: Option<Comparer>,
    straight: Option<Straight>,
    /// The sample, if it has every unit.
    whole: Option<Table>,
}

/// What some parts of a table add up to.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PartSums {
    /// Unless there has been a survey.
    census: Option<Census>,
    /// Unless one is needed first.
    scored: Option<(Ledger, Moments)>,
}

impl PartSums {
    /// Adds those of later parts.
    pub fn merge(&mut self, later: Self) -> Result<()> {
        later.census.into_iter().for_each(|more| self.census.get_or_insert_default().merge(more));
        match (&mut self.scored, later.scored) {
            (Some((ledger, moments)), Some((more, more_moments))) => {
                moments.merge(&more_moments);
                ledger.merge(more)?;
            }
            (scored @ None, more) => *scored = more,
            _ => {}
        }
        Ok(())
    }
}

/// The roles that every outcome's audit leaves. A column that follows from one outcome came after the action.
fn settle(asked: &Roles, sample: &Table, notes: &mut Notes) -> Result<Roles> {
    let columns = asked.outcome_columns();
    if let Some(name) = asked.evidence.iter().flatten().find(|name| find_name(&columns, name).is_ok()) {
        refuse!("column '{name}' is named as both outcome and evidence: give it one role");
    }
    let mut settled = settle_roles(&asked.of_outcome(&columns[0]), sample, notes)?;
    for column in &columns[1..] {
        let own = settle_roles(&asked.of_outcome(column), sample, notes)?;
        let kept = own.evidence.unwrap_or_default();
        settled.evidence.iter_mut().for_each(|evidence| evidence.retain(|name| kept.contains(name)));
        settled.cluster = settled.cluster.or(own.cluster);
        settled.within = if settled.within.is_empty() { own.within } else { settled.within };
    }
    Ok(Roles { metrics: asked.metrics.clone(), ..settled })
}

/// The sample, with an outcome that varies in it. Rare events may all lie outside it, and noise then stands in.
fn with_a_varying_outcome<'t>(
    sample: &'t Table,
    roles: &Roles,
    is_whole: bool,
) -> Result<(Cow<'t, Table>, String)> {
    for column in roles.outcome_columns() {
        let cells = cells::numbers(sample, &column)?;
        let mut seen = cells.iter().filter(|cell| !cell.is_nan());
        if seen.next().is_some_and(|first| seen.any(|other| other != first)) {
            return Ok((Cow::Borrowed(sample), column));
        }
    }
    if is_whole {
        return Ok((Cow::Borrowed(sample), roles.outcome.clone()));
    }
    let noise = (0..sample.rows()).map(|row| Key(0).with(row as u64).0 as f64).collect();
    Ok((Cow::Owned(sample.clone().with_column(NOISE, Column::Numbers(noise))), NOISE.into()))
}

/// The columns of the outcomes, and which of them each outcome is made of.
fn quantities(metrics: &[Metric]) -> (Vec<Quantity>, Vec<Target>) {
    let mut quantities = Vec::new();
    let mut add = |name: &String, beside: Option<&String>| {
        quantities.push(Quantity { name: name.clone(), beside: beside.cloned() });
        quantities.len() - 1
    };
    let target = |Metric { column, per }: &Metric| match per {
        Some(per) => Target::Ratio([add(column, Some(per)), add(per, Some(column))]),
        None => Target::Mean(add(column, None)),
    };
    let targets = metrics.iter().map(target).collect();
    (quantities, targets)
}

impl Scorecard {
    /// The call's table is the sample. None if it shows a panel, whose rows must be compared inside their ids.
    pub(crate) fn new(call: Call, treatments: Treatments, sampling: Sampling) -> Result<Option<Self>> {
        let Call { settings, estimation, runtime, .. } = call;
        let (table, has_every_unit) = expanded(call.table, call.roles, MOST_LEARNING_ROWS)?;
        let sample = match sampling.is_whole() && has_every_unit {
            true => Sample::Whole,
            false if call.roles.count.is_some() => Sample::Units,
            false => Sample::Rows(sampling),
        };
        let mut notes = Notes::default();
        let roles = settle(call.roles, &table, &mut notes)?;
        if !roles.within.is_empty() {
            return Ok(None);
        }
        let (led, lead) = with_a_varying_outcome(&table, &roles, sample.is_whole())?;
        let of_lead = roles.of_outcome(&lead);
        let mut of_the_lead = Notes::default();
        let groundwork = Groundwork::new(&led, &of_lead, settings, estimation, runtime, &mut of_the_lead)?;
        notes.extend(of_the_lead.iter().filter(|note| !note.to_string().contains(NOISE)).cloned());
        let mut trial = Trial::new(&groundwork, &roles, estimation, treatments, sample)?;

        let placed = trial.place(&table, None)?;
        let lesson = Lesson {
            trial: &trial,
            groundwork: &groundwork,
            table: &table,
            placed: &placed,
            settings,
            runtime,
        };
        let straight = lesson.straight()?;
        let (quantities, targets) = quantities(&roles.metrics());
        let mut sources = Vec::new();
        for quantity in quantities {
            let mut source = lesson.source(quantity, straight.as_ref(), &mut notes)?;
            if trial.has_groups_outside_the_evidence() {
                let scores = source.scores(
                    &trial,
                    &table,
                    &placed,
                    straight.as_ref().map(|(_, cases)| cases),
                    runtime,
                )?;
                source.doubts.of_groupings = trial.hindsight(&placed, &scores);
            }
            sources.push(source);
        }
        let has_lines = sources.iter().any(|source| matches!(source.adjustment, Adjustment::Lines(_)));
        let straight = straight.map(|(straight, _)| straight).filter(|_| has_lines);
        let is_familiar = sample.is_whole() && roles.metrics.is_empty() && !estimation.measures.odds_ratio;
        let comparer = is_familiar
            .then(|| groundwork.encoded().map(|table| Comparer::of(table.plain_rows())))
            .transpose()?;
        // Lost outcomes are told once all are counted.
        let is_of_losses = |text: String| text.contains("for a blank outcome");
        trial.notes = notes
            .iter()
            .filter(|note| note.kind != NoteKind::RowsLeftOut || !is_of_losses(note.to_string()))
            .cloned()
            .collect();
        drop(groundwork);
        drop(led);
        let whole = sample.is_whole().then(|| table.into_owned());
        let mut scorecard = Self { trial, sources, targets, unadjusted: None, comparer, straight, whole };
        scorecard.add_unadjusted();
        scorecard.note_labels(call.table);
        scorecard.check_measure()?;
        Ok(Some(scorecard))
    }

    fn add_unadjusted(&mut self) {
        if self.comparer.is_some()
            || self.trial.is_unadjusted()
            || self.trial.roles.propensity_column().is_some()
        {
            return;
        }
        let sources = &mut self.sources;
        let mut add = |column: usize| {
            sources.push(sources[column].unadjusted());
            sources.len() - 1
        };
        self.unadjusted = Some(match self.targets[0] {
            Target::Ratio(columns) => Target::Ratio(columns.map(add)),
            Target::Mean(column) | Target::LogHazards(column) => Target::Mean(add(column)),
        });
    }

    /// Whether the table must be read once for a survey, before its rows can be scored.
    pub fn needs_a_survey(&self) -> bool {
        self.trial.needs_a_survey()
    }

    /// The sums of a part, which knows how many rows come before it.
    pub fn of_part(&self, part: &Table, survey: Option<&Survey>, runtime: &Runtime) -> Result<PartSums> {
        let trial = &self.trial;
        runtime.check()?;
        let placed = trial.place(part, survey)?;
        let census = survey.is_none().then(|| Census::of(trial, part, &placed)).transpose()?;
        if survey.is_none() && self.needs_a_survey() {
            return Ok(PartSums { census, scored: None });
        }
        let cases = self
            .straight
            .as_ref()
            .map(|straight| straight.cases(trial, part, &placed.members))
            .transpose()?;
        let of_source = |source: &Source| source.scores(trial, part, &placed, cases.as_ref(), runtime);
        let scores = self.sources.iter().map(of_source).collect::<Result<Vec<_>>>()?;
        let scales = self.sources.iter().map(|source| source.scale).collect();
        let mut ledger = Ledger::new(scales, trial.treatments.count(), trial.groupers.len())?;
        ledger.add(&placed.members, &scores, &placed.groups)?;
        Ok(PartSums { census, scored: Some((ledger, trial.table_one.moments(part, &placed.design)?)) })
    }

    /// From the sums of all parts, which had no survey.
    pub fn survey(&self, sums: &mut PartSums) -> Result<Survey> {
        sums.census.take().unwrap_or_default().survey(&self.trial)
    }

    /// From the sums of all parts, and the survey that they were given if they needed one.
    pub fn finish(&self, mut sums: PartSums, survey: Option<Survey>) -> Result<Study> {
        let survey = survey.map_or_else(|| self.survey(&mut sums), Ok)?;
        let (ledger, moments) =
            sums.scored.ok_or_else(|| Error::Failed("no part of the table was scored".into()))?;
        self.findings(&survey, &ledger, &moments)
    }

    /// Reads the parts here, once or twice.
    pub(crate) fn study(&self, parts: &mut Parts, runtime: &Runtime) -> Result<Study> {
        let mut pass = |survey: Option<&Survey>| {
            if let Some(whole) = &self.whole {
                return self.of_part(whole, survey, runtime);
            }
            let mut sums = PartSums::default();
            parts(&mut |part| sums.merge(self.of_part(part, survey, runtime)?))?;
            Ok(sums)
        };
        let survey = self.needs_a_survey().then(|| self.survey(&mut pass(None)?)).transpose()?;
        self.finish(pass(survey.as_ref())?, survey)
    }
}
