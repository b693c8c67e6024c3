//! The training loop of one network, stopped early on the likelihood of rows that it does not train on.

use super::objective::{Batch, Objective};
use super::stopping::EarlyStopping;
use crate::data::{Dataset, Part};
use crate::error::{Error, Result};
use crate::learner::neural::engine::{Adam, NoiseSource, Penalty, Workspace};
use crate::learner::{Job, Split, error_of_a_difference};
use crate::numeric::{Key, Stream};

/// Validation reads at most this many rows, and follows at most this many trained ones.
const MOST_VALIDATED: usize = 20_000;
const LONGEST_ROUND: usize = 100_000;
/// Rows times samples that run at once, so that a sampled decoder stays in the cache.
const SAMPLED_TILE: usize = 512;
const BATCHES_IN_AN_EPOCH: f64 = 16.0;
const MOST_ROUNDS: usize = 200;
/// From this penalty on, it is the penalty that curbs a network, and early stopping is only a safety net.
pub(super) const STRONG_PENALTY: f64 = 8.0;
/// In nats over a whole inner split. On few rows the loss wanders by this much while a weakly penalised network
/// learns its training rows by heart.
const GAIN_BY_CHANCE: f64 = 1.0;
const AVERAGED_ROUNDS: f64 = 2.0;
const MEMORY_IN_EPOCHS: f64 = 50.0;
const GATE_THRESHOLD: f64 = 0.2;
const RATE_CUTS: u32 = 2;
const RATE_CUT: f32 = 0.3;
/// A refit on all rows takes one step for this many that led to the best network.
const STEPS_TO_A_REFIT_STEP: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Schedule {
    pub learning_rate: f64,
    /// 1 is moderate at any number of rows.
    pub penalty: f64,
    /// By default, as many as early stopping allows, up to a budget of steps.
    pub epochs: Option<usize>,
    /// Rounds without progress before the learning rate is cut.
    pub patience: usize,
    pub pace: Pace,
}

/// How much training a network gets, in rounds that each end with a validation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Pace {
    pub fewest_steps_in_a_round: usize,
    /// Up to this many rows a round is at least an epoch. Beyond, it grows only as the root of their number.
    pub rows_of_whole_epochs: usize,
    /// The budget of a member, and that of a trial in a race.
    pub rounds_under_a_strong_penalty: [usize; 2],
}

impl Pace {
    /// That of a named model.
    pub(crate) const FULL: Self = Self {
        fewest_steps_in_a_round: 32,
        rows_of_whole_epochs: LONGEST_ROUND,
        rounds_under_a_strong_penalty: [40, 40],
    };
    /// The default model's networks pass over a large table fewer times.
    pub(crate) const BY_SIZE: Self =
        Self { rows_of_whole_epochs: 4000, rounds_under_a_strong_penalty: [28, 18], ..Self::FULL };
    /// Where outcomes are noisy, a small table has soon told all that it can.
    pub(crate) const BRISK: Self = Self { fewest_steps_in_a_round: 18, ..Self::BY_SIZE };

    fn steps_in_a_round(self, rows: usize, batch: usize) -> usize {
        let shortened = (self.rows_of_whole_epochs as f64 * rows as f64).sqrt() as usize;
        rows.min(shortened).min(LONGEST_ROUND).div_ceil(batch).max(self.fewest_steps_in_a_round)
    }
}

