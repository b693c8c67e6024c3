//! More doses where joining a curve's points with straight lines would misdraw it.

use super::point::Point;
use crate::error::Result;
use crate::numeric::rounded;

/// A stretch is halved at most so many times.
const ROUNDS: usize = 3;
/// A line may miss the curve by this share of the curve's whole rise.
const TOLERANCE: f64 = 0.05;

/// `points` are in the order of their doses, and `at` gives those of other doses.
pub(super) fn with_bends(
    mut points: Vec<Point>,
    dose: impl Fn(&Point) -> f64,
    at: impl Fn(Vec<String>) -> Result<Vec<Point>>,
) -> Result<Vec<Point>> {
    let means = || points.iter().map(|point| point.mean);
    let tolerance = TOLERANCE * (means().fold(f64::MIN, f64::max) - means().fold(f64::MAX, f64::min));
    let mut stretches = Vec::from_iter(points.windows(2).map(|ends| [ends[0].clone(), ends[1].clone()]));
    for _ in 0..ROUNDS {
        if stretches.is_empty() {
            break;
        }
        let middles =
            at(stretches.iter().map(|[low, high]| rounded(dose(low).midpoint(dose(high)))).collect())?;
        for ([low, high], middle) in std::mem::take(&mut stretches).into_iter().zip(middles) {
            let on_the_line = low.mean.midpoint(high.mean);
            let is_clear =
                middle.interval.is_some_and(|(least, most)| !(least..=most).contains(&on_the_line));
            let is_inside = dose(&low) < dose(&middle) && dose(&middle) < dose(&high);
            if is_clear && is_inside && (middle.mean - on_the_line).abs() > tolerance {
                points.push(middle.clone());
                stretches.extend([[low, middle.clone()], [middle, high]]);
            }
        }
    }
    points.sort_by(|a, b| dose(a).total_cmp(&dose(b)));
    Ok(points)
}
