//! A comparison of treatments as its sample settles it, and where it puts each row.

use super::census::{Census, Survey};
use super::sample::Sample;
use super::scores::{ColumnScores, Member};
use super::treatments::Treatments;
use crate::data::{DesignColumns, Ranges, cells, check_grouping, unit_keys};
use crate::diagnostic::{CheckName, Checks};
use crate::error::{Result, refuse};
use crate::notes::Notes;
use crate::numeric::Key;
use crate::settings::{Among, Estimator, Roles};
use crate::study::{Estimation, Footing, Groundwork, Separation, TableOne, read_grouping};
use crate::table::{Column, Labels, Table, find_name};

/// A column that parts the units into groups.
#[derive(Debug, Clone)]
pub(crate) struct Grouper {
    pub name: String,
    /// Those of the sample, if its numbers are cut.
    ranges: Option<Ranges>,
}

impl Grouper {
    fn new(sample: &Table, roles: &Roles, by: &str) -> Result<Self> {
        let (name, _) = read_grouping(sample, roles, by)?;
        roles
            .outcome_columns()
            .iter()
            .try_for_each(|column| check_grouping(&roles.of_outcome(column), &name))?;
        let (_, count) = Ranges::parse(by, |name| sample.column(name).is_ok());
        let ranges = count.map(|count| Ranges::new(Ranges::values(sample, &name)?, count)).transpose()?;
        Ok(Self { name, ranges })
    }

