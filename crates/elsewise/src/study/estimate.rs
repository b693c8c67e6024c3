//! One step from a table to its findings, with no model to keep.

use super::comparing::{Compared, Comparing};
use super::contrasts::Contrasts;
use super::effects::Grouping;
use super::estimation::Estimation;
use super::familiar::check_estimator;
use super::footing::{Footing, Population};
use super::groundwork::Groundwork;
use super::groups::read_grouping;
use super::inquiry::Inquiry;
use super::learning::LearnedTable;
use super::result::Study;
use super::table_one::TableOne;
use crate::average::AverageEffect;
use crate::data::settle_roles;
use crate::design::{self, Design};
use crate::error::Result;
use crate::notes::{Note, NoteKind, Notes};
use crate::runtime::Runtime;
use crate::settings::{Roles, Settings};
use crate::table::Table;

/// The study of a design whose rows each have a score.
pub(crate) fn estimate_by_scores(
    table: &Table,
    roles: &Roles,
    settings: &Settings,
    estimation: &Estimation,
    runtime: &Runtime,
) -> Result<Study> {
    estimate_under(design::design_of, table, roles, settings, estimation, runtime)
}

pub(super) fn estimate_under(
    design_of: fn(&Roles) -> &'static dyn Design,
    table: &Table,
    roles: &Roles,
    settings: &Settings,
    estimation: &Estimation,
    runtime: &Runtime,
) -> Result<Study> {
    let mut notes = Notes::default();
    let roles = settle_roles(roles, table, &mut notes)?;
    let grouping = estimation.grouping().map(|by| read_grouping(table, &roles, by)).transpose()?;
    let mut groundwork = Groundwork::new(table, &roles, settings, estimation, runtime, &mut notes)?;
    groundwork.footing.design = design_of(&roles);

    let contrasts = Contrasts::of(&groundwork.prepared.data, estimation)?;
    let inquiries = inquiries(&groundwork.footing, &contrasts, estimation)?;
    let for_a_regression = inquiries.iter().any(|inquiry| inquiry.procedure.needs.covariates);
    let learned = groundwork.learn(for_a_regression, runtime)?;
    let footing = groundwork.footing_with(&learned);
    let population = LearnedTable { table: groundwork.encoded()?, learned: &learned, runtime };

    let grouping = Grouping::of(grouping.as_ref());
    let mut study = Study::new(&footing, &inquiries[0], notes);
    (study.arms, study.table_one) = TableOne::describe(table, &roles, &footing.schema.encoding)?;
    for contrasts in &contrasts {
        study.add_effects(&footing, &population, contrasts, estimation, grouping)?;
    }
    Ok(study)
}

/// One for each effect, unless the design or the estimator has no answer to one of them.
fn inquiries(footing: &Footing, contrasts: &[Contrasts], estimation: &Estimation) -> Result<Vec<Inquiry>> {
    let inquiry = |ends| {
        let inquiry = Inquiry::of_an_effect(footing, ends, estimation.averaging)?;
        check_estimator(&inquiry, estimation.estimator)?;
        Ok(inquiry)
    };
    contrasts.iter().flat_map(Contrasts::pairs).map(inquiry).collect()
}

impl Study {
    /// Adds the averages of some contrasts. The first of all is the headline, which gets the other estimators.
    fn add_effects(
        &mut self,
        footing: &Footing,
        population: &dyn Population,
        contrasts: &Contrasts,
        estimation: &Estimation,
        grouping: Grouping,
    ) -> Result<()> {
        let Contrasts { from, others, .. } = contrasts;
        let step = contrasts.step.filter(|&step| step != 1.0);
        let footing = &Footing { step, ..footing.clone() };
        let comparing =
            Comparing { footing, population, estimation, grouping, with_others: self.averages.is_empty() };
        let Compared { effects, mut others } = comparing.against(from, others)?;
        for averages in effects {
            self.warnings.extend(step.map(|step| note_on_step(&averages[0], step)));
            self.add(averages, std::mem::take(&mut others));
        }
        self.control = self.control.take().or_else(|| contrasts.control.clone());
        Ok(())
    }
}

fn note_on_step(average: &AverageEffect, step: f64) -> Note {
    let text = format!(
        "'{}' varies too little for a whole step, so its effect for one unit more is measured on steps of {step}",
        average.to[0].split('=').next().unwrap_or_default()
    );
    Note::new(NoteKind::Explanation, text)
}