/// The first `count` rows of a part, at most `size` at a time.
fn batches(part: Part<'_>, count: usize, size: usize) -> impl Iterator<Item = Batch<'_>> {
    (0..count).step_by(size).map(move |start| {
        let (rows, upcoming) = part.rows[start..].split_at(size.min(count - start));
        Batch { data: part.data, rows, upcoming }
    })
}

#[derive(Debug, Clone)]
pub(crate) struct Trained {
    pub parameters: Vec<f32>,
    /// See [`EarlyStopping::fair_loss`].
    pub validation_loss: f64,
    pub epochs: usize,
}

fn batch_size(rows: usize) -> usize {
    ((rows as f64 / BATCHES_IN_AN_EPOCH) as usize).next_power_of_two().clamp(32, 256)
}

impl Schedule {
    /// The budget of rounds, and how far above its lowest a validation loss may be for the later network to
    /// be kept. While gates are still closing that loss wanders, and its lowest point is mostly chance.
    fn stopping(&self, validated_rows: usize, is_trial: bool) -> (usize, f64) {
        if self.penalty >= STRONG_PENALTY {
            (
                self.pace.rounds_under_a_strong_penalty[usize::from(is_trial)],
                error_of_a_difference(validated_rows),
            )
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

/// A network in training.
struct Trainer<'a, S> {
    workspace: Workspace<'a>,
    scorer: S,
    adam: Adam<'a>,
    /// None where the rows of a step share their particles.
    noise: Option<NoiseSource>,
    stream: Stream,
    job: Job<'a>,
}

impl<S: FnMut(&mut Workspace, Batch, Option<f64>) -> f64> Trainer<'_, S> {
    /// Adds the gradient of one batch of an epoch. The first batch shuffles the rows.
    fn add_gradient(
        &mut self,
        rows: (&Dataset, &mut [u32]),
        within: usize,
        steps_an_epoch: usize,
    ) -> Result<()> {
        self.job.meter.runtime.check()?;
        let (data, order) = rows;
        if within == 0 {
            self.stream.shuffle(order);
        }
        let [first, end] = [within, within + 1].map(|step| step * order.len() / steps_an_epoch);
        for batch in batches(Part { data, rows: &order[first..] }, end - first, self.workspace.rows()) {
            match &mut self.noise {
                Some(source) => self.workspace.draw_noise(source),
                None => self.workspace.fix_noise(Key(self.stream.below(1 << 40) as u64)),
            }
            self.workspace.load(batch.rows.iter().map(|&row| data.rows.row(row as usize)));
            self.workspace.forward(&self.adam.parameters);
            (self.scorer)(&mut self.workspace, batch, Some(1.0 / (end - first) as f64));
            self.workspace.backward(&self.adam.parameters, &mut self.adam.gradient);
        }
        Ok(())
    }

    /// Each half's share of the averaged network's mean loss.
    fn validate(&mut self, Part { data, rows }: Part) -> Result<[f64; 2]> {
        let weight: f64 = rows.iter().map(|&row| f64::from(data.weights[row as usize])).sum();
        self.workspace.fix_noise(self.job.key().with(2));
        let (mut shares, (front, back)) = ([0.0; 2], rows.split_at(rows.len() / 2));
        for (share, half) in shares.iter_mut().zip([front, back]) {
            for batch in batches(Part { data, rows: half }, half.len(), self.workspace.rows()) {
                self.job.meter.runtime.check()?;
                self.workspace.load(batch.rows.iter().map(|&row| data.rows.row(row as usize)));
                self.workspace.forward(&self.adam.average);
                *share += (self.scorer)(&mut self.workspace, batch, None) / weight;
            }
        }
        Ok(shares)
    }

    fn is_sound(&self) -> bool {
        self.adam.average.iter().all(|value| value.is_finite())
    }

    /// A named model's race is left to run its course.
    fn may_give_up(&self, schedule: Schedule) -> bool {
        self.job.is_trial && schedule.pace != Pace::FULL
    }

    /// Trains until the validation loss stops falling. Gives the best network, and the step at which it was.
    fn descend(&mut self, split: Split, schedule: Schedule, batch: usize) -> Result<(Trained, usize)> {
        let Split { training: Part { data, rows }, validation, may_refit } = split;
        let validation =
            Part { rows: &validation.rows[..validation.rows.len().min(MOST_VALIDATED)], ..validation };
        let (steps_an_epoch, round) =
            (rows.len().div_ceil(batch), schedule.pace.steps_in_a_round(rows.len(), batch));
        let (most_rounds, tolerance) = schedule.stopping(validation.rows.len(), self.job.is_trial);
        let is_wary = may_refit && schedule.penalty < STRONG_PENALTY;
        let least_gain = is_wary.then(|| GAIN_BY_CHANCE / validation.rows.len() as f64);
        let budget =
            schedule.epochs.map_or(most_rounds * round, |epochs| epochs.saturating_mul(steps_an_epoch));
        let last_step = budget - if may_refit { budget / (STEPS_TO_A_REFIT_STEP + 1) } else { 0 };
        let penalty = schedule.penalty(1.0 / steps_an_epoch as f64);

        let (mut order, mut rate) = (rows.to_vec(), schedule.learning_rate as f32);
        let (mut best, mut best_step) = (self.adam.parameters.clone(), 0);
        let (mut cuts, mut stopping) = (0, EarlyStopping::new(tolerance, least_gain));
        for step in 0..last_step {
            self.add_gradient((data, &mut order), step % steps_an_epoch, steps_an_epoch)?;
            // Whatever early stopping does, the rate winds down over the last third of the budget.
            let winding_down = (3.0 * (last_step - step) as f32 / last_step as f32).min(1.0);
            self.adam.step(rate * winding_down, penalty, (AVERAGED_ROUNDS * round as f64) as f32);
            if (step + 1) % round != 0 && step + 1 != last_step {
                continue;
            }
            let shares = self.validate(validation)?;
            self.job.meter.report((step + 1).div_ceil(steps_an_epoch));
            let is_sound = shares.iter().all(|share| share.is_finite()) && self.is_sound();
            if is_sound && stopping.keeps(shares) {
                best.copy_from_slice(&self.adam.average);
                best_step = step + 1;
            }
            if is_sound && self.may_give_up(schedule) && stopping.is_memorising(shares, validation.rows.len())
            {
                break;
            }
            let patience = if cuts == 0 { schedule.patience } else { schedule.patience / 2 };
            if !is_sound || stopping.stale_rounds >= patience {
                if cuts == RATE_CUTS {
                    break;
                }
                (cuts, stopping.stale_rounds, rate) = (cuts + 1, 0, rate * RATE_CUT);
                self.adam.restart(&best);
            }
        }
        let epochs = best_step.div_ceil(steps_an_epoch);
        Ok((Trained { parameters: best, validation_loss: stopping.fair_loss(), epochs }, best_step))
    }

    /// Goes on from the best network over the validation rows too, at a rate that winds down to nothing.
    fn refit(
        &mut self,
        best: &mut [f32],
        split: Split,
        schedule: Schedule,
        batch: usize,
        steps: usize,
    ) -> Result<()> {
        let mut order = split.all_rows();
        let steps_an_epoch = order.len().div_ceil(batch);
        let penalty = schedule.penalty(1.0 / steps_an_epoch as f64);
        self.adam.restart(best);
        for step in 0..steps {
            self.add_gradient((split.training.data, &mut order), step % steps_an_epoch, steps_an_epoch)?;
            let rate = RATE_CUT * schedule.learning_rate as f32 * (steps - step) as f32 / steps as f32;
            self.adam.step(rate, penalty, (steps as f32 / 4.0).max(1.0));
        }
        if self.is_sound() {
            best.copy_from_slice(&self.adam.average);
        }
        Ok(())
    }
}

pub(crate) fn train(
    objective: &impl Objective,
    split: Split,
    schedule: Schedule,
    job: Job,
) -> Result<Trained> {
    let (graph, outputs, batch) =
        (objective.graph(), objective.outputs(), batch_size(split.training.rows.len()));
    let copies = outputs.iter().map(|node| node.copies).max().unwrap_or(1);
    let tile = if graph.has_noise() { batch.min((SAMPLED_TILE / copies).max(16)) } else { batch };
    let shares_particles = graph.has_noise() && objective.shares_particles();
    let mut stream = job.key().stream();
    let mut trainer = Trainer {
        workspace: Workspace::new(graph, &outputs, split.training.data.rows.width(), tile).with_gradients(),
        scorer: objective.scorer(),
        adam: Adam::new(graph, graph.initial_parameters(&mut stream)),
        noise: (!shares_particles).then(|| NoiseSource::new(graph, job.key().with(1))),
        stream,
        job,
    };
    let (mut trained, best_step) = trainer.descend(split, schedule, batch)?;
    if split.may_refit {
        trainer.refit(&mut trained.parameters, split, schedule, batch, best_step / STEPS_TO_A_REFIT_STEP)?;
    }
    job.meter.advance(1, trained.epochs);
    if trained.validation_loss.is_finite() {
        return Ok(trained);
    }
    Err(Error::Failed(
        "training diverged, even at a lower learning rate: look for wild outcomes, or choose an event law with heavier tails".into(),
    ))
}
