//! What a cutoff shows beside its effect.

use super::jump::{Curves, Discontinuity};
use super::placed::Placed;
use super::sides::{Places, ties};
use crate::numeric::summary::weighted_mean;
use crate::study::{AtBandwidth, Bin, CutoffDetails, Quantity};

const SHOWN_BANDWIDTHS: [f64; 5] = [0.5, 0.75, 1.0, 1.5, 2.0];
const BINS_A_SIDE: usize = 20;

impl Placed<'_> {
    /// Unless the effect `is_given`, nothing shows it.
    pub(super) fn details(
        &self,
        found: &Discontinuity,
        (running, cutoff): (String, f64),
        is_given: bool,
    ) -> CutoffDetails {
        let (records, bandwidth) = (&self.records, found.bandwidth());
        let confidence = records.call.confidence();
        let at_bandwidth = |share: f64| {
            let figure = found.at_bandwidth(share * bandwidth)?.figure(confidence);
            Some(AtBandwidth {
                bandwidth: share * bandwidth,
                effect: Quantity::of(figure.filter(|_| is_given)),
            })
        };
        let curves =
            is_given.then(|| Curves::new(&self.sides, &records.outcomes, &records.weights)).flatten();
        CutoffDetails {
            first_stage: Quantity::of(Some(found.ratio().denominator(confidence))),
            bins: self.bins(cutoff, curves.as_ref()),
            bandwidths: SHOWN_BANDWIDTHS.into_iter().filter_map(at_bandwidth).collect(),
            fuzzy: self.is_fuzzy(),
            running,
            cutoff,
            bandwidth,
        }
    }

    /// Ranges of about equally many records, in the order of the running variable.
    fn bins(&self, cutoff: f64, curves: Option<&Curves>) -> Vec<Bin> {
        let Self { records, places: Places { distances, .. }, .. } = self;
        let mut bins = Vec::new();
        for (at, (side, sign)) in self.sides.iter().zip([-1.0, 1.0]).enumerate() {
            let size = side.order.len().div_ceil(BINS_A_SIDE).max(Bin::FEWEST_ROWS);
            let mut members = Vec::new();
            let mut left = side.order.len();
            for tied in ties(&side.points) {
                let before = members.len();
                members.extend(tied.iter().flat_map(|point| side.records_of(point)));
                left -= members.len() - before;
                if left == 0 || (members.len() >= size && left >= Bin::FEWEST_ROWS) {
                    let mean = |values: &[f64]| {
                        weighted_mean(members.iter().map(|&record| (values[record], records.weights[record])))
                    };
                    let spline = curves
                        .map(|curves| &curves.splines[at])
                        .filter(|spline| mean(distances) <= spline.reach());
                    bins.push(Bin {
                        at: cutoff + sign * mean(distances),
                        rows: members.len(),
                        action: mean(&self.amounts),
                        outcome: mean(&records.outcomes),
                        curve: spline.map(|spline| spline.at(mean(distances))),
                    });
                    members.clear();
                }
            }
        }
        bins.sort_by(|a, b| a.at.total_cmp(&b.at));
        bins
    }
}
