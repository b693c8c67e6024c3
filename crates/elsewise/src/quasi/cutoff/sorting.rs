//! Units that were moved across the cutoff, and values that were rounded into heaps.

use nalgebra::{Matrix2, Vector2};

use super::sides::{Point, Sides, ties};
use crate::diagnostic::{Check, CheckName};
use crate::numeric::student_chance_above;
use crate::numeric::summary::{logistic, quantile, sorted};

/// A heap has so many times the points of the values around it, and so many standard deviations more.
const HEAP_FACTOR: f64 = 3.0;
const HEAP_EXCESS: f64 = 6.0;
const VALUES_AROUND: usize = 5;
/// Fewer heaps are no habit of rounding.
const FEWEST_HEAPS: usize = 3;
/// Ounces that are written as whole grams lie apart by gaps that differ less than this.
const UNEVEN: f64 = 0.1;
const MANY_RECORDS: f64 = 0.1;
/// A sound table fails in each window with this chance.
const BEYOND_CHANCE: f64 = 0.002;
/// For a thousand points, in spreads of the running variable. The narrower sees sorting over a short way.
const WINDOWS: [f64; 2] = [0.8, 0.25];
const BINS: usize = 20;
/// A window holds at least so many values on each side, if the side has them.
const FEWEST_VALUES: usize = 5;
const NEWTON_STEPS: usize = 12;

/// The values of the running variable that far more points have than the values around them.
pub(super) struct Heaps {
    /// Their records.
    pub records: Vec<usize>,
    /// Their places along the running variable.
    places: Vec<f64>,
    /// Of all records.
    share: f64,
    is_at_the_cutoff: bool,
}

impl Heaps {
    pub(super) fn find(sides: &Sides) -> Self {
        let mut values = Vec::from_iter(ties(&sides[0].points).map(|tied| (0, tied)));
        values.reverse();
        let below = values.len();
        values.extend(ties(&sides[1].points).map(|tied| (1, tied)));
        let is_a_heap = |&at: &usize| {
            let around = &values[at.saturating_sub(VALUES_AROUND)..values.len().min(at + VALUES_AROUND + 1)];
            let own = values[at].1.len() as f64;
            let usual = || quantile(&sorted(around.iter().map(|(_, tied)| tied.len() as f64).collect()), 0.5);
            own > HEAP_EXCESS && own > HEAP_FACTOR * usual() && own > usual() + HEAP_EXCESS * usual().sqrt()
        };
        // A floor or a ceiling is no rounding.
        let heaps = Vec::from_iter((1..values.len().saturating_sub(1)).filter(is_a_heap));
        let records_of = |&at: &usize| {
            let (side, tied): (usize, &[Point]) = values[at];
            tied.iter().flat_map(move |point| sides[side].records_of(point))
        };
        let records = Vec::from_iter(heaps.iter().flat_map(records_of));
        Self {
            share: records.len() as f64 / (sides[0].order.len() + sides[1].order.len()) as f64,
            records,
            places: heaps.iter().map(|&at| [-1.0, 1.0][values[at].0] * values[at].1[0].distance).collect(),
            is_at_the_cutoff: heaps.iter().any(|&at| at + 1 == below || at == below),
        }
    }

    /// Whether heaps are usual, whichever side of the cutoff they are on.
    pub(super) fn are_usual(&self) -> bool {
        self.places.len() >= FEWEST_HEAPS
    }

    /// Whether they are evenly spaced, or hold many records. Others are only common values of a score.
    pub(super) fn are_of_rounding(&self) -> bool {
        let gaps = sorted(self.places.windows(2).map(|pair| pair[1] - pair[0]).collect());
        let even = || gaps.iter().filter(|&gap| (gap / gaps[gaps.len() / 2] - 1.0).abs() < UNEVEN).count();
        self.are_usual() && (3 * even() >= 2 * gaps.len() || self.share > MANY_RECORDS)
    }
}

