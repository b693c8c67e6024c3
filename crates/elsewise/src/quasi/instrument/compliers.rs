//! Who the compliers are. Each unit counts by how much the instrument moves its action (Abadie, 2003).

use super::stages::Stages;
use crate::error::Result;
use crate::inference::Measured;
use crate::numeric::summary::weighted_mean;
use crate::study::Trait;

/// More would not be read.
const MOST_TRAITS: usize = 60;
const MOST_CATEGORIES: usize = 8;

/// A mean as it can be, between a column's least and greatest value. None if its interval lies beyond them.
fn within(mean: Measured, least: f64, greatest: f64) -> Option<Measured> {
    let [estimate, low, high] =
        [mean.estimate, mean.interval.0, mean.interval.1].map(|value| value.clamp(least, greatest));
    (low < high).then_some(Measured { estimate, interval: (low, high), ..mean })
}

pub(super) fn traits(Stages { records, scored, .. }: &Stages) -> Result<Vec<Trait>> {
    let inputs =
        records.inputs_of_at_most(&records.evidence(), &Vec::from_iter(0..records.len()), MOST_CATEGORIES)?;
    let mut traits = Vec::new();
    for ((name, values), (centre, spread)) in
        inputs.names.into_iter().zip(inputs.values.column_iter()).zip(inputs.scales)
    {
        let moved = |unit: usize| Some([values[unit] * scored.denominators[unit], scored.denominators[unit]]);
        let all = centre + spread * weighted_mean(values.iter().copied().zip(scored.weights.iter().copied()));
        let figure = scored.ratio_of(moved).figure(records.call.confidence());
        let inside = figure.and_then(|figure| within(figure.measured, values.min(), values.max()));
        traits.extend(inside.map(|mean| Trait { name, compliers: mean.scaled(spread).shifted(centre), all }));
    }
    let clarity = |one: &Trait| one.compliers.shifted(-one.all).z_score().abs();
    traits.sort_by(|a, b| clarity(b).total_cmp(&clarity(a)));
    traits.truncate(MOST_TRAITS);
    Ok(traits)
}
