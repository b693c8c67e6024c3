//! Questions about a table whose parts are read in different places.

use super::command::Command;
use super::request::Request;
use super::response::Response;
use crate::average::AverageEffect;
use crate::counterfactual::Units;
use crate::error::{Result, refuse};
use crate::model::Model;
use crate::study::{Balance, Curve, Influences, Inquiry, Sums, group_sums};
use crate::table::Table;
use crate::targeting::Valuation;

/// How many changes go into one average.
const OF_A_MEAN: usize = 1;
const OF_AN_EFFECT: usize = 2;

enum Kind {
    Effect(Inquiry),
    Curve(Inquiry),
    Balance(Inquiry),
    Policy(Valuation),
}

/// Each part gives [`Sums`], which are merged in the parts' order and then finished.
pub struct OverParts {
    model: Model,
    kind: Kind,
}

impl OverParts {
    /// Only what adds up over parts is read of the request: it has no groups, no elasticity and no budget.
    pub fn new(model: &Model, command: Command, request: &Request) -> Result<Self> {
        let model = request.checked(command, model)?;
        let averaging = request.estimation.averaging;
        let [from, to] = &request.ends();
        let kind = match command {
            Command::Effect => Kind::Effect(model.inquiry(from, to, averaging)?),
            Command::Curve => {
                Kind::Curve(Inquiry::new(&model.footing(), request.questions().changes(&model)?, averaging)?)
            }
            Command::Balance => {
                let mut inquiry = model.inquiry(from, to, averaging)?;
                inquiry.procedure.needs.evidence = true;
                Kind::Balance(inquiry)
            }
            Command::Policy => {
                let changes = request.candidates(&model, &Table::default())?.changes(&model)?;
                Kind::Policy(Valuation::new(&model, changes, &request.goal.goal()?)?)
            }
            other => refuse!("{other:?} cannot be answered in parts"),
        };
        Ok(Self { model, kind })
    }

    /// How often the table is read. A later pass is given the merged sums of the one before.
    pub fn passes(&self) -> usize {
        if let Kind::Policy(valuation) = &self.kind { valuation.passes() } else { 1 }
    }

    /// The sums of some abducted units.
    pub fn of_part(&self, units: Units, earlier: Option<&Sums>) -> Result<Sums> {
        let units = &units.under(&self.model);
        let scored = |inquiry: &Inquiry, changes_an_average: usize| -> Result<Sums> {
            let mut sums = Sums::of(inquiry, units)?;
            if inquiry.procedure.is_row_by_row {
                sums.score(inquiry, changes_an_average);
            }
            Ok(sums)
        };
        let mut sums = match &self.kind {
            Kind::Effect(inquiry) => scored(inquiry, OF_AN_EFFECT)?,
            Kind::Curve(inquiry) => scored(inquiry, OF_A_MEAN)?,
            Kind::Balance(inquiry) => balance_of_part(inquiry, units)?,
            Kind::Policy(valuation) => valuation.of_part(units, earlier)?,
        };
        sums.notes.merge(units.remarks());
        Ok(sums)
    }

    /// From the sums of all parts in the last pass.
    pub fn finish(&self, mut sums: Sums) -> Result<Response> {
        match &self.kind {
            Kind::Effect(inquiry) => {
                let average = effect(inquiry, &mut sums)?;
                Response::new(&average, average.notes())
            }
            Kind::Curve(inquiry) => {
                let curve = Curve::of_sums(inquiry, sums)?;
                Ok(Response::of_a_curve(
                    &self.model.roles().outcome,
                    &curve,
                    curve.table(self.model.encoding())?,
                ))
            }
            Kind::Balance(inquiry) => {
                let balance = balance(inquiry, sums)?;
                Response::new(&balance, balance.average.notes())
            }
            Kind::Policy(valuation) => {
                let value = valuation.finish(sums)?;
                Response::new(&value, value.warnings.clone())
            }
        }
    }
}

fn effect(inquiry: &Inquiry, sums: &mut Sums) -> Result<AverageEffect> {
    let notes = sums.all_notes(inquiry)?;
    let mut average = sums.averages(inquiry, OF_AN_EFFECT).swap_remove(0);
    average.warnings.merge(&notes);
    average.warnings.extend(sums.note_on_ids(inquiry));
    Ok(average)
}

/// Only between two arms do the groups not depend on the whole table.
fn balance_of_part(inquiry: &Inquiry, units: &Units) -> Result<Sums> {
    let mut sums = Sums::of(inquiry, units)?;
    if inquiry.reading.pooling.has_arms {
        let ends = inquiry.scores(&Vec::from_iter(&sums.rows));
        sums.numbers = group_sums(&inquiry.question, &sums.rows, &ends, |at| &sums.rows[at].cells);
        sums.score(inquiry, OF_AN_EFFECT);
    }
    Ok(sums)
}

fn balance(inquiry: &Inquiry, mut sums: Sums) -> Result<Balance> {
    if inquiry.reading.pooling.has_arms {
        let average = effect(inquiry, &mut sums)?;
        return Ok(Balance::of_sums(&inquiry.question.schema, &sums.numbers, average));
    }
    let notes = sums.all_notes(inquiry)?;
    let effect = Influences::of(inquiry.clone(), sums.rows, &notes);
    Ok(effect.balance(|at| &effect.rows[at].cells))
}
