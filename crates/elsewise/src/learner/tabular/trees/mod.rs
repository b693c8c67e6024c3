//! Gradient boosting of shallow trees, on one thread.

mod forest;
mod growth;

pub(super) use self::forest::{Forest, TILE};
use self::growth::{Binned, Drawn, Grower, Restraint};
use super::Tabular;
use super::inputs::Sample;
use super::target::{self, Link, Residual, Target};
use crate::error::Result;
use crate::learner::{Job, Learner, Split};
use crate::numeric::Stream;

const SHARE_OF_ROWS: f64 = 0.6;
const FEWEST_INPUTS: f64 = 6.0;
const ROWS_OF_A_SMALL_TABLE: f64 = 5000.0;
const MOST_HASTE: f64 = 2.0;
const MOST_REFINEMENT: f64 = 8.0;
/// After stopping, the validation rows join for one round in this many.
const ROUNDS_TO_A_REFIT_ROUND: usize = 4;
/// Of a leaf, before the rate.
const LONGEST_STEP_IN_LOG_ODDS: f64 = 3.0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Boosting {
    pub depth: usize,
    /// On a small table.
    pub bins: usize,
    /// Of those that each tree may split on.
    pub share_of_inputs: f64,
    /// On a small table.
    pub rate: f64,
    pub most_rounds: usize,
    /// Rounds without progress before it stops. With none, it trains on the validation rows from the start.
    pub patience: Option<usize>,
    /// The squared z-score that a split must reach.
    pub least_gain: f64,
    /// The rows of a leaf, unless the table is small.
    pub least_leaf: f64,
    /// The rate of a second pass over the same trees, or zero.
    pub relaxation: f64,
}

impl Boosting {
    /// With many rows each tree is surer, and fewer will do.
    fn rate_for(&self, rows: usize) -> f64 {
        self.rate * (rows as f64 / ROWS_OF_A_SMALL_TABLE).sqrt().clamp(1.0, MOST_HASTE)
    }

    /// A step is missed by part of a bin. With many rows that would be most of the error, so the bins get finer.
    fn bins_for(&self, rows: usize) -> usize {
        (self.bins as f64 * (rows as f64 / ROWS_OF_A_SMALL_TABLE).clamp(1.0, MOST_REFINEMENT)) as usize
    }
}

pub(crate) struct BoostedTrees<'a> {
    pub target: Target<'a>,
    pub boosting: Boosting,
}

struct Booster<'a> {
    learner: &'a BoostedTrees<'a>,
    sample: &'a Sample<'a>,
    binned: Binned,
    stream: Stream,
    forest: Forest,
    /// For each row of the sample.
    predictions: Vec<f64>,
    /// What the splits on each input have gained.
    gains: Vec<f64>,
}

/// About a share of the numbers below `count`, and at least one.
fn some_of(count: usize, share: f64, stream: &mut Stream) -> Vec<usize> {
    let sure = stream.below(count);
    let limit = (share * 256.0) as u16;
    let (mut taken, mut length) = (vec![0; count], 0);
    // Without a branch, which would be mispredicted.
    for (at, byte) in stream.bytes(count).into_iter().enumerate() {
        taken[length] = at;
        length += usize::from((u16::from(byte) < limit) | (at == sure));
    }
    taken.truncate(length);
    taken
}

impl Booster<'_> {
    /// Adds a tree that is grown on some of the first `rows` rows. False if no split was worth making.
    fn grow(&mut self, rows: usize) -> bool {
        let (BoostedTrees { target, boosting }, sample) = (self.learner, self.sample);
        let draw = |row: usize| {
            let Residual { value, weight } = sample.cases[row].linearised(target.link, self.predictions[row]);
            Drawn { row: row as u32, pull: (weight * value) as f32, weight: weight as f32 }
        };
        let mut drawn = Vec::from_iter(some_of(rows, SHARE_OF_ROWS, &mut self.stream).into_iter().map(draw));
        let (mut weight, mut scatter) = (f64::MIN_POSITIVE, 0.0);
        for row in &drawn {
            weight += f64::from(row.weight);
            scatter += f64::from(row.pull).powi(2);
        }
        // The variance of a residual of weight one.
        let noise = scatter / weight;
        let restraint = self.learner.restraint(rows, weight / drawn.len() as f64, noise);

        let count = sample.inputs.len();
        let share = boosting.share_of_inputs.max(FEWEST_INPUTS / count as f64);
        let grower = Grower::new(&self.binned, &some_of(count, share, &mut self.stream), restraint);
        let mut gains = vec![0.0; count];
        if !(noise > 0.0 && grower.grow(&mut drawn, &mut self.forest, &mut gains)) {
            return false;
        }
        self.gains.iter_mut().zip(gains).for_each(|(all, gain)| *all += gain / noise);
        self.add_to_predictions(self.forest.len() - 1, 1.0);
        true
    }

    fn add_to_predictions(&mut self, tree: usize, sign: f64) {
        self.forest.add(tree..tree + 1, sign, &self.sample.values, &mut self.predictions);
    }

    /// Boosting leaves as much of a true split unfitted as it takes to be significant. A second pass over the same
    /// splits fits that, as least squares does after the lasso.
    fn relax(&mut self, rows: usize) {
        let (BoostedTrees { target, boosting }, sample) = (self.learner, self.sample);
        for tree in (0..self.forest.len()).filter(|_| boosting.relaxation > 0.0) {
            let mut leaves = Vec::with_capacity(rows);
            self.forest
                .visit_leaves(tree..tree + 1, &sample.values, rows, |_, some| leaves.extend_from_slice(some));
            let mut sums = vec![(0.0, 0.0); self.forest.values.len()];
            for (&leaf, residual) in leaves.iter().zip(sample.residuals(target, &self.predictions[..rows])) {
                let (sum, weight) = &mut sums[leaf as usize];
                (*sum, *weight) = (*sum + residual.weight * residual.value, *weight + residual.weight);
            }
            let ridge =
                boosting.least_leaf * sums.iter().map(|(_, weight)| weight).sum::<f64>() / rows as f64;
            let step = |&(sum, weight): &(f64, f64)| {
                if weight > 0.0 { boosting.relaxation * sum / (weight + ridge) } else { 0.0 }
            };
            let steps = Vec::from_iter(sums.iter().map(step));
            self.forest.values.iter_mut().zip(&steps).for_each(|(value, step)| *value += *step as f32);
            self.predictions
                .iter_mut()
                .zip(leaves)
                .for_each(|(prediction, leaf)| *prediction += steps[leaf as usize]);
        }
    }

    fn validation_loss(&self) -> f64 {
        let validated = self.sample.cases.iter().zip(&self.predictions).skip(self.sample.first_part);
        validated.map(|(case, &at)| case.loss(self.learner.target.link, at)).sum()
    }

    fn boost(&mut self, job: Job, may_refit: bool) -> Result<()> {
        let Boosting { most_rounds, patience, .. } = self.learner.boosting;
        let (mut least_loss, mut best_trees, mut best_round) = (self.validation_loss(), 0, 0);
        for round in 1..=most_rounds {
            job.meter.runtime.check()?;
            let loss = if self.grow(self.sample.first_part) { self.validation_loss() } else { f64::INFINITY };
            if loss < least_loss || patience.is_none() {
                (least_loss, best_trees, best_round) = (loss, self.forest.len(), round);
            }
            if patience.is_some_and(|patience| round >= best_round + patience) {
                break;
            }
        }
        (best_trees..self.forest.len()).for_each(|tree| self.add_to_predictions(tree, -1.0));
        self.forest.truncate(best_trees);
        for _ in (0..best_round / ROUNDS_TO_A_REFIT_ROUND).filter(|_| may_refit && patience.is_some()) {
            job.meter.runtime.check()?;
            self.grow(self.sample.rows.len());
        }
        self.relax(if may_refit { self.sample.rows.len() } else { self.sample.first_part });
        Ok(())
    }
}