    pub(crate) fn groups(&self, part: &Table) -> Result<Labels> {
        match self
            .ranges
            .as_ref()
            .map(|ranges| Ranges::values(part, &self.name).map(|all| ranges.labels(&all)))
        {
            Some(Ok(Column::Labels(labels))) => Ok(labels),
            Some(Err(error)) => Err(error),
            _ => Ok(cells::labels(part, &self.name)?.into_owned()),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Trial {
    /// Settled, with every outcome.
    pub roles: Roles,
    pub estimation: Estimation,
    pub treatments: Treatments,
    pub sample: Sample,
    pub groupers: Vec<Grouper>,
    /// That of the sample, with the checks that it can make.
    pub footing: Footing,
    pub table_one: TableOne,
    pub notes: Notes,
}

/// The members of a part.
pub(crate) struct Placed {
    pub design: DesignColumns,
    pub members: Vec<Member>,
    /// For each grouper, the group of every row of the part.
    pub groups: Vec<Labels>,
}

impl Trial {
    /// The groundwork is that of the sample, for any one outcome.
    pub(crate) fn new(
        groundwork: &Groundwork,
        roles: &Roles,
        estimation: &Estimation,
        treatments: Treatments,
        sample: Sample,
    ) -> Result<Self> {
        let table = groundwork.prepared.complete.table;
        let mut footing = groundwork.footing.clone();
        // The census makes these of the whole table.
        footing.checks.remove(CheckName::EvenSplit);
        // Each outcome has its own.
        footing.checks.remove(CheckName::SmallLevels);
        if roles.propensity_column().is_none() {
            footing.checks.remove(CheckName::Split);
        }
        if !sample.is_whole() {
            footing.checks.remove(CheckName::Copies);
        }
        let trial = Self {
            groupers: estimation.by.iter().map(|by| Grouper::new(table, roles, by)).collect::<Result<_>>()?,
            table_one: TableOne::new(table, &footing.schema.encoding, &treatments.action),
            roles: roles.clone(),
            estimation: estimation.clone(),
            treatments,
            sample,
            footing,
            notes: Notes::default(),
        };
        trial.check()?;
        Ok(trial)
    }

    fn check(&self) -> Result<()> {
        let among = self.estimation.averaging.among;
        if self.is_unadjusted() && self.roles.propensity_column().is_some() {
            refuse!("`estimator=difference` cannot use each row's known chance: leave it out");
        }
        if among == Among::All {
            return Ok(());
        }
        if self.is_unadjusted() {
            refuse!("`estimator=difference` has no figure for `among={among}`: leave out either");
        }
        if self.is_randomised_in_strata() {
            refuse!("a trial in `strata` speaks for all its units: leave out `among={among}`");
        }
        if self.treatments.contrasts.len() > 1 {
            refuse!(
                "under `among={among}` each effect has a population of its own: name one, with `from` and `to`"
            );
        }
        Ok(())
    }

    pub(crate) fn is_unadjusted(&self) -> bool {
        self.estimation.estimator == Estimator::Difference
    }

    /// Whether every unit of a stratum had the same chances, which need no learning.
    pub(crate) fn has_even_chances(&self) -> bool {
        self.roles.has_known_propensities() && self.roles.propensity_column().is_none()
    }

    pub(super) fn is_randomised_in_strata(&self) -> bool {
        self.roles.strata.is_some() && self.has_even_chances() && !self.is_unadjusted()
    }

    /// Whether rows can be placed only after a survey.
    pub(crate) fn needs_a_survey(&self) -> bool {
        self.roles.strata.is_some() || self.roles.id.is_some()
    }

    /// Without a survey, no member has a stratum and every id is a cluster.
    pub(crate) fn place(&self, part: &Table, survey: Option<&Survey>) -> Result<Placed> {
        let design = DesignColumns::read(part, &self.roles)?;
        let ids = self.roles.id.as_ref().map(|name| part.column(name)).transpose()?;
        let ids = unit_keys(ids, &Vec::from_iter(0..part.rows()));
        let mut members = Vec::with_capacity(part.rows());
        for (row, arm) in self.arms(part)?.into_iter().enumerate() {
            let count = design.count(row);
            if let Some(name) = self.roles.weight.as_ref().filter(|_| design.weight(row).is_nan()) {
                refuse!(
                    "row {}, column '{name}': a weight must be a number of at least zero",
                    part.row_number(row)
                );
            }
            let Some(arm) = arm.filter(|_| count > 0.0 && design.holds(row)) else { continue };
            let is_a_cluster =
                |&id: &Key| count > 1.0 || survey.is_none_or(|survey| survey.allocated.repeats(id));
            let mut member = Member {
                row,
                number: part.row_number(row),
                arm,
                weight: design.weight(row),
                count,
                boost: 1.0,
                cluster: design.cluster(row).or(ids.get(row).copied().flatten().filter(is_a_cluster)),
                second_cluster: design.second_clusters.get(row).copied().flatten(),
                stratum: None,
            };
            survey
                .zip(design.strata.get(row))
                .into_iter()
                .for_each(|(survey, &key)| survey.blocks.place(&mut member, key));
            members.push(member);
        }
        let groups = self.groupers.iter().map(|grouper| grouper.groups(part)).collect::<Result<_>>()?;
        Ok(Placed { design, members, groups })
    }

    /// Of a table that is all there.
    pub(crate) fn place_whole(&self, table: &Table) -> Result<(Placed, Survey)> {
        let survey = Census::of(self, table, &self.place(table, None)?)?.survey(self)?;
        Ok((self.place(table, Some(&survey))?, survey))
    }

    /// Each row's arm, unless its action is blank.
    fn arms(&self, part: &Table) -> Result<Vec<Option<usize>>> {
        let action = &self.treatments.action;
        let cells = part.column(action.name())?;
        let of_row = |(row, &value): (usize, &f64)| {
            match action.class(value) {
            arm if action.classes[arm] == value => Ok(Some(arm)),
            _ => cells.text(row).map_or(Ok(None), |text| {
                refuse!(
                    "row {}, column '{}': '{text}' is too rare to be an arm of so long a table. Correct it, or leave it blank",
                    part.row_number(row),
                    action.name()
                )
            }),
        }
        };
        action.variable.read(part)?.iter().enumerate().map(of_row).collect()
    }

    fn is_evidence(&self, grouper: &Grouper) -> bool {
        find_name(self.roles.evidence.as_deref().unwrap_or_default(), &grouper.name).is_ok()
    }

    pub(crate) fn has_groups_outside_the_evidence(&self) -> bool {
        !self.groupers.iter().all(|grouper| self.is_evidence(grouper))
    }

    /// For each grouper, the failed check if its groups seem to be made from the outcomes. The evidence was known beforehand.
    pub(crate) fn hindsight(&self, placed: &Placed, scores: &ColumnScores) -> Vec<Checks> {
        let [from, to] = self.treatments.contrasts[0];
        let of_grouper = |(grouper, groups): (&Grouper, &Labels)| {
            if self.is_evidence(grouper) {
                return Checks::default();
            }
            let mut separation = Separation::default();
            for (at, (member, score)) in placed.members.iter().zip(&scores.rows).enumerate() {
                if score.weight > 0.0 {
                    let predicted = scores.predicted(at);
                    let residual = score.correction / score.weight;
                    let values =
                        [predicted[member.arm] + residual, residual, predicted[to] - predicted[from]];
                    let group = Key(0).with_text(groups.get(member.row).unwrap_or_default());
                    separation.add_case(member.row, member.arm, group, values);
                }
            }
            Checks::from_iter(separation.objection(&format!("the grouping column '{}'", grouper.name)))
        };
        self.groupers.iter().zip(&placed.groups).map(of_grouper).collect()
    }
}
