//! The training loop of one network, stopped early on the likelihood of rows that it does not train on.

use super::objective::{Batch, Objective, Sample};
use super::stopping::{Watch, luck};
use crate::error::{Error, Result};
use crate::net::{Adam, NoiseSource, Penalty, Workspace};
use crate::numeric::Key;

/// Validation reads at most this many rows, and follows at most this many trained ones.
const MOST_VALIDATED: usize = 20_000;
const LONGEST_ROUND: usize = 100_000;
const FEWEST_STEPS_IN_A_ROUND: usize = 32;
/// Rows times samples that run at once, so that a sampled decoder stays in the cache.
const SAMPLED_TILE: usize = 512;
const BATCHES_IN_AN_EPOCH: f64 = 16.0;
const MOST_ROUNDS: usize = 200;
/// From this penalty on, it is the penalty that curbs a network, and early stopping is only a safety net.
const STRONG_PENALTY: f64 = 8.0;
const ROUNDS_UNDER_A_STRONG_PENALTY: usize = 40;
const AVERAGED_ROUNDS: f64 = 2.0;
const MEMORY_IN_EPOCHS: f64 = 50.0;
const GATE_THRESHOLD: f64 = 0.2;
const RATE_CUTS: u32 = 2;
const RATE_CUT: f32 = 0.3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Schedule {
    pub learning_rate: f64,
    /// 1 is moderate at any number of rows.
    pub penalty: f64,
    /// By default, as many as early stopping allows, up to a budget of steps.
    pub epochs: Option<usize>,
    /// Rounds without progress before the learning rate is cut.
    pub patience: usize,
}

/// Some rows of a sample.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub sample: &'a Sample,
    pub rows: &'a [u32],
}

impl<'a> Part<'a> {
    /// The first `count` rows, at most `size` at a time.
    fn batches(self, count: usize, size: usize) -> impl Iterator<Item = Batch<'a>> {
        (0..count).step_by(size).map(move |start| {
            let (rows, upcoming) = self.rows[start..].split_at(size.min(count - start));
            Batch { sample: self.sample, rows, upcoming }
        })
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Trained {
    pub parameters: Vec<f32>,
    /// See [`Watch::fair_loss`].
    pub validation_loss: f64,
    pub epochs: usize,
}

fn batch_size(rows: usize) -> usize {
    ((rows as f64 / BATCHES_IN_AN_EPOCH) as usize).next_power_of_two().clamp(32, 256)
}

impl Schedule {
    /// The budget of rounds, and how far above its lowest a validation loss may be for the later network to
    /// be kept. While gates are still closing that loss wanders, and its lowest point is mostly luck.
    fn stopping(&self, validated_rows: usize) -> (usize, f64) {
        if self.penalty >= STRONG_PENALTY {
            (ROUNDS_UNDER_A_STRONG_PENALTY, luck(validated_rows))
        } else {
            (MOST_ROUNDS, 0.0)
        }
    }

