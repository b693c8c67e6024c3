//! Where the scores of each column come from.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::bends;
use super::lines::{Cases, Geometry, Lines, Reader};
use crate::arms::{ColumnScores, Doubts, Learner, Member, Placed, RowScore, Trial};
use crate::data::{cells, learn_scale};
use crate::distribution::OutcomeScale;
use crate::error::Result;
use crate::inference::Masses;
use crate::notes::Notes;
use crate::runtime::Runtime;
use crate::settings::{Among, Settings};
use crate::study::Groundwork;
use crate::table::{Column, Table};

/// With fewer units for each slope, or in all, the sparse learners do better and cost little.
const UNITS_A_SLOPE: f64 = 50.0;
const FEWEST_UNITS: f64 = 500.0;
const MOST_SLOPES: usize = 250;
/// Up to this share of lost outcomes needs no model of who loses them.
const FEW_LOSSES: f64 = 0.001;

/// A column of the table. If it is part of a ratio, it counts only where the other part is there too.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Quantity {
    pub name: String,
    pub beside: Option<String>,
}

impl Quantity {
    fn masked<'t>(&self, part: &'t Table) -> Result<Cow<'t, Table>> {
        let Some(other) = self.beside.as_ref().map(|name| cells::numbers(part, name)).transpose()? else {
            return Ok(Cow::Borrowed(part));
        };
        if !other.iter().any(|cell| cell.is_nan()) {
            return Ok(Cow::Borrowed(part));
        }
        let own = cells::numbers(part, &self.name)?;
        let masked = own.iter().zip(other.iter()).map(|(own, other)| own + 0.0 * other).collect();
        Ok(Cow::Owned(part.clone().with_column(&self.name, Column::Numbers(masked))))
    }

    /// Of each member. NaN is lost.
    fn read(&self, part: &Table, members: &[Member]) -> Result<Vec<f64>> {
        let part = self.masked(part)?;
        let cells = cells::numbers(&part, &self.name)?;
        Ok(members.iter().map(|member| cells[member.row]).collect())
    }
}

pub(super) enum Adjustment {
    /// Not even the strata's own chances are allowed for.
    None,
    /// There is nothing to learn from.
    Shares,
    Lines(Lines),
    /// What the lines give the members of a table that is its own sample.
    Predicted(Vec<f64>),
    Learner(Box<Learner>),
}

pub(super) struct Source {
    pub quantity: Quantity,
    pub scale: OutcomeScale,
    pub adjustment: Adjustment,
    pub doubts: Doubts,
}

/// The evidence of the lines, where a trial has any.
pub(super) struct Straight {
    reader: Reader,
    geometry: Geometry,
}

impl Straight {
    pub(super) fn cases<'a>(&self, trial: &Trial, part: &Table, members: &'a [Member]) -> Result<Cases<'a>> {
        let was_fitted = |at: usize| trial.sample.position(part, members[at].row).is_some();
        Ok(self.geometry.cases(self.reader.read(part, members)?, members, was_fitted))
    }
}

/// The sample, as the sources are taught on it.
pub(super) struct Lesson<'a> {
    pub trial: &'a Trial,
    /// Of the sample, for one of its outcomes.
    pub groundwork: &'a Groundwork<'a>,
    pub table: &'a Table,
    pub placed: &'a Placed,
    pub settings: &'a Settings,
    pub runtime: &'a Runtime,
}

/// Kish's number of the clusters.
fn effective_units(members: &[Member]) -> f64 {
    let mut masses = Masses::default();
    let mut clusters = BTreeMap::<_, f64>::new();
    for member in members {
        match member.cluster {
            Some(key) => *clusters.entry(key).or_default() += member.weight,
            None => masses.add(member.weight),
        }
    }
    clusters.into_values().for_each(|weight| masses.add(weight));
    masses.variance().recip()
}

/// Of a column that has one value in the sample. If that is 0 or 1, the other may be an event that is yet to come.
fn scale_of_a_constant(value: f64) -> OutcomeScale {
    let is_a_flag = value == 0.0 || value == 1.0;
    let [lowest, highest] = [0.0, 1.0].map(|bound| is_a_flag.then_some(bound));
    OutcomeScale { centre: value, spread: value.abs().max(1.0), whole_numbers: is_a_flag, lowest, highest }
}

impl<'a> Lesson<'a> {
    /// Whether the design alone gives every weight.
    fn needs_no_weights(&self) -> bool {
        self.trial.has_even_chances() && self.trial.estimation.averaging.among == Among::All
    }

    /// None unless the trial is large beside its evidence.
    pub(super) fn straight(&self) -> Result<Option<(Straight, Cases<'a>)>> {
        let members = &self.placed.members;
        let reader = Reader::new(&self.groundwork.footing.schema.encoding);
        let slopes = reader.inputs.len();
        let is_large = effective_units(members) >= FEWEST_UNITS.max(UNITS_A_SLOPE * slopes as f64);
        if self.trial.is_unadjusted()
            || !self.needs_no_weights()
            || !is_large
            || !(1..=MOST_SLOPES).contains(&slopes)
        {
            return Ok(None);
        }
        let values = reader.read(self.table, members)?;
        Ok(Geometry::new(&values, members, self.trial.treatments.count()).map(|geometry| {
            let cases = geometry.cases(values, members, |_| true);
            (Straight { reader, geometry }, cases)
        }))
    }

