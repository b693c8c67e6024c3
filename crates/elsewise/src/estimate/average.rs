//! The average effect of going from one action to another, over all units and in groups.

use std::collections::BTreeMap;

use super::hindsight::Separation;
use super::question::Within;
use super::scores::{Reading, Variance};
use super::{Among, AverageEffect, Averaging, Question, Row, Supplied, Totals};
use crate::counterfactual::{Change, Questions, Units, contrast};
use crate::error::{Result, refuse};
use crate::model::Model;
use crate::notes::{Note, NoteKind, Notes, Setting};
use crate::numeric::{Key, rounded};
use crate::table::{Column, find_name};

pub(crate) const MOST_GROUPS: usize = 10_000;
/// With fewer ids whose action changes, a comparison inside ids would say nothing.
const FEWEST_CHANGING_IDS: usize = 5;
/// In standard errors of the difference between the two estimates.
const CLEAR_DISAGREEMENT: f64 = 2.5;

/// Numbers, and ranges that start with one, go in order before any text.
pub(crate) fn group_order(group: &str) -> f64 {
    group.split(" to ").next().and_then(|start| start.parse().ok()).unwrap_or(f64::INFINITY)
}

/// One question's totals, for all units and for each group.
#[derive(Debug, Clone)]
struct Tally {
    question: Question,
    reading: Reading,
    /// The rows that have no scores yet, each with its group.
    waiting: Vec<(Option<String>, Row)>,
    totals: BTreeMap<Option<String>, Totals>,
}

impl Tally {
    fn new(question: Question, is_ratio: bool) -> Self {
        Self { reading: question.reading(is_ratio), question, waiting: Vec::new(), totals: BTreeMap::new() }
    }

    fn add(&mut self, rows: Vec<Row>, groups: Option<&Column>) -> Result<()> {
        let group = |row: &Row| groups.map(|groups| groups.text(row.unit).unwrap_or_default().into_owned());
        self.waiting.extend(rows.into_iter().map(|row| (group(&row), row)));
        // A regression needs all its rows at once.
        if self.question.is_weighted { self.score() } else { Ok(()) }
    }

    fn score(&mut self) -> Result<()> {
        let mut parts: BTreeMap<Option<&String>, Vec<&Row>> = BTreeMap::new();
        for (group, row) in &self.waiting {
            [None]
                .into_iter()
                .chain(group.iter().map(Some))
                .for_each(|key| parts.entry(key).or_default().push(row));
        }
        for (group, rows) in parts {
            let totals = self.totals.entry(group.cloned()).or_default();
            totals.add(&rows, &self.question.scores(&rows)?, &self.reading);
            if self.question.model.roles().cluster_column().is_none() {
                totals.close_clusters();
            }
            if self.totals.len() > MOST_GROUPS {
                refuse!("the grouping column passes the limit of {MOST_GROUPS} values: choose a coarser one");
            }
        }
        self.waiting.clear();
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<AverageEffect>> {
        self.score()?;
        self.totals.values_mut().for_each(Totals::close_clusters);
        let with_rows = self.totals.into_iter().filter(|(_, totals)| totals.has_rows());
        let mut averages: Vec<_> =
            with_rows.map(|(group, totals)| totals.finish(&self.reading, group)).collect();
        let number =
            |average: &AverageEffect| average.group.as_deref().map_or(f64::NEG_INFINITY, group_order);
        averages.sort_by(|a, b| number(a).total_cmp(&number(b)));
        Ok(averages)
    }
}

impl Question {
    pub(super) fn of_an_effect(
        model: &Model,
        [from, to]: [&Questions; 2],
        averaging: &Averaging,
    ) -> Result<Self> {
        let question = Self::new(model, contrast(model, from, to)?.into(), averaging.among)?;
        if averaging.ratio && model.outcome_scale().centre <= 0.0 {
            refuse!(
                "a `ratio` needs means above zero, and '{}' averages below that: ask for the difference",
                model.roles().outcome
            );
        }
        Ok(question)
    }
}

/// Average effects over a table that is read in parts. Rows that share an id should be in one part.
#[derive(Debug, Clone)]
pub struct AverageEffects {
    tally: Tally,
    /// The same effect inside ids, where their action changes and no design was declared.
    within_ids: Option<Tally>,
    /// The rows whose outcome was lost, and all rows.
    counts: (usize, usize),
    /// The name of the grouping column, and how well it sorts the outcomes.
    grouping: (Option<String>, Separation),
    notes: Notes,
}

impl AverageEffects {
    /// With no rows yet.
    pub fn new(model: &Model, from: &Questions, to: &Questions, averaging: &Averaging) -> Result<Self> {
        let question = Question::of_an_effect(model, [from, to], averaging)?;
        let mut notes = question.notes();
        notes.extend(
            averaging.elasticity.then(|| Note::no_effect(Setting::Elasticity, "only a curve has one")),
        );
        let (tally, grouping) = (Tally::new(question, averaging.ratio), Default::default());
        Ok(Self { tally, within_ids: None, counts: (0, 0), grouping, notes })
    }

