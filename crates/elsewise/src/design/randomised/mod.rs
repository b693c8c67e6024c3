//! An experiment: the design gave each unit its chances, and the evidence only cuts the noise.

mod allocation;
mod checks;

pub(crate) use allocation::{Allocated, Allocation};

use super::interface::{Design, Procedure};
use super::unconfounded::Unconfounded;
use crate::average::Method;
use crate::data::Prepared;
use crate::diagnostic::Checks;
use crate::error::{Result, refuse};
use crate::estimator::Scores;
use crate::notes::Notes;
use crate::nuisance::{Question, Row};
use crate::settings::{Among, Estimator, Roles};

#[derive(Debug)]
pub(super) struct Randomised;

impl Design for Randomised {
    fn name(&self) -> &'static str {
        "randomised"
    }

    fn is_declared(&self, roles: &Roles) -> bool {
        roles.has_known_propensities()
    }

    fn assumption(&self) -> &'static str {
        "no hidden confounding, which holds if the action was given at random with the declared chances"
    }

    fn familiar(&self) -> &'static [Estimator] {
        Unconfounded.familiar()
    }

    fn screen(&self, prepared: &Prepared, _: &mut Notes) -> Result<Checks> {
        let of_the_split = checks::known_chances(prepared)?.into_iter().chain(checks::split(prepared)?);
        Ok(of_the_split.chain(checks::randomisation(prepared)).collect())
    }

    fn procedure(&self, question: &Question) -> Result<Procedure> {
        let procedure = Unconfounded.procedure(question)?;
        let Question { among, cells, schema, .. } = question;
        if schema.roles.propensity_column().is_some() {
            if !procedure.is_row_by_row {
                refuse!(
                    "known propensities tell only of the treatments that were given: set values that training saw"
                );
            }
            if *among != Among::All && cells.len() > 2 {
                refuse!(
                    "`among={among}` needs each row's chance of the other treatments, and of more than two the column \
                     of `propensity` holds only one: leave out either"
                );
            }
        }
        let method = if question.is_of_treatments { Method::Randomised } else { procedure.method };
        Ok(Procedure { method, ..procedure })
    }

    fn scores(&self, question: &Question, rows: &[&Row]) -> Vec<Scores> {
        Unconfounded.scores(question, rows)
    }
}