/// The logarithm of the density's jump, and its p-value.
///
/// Where the density is smooth, the log-odds that a point at some distance is above and not below are a line in that
/// distance through zero. Any bend of the density cancels, so a logistic regression finds the jump as its intercept.
fn jump_in_density(sides: &Sides, shift: f64, window: f64) -> Option<(f64, f64)> {
    // For each range of distances: the points below, those above, and the sum of their distances.
    let mut bins = [[0.0; 3]; BINS];
    for (at, offset) in [-shift, shift].into_iter().enumerate() {
        for point in sides[at].within(window - offset) {
            let along = (point.distance + offset) / window;
            let bin = &mut bins[((along * BINS as f64 + 1e-6) as usize).min(BINS - 1)];
            bin[at] += 1.0;
            bin[2] += along;
        }
    }
    let held = bins.iter().filter(|[below, above, _]| below + above > 0.0);
    let bins = Vec::from_iter(
        held.map(|&[below, above, sum]| (below + above, above, Vector2::new(1.0, sum / (below + above)))),
    );
    let mut slopes = Vector2::zeros();
    let (mut inverse, mut scatter, mut misfit) = (Matrix2::zeros(), Matrix2::zeros(), 0.0);
    for _ in 0..NEWTON_STEPS {
        let (mut information, mut score) = (Matrix2::zeros(), Vector2::zeros());
        (scatter, misfit) = (Matrix2::zeros(), 0.0);
        for &(count, above, regressors) in &bins {
            let (kernel, chance) = (1.0 - regressors[1], logistic(regressors.dot(&slopes)));
            let variance = count * chance * (1.0 - chance);
            information += regressors * regressors.transpose() * (kernel * variance);
            scatter += regressors * regressors.transpose() * (kernel * kernel * variance);
            score += regressors * (kernel * (above - count * chance));
            misfit += (above - count * chance).powi(2) / variance;
        }
        inverse = information.try_inverse()?;
        slopes += (inverse * score).map(|step| step.clamp(-2.0, 2.0));
    }
    // Values that are unevenly popular scatter more than counts do.
    let freedom = Some(bins.len() as f64 - 2.0).filter(|&freedom| freedom >= 1.0)?;
    let dispersion = misfit / freedom;
    let z_score = slopes[0].abs() / ((inverse * scatter * inverse)[(0, 0)] * dispersion.max(1.0)).sqrt();
    let p_value = 2.0 * student_chance_above(z_score, if dispersion > 1.0 { freedom } else { 1e4 });
    z_score.is_finite().then_some((slopes[0], p_value))
}

/// None if the values are too few to tell.
pub(super) fn check(sides: &Sides, heaps: &Heaps, running: &str) -> Option<Check> {
    let signed = |at: usize, sign: f64| sides[at].points.iter().map(move |point| sign * point.distance);
    let values = Vec::from_iter(signed(0, -1.0).rev().chain(signed(1, 1.0)));
    let spread = (quantile(&values, 0.75) - quantile(&values, 0.25)) / 1.349;
    // Whole numbers meet halfway between the last below and the first above.
    let shift = 0.5 * (sides[0].points[0].distance - sides[1].points[0].distance);
    let reach = |at: usize, values: usize| {
        let offset = if at == 0 { -shift } else { shift };
        ties(&sides[at].points)
            .take(values)
            .last()
            .map_or(0.0, |tied| (tied[0].distance + offset) * (1.0 + 1e-9))
    };
    let [least, greatest] = [
        reach(0, FEWEST_VALUES).max(reach(1, FEWEST_VALUES)),
        reach(0, usize::MAX).min(reach(1, usize::MAX)),
    ];
    let window = |share: f64| {
        (share * spread * (values.len() as f64 / 1000.0).powf(-1.0 / 7.0)).max(least).min(greatest)
    };
    let jumps = WINDOWS.into_iter().filter_map(|share| jump_in_density(sides, shift, window(share)));
    let clearest = jumps.min_by(|a, b| a.1.total_cmp(&b.1));

    let sequel = "so units seem to have been moved across it, and those on its two sides are not alike";
    if heaps.is_at_the_cutoff && !heaps.are_usual() {
        return Some(Check::failed(
            CheckName::Sorting,
            format!("the values of '{running}' are heaped up right at the cutoff, {sequel}"),
        ));
    }
    let (jump, p_value) = clearest?;
    let fault = (p_value < BEYOND_CHANCE).then(|| {
        format!(
            "the density of '{running}' is {:.2} times as high just above the cutoff as just below, {sequel}",
            jump.exp()
        )
    });
    Some(Check::of(
        CheckName::Sorting,
        fault,
        &format!("the density of '{running}' shows no jump at the cutoff"),
    ))
}