impl BoostedTrees<'_> {
    /// `typical` is the weight of a row.
    fn restraint(&self, rows: usize, typical: f64, noise: f64) -> Restraint {
        let Boosting { depth, least_gain, least_leaf, .. } = self.boosting;
        let is_of_events = self.target.link == Link::Logit;
        // A rare event's rows say less.
        let rarity = if is_of_events { (noise / typical / 4.0).max(1.0) } else { 1.0 };
        let least_weight = typical * (least_leaf * rarity).min(rows as f64 / 12.0);
        Restraint {
            depth,
            least_weight,
            ridge: 0.5 * least_weight,
            least_gain: least_gain * noise,
            longest_step: if is_of_events { LONGEST_STEP_IN_LOG_ODDS } else { f64::INFINITY },
            rate: self.boosting.rate_for(rows),
        }
    }

    /// The trees, and what the splits on each column of a row gained, in squared z-scores.
    pub(super) fn fit_with_gains(&self, split: Split, job: Job) -> Result<(Tabular, Vec<f64>)> {
        let (target, all_rows) = (&self.target, split.all_rows());
        let stops = self.boosting.patience.is_some();
        let parts = if stops { [split.training.rows, split.validation.rows] } else { [&all_rows[..], &[]] };
        let sample = Sample::new(target, split.training.data, parts);
        let intercept = target::constant(target.link, &sample.cases[..sample.first_part]);
        // Trees would need a split for each of many levels, so they start from the levels' effects.
        let mut factors = sample.factors.clone();
        let mut residuals = sample.residuals(target, &vec![intercept; sample.first_part]);
        factors.iter_mut().for_each(|factor| factor.refit(&sample.rows, &mut residuals));
        factors.retain(|factor| factor.has_any());
        let start = |row: &&[f32]| intercept + factors.iter().map(|factor| factor.effect(row)).sum::<f64>();

        // Members differ in their bins, so that their average is smoother than any of them.
        let bins = self.boosting.bins_for(sample.rows.len()) + job.member % 10;
        let mut booster = Booster {
            learner: self,
            sample: &sample,
            binned: Binned::new(&sample.values, bins),
            stream: job.key().with_text("trees").stream(),
            forest: Forest::default(),
            predictions: sample.rows.iter().map(start).collect(),
            gains: vec![0.0; sample.inputs.len()],
        };
        if !sample.inputs.is_empty() {
            booster.boost(job, split.may_refit)?;
        }
        let Booster { mut forest, gains, predictions, .. } = booster;
        // The levels' first effects held what the trees now explain.
        let refitted = if split.may_refit { sample.rows.len() } else { sample.first_part };
        let mut residuals = sample.residuals(target, &predictions[..refitted]);
        factors.iter_mut().for_each(|factor| factor.refit(&sample.rows, &mut residuals));

        let mut gains_of_columns = vec![0.0; target.columns];
        sample.inputs.iter().zip(gains).for_each(|(input, gain)| gains_of_columns[input.column()] += gain);
        let inputs = sample.used_inputs(forest.inputs_mut());
        Ok((Tabular { inputs, intercept, factors, forest, ..Tabular::default() }, gains_of_columns))
    }
}

impl Learner for BoostedTrees<'_> {
    type Predictor = Tabular;

    fn fit(&self, split: Split, job: Job) -> Result<Tabular> {
        Ok(self.fit_with_gains(split, job)?.0)
    }
}
