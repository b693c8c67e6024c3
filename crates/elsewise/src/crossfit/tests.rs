//! A trivial learner, added through the traits alone.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::*;
use crate::data::tests::dataset;
use crate::learner::Validated;
use crate::notes::Notes;
use crate::numeric::summary::mean;
use crate::runtime::Runtime;

/// Predicts a share of the mean outcome.
struct ShrunkMean {
    share: f64,
    /// The rows that each fit was given.
    read: Mutex<Vec<BTreeSet<u32>>>,
}

struct Constant {
    value: f64,
    loss: f64,
}

impl Learner for ShrunkMean {
    type Predictor = Constant;

    fn fit(&self, split: Split, _: Job) -> Result<Constant> {
        let outcomes = |rows: &[u32]| -> Vec<f64> {
            rows.iter().map(|&row| split.training.data.outcomes[row as usize]).collect()
        };
        let value = self.share * mean(&outcomes(&split.all_rows()));
        let misses: Vec<f64> = outcomes(split.validation.rows).iter().map(|y| (y - value).powi(2)).collect();
        self.read
            .lock()
            .unwrap()
            .push([split.training.rows, split.validation.rows].concat().into_iter().collect());
        Ok(Constant { value, loss: mean(&misses) })
    }
}

impl Predictor for Constant {
    type Output = f64;

    fn predict(&self, _: &Rows, at: &[usize], mut emit: impl FnMut(usize, &f64)) {
        at.iter().for_each(|&row| emit(row, &self.value));
    }
}

impl Validated for Constant {
    fn validation_loss(&self) -> f64 {
        self.loss
    }
}

#[test]
fn a_new_learner_is_selected_and_cross_fitted_without_each_fold() {
    let data = dataset(120, |row| [row.sin(), row % 2.0, 10.0 + row.cos()]);
    let (folds, runtime) =
        (Folds::new(&data, 4, 0, true, &mut Notes::default()), Runtime::new(Some(1)).unwrap());
    let plan =
        Plan { data: &data, folds: &folds, holdout: Holdout::EachFold, seed: 0, meter: &runtime.meter(0) };
    let learners = [0.5, 1.0].map(|share| ShrunkMean { share, read: Mutex::default() });
    let (fitted, selection) = CrossFit::select(&learners, &plan).unwrap();
    assert_eq!(selection.chosen, [1; 4]);
    assert!((selection.excess_losses[0].unwrap() - 25.0).abs() < 3.0);

    // The loser ran only in the two races, which share no row.
    let races = learners[0].read.lock().unwrap();
    let parity = |parity: usize| BTreeSet::from_iter(folds.rows_of(|fold| fold % 2 == parity));
    assert!(races.len() == 2 && races.contains(&parity(0)) && races.contains(&parity(1)));

    let mut predictions = [0.0; 2];
    fitted.predict(&data.rows, &[Some(2), None], |row, weight, value| predictions[row] += weight * value);
    let others: Vec<f64> =
        folds.rows_of(|fold| fold != 2).iter().map(|&row| data.outcomes[row as usize]).collect();
    assert!((predictions[0] - mean(&others)).abs() < 1e-12);
    assert!((predictions[1] - mean(&data.outcomes)).abs() < 1e-12);
}

#[test]
fn a_sample_has_its_share_of_every_cell() {
    let data = dataset(4000, |row| [(row / 1000.0).floor(), row % 2.0, row.cos()]);
    let sample = Folds::new(&data, 4, 0, true, &mut Notes::default()).sample(800);
    let mut counts = [0; 8];
    sample.rows_of(|_| true).iter().for_each(|&row| counts[(2 * (row / 1000) + row % 2) as usize] += 1);
    assert!(counts.iter().all(|count| (70..130).contains(count)), "{counts:?}");
}

#[test]
fn a_sample_that_is_set_apart_teaches_what_it_does_in_place() {
    let data = dataset(400, |row| [row.sin(), row % 2.0, row.cos() + row / 100.0]);
    let sample = Folds::new(&data, 4, 0, true, &mut Notes::default()).sample(120);
    let ((apart, its_folds), runtime) = (sample.apart(&data), Runtime::new(Some(1)).unwrap());
    assert_eq!(apart.len(), 120);
    let [in_place, set_apart] = [(&data, &sample), (&apart, &its_folds)].map(|(data, folds)| {
        let plan = Plan { data, folds, holdout: Holdout::EachFold, seed: 0, meter: &runtime.meter(0) };
        let fitted = CrossFit::fit(&ShrunkMean { share: 1.0, read: Mutex::default() }, &plan).unwrap();
        let actions = Vec::from_iter(plan.held_out().positions.iter().map(|&row| data.action(row)[0]));
        (Vec::from_iter(fitted.members.iter().map(|member| (member.value, member.loss))), actions)
    });
    assert_eq!(in_place, set_apart);
}
