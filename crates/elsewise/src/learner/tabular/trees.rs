//! Gradient boosting. `forust` bins the inputs and grows each tree, on one thread. The rounds are counted here,
//! where the losses, the random streams and the inner split are.

use forust_ml::binning::{BinnedData, bin_matrix};
use forust_ml::constraints::ConstraintMap;
use forust_ml::data::Matrix;
use forust_ml::gradientbooster::GrowPolicy;
use forust_ml::sampler::SampleMethod;
use forust_ml::splitter::MissingImputerSplitter;
use forust_ml::tree::Tree;

use super::Tabular;
use super::forest::Forest;
use super::inputs::Sample;
use super::target::{self, Link, Target};
use crate::error::{Error, Result};
use crate::learner::{Job, Learner, Split};
use crate::numeric::Stream;

const SHARE_OF_ROWS: f64 = 0.6;
const FEWEST_INPUTS: f64 = 6.0;
const ROWS_OF_A_SMALL_TABLE: f64 = 5000.0;
const MOST_REFINEMENT: f64 = 8.0;
/// After stopping, the validation rows join for one round in this many.
const ROUNDS_TO_A_REFIT_ROUND: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Boosting {
    pub depth: usize,
    /// On a small table.
    pub bins: u16,
    /// Of those that each tree may split on.
    pub share_of_inputs: f64,
    pub rate: f32,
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
    /// A step is missed by part of a bin. With many rows that would be most of the error, so the bins get finer.
    fn bins_for(&self, rows: usize) -> u16 {
        (f64::from(self.bins) * (rows as f64 / ROWS_OF_A_SMALL_TABLE).clamp(1.0, MOST_REFINEMENT)) as u16
    }
}

pub(crate) struct BoostedTrees<'a> {
    pub target: Target<'a>,
    pub boosting: Boosting,
}

struct Booster<'a> {
    learner: &'a BoostedTrees<'a>,
    sample: &'a Sample<'a>,
    binned: BinnedData<f64>,
    stream: Stream,
    forest: Forest,
    /// For each row of the sample.
    predictions: Vec<f64>,
    /// What the splits on each input have gained.
    gains: Vec<f64>,
}

/// About a share of the numbers below `count`, and at least one.
fn some_of(count: usize, share: f64, stream: &mut Stream) -> Vec<usize> {
    let (sure, mut taken, mut length) = (stream.below(count), vec![0; count], 0);
    // Without a branch, which would be mispredicted.
    for at in 0..count {
        taken[length] = at;
        length += usize::from((stream.uniform() < share) | (at == sure));
    }
    taken.truncate(length);
    taken
}

/// A cut is found at some row's value, which a model must not keep. Half-way to the value below, it parts the same rows.
fn centre_cuts(binned: &mut BinnedData<f64>, columns: &[Vec<f32>]) {
    let mut start = 0;
    for (column, (values, &end)) in columns.iter().zip(&binned.cuts.ends).enumerate() {
        let cuts = &mut binned.cuts.data[start..end];
        let mut greatest = vec![None::<f32>; cuts.len() + 1];
        for (&value, &bin) in values.iter().zip(&binned.binned_data[column * values.len()..]) {
            let greatest = &mut greatest[usize::from(bin)];
            *greatest = Some(greatest.map_or(value, |greatest| greatest.max(value)));
        }
        for (cut, below) in cuts.iter_mut().zip(greatest).filter(|(cut, _)| **cut < f64::MAX) {
            *cut = below.map_or(*cut, |below| below.midpoint(*cut as f32).max(below.next_up()).into());
        }
        start = end;
    }
}