    /// Weights forget over a fixed number of epochs, and a gate closes unless its gradient stands out from
    /// the sampling noise of the whole table. Both therefore weaken as rows are added.
    fn penalty(&self, batch_share: f64) -> Penalty {
        Penalty {
            decay: (self.penalty * batch_share / (MEMORY_IN_EPOCHS * self.learning_rate))
                .min(0.1 / self.learning_rate) as f32,
            sparsity: (GATE_THRESHOLD * (self.penalty * batch_share).sqrt()) as f32,
        }
    }
}

/// `on_round` hears the number of epochs so far, and `check` may interrupt any step.
pub(crate) fn train(
    objective: &impl Objective,
    (training, validation): (Part, Part),
    schedule: Schedule,
    key: Key,
    on_round: impl Fn(usize),
    check: impl Fn() -> Result<()>,
) -> Result<Trained> {
    let (graph, outputs, count) = (objective.graph(), objective.outputs(), training.rows.len());
    let batch = batch_size(count);
    let copies = outputs.iter().map(|node| node.copies).max().unwrap_or(1);
    let tile = if graph.has_noise() { batch.min((SAMPLED_TILE / copies).max(16)) } else { batch };
    let mut workspace = Workspace::new(graph, &outputs, training.sample.rows.width(), tile).with_gradients();
    let (tile, mut scorer) = (workspace.rows(), objective.scorer());
    let mut run = |workspace: &mut Workspace, parameters: &[f32], batch: Batch, factor| {
        workspace.load(batch.rows.iter().map(|&row| batch.sample.rows.row(row as usize)));
        workspace.forward(parameters);
        scorer(workspace, batch, factor)
    };

    let mut stream = key.stream();
    let mut noise = NoiseSource::new(graph, key.with(1));
    let mut adam = Adam::new(graph, graph.initial_parameters(&mut stream));
    let mut best = Trained { parameters: adam.parameters.clone(), validation_loss: f64::INFINITY, epochs: 0 };
    let validated = &validation.rows[..validation.rows.len().min(MOST_VALIDATED)];
    let validated_weight: f64 =
        validated.iter().map(|&row| f64::from(validation.sample.weights[row as usize])).sum();

    let steps_an_epoch = count.div_ceil(batch);
    let round = (count.min(LONGEST_ROUND).div_ceil(batch)).max(FEWEST_STEPS_IN_A_ROUND);
    let (most_rounds, tolerance) = schedule.stopping(validated.len());
    let last_step =
        schedule.epochs.map_or(most_rounds * round, |epochs| epochs.saturating_mul(steps_an_epoch));
    let penalty = schedule.penalty(1.0 / steps_an_epoch as f64);
    let (mut order, mut rate) = (training.rows.to_vec(), schedule.learning_rate as f32);
    let (mut cuts, mut watch) = (0, Watch::new(tolerance));
    for step in 0..last_step {
        check()?;
        let within = step % steps_an_epoch;
        if within == 0 {
            stream.shuffle(&mut order);
        }
        let (first, end) = (within * count / steps_an_epoch, (within + 1) * count / steps_an_epoch);
        for part in (Part { rows: &order[first..], ..training }).batches(end - first, tile) {
            workspace.draw_noise(&mut noise);
            run(&mut workspace, &adam.parameters, part, Some(1.0 / (end - first) as f64));
            workspace.backward(&adam.parameters, &mut adam.gradient);
        }
        // Whatever early stopping does, the rate winds down over the last third of the budget.
        let winding_down = (3.0 * (last_step - step) as f32 / last_step as f32).min(1.0);
        adam.step(rate * winding_down, penalty, (AVERAGED_ROUNDS * round as f64) as f32);
        if (step + 1) % round != 0 && step + 1 != last_step {
            continue;
        }

        workspace.fix_noise(key.with(2));
        let (mut shares, (front, back)) = ([0.0; 2], validated.split_at(validated.len() / 2));
        for (share, half) in shares.iter_mut().zip([front, back]) {
            for part in (Part { rows: half, ..validation }).batches(half.len(), tile) {
                check()?;
                *share += run(&mut workspace, &adam.average, part, None) / validated_weight;
            }
        }
        let epochs = (step + 1).div_ceil(steps_an_epoch);
        on_round(epochs);
        let is_sound = shares.iter().all(|share| share.is_finite())
            && adam.average.iter().all(|value| value.is_finite());
        if is_sound && watch.keeps(shares) {
            best.parameters.copy_from_slice(&adam.average);
            best.epochs = epochs;
        }
        if !is_sound
            || watch.stale_rounds >= if cuts == 0 { schedule.patience } else { schedule.patience / 2 }
        {
            if cuts == RATE_CUTS {
                break;
            }
            (cuts, watch.stale_rounds, rate) = (cuts + 1, 0, rate * RATE_CUT);
            adam.restart(&best.parameters);
        }
    }
    best.validation_loss = watch.fair_loss();
    if best.validation_loss.is_finite() {
        return Ok(best);
    }
    Err(Error::Failed(
        "training diverged, even at a lower learning rate: look for wild outcomes, or choose an event law with heavier tails".into(),
    ))
}
