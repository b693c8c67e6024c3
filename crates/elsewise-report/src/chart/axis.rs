//! From values to positions, with round ticks.

use elsewise::internal::round_values;
use maud::{Markup, html};

use super::shape::Canvas;
use crate::number::Digits;

const PADDING: f64 = 0.04;
/// The characters that fit along an axis on a phone.
const ROOM: usize = 34;

#[derive(Debug, Clone)]
pub struct Axis {
    low: f64,
    high: f64,
    pub(super) ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Holds all the finite values, with a little room to spare.
    pub fn covering(values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let room = match PADDING * (high - low) {
            room if room > 1e-14 * high.abs() => room,
            _ if high == 0.0 => 1.0,
            _ => 0.1 * high.abs(),
        };
        Self::between(low - room, high + room)
    }

    /// The same, with ticks only at whole numbers.
    pub fn of_whole_numbers(values: impl IntoIterator<Item = f64>) -> Self {
        let axis = Self::covering(values);
        let whole = axis.ticks.iter().filter(|(value, _)| value.fract() == 0.0);
        Self { ticks: whole.map(|&(value, _)| (value, format!("{}", value + 0.0))).collect(), ..axis }
    }

    pub fn between(low: f64, high: f64) -> Self {
        Self { low, high, ticks: Vec::new() }.ticked(|digits| digits)
    }

    /// Writes the ticks in hundredths, if the values are chances or shares.
    pub fn in_hundredths(self, suffix: Option<&'static str>) -> Self {
        self.ticked(|digits| suffix.map_or(digits, |suffix| digits.hundredths(suffix)))
    }

    fn ticked(self, style: impl Fn(Digits) -> Digits) -> Self {
        let ticks = |most: usize| -> Vec<(f64, String)> {
            let (values, step) = round_values(self.low, self.high, most);
            values.into_iter().map(|value| (value, style(Digits::of(step, 1)).show(value))).collect()
        };
        let fits = |ticks: &Vec<(f64, String)>| ticks.len() * (longest(ticks) + 2) <= ROOM;
        Self { ticks: (3..=6).rev().map(ticks).find(fits).unwrap_or_else(|| ticks(2)), ..self }
    }

    /// A place for each label, at 0, 1, 2 and on. Labels are skipped or cut to fit in `room` characters.
    pub fn slots(labels: &[&str], room: usize) -> Self {
        const SHORTEST: usize = 7;
        let needed = labels.iter().map(|label| label.chars().count().min(SHORTEST) + 1).max().unwrap_or(1);
        let stride = (labels.len() * needed).div_ceil(room).max(1);
        let length = (room * stride / labels.len().max(1)).saturating_sub(1).max(SHORTEST);
        let cut = |label: &str| match label.chars().count() > length {
            true => label.chars().take(length - 1).chain(['…']).collect(),
            false => label.to_owned(),
        };
        let ticks = labels.iter().enumerate().step_by(stride).map(|(slot, label)| (slot as f64, cut(label)));
        Self { low: -0.5, high: labels.len() as f64 - 0.5, ticks: ticks.collect() }
    }

    pub fn ends(&self) -> (f64, f64) {
        (self.low, self.high)
    }

    pub fn has_a_tick_at(&self, value: f64) -> bool {
        self.ticks.iter().any(|(tick, _)| *tick == value)
    }

    /// From 0 to 100. Values beyond the ends stop there.
    pub(super) fn at(&self, value: f64) -> f64 {
        let along = 100.0 * (value - self.low) / (self.high - self.low);
        if along.is_nan() { 0.0 } else { along.clamp(0.0, 100.0) }
    }

    /// The same from the top of an upright axis.
    pub(super) fn down(&self, value: f64) -> f64 {
        100.0 - self.at(value)
    }

    pub(super) fn longest_label(&self) -> usize {
        longest(&self.ticks)
    }

    /// The labels of a horizontal axis, below the height `y`. On a page, those near an end lean inwards.
    pub(super) fn labels(&self, canvas: Canvas, y: f64) -> Markup {
        let anchor = |value: f64, label: &str| match (self.at(value), label.chars().count() as f64) {
            _ if matches!(canvas, Canvas::Fixed(..)) => "middle",
            (at, length) if at < length => "start",
            (at, length) if at > 100.0 - length => "end",
            _ => "middle",
        };
        html! {
            @for (value, label) in &self.ticks {
                text x=(canvas.x(self.at(*value))) y=(canvas.y(y)) dy="16" text-anchor=(anchor(*value, label)) { (label) }
            }
        }
    }
}

fn longest(ticks: &[(f64, String)]) -> usize {
    ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_values_are_exact_and_inside() {
        assert_eq!(round_values(0.05, 0.47, 6).0, [0.1, 0.2, 0.3, 0.4]);
        assert_eq!(round_values(-12.0, 31.0, 5).0, [-10.0, 0.0, 10.0, 20.0, 30.0]);
        assert_eq!(round_values(1e9 + 0.5, 1e9 + 3.5, 4).0, [1e9 + 1.0, 1e9 + 2.0, 1e9 + 3.0]);
    }

    #[test]
    fn an_axis_has_a_length_whatever_it_covers() {
        for values in [vec![], vec![0.0], vec![5.0, 5.0], vec![f64::NAN, f64::INFINITY], vec![1e-200, 2e-200]]
        {
            let axis = Axis::covering(values);
            assert!(axis.low < axis.high && !axis.ticks.is_empty(), "{axis:?}");
        }
    }
}
