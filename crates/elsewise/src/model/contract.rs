//! What a contract leaves open, measured on some training rows: the shares that it amounts to, and the width of
//! a kernel. No outcome is read.

use super::{CouplingSource, Model, Prediction, Shares};
use crate::data::{Dataset, Folds};
use crate::distribution::{Distribution, ScoreLaw};
use crate::numeric::summary::{mean, quantile, sorted};
use crate::numeric::{dot, sum_over_pairs};
use crate::settings::Contract;

const PROBED_ROWS_OF_A_FOLD: usize = 100;
/// √(1/6): the root mean square gap between two uniform ranks.
const TYPICAL_DISTANCE_IN_RANKS: f64 = 0.408;

/// One term's Gaussian process at one action.
#[derive(Clone, Copy)]
pub(crate) struct ProcessPoint<'a> {
    pub mean: f64,
    pub loadings: &'a [f32],
    /// The amplitude and then the features, or nothing.
    smooth: &'a [f32],
}

impl<'a> ProcessPoint<'a> {
    pub(crate) fn of(model: &Model, prediction: &'a Prediction, term: usize) -> Self {
        let stride = prediction.process.len() / prediction.mixture.terms.len();
        let rank = model.outcome.first().network.process.map_or(0, |process| process.loadings.width);
        let (loadings, smooth) = prediction.process[term * stride..][..stride].split_at(rank);
        Self { mean: prediction.mixture.terms[term].at.location, loadings, smooth }
    }

    fn squared_feature_distance(self, other: Self) -> f64 {
        let [own, other] = [self, other].map(|point| point.smooth.get(1..).unwrap_or_default());
        sum_over_pairs(own, other, |a, b| (a - b) * (a - b))
    }

    pub(crate) fn smooth_covariance(self, other: Self, width: f64) -> f64 {
        let Some((a, b)) = self.smooth.first().zip(other.smooth.first()) else { return 0.0 };
        f64::from(*a) * f64::from(*b) * (-0.5 * self.squared_feature_distance(other) / (width * width)).exp()
    }

    pub(crate) fn covariance(self, other: Self, width: f64) -> f64 {
        dot(self.loadings, other.loadings) + self.smooth_covariance(other, width)
    }
}

pub(super) fn complete(model: Model, data: &Dataset, folds: &Folds) -> Model {
    let Some(Contract { loading: (low, high), obs_noise }) = model.description.spec.contract else {
        return model;
    };
    let probed = folds.rows.iter().flat_map(|fold| fold.iter().take(PROBED_ROWS_OF_A_FOLD));
    let probed: Vec<usize> = probed.map(|&row| row as usize).collect();
    let held_out: Vec<_> = probed.iter().map(|&row| model.folds.find(data.fingerprint(row))).collect();
    let variance = |prediction: Prediction| {
        Distribution::new(prediction.mixture, ScoreLaw::STANDARD, data.outcome_scale).latent_variance()
    };
    let predictions = model.predictions(&data.rows.take(&probed), &held_out, false);
    let variance = mean(&predictions.into_iter().map(variance).collect::<Vec<_>>());
    let (shared, noise) = ((0.5 * (low + high)).powi(2), obs_noise.powi(2));
    // A contract may claim more variance than the model leaves. It then keeps its proportions.
    let total = variance.max(shared + noise);
    model.amended(|description| {
        let source = CouplingSource::Contract;
        // The contract says that only the shared state follows a unit everywhere, so the rest must fade.
        let reach = description.spec.architecture.fading * TYPICAL_DISTANCE_IN_RANKS;
        description.shares = Shares { shared: shared / total, noise: noise / total, reach, source };
        description.kernel_widths = kernel_widths(&model, data, &probed);
    })
}

/// The kernel's width for each member with a smooth part: a share of the median distance between a unit's
/// features under its own action and under another unit's.
fn kernel_widths(model: &Model, data: &Dataset, probed: &[usize]) -> Vec<f64> {
    if model.outcome.first().network.process.is_none_or(|process| process.smooth.is_none()) {
        return Vec::new();
    }
    let rows = data.rows.take(probed);
    let mut swapped = rows.clone();
    for (at, &next) in probed.iter().cycle().skip(1).take(probed.len()).enumerate() {
        data.encoding.write_action(data.action(next), swapped.row_mut(at));
    }
    let [own, other] = [&rows, &swapped].map(|rows| model.predictions(rows, &vec![None; probed.len()], true));
    let median = |member: usize| {
        let point = |prediction| ProcessPoint::of(model, prediction, member);
        let distances =
            own.iter().zip(&other).map(|(own, other)| point(own).squared_feature_distance(point(other)));
        let distances = sorted(distances.filter(|&distance| distance > 0.0).collect());
        let fading = model.description.spec.architecture.fading;
        if distances.is_empty() { 1.0 } else { fading * quantile(&distances, 0.5).sqrt() }
    };
    (0..model.outcome.networks.members.len()).map(median).collect()
}

#[cfg(test)]
mod tests {
    use crate::numeric::Key;
    use crate::numeric::summary::mean;
    use crate::runtime::Runtime;
    use crate::settings::{Contract, Mechanism, Roles, Settings};
    use crate::table::{Column, Table};

    /// The mean loading that `unit` learns of pure noise of this size, under a contract of 0.5 to 1.5.
    fn learned_loading(noise: f64) -> f64 {
        let (mut stream, runtime) = (Key(1).stream(), Runtime::new(Some(1)).unwrap());
        let mut column =
            |(name, size)| (name, Column::Numbers((0..2000).map(|_| size * stream.normal()).collect()));
        let table = Table::new([("x", 1.0), ("a", 1.0), ("y", noise)].map(&mut column)).unwrap();
        let settings = Settings {
            model: Some(Mechanism::Unit),
            contract: Some(Contract { loading: (0.5, 1.5), obs_noise: 0.1 }),
            members: Some(1),
            width: Some(8),
            skip_overlap: true,
            ..Settings::default()
        };
        let model = super::super::fit(&table, &Roles::new("y", &["a"]), &settings, &runtime).unwrap();

        let rows = crate::data::tests::encoded(&table).rows;
        let predictions = model.predictions(&rows, &[None; 2000], true);
        model.outcome_scale().spread
            * mean(&predictions.iter().map(|one| one.process[0].into()).collect::<Vec<_>>())
    }

    #[test]
    fn the_loading_stays_in_the_middle_unless_the_records_rule_that_out() {
        let (with_room, without) = (learned_loading(3.0), learned_loading(0.65));
        assert!((with_room - 1.0).abs() < 0.05 && without < 0.7, "{with_room} and {without}");
    }
}