    pub(super) fn source(
        &self,
        quantity: Quantity,
        straight: Option<&(Straight, Cases)>,
        notes: &mut Notes,
    ) -> Result<Source> {
        let members = &self.placed.members;
        let outcomes = quantity.read(self.table, members)?;
        let (places, seen): (Vec<usize>, Vec<f64>) =
            outcomes.iter().copied().enumerate().filter(|(_, one)| !one.is_nan()).unzip();
        let source = |scale, adjustment| {
            Ok(Source { quantity: quantity.clone(), scale, adjustment, doubts: Doubts::default() })
        };
        let plainly = if self.trial.is_unadjusted() { Adjustment::None } else { Adjustment::Shares };
        if seen.iter().all(|&outcome| outcome == seen[0]) {
            return source(scale_of_a_constant(seen.first().copied().unwrap_or_default()), plainly);
        }
        let scale =
            learn_scale(&quantity.name, &seen, |at| members[places[at]].number, self.settings, notes)?;
        let is_complete = seen.len() as f64 >= (1.0 - FEW_LOSSES) * outcomes.len() as f64;
        let has_no_evidence = self.trial.roles.evidence.iter().flatten().next().is_none();
        if self.trial.is_unadjusted() || (has_no_evidence && self.needs_no_weights()) {
            return source(scale, plainly);
        }
        if let Some((Straight { reader, geometry }, cases)) = straight.filter(|_| is_complete) {
            let outcomes = Vec::from_iter(outcomes.iter().map(|&outcome| scale.latent(outcome)));
            let lines = Lines::fit(geometry, cases, &outcomes);
            let predicted = lines.predict(cases, &outcomes);
            let arms = self.trial.treatments.count();
            let fitted = Vec::from_iter(
                members.iter().enumerate().map(|(at, member)| predicted[at * arms + member.arm]),
            );
            let residual =
                |(outcome, fitted): (&f64, &f64)| if outcome.is_nan() { 0.0 } else { outcome - fitted };
            let residuals = Vec::from_iter(outcomes.iter().zip(&fitted).map(residual));
            if !bends::are_worth_learning(&reader.inputs, &cases.values, &fitted, &residuals) {
                let is_whole = self.trial.sample.is_whole();
                return source(
                    scale,
                    if is_whole { Adjustment::Predicted(predicted) } else { Adjustment::Lines(lines) },
                );
            }
        }
        self.learned(quantity, seen.len() == outcomes.len())
    }

    fn learned(&self, quantity: Quantity, is_complete: bool) -> Result<Source> {
        let Self { trial, settings, runtime, .. } = *self;
        let table = quantity.masked(self.table)?;
        let roles = trial.roles.of_outcome(&quantity.name);
        let is_laid =
            self.groundwork.prepared.roles.outcome == quantity.name && matches!(table, Cow::Borrowed(_));
        let own = (!is_laid)
            .then(|| {
                Groundwork::new(&table, &roles, settings, &trial.estimation, runtime, &mut Notes::default())
            })
            .transpose()?;
        let groundwork = own.as_ref().unwrap_or(self.groundwork);
        let learner = Learner::new(trial, groundwork, groundwork.learn(false, runtime)?)?;
        let doubts = match is_complete && self.needs_no_weights() {
            true => Doubts::default(),
            false => learner.doubts(trial, groundwork, runtime)?,
        };
        Ok(Source {
            quantity,
            scale: groundwork.footing.schema.scale,
            adjustment: Adjustment::Learner(Box::new(learner)),
            doubts,
        })
    }
}

impl Source {
    /// The same column with no adjustment.
    pub(super) fn unadjusted(&self) -> Self {
        Self {
            quantity: self.quantity.clone(),
            scale: self.scale,
            adjustment: Adjustment::None,
            doubts: Doubts::default(),
        }
    }

    /// `cases` are the members', if any source has lines.
    pub(super) fn scores(
        &self,
        trial: &Trial,
        part: &Table,
        placed: &Placed,
        cases: Option<&Cases>,
        runtime: &Runtime,
    ) -> Result<ColumnScores> {
        if let Adjustment::Learner(learner) = &self.adjustment {
            return learner.scores(trial, &*self.quantity.masked(part)?, placed, runtime);
        }
        let members = &placed.members;
        let arms = trial.treatments.count();
        let mut outcomes = self.quantity.read(part, members)?;
        outcomes.iter_mut().for_each(|outcome| *outcome = self.scale.latent(*outcome));
        let predicted = match (&self.adjustment, cases) {
            (Adjustment::Lines(lines), Some(cases)) => lines.predict(cases, &outcomes),
            (Adjustment::Predicted(predicted), _) => predicted.clone(),
            _ => vec![0.0; arms * members.len()],
        };
        let is_boosted = !matches!(self.adjustment, Adjustment::None);
        let of_member = |(at, member): (usize, &Member)| {
            RowScore::new(
                outcomes[at],
                predicted[at * arms + member.arm],
                if is_boosted { member.boost } else { 1.0 },
            )
        };
        Ok(ColumnScores { rows: members.iter().enumerate().map(of_member).collect(), predicted })
    }
}