    /// Gives warnings the name of the grouping column.
    #[must_use]
    pub fn grouped_by(mut self, name: Option<&str>) -> Self {
        self.grouping.0 = name.map(str::to_owned);
        self
    }

    /// Adds abducted units. `groups` has a row for each of them.
    pub fn add(&mut self, units: &Units, groups: Option<&Column>, supplied: &Supplied) -> Result<()> {
        if let Some(groups) = groups.filter(|groups| groups.rows() != units.len()) {
            refuse!("the grouping column has {} rows, but there are {} units", groups.rows(), units.len());
        }
        let mut rows = self.tally.question.rows(units, &mut self.notes)?;
        supplied.apply(&mut self.tally.question, &mut rows)?;
        self.tally.reading = self.tally.question.reading(self.tally.reading.is_ratio);
        self.counts.0 += rows.iter().filter(|row| row.outcome.is_none()).count();
        self.counts.1 += rows.len();
        let Tally { question, reading, .. } = &self.tally;
        for (row, groups) in rows.iter().filter_map(|row| Some((row, groups?))) {
            let arm = question.cells.holding(&row.action).unwrap_or(0);
            if question.targets.as_ref().is_none_or(|targets| targets.contains(&arm)) {
                self.grouping.1.add(row, arm, Key(0).with_text(&groups.text(row.unit).unwrap_or_default()));
            }
        }
        if may_be_a_panel(question, units, &rows) {
            let tally =
                self.within_ids.get_or_insert_with(|| Tally::new(question.within_ids(), reading.is_ratio));
            tally.add(tally.question.rows(units, &mut Notes::default())?, None)?;
        }
        self.tally.add(rows, groups)
    }