impl Booster<'_> {
    /// Adds a tree that is grown on some of the first `rows` rows. False if no split was worth making.
    fn grow(&mut self, rows: usize) -> bool {
        let (BoostedTrees { target, boosting }, sample) = (self.learner, self.sample);
        let residuals = sample.residuals(target, &self.predictions[..rows]);
        let weight = |at: usize| residuals[at].weight;
        // With weights that average one, a leaf's weight counts its rows.
        let typical = ((0..rows).map(weight).sum::<f64>() / rows as f64).max(f64::MIN_POSITIVE);
        let hessians: Vec<f32> = (0..rows).map(|at| (weight(at) / typical) as f32).collect();
        let gradients: Vec<f32> =
            residuals.iter().zip(&hessians).map(|(one, hessian)| -one.value as f32 * hessian).collect();
        let noise = gradients.iter().map(|&gradient| f64::from(gradient).powi(2)).sum::<f64>() / rows as f64;
        // A rare event's rows say less.
        let rarity = if target.link == Link::Logit { (noise / 4.0).max(1.0) } else { 1.0 };
        let leaf = (boosting.least_leaf * rarity).min(rows as f64 / 12.0) as f32;
        let (gain, longest_step) =
            ((boosting.least_gain * noise) as f32, f32::from(target.link == Link::Logit) * 3.0);
        let splitter = MissingImputerSplitter::new(
            0.0,
            0.5 * leaf,
            longest_step,
            gain,
            leaf,
            boosting.rate,
            false,
            ConstraintMap::new(),
        );

        let inputs = sample.inputs.len();
        let taken = some_of(rows, SHARE_OF_ROWS, &mut self.stream);
        let columns =
            some_of(inputs, boosting.share_of_inputs.max(FEWEST_INPUTS / inputs as f64), &mut self.stream);
        let (bins, mut tree) =
            (Matrix::new(&self.binned.binned_data, sample.rows.len(), inputs), Tree::new());
        let (cuts, depth, method, policy) =
            (&self.binned.cuts, boosting.depth, SampleMethod::Random, GrowPolicy::DepthWise);
        tree.fit(
            &bins,
            taken,
            &columns,
            cuts,
            &gradients,
            &hessians,
            &splitter,
            1 << depth,
            depth,
            false,
            &method,
            &policy,
        );
        if tree.nodes.len() == 1 {
            return false;
        }
        for node in tree.nodes.iter().filter(|node| !node.is_leaf) {
            self.gains[node.split_feature] += f64::from(node.split_gain + gain) / noise;
        }
        self.forest.push(&tree);
        self.add_to_predictions(self.forest.len() - 1, 1.0);
        true
    }

    fn add_to_predictions(&mut self, tree: usize, sign: f64) {
        self.forest.add_tree(tree, sign, &self.sample.values, &mut self.predictions);
    }

    /// Boosting leaves as much of a true split unfitted as it takes to be significant. A second pass over the same
    /// splits fits that, as least squares does after the lasso.
    fn relax(&mut self, rows: usize) {
        let (BoostedTrees { target, boosting }, sample) = (self.learner, self.sample);
        for tree in (0..self.forest.len()).filter(|_| boosting.relaxation > 0.0) {
            let leaves = self.forest.leaves(tree, &sample.values, rows);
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

        let values: Vec<f64> = sample.values.iter().flatten().map(|&value| value.into()).collect();
        let matrix = Matrix::new(&values, sample.rows.len(), sample.inputs.len());
        // Members differ in their bins, so that their average is smoother than any of them.
        let bins = self.boosting.bins_for(sample.rows.len()) + (job.member % 10) as u16;
        let mut binned = bin_matrix(&matrix, &vec![1.0; sample.rows.len()], bins, f64::NAN, false)
            .map_err(|cause| Error::Failed(format!("could not bin the columns for trees: {cause}")))?;
        drop(values);
        centre_cuts(&mut binned, &sample.values);
        let mut booster = Booster {
            learner: self,
            sample: &sample,
            binned,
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
        let inputs = forest.renumber_inputs().iter().map(|&at| sample.inputs[at as usize]).collect();
        Ok((Tabular { inputs, intercept, factors, forest, ..Tabular::default() }, gains_of_columns))
    }
}

impl Learner for BoostedTrees<'_> {
    type Predictor = Tabular;

    fn fit(&self, split: Split, job: Job) -> Result<Tabular> {
        Ok(self.fit_with_gains(split, job)?.0)
    }
}
