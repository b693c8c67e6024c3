//! From a table of censored times to its study.

use super::coverage::Coverage;
use super::curves::{self, Curves};
use super::events::Events;
use super::follow_up::{FollowUp, Stay};
use super::functional::{self, Functional, Linear, Reading};
use super::hazard::{Cohort, Evidence};
use super::hazard_ratio::{self, proportionality};
use super::means::MeanPaths;
use super::paths::{Standing, Walker};
use super::question::Asked;
use crate::arms::{
    ColumnScores, Conclusion, Doubts, Learner, Ledger, Outcome, Placed, Sample, Target, Treatments, Trial,
};
use crate::average::AverageEffect;
use crate::data::settle_roles;
use crate::diagnostic::CheckName;
use crate::error::Result;
use crate::notes::{NoteKind, Notes};
use crate::nuisance::Learned;
use crate::quasi::Call;
use crate::settings::{Among, Estimator, Roles};
use crate::study::{Groundwork, Study};
use crate::table::Column;

/// So many members are scored by one thread, and so many such batches are held at once.
const MEMBERS_A_BATCH: usize = 512;
const BATCHES_AT_ONCE: usize = 32;
/// More curves could not be told apart.
const MOST_CURVES: usize = 12;
/// No table has a column of this name.
const STOOD_FOR: &str = "\0weight";

/// None if the table shows a panel, whose rows must be compared inside their ids.
pub(crate) fn study(call: Call, treatments: Treatments) -> Result<Option<Study>> {
    let mut notes = Notes::default();
    let follow_up = FollowUp::read(call.table, call.roles, &mut notes)?;
    let table = &*follow_up.table;
    let roles = settle_roles(&follow_up.roles, table, &mut notes)?;
    if !roles.within.is_empty() {
        return Ok(None);
    }
    let groundwork =
        Groundwork::new(table, &roles, call.settings, call.estimation, call.runtime, &mut notes)?;
    let asked = Asked::new(call.estimation, &groundwork.footing.schema, &follow_up)?;
    let mut trial = Trial::new(&groundwork, &roles, call.estimation, treatments, Sample::Whole)?;
    // How the time is typed, and that rows are censored, is nothing to this design.
    trial.notes = notes
        .iter()
        .filter(|note| note.kind != NoteKind::Guess || !note.to_string().contains("`outcome_type`"))
        .cloned()
        .collect();
    trial.notes.extend(asked.notes(call.estimation, &roles));

    let analysis = Analysis {
        call: Call { table, roles: &roles, ..call },
        groundwork: &groundwork,
        follow_up: &follow_up,
        asked,
    };
    let mut study = analysis.study(&trial, true)?;
    study.assumptions.extend(Asked::assumptions(&roles, &follow_up));
    let has_a_plain_twin = !trial.is_unadjusted()
        && roles.propensity_column().is_none()
        && call.estimation.averaging.among == Among::All;
    if has_a_plain_twin && study.averages[0].withheld.is_none() {
        trial.estimation.estimator = Estimator::Difference;
        trial.groupers.clear();
        let plain = analysis.study(&trial, false)?.averages.swap_remove(0);
        let plain = AverageEffect { p_adjusted: None, verdict: None, warnings: Notes::default(), ..plain };
        study.others.extend(Some(plain).filter(|plain| plain.withheld.is_none()));
    }
    Ok(Some(study))
}

struct Analysis<'a> {
    /// Of the table of stays, with its settled roles.
    call: Call<'a>,
    groundwork: &'a Groundwork<'a>,
    follow_up: &'a FollowUp<'a>,
    asked: Asked,
}