    /// The average over all units, and then over each group in order. Empty if no record was complete.
    pub fn finish(mut self) -> Result<Vec<AverageEffect>> {
        self.notes.extend(self.tally.question.note_on_losses(self.counts));
        let (name, separation) = &self.grouping;
        let subject = name
            .as_ref()
            .map_or("the grouping column".into(), |name| format!("the grouping column '{name}'"));
        let evidence = self.tally.question.model.roles().evidence.as_deref().unwrap_or_default();
        let is_evidence = name.as_ref().is_some_and(|name| find_name(evidence, name).is_ok());
        self.notes.extend(separation.note(&subject).filter(|_| !is_evidence));
        let mut averages = self.tally.finish()?;
        let within = self.within_ids.map(Tally::finish).transpose()?.and_then(|all| all.into_iter().next());
        if let Some(overall) = averages.first_mut() {
            self.notes.extend(within.and_then(|within| disagreement(overall, &within)));
            overall.warnings.merge(&self.notes);
        }
        Ok(averages)
    }
}

impl AverageEffect {
    /// What to tell once for a list of averages: the notes on all units, and a digest of the groups' own.
    #[doc(hidden)]
    pub fn notes_on_all(averages: &[Self]) -> Notes {
        let Some((overall, groups)) = averages.split_first() else { return Notes::default() };
        let mut notes = overall.notes();
        notes.extend(notes_of_groups(overall, groups));
        notes
    }
}

/// Of each kind that only some groups have, the first.
fn notes_of_groups(overall: &AverageEffect, groups: &[AverageEffect]) -> Vec<Note> {
    let of_kind = |kind: NoteKind| {
        let is_new = |note: &&Note| note.kind == kind && overall.warnings.iter().all(|known| known != *note);
        let mut found =
            groups.iter().filter_map(|one| Some((one.group.as_ref()?, one.warnings.iter().find(is_new)?)));
        let (group, note) = found.next()?;
        Some(match found.count() {
            0 => note.about(&format!("in the group '{group}'")),
            others => note.about(&format!("in the group '{group}', with a like warning for {others} more")),
        })
    };
    [NoteKind::Support, NoteKind::Design].into_iter().filter_map(of_kind).collect()
}

fn may_be_a_panel(question: &Question, units: &Units, rows: &[Row]) -> bool {
    let is_undeclared =
        question.within == Within::Nothing && !question.model.roles().has_known_propensities();
    if !is_undeclared
        || question.among != Among::All
        || question.variance == Variance::FirstRelease
        || question.cells.len() == 0
    {
        return false;
    }
    // Each id's first row, and whether another has a different action.
    let (ids, mut seen) = (units.id_keys(), BTreeMap::<Key, (&Row, bool)>::new());
    for (id, row) in rows.iter().filter_map(|row| Some(((*ids.get(row.unit)?)?, row))) {
        let (first, changes) = seen.entry(id).or_insert((row, false));
        *changes |=
            question.cells.columns.iter().any(|&(column, _)| first.action[column] != row.action[column]);
    }
    seen.values().filter(|(_, changes)| *changes).count() >= FEWEST_CHANGING_IDS
}

/// Hausman's comparison. If ids do not confound, both estimate the same, and the pooled one is the more precise.
fn disagreement(pooled: &AverageEffect, within: &AverageEffect) -> Option<Note> {
    let ((low, high), error) = within.interval.zip(within.standard_error)?;
    let pooled_share = (pooled.standard_error.unwrap_or(0.0) / error).powi(2);
    let error_of_the_gap = error * (1.0 - pooled_share).abs().max(0.5).sqrt();
    let text = format!(
        "ids repeat, and compared inside each id the effect is {} ({} to {}), not {}: what is constant in a unit seems \
         to confound this average. Pass the id to `within`",
        rounded(within.estimate),
        rounded(low),
        rounded(high),
        rounded(pooled.estimate)
    );
    ((pooled.estimate - within.estimate).abs() > CLEAR_DISAGREEMENT * error_of_the_gap)
        .then(|| Note::new(NoteKind::Design, text))
}

impl Model {
    /// Units chosen by what happened to them are not comparable between two actions.
    #[doc(hidden)]
    pub fn check_grouping(&self, name: &str) -> Result<()> {
        let roles = self.roles();
        if find_name(&[&roles.actions[..], std::slice::from_ref(&roles.outcome)].concat(), name).is_ok() {
            refuse!("cannot group by '{name}': choose a column that was known before the action");
        }
        Ok(())
    }
}

impl Units {
    /// The average effect over all these abducted units, and then within each value of `groups`.
    /// Training rows are cross-fitted, for both the outcome model and the propensities.
    pub fn average_effect(
        &self,
        from: &Questions,
        to: &Questions,
        groups: Option<&Column>,
    ) -> Result<Vec<AverageEffect>> {
        self.average_effect_with(from, to, groups, &Averaging::default())
    }

    /// Like [`Self::average_effect`], for another population or as a ratio.
    pub fn average_effect_with(
        &self,
        from: &Questions,
        to: &Questions,
        groups: Option<&Column>,
        averaging: &Averaging,
    ) -> Result<Vec<AverageEffect>> {
        let mut averages = AverageEffects::new(&self.model, from, to, averaging)?;
        averages.add(self, groups, &Supplied::default())?;
        averages.finish()
    }

    /// The average effect of each of some actions against one, if any record is complete. The first has all its notes.
    /// Other treatments share one pass of the model, whose cost grows with their number.
    pub(crate) fn effects_against(
        &self,
        from: &Questions,
        others: &[Questions],
        averaging: &Averaging,
    ) -> Result<Vec<AverageEffect>> {
        let pairs: Vec<[Change; 2]> =
            others.iter().map(|to| contrast(&self.model, from, to)).collect::<Result<_>>()?;
        let changes = [&pairs[0][0]].into_iter().chain(pairs.iter().map(|pair| &pair[1])).cloned().collect();
        let all = Question::new(&self.model, changes, Among::All)?;
        let alone = if all.is_weighted { 1 } else { others.len() };
        let mut averages = Vec::new();
        for to in &others[..alone] {
            averages.extend(self.average_effect_with(from, to, None, averaging)?);
        }
        let mut rows = if alone < others.len() { all.rows(self, &mut Notes::default())? } else { Vec::new() };
        let asked = Vec::from_iter(rows.iter_mut().map(|row| std::mem::take(&mut row.asked)));
        for (at, pair) in pairs.into_iter().enumerate().skip(alone) {
            rows.iter_mut().zip(&asked).for_each(|(row, asked)| row.asked = [asked[0], asked[1 + at]].into());
            let (question, rows) =
                (Question::new(&self.model, pair.into(), averaging.among)?, Vec::from_iter(&rows));
            let reading = question.reading(averaging.ratio);
            averages.push(Totals::of(&rows, &question.scores(&rows)?, &reading).finish(&reading, None));
        }
        Ok(averages)
    }
}
