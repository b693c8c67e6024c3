//! One way for a row to end, or to begin: each arm's own odds of it at every step, times a risk from the evidence.

use std::ops::Range;
use std::sync::Arc;

use crate::arms::{Member, Treatments};
use crate::crossfit::{CrossFit, Holdout, Plan};
use crate::data::{Folds, Rows};
use crate::error::Result;
use crate::learner::Predictor;
use crate::learner::tabular::{Case, CurvedLearner, Link, SparseLinear, Target};
use crate::notes::Notes;
use crate::nuisance::MOST_LEARNING_ROWS;
use crate::runtime::Runtime;
use crate::study::Groundwork;
use crate::table::Labels;

/// The odds where every row ends.
const CERTAIN: f64 = 1e12;
/// In the learners' offsets, no step counts for more hazard than this, and no row for less than the other.
const HAZARDS: Range<f64> = 1e-6..3.0;
/// In nats. A risk beyond it is the extrapolation of a line.
const FURTHEST_RISK: f64 = 4.0;
/// Fewer endings teach nothing of the evidence.
const FEWEST_ENDINGS: usize = 10;
/// Each is a turn between the baselines and the risks, which settle fast.
const ROUNDS: usize = 2;

/// What a member shows of one hazard.
#[derive(Debug, Clone)]
pub(super) struct Spell {
    /// The steps that it lasted through.
    pub lasted: Range<usize>,
    /// Whether it ended this way at the next.
    pub has_ended: bool,
    pub weight: f64,
}

pub(super) struct Hazard {
    /// For each cell of the cohort, the odds at each step of a row whose risk is one.
    pub odds: Vec<Vec<f64>>,
    /// For each arm, the risk that each member would have there. Empty if all are one.
    risks: Arc<Vec<Vec<f64>>>,
}

/// The members' evidence, and the learners' plan.
pub(super) struct Evidence<'a> {
    groundwork: &'a Groundwork<'a>,
    folds: Folds,
    runtime: &'a Runtime,
    /// Encoded, with each member's own action.
    rows: Rows,
    folds_of_members: Vec<Option<u8>>,
    /// Each arm as the encoding knows it, unless none of its rows has a time.
    values: Vec<Option<f64>>,
    /// The member of each row of the dataset.
    of_cases: Vec<usize>,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(
        groundwork: &'a Groundwork,
        treatments: &Treatments,
        members: &[Member],
        runtime: &'a Runtime,
    ) -> Result<Self> {
        let complete = &groundwork.prepared.complete;
        let encoding = &groundwork.footing.schema.encoding;
        let places = Vec::from_iter(members.iter().map(|member| member.row));
        let of_rows = groundwork.folds_of_rows();
        Ok(Self {
            groundwork,
            folds: groundwork.folds.sample(MOST_LEARNING_ROWS),
            runtime,
            rows: encoding.encode(complete.table, &places, &mut Notes::default())?.0,
            folds_of_members: places.iter().map(|&row| of_rows[row]).collect(),
            values: (0..treatments.count())
                .map(|arm| treatments.value_in(&encoding.actions[0], arm))
                .collect(),
            of_cases: complete.rows.iter().map(|row| places.partition_point(|place| place < row)).collect(),
        })
    }

    fn risks<P: Predictor<Output = f64>>(&self, learned: &CrossFit<P>) -> Vec<Vec<f64>> {
        let encoding = &self.groundwork.footing.schema.encoding;
        let of_arm = |value: &Option<f64>| {
            let mut rows = self.rows.clone();
            value.iter().for_each(|&value| {
                (0..rows.len()).for_each(|at| encoding.write_action(&[value], rows.row_mut(at)))
            });
            let logs = learned.values(&rows, &self.folds_of_members);
            logs.iter().map(|log| log.clamp(-FURTHEST_RISK, FURTHEST_RISK).exp()).collect()
        };
        self.values.iter().map(of_arm).collect()
    }

    /// With the baselines known, Cox's likelihood is Poisson's. With `may_bend`, the evidence may act in curves and products.
    fn learn(
        &self,
        hazard: &Hazard,
        members: &[Member],
        spells: &[Spell],
        may_bend: bool,
    ) -> Result<Vec<Vec<f64>>> {
        let cumulative = |odds: &Vec<f64>| {
            let sums = odds.iter().scan(0.0, |sum, odds| {
                *sum += odds.ln_1p().min(HAZARDS.end);
                Some(*sum)
            });
            Vec::from_iter([0.0].into_iter().chain(sums))
        };
        let cumulative = Vec::from_iter(hazard.odds.iter().map(cumulative));
        let usual_weight = spells.iter().map(|spell| spell.weight).sum::<f64>() / spells.len() as f64;
        let case = |&at: &usize| {
            let Spell { lasted, has_ended, weight } = &spells[at];
            let cumulative = &cumulative[members[at].arm];
            let faced = cumulative[lasted.end + usize::from(*has_ended)] - cumulative[lasted.start];
            Case {
                value: (*has_ended).into(),
                weight: weight / usual_weight,
                offset: faced.max(HAZARDS.start).ln(),
            }
        };
        let cases = Vec::from_iter(self.of_cases.iter().map(case));
        let data = &self.groundwork.prepared.data;
        let target = Target { link: Link::Log, cases: &cases, columns: data.encoding.width() };
        let meter = &self.runtime.meter(0);
        let plan =
            Plan { data, folds: &self.folds, holdout: Holdout::EachFold, seed: self.groundwork.seed, meter };
        Ok(match may_bend {
            true => self.risks(&CrossFit::fit(&CurvedLearner(target), &plan)?),
            false => self.risks(&CrossFit::fit(&SparseLinear(target), &plan)?),
        })
    }
}