impl Analysis<'_> {
    /// Each member's α and its share in the population, from the design or else from learners.
    fn standings(
        &self,
        trial: &Trial,
        placed: &Placed,
        stays: &[Stay],
        stood_for: &[f64],
    ) -> Result<(Vec<Standing>, Doubts)> {
        let Call { table, roles, settings, estimation, runtime, .. } = self.call;
        let standing = |at: usize, population: f64, weight: f64| Standing {
            population: if stays[at].is_later { 0.0 } else { population },
            weight: if stays[at].exit.is_nan() { 0.0 } else { weight },
        };
        let is_complete = stays.iter().all(|stay| !stay.exit.is_nan());
        if trial.is_unadjusted()
            || (trial.has_even_chances() && is_complete && estimation.averaging.among == Among::All)
        {
            let standings =
                placed.members.iter().enumerate().map(|(at, member)| standing(at, 1.0, member.boost));
            return Ok((standings.collect(), Doubts::default()));
        }
        // The propensities are those of the population before any of it was lost to a late entry.
        let mut weights = vec![0.0; table.rows()];
        placed
            .members
            .iter()
            .zip(stood_for)
            .for_each(|(member, units)| weights[member.row] = member.weight * units);
        let reweighted =
            roles.entry.as_ref().map(|_| table.clone().with_column(STOOD_FOR, Column::Numbers(weights)));
        let weighted = Roles { weight: Some(STOOD_FOR.into()), ..roles.clone() };
        let own = reweighted
            .as_ref()
            .map(|table| {
                Groundwork::new(table, &weighted, settings, estimation, runtime, &mut Notes::default())
            })
            .transpose()?;
        let groundwork = own.as_ref().unwrap_or(self.groundwork);
        let learned = Learned::of_actions(&groundwork.prepared, &groundwork.folds, groundwork.seed, runtime)?;
        let learner = Learner::new(trial, groundwork, learned)?;
        let scores = learner.scores(trial, groundwork.prepared.complete.table, placed, runtime)?;
        let standings =
            scores.rows.iter().enumerate().map(|(at, score)| standing(at, score.population, score.weight));
        Ok((standings.collect(), learner.doubts(trial, groundwork, runtime)?))
    }

    /// A ledger of the first columns with their groups, one of the rest with none, and the first members' first scores.
    fn ledgers(
        &self,
        paths: &[MeanPaths],
        placed: &Placed,
        stays: &[Stay],
        columns: &[Reading],
        first: usize,
    ) -> Result<([Ledger; 2], ColumnScores)> {
        let members = &placed.members;
        let ledger = |columns: &[Reading], groupings| {
            Ledger::new(
                columns.iter().map(|column| column.functional.scale()).collect(),
                paths[0].walker.cohort().arms,
                groupings,
            )
        };
        let mut ledgers = [ledger(&columns[..first], placed.groups.len())?, ledger(&columns[first..], 0)?];
        let mut leading = ColumnScores::default();
        let batches = Vec::from_iter(
            (0..members.len())
                .step_by(MEMBERS_A_BATCH)
                .map(|start| start..members.len().min(start + MEMBERS_A_BATCH)),
        );
        for batches in batches.chunks(BATCHES_AT_ONCE) {
            let scored = self.call.runtime.map(batches, |batch| {
                Ok(functional::scores(paths, batch.clone(), columns, |at| stays[at].exit.is_nan()))
            })?;
            for (batch, scores) in batches.iter().zip(scored) {
                ledgers[0].add(&members[batch.clone()], &scores[..first], &placed.groups)?;
                ledgers[1].add(&members[batch.clone()], &scores[first..], &[])?;
                leading.rows.extend(&scores[0].rows);
                leading.predicted.extend(&scores[0].predicted);
            }
        }
        Ok((ledgers, leading))
    }

    fn study(&self, trial: &Trial, with_curves: bool) -> Result<Study> {
        let Call { table, roles, estimation, runtime, .. } = self.call;
        let treatments = &trial.treatments;
        let (placed, survey) = trial.place_whole(table)?;
        let members = &placed.members;
        let stays = Vec::from_iter(members.iter().map(|member| self.follow_up.stays[member.row]));
        let has_curves = with_curves && treatments.count() <= MOST_CURVES;
        let times =
            curves::times(&stays, members, &treatments.compared(), self.asked.at(), estimation.cut.horizon);
        let clock = self.asked.clock(&stays, &times);
        let stints = Vec::from_iter(stays.iter().map(|stay| clock.stint(stay)));

        let is_adjusted = !trial.is_unadjusted() && roles.evidence.iter().flatten().next().is_some();
        let evidence =
            is_adjusted.then(|| Evidence::new(self.groundwork, treatments, members, runtime)).transpose()?;
        let cohort = Cohort {
            members,
            arms: treatments.count(),
            steps: clock.len(),
            evidence: evidence.as_ref(),
            groups: None,
        };
        let events = Events::fit(cohort, &stints)?;
        let (standings, mut doubts) = self.standings(trial, &placed, &stays, &events.stood_for())?;
        let walker = Walker::new(events, &standings, stays.iter().any(|stay| stay.is_later))?;
        let mut paths = vec![MeanPaths::new(walker, runtime)?];
        for groups in &placed.groups {
            paths.push(MeanPaths::new(paths[0].walker.within(Some(groups))?, runtime)?);
        }

        let chance = |time: f64| Functional::Chance {
            steps: clock.steps_by(time),
            is_of_the_cause: roles.cause.is_some(),
        };
        let in_each = |functional: &dyn Fn() -> Functional| {
            Vec::from_iter((0..paths.len()).map(|paths| Reading { functional: functional(), paths }))
        };
        let mut columns = match self.asked {
            Asked::Chance(time) => in_each(&|| chance(time)),
            Asked::RestrictedMean(horizon) => {
                in_each(&|| Functional::RestrictedMean(Linear::restricted_mean(&clock, horizon)))
            }
            Asked::HazardRatio(_) => hazard_ratio::readings(treatments, &paths, &mut doubts),
        };
        let first = columns.len();
        columns.extend(
            times.iter().filter(|_| has_curves).map(|&time| Reading { functional: chance(time), paths: 0 }),
        );
        let ([ledger, of_curves], leading) = self.ledgers(&paths, &placed, &stays, &columns, first)?;
        doubts.of_groupings = trial.hindsight(&placed, &leading);

        let per_contrast = 1 + placed.groups.len();
        let mut may_draw = has_curves && !times.is_empty();
        let coverage = |time: f64| Coverage {
            treatments,
            stays: &stays,
            paths: &paths,
            time,
            steps: clock.steps_by(time),
        };
        match self.asked.time() {
            Some(time) => doubts.merge(&coverage(time).doubts()),
            None => {
                let terms = ledger.terms();
                for (contrast, &arms) in treatments.contrasts.iter().enumerate() {
                    let columns =
                        [contrast * per_contrast, treatments.contrasts.len() * per_contrast + contrast];
                    doubts.add_to_contrast(contrast, &proportionality(&terms, columns, arms));
                }
                // A hazard ratio asks less of follow-up than its curves do.
                may_draw = may_draw && !coverage(times[0]).doubts().object_to_all_units();
            }
        }
        let is_of_hazards = self.asked.time().is_none();
        let target = move |contrast: usize, grouping: Option<usize>| match is_of_hazards {
            true => Target::LogHazards(contrast * per_contrast + grouping.map_or(0, |grouping| 1 + grouping)),
            false => Target::Mean(grouping.map_or(0, |grouping| 1 + grouping)),
        };
        let conclusion = Conclusion {
            trial,
            survey: &survey,
            ledger: &ledger,
            outcomes: vec![Outcome { name: roles.outcome.clone(), target: Box::new(target), doubts }],
            measure: self.asked.measure(estimation),
            horizon: self.asked.horizon(),
            at: self.asked.at(),
        };
        let moments = trial.table_one.moments(table, &placed.design)?;
        let mut study = conclusion.study(&self.asked.subject(estimation, roles), &moments, |_| Vec::new())?;

        study.quantity = self.asked.quantity(roles);

        let spoils_curves =
            |check: CheckName| !matches!(check, CheckName::ProportionalHazards | CheckName::Denominator);
        let overall = || study.averages.iter().filter(|average| average.group.is_none());
        if may_draw && !overall().filter_map(|average| average.withheld).any(spoils_curves) {
            let (terms, level) = (&of_curves.terms(), conclusion.confidence().level);
            let curves = Curves {
                terms,
                times: &times,
                clock: &clock,
                members,
                stays: &stays,
                cause: roles.cause.as_ref(),
                at: self.asked.at(),
                level,
            };
            study.survival = treatments
                .compared()
                .into_iter()
                .map(|arm| curves.of_arm(arm, treatments.label(arm), &paths[0].groups[0][arm]))
                .collect();
        }
        Ok(study)
    }
}
