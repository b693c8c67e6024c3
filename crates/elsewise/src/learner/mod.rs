//! Learners, and the predictors that they make. Neither knows of folds: `crossfit` hands them their rows.

pub(crate) mod neural;
pub(crate) mod tabular;

use crate::data::{Part, Rows};
use crate::error::Result;
use crate::numeric::Key;
use crate::runtime::Meter;

const ROWS_OF_A_FULL_TRIAL: usize = 20_000;

/// All the rows that one fit may read.
#[derive(Clone, Copy)]
pub(crate) struct Split<'a> {
    pub training: Part<'a>,
    /// For stopping and selection.
    pub validation: Part<'a>,
    /// Whether the validation rows may be trained on once they have served. They are then of the same dataset.
    pub may_refit: bool,
}

impl Split<'_> {
    /// The rows for a learner that needs no validation, or needs it no longer.
    pub(crate) fn all_rows(&self) -> Vec<u32> {
        [self.training.rows, if self.may_refit { self.validation.rows } else { &[] }].concat()
    }
}

/// Which fit this is. Random choices depend on nothing else, so no result depends on the threads.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub seed: u64,
    pub member: usize,
    /// A trial is only ranked and then thrown away, so it may stop sooner.
    pub is_trial: bool,
    pub meter: &'a Meter<'a>,
}

impl Job<'_> {
    pub(crate) fn key(&self) -> Key {
        Key(self.seed).with_text("member").with(self.member as u64)
    }
}

/// A way to learn from some rows, with its settings fixed.
pub(crate) trait Learner: Sync {
    type Predictor: Predictor;

    fn fit(&self, split: Split, job: Job) -> Result<Self::Predictor>;

    /// How many rows show what it can do, in a race against others.
    fn rows_of_a_trial(&self) -> usize {
        ROWS_OF_A_FULL_TRIAL
    }
}

/// What a learner has learned.
pub(crate) trait Predictor: Send + Sync {
    type Output: ?Sized;

    /// Emits `(row, prediction)` for each row of `at`, in order. No prediction depends on the other rows.
    fn predict(&self, rows: &Rows, at: &[usize], emit: impl FnMut(usize, &Self::Output));
}

/// A predictor that knows its mean loss on the validation rows, by which learners are selected.
pub(crate) trait Validated {
    fn validation_loss(&self) -> f64;
}

/// About the standard error, in nats, of the difference between two fits' mean losses on some rows.
pub(crate) fn error_of_a_difference(rows: usize) -> f64 {
    0.6 / (rows as f64).sqrt()
}

/// One array of a predictor, which a model file holds as a tensor.
pub(crate) enum Array<'a> {
    Numbers(&'a mut Vec<f32>),
    Indices(&'a mut Vec<u32>),
}

/// Whatever keeps its bulk in arrays. One walk serves both writing and reading.
pub(crate) trait Arrays {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>));
}

impl<T: Arrays> Arrays for Vec<T> {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.iter_mut().enumerate().for_each(|(at, item)| item.arrays(&format!("{name}.{at}"), visit));
    }
}

impl<T: Arrays> Arrays for Option<T> {
    fn arrays<'a>(&'a mut self, name: &str, visit: &mut dyn FnMut(String, Array<'a>)) {
        self.iter_mut().for_each(|item| item.arrays(name, visit));
    }
}