/// The members and the clock that every hazard is of.
#[derive(Clone, Copy)]
pub(super) struct Cohort<'a> {
    pub members: &'a [Member],
    pub arms: usize,
    pub steps: usize,
    /// None if no risk is to be learned.
    pub evidence: Option<&'a Evidence<'a>>,
    /// Groups that have baselines of their own. With none, all members are one group.
    pub groups: Option<&'a Labels>,
}

impl Cohort<'_> {
    pub(super) fn design_weights(&self) -> Vec<f64> {
        self.members.iter().map(|member| member.weight * member.boost).collect()
    }

    /// A member's. The blanks come last.
    pub(super) fn group(&self, at: usize) -> usize {
        let of = |labels: &Labels| (labels.codes()[self.members[at].row] as usize).min(labels.levels().len());
        self.groups.map_or(0, of)
    }

    pub(super) fn group_count(&self) -> usize {
        self.groups.map_or(1, |labels| labels.levels().len() + 1)
    }

    /// An arm within a member's group.
    pub(super) fn cell(&self, at: usize, arm: usize) -> usize {
        self.group(at) * self.arms + arm
    }

    pub(super) fn own_cell(&self, at: usize) -> usize {
        self.cell(at, self.members[at].arm)
    }

    pub(super) fn cell_count(&self) -> usize {
        self.group_count() * self.arms
    }
}

impl Hazard {
    /// Of a cohort with no groups.
    pub(super) fn fit(cohort: Cohort, spells: &[Spell], may_bend: bool) -> Result<Self> {
        let mut hazard = Self { odds: Vec::new(), risks: Arc::default() };
        hazard.fit_odds(cohort, spells);
        let endings = spells.iter().filter(|spell| spell.has_ended).count();
        let Some(evidence) = cohort.evidence.filter(|_| endings >= FEWEST_ENDINGS) else { return Ok(hazard) };
        for round in 1..=ROUNDS {
            hazard.risks =
                evidence.learn(&hazard, cohort.members, spells, may_bend && round == ROUNDS)?.into();
            hazard.fit_odds(cohort, spells);
        }
        Ok(hazard)
    }

    /// The same risks, on the baselines of other groups or other weights.
    pub(super) fn rebased(&self, cohort: Cohort, spells: &[Spell]) -> Self {
        let mut hazard = Self { odds: Vec::new(), risks: self.risks.clone() };
        hazard.fit_odds(cohort, spells);
        hazard
    }

    pub(super) fn risk(&self, arm: usize, member: usize) -> f64 {
        self.risks.get(arm).map_or(1.0, |risks| risks[member])
    }

    /// The rows that end, over the risks of those that last. For equal risks this gives Kaplan and Meier's step.
    fn fit_odds(&mut self, cohort: Cohort, spells: &[Spell]) {
        let mut ended = vec![vec![0.0; cohort.steps]; cohort.cell_count()];
        // How the count and the risks of those that last change at each step.
        let mut changes = vec![vec![(0_i64, 0.0); cohort.steps + 1]; cohort.cell_count()];
        for (at, (Member { arm, .. }, Spell { lasted, has_ended, weight })) in
            cohort.members.iter().zip(spells).enumerate()
        {
            let cell = cohort.cell(at, *arm);
            let exposure = weight * self.risk(*arm, at);
            for (step, sign) in [(lasted.start, 1), (lasted.end, -1)] {
                let (count, sum) = &mut changes[cell][step];
                *count += sign;
                *sum += sign as f64 * exposure;
            }
            if *has_ended {
                ended[cell][lasted.end] += weight;
            }
        }
        let of_cell = |(ended, changes): (&Vec<f64>, &Vec<(i64, f64)>)| {
            let mut count = 0;
            let mut exposure = 0.0;
            let of_step = |(&ended, (more, added)): (&f64, &(i64, f64))| {
                count += more;
                exposure = if count > 0 { exposure + added } else { 0.0 };
                if ended > 0.0 { (ended / exposure.max(0.0)).min(CERTAIN) } else { 0.0 }
            };
            ended.iter().zip(changes).map(of_step).collect()
        };
        self.odds = ended.iter().zip(&changes).map(of_cell).collect();
    }
}
