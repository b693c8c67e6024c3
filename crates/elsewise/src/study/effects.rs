//! The average effect of going from one action to another, over all units and in groups.

use std::borrow::Cow;

use super::footing::{Count, Footing, Population};
use super::groups::Grouped;
use super::hindsight::Separation;
use super::inquiry::Inquiry;
use super::repeated_ids;
use super::supplied::Supplied;
use crate::average::AverageEffect;
use crate::data::Change;
use crate::diagnostic::{Check, CheckName, Checks};
use crate::error::{Result, refuse};
use crate::notes::{Note, Notes, Setting};
use crate::nuisance::{Forecast, Row};
use crate::numeric::Key;
use crate::settings::Averaging;
use crate::table::{Column, find_name};

/// The column that groups some units.
#[derive(Clone, Copy, Default)]
pub(crate) struct Grouping<'a> {
    pub name: Option<&'a str>,
    /// It has a row for each unit.
    pub column: Option<&'a Column>,
}

impl<'a> Grouping<'a> {
    pub(crate) fn of(named: Option<&'a (String, Column)>) -> Self {
        named.map_or(Self::default(), |(name, column)| Self { name: Some(name), column: Some(column) })
    }
}

/// One effect over a table that is read in parts. Rows that share an id should be in one part.
#[derive(Debug, Clone)]
pub(crate) struct Effects {
    pooled: Grouped,
    /// The same effect inside ids, where their action changes and no design was declared.
    within_ids: Option<Grouped>,
    count: Count,
    grouped_by: Option<String>,
    /// How well the groups sort the outcomes.
    separation: Separation,
    notes: Notes,
}

impl Effects {
    /// With no rows yet.
    pub(crate) fn new(footing: &Footing, ends: [Change; 2], averaging: Averaging) -> Result<Self> {
        let mut notes = footing.standing_notes();
        notes.extend(
            averaging.elasticity.then(|| Note::no_effect(Setting::Elasticity, "only a curve has one")),
        );
        Ok(Self {
            pooled: Grouped::new(Inquiry::of_an_effect(footing, ends, averaging)?),
            within_ids: None,
            count: Count::default(),
            grouped_by: None,
            separation: Separation::default(),
            notes,
        })
    }

    pub(crate) fn add(
        &mut self,
        population: &dyn Population,
        grouping: Grouping,
        supplied: &Supplied,
    ) -> Result<()> {
        let size = population.size();
        if let Some(groups) = grouping.column.filter(|groups| groups.rows() != size) {
            refuse!("the grouping column has {} rows, but there are {size} units", groups.rows());
        }
        let mut rows = self.pooled.inquiry.rows(population, &mut self.notes)?;
        supplied.apply(&mut self.pooled.inquiry, &mut rows)?;
        self.count.add(Count::of(&rows));
        self.grouped_by = grouping.name.map(str::to_owned);
        grouping.column.into_iter().for_each(|groups| self.separate(&rows, groups));
        if repeated_ids::may_be_a_panel(&self.pooled.inquiry, &rows) {
            let within_ids = match &mut self.within_ids {
                Some(within_ids) => within_ids,
                none => none.insert(Grouped::new(repeated_ids::inside_ids(&self.pooled.inquiry)?)),
            };
            let rows = within_ids.inquiry.rows(population, &mut Notes::default())?;
            within_ids.add(rows.into(), None)?;
        }
        self.pooled.add(rows.into(), grouping.column)
    }

    fn separate(&mut self, rows: &[Row], groups: &Column) {
        let question = &self.pooled.inquiry.question;
        for row in rows {
            let arm = question.cells.holding(&row.action).unwrap_or(0);
            if question.targets.as_ref().is_none_or(|targets| targets.contains(&arm)) {
                self.separation.add(row, arm, Key(0).with_text(&groups.text(row.unit).unwrap_or_default()));
            }
        }
    }

    /// The failed check, if the groups seem to be made from the outcomes. The evidence was known beforehand.
    fn hindsight(&self) -> Option<Check> {
        let evidence = self.pooled.inquiry.footing.schema.roles.evidence.as_deref().unwrap_or_default();
        match &self.grouped_by {
            Some(name) if find_name(evidence, name).is_ok() => None,
            Some(name) => self.separation.objection(&format!("the grouping column '{name}'")),
            None => self.separation.objection("the grouping column"),
        }
    }

    /// The average over all units, and then over each group in order. Empty if no record was complete.
    pub(crate) fn finish(mut self) -> Result<Vec<AverageEffect>> {
        self.notes.extend(self.pooled.inquiry.footing.note_on_losses(self.count));
        let of_groups = Checks::from_iter(self.hindsight());
        let confidence = self.pooled.inquiry.footing.confidence.clone();
        let mut averages = self.pooled.finish()?;
        let within = self.within_ids.map_or(Ok(Vec::new()), Grouped::finish)?;
        if let Some((overall, groups)) = averages.split_first_mut() {
            let of_ids =
                Checks::from_iter(within.first().and_then(|within| repeated_ids::check(overall, within)));
            overall.warnings.merge(&self.notes);
            overall.warnings.merge(&of_groups.warnings(&confidence.despite));
            groups.iter_mut().for_each(|group| group.add_checks(&of_groups, &confidence));
            averages.iter_mut().for_each(|average| average.add_checks(&of_ids, &confidence));
        }
        Ok(averages)
    }
}

/// For each of some actions against one, its averages over a whole table. The first has all the notes.
///
/// Later treatments share one pass of the models, whose cost grows with the number of treatments.
pub(crate) fn effects_against(
    footing: &Footing,
    population: &dyn Population,
    from: &Change,
    others: &[Change],
    averaging: Averaging,
    grouping: Grouping,
) -> Result<Vec<Vec<AverageEffect>>> {
    let of_one = |to: &Change| {
        let mut effects = Effects::new(footing, [from.clone(), to.clone()], averaging)?;
        effects.add(population, grouping, &Supplied::default())?;
        effects.finish()
    };
    let changes = [std::slice::from_ref(from), others].concat();
    let all = Inquiry::new(footing, changes, Averaging::default())?;
    if others.len() < 2 || !all.procedure.is_row_by_row {
        return others.iter().map(of_one).collect();
    }
    let mut averages = vec![of_one(&others[0])?];
    let mut rows = all.rows(population, &mut Notes::default())?;
    let forecasts: Vec<Box<[Forecast]>> = rows.iter().map(|row| row.asked.clone()).collect();
    for (at, to) in others.iter().enumerate().skip(1) {
        rows.iter_mut()
            .zip(&forecasts)
            .for_each(|(row, of_all)| row.asked = [of_all[0], of_all[1 + at]].into());
        let mut grouped =
            Grouped::new(Inquiry::of_an_effect(footing, [from.clone(), to.clone()], averaging)?);
        grouped.add(Cow::Borrowed(&rows), grouping.column)?;
        let mut later = grouped.finish()?;
        // Ids and groups are checked once, and are the same for every treatment.
        for average in &mut later {
            let first = averages[0].iter().find(|first| first.group == average.group);
            let checks = first.into_iter().flat_map(AverageEffect::checks);
            let shared =
                checks.filter(|check| matches!(check.name, CheckName::RepeatedIds | CheckName::Hindsight));
            average.add_checks(&shared.cloned().collect(), &footing.confidence);
        }
        averages.push(later);
    }
    Ok(averages)
}
