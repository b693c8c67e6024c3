//! Functions of the action alone, which span the effects that all units share.

use serde::{Deserialize, Serialize};

use crate::data::{ActionVariable, Coding, Encoding};

/// A number with more values than this is a dose.
const MOST_HATS: usize = 5;
/// Where a dose's knots lie among its quantiles.
const KNOTS: [f64; 5] = [0.0625, 0.25, 0.5, 0.75, 0.9375];
/// With more categories, each has too few rows for a learner of its own.
const MOST_DIRECTIONS: usize = 8;

/// Numbers are standardised.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OfColumn {
    /// An indicator for each of so many categories.
    Indicators(usize),
    /// The same for some numbers, with straight lines between and beyond them.
    Hats(Vec<f64>),
    /// The dose, and a natural cubic spline with these knots.
    Spline(Vec<f64>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Basis(Vec<OfColumn>);

impl OfColumn {
    fn new(action: &ActionVariable) -> Self {
        let Coding::Numbers(scale) = &action.variable.coding else {
            return Self::Indicators(action.classes.len());
        };
        let distinct = |values: &mut dyn Iterator<Item = f64>| {
            let mut knots: Vec<f64> = values.map(|value| scale.standardise(value).into()).collect();
            knots.dedup();
            knots
        };
        let treatments = distinct(&mut action.classes.iter().copied());
        if action.discrete && (2..=MOST_HATS).contains(&treatments.len()) {
            return Self::Hats(treatments);
        }
        let at_level = |level: &f64| scale.knots[(level * (scale.knots.len() - 1) as f64).round() as usize];
        Self::Spline(distinct(&mut KNOTS.iter().map(at_level)))
    }

    fn width(&self) -> usize {
        match self {
            Self::Indicators(count) => *count,
            Self::Hats(knots) => knots.len(),
            Self::Spline(knots) => knots.len().max(2) - 1,
        }
    }

    fn write(&self, value: f64, terms: &mut Vec<f64>) {
        match self {
            Self::Indicators(count) => terms.extend((0..*count).map(|code| f64::from(value == code as f64))),
            Self::Hats(knots) => {
                let above = knots.partition_point(|&knot| knot < value).clamp(1, knots.len() - 1);
                let along = (value - knots[above - 1]) / (knots[above] - knots[above - 1]);
                terms.extend(
                    (0..knots.len()).map(|at| {
                        f64::from(at == above) * along + f64::from(at + 1 == above) * (1.0 - along)
                    }),
                );
            }
            Self::Spline(knots) => {
                terms.push(value);
                if let [inner @ .., next_to_last, last] = &knots[..] {
                    let cube = |knot: f64| (value - knot).max(0.0).powi(3);
                    let bend = |knot: f64| (cube(knot) - cube(*last)) / (last - knot);
                    terms.extend(inner.iter().map(|&knot| bend(knot) - bend(*next_to_last)));
                }
            }
        }
    }
}

impl Basis {
    pub(super) fn new(encoding: &Encoding) -> Self {
        Self(encoding.actions.iter().map(OfColumn::new).collect())
    }

    pub(super) fn width(&self) -> usize {
        self.0.iter().map(OfColumn::width).sum()
    }

    /// `action` is the end of an encoded row.
    pub(super) fn at(&self, action: &[f32]) -> Vec<f64> {
        let mut terms = Vec::with_capacity(self.width());
        self.0.iter().zip(action).for_each(|(column, &value)| column.write(value.into(), &mut terms));
        terms
    }

    /// The terms whose slopes may differ between units, each with the share of its own estimate that it should
    /// get. Each treatment is compared with all the others, and together those comparisons overlap.
    pub(super) fn directions(&self) -> Vec<(usize, f64)> {
        let (mut directions, mut start) = (Vec::new(), 0);
        for column in &self.0 {
            match (column, column.width()) {
                (OfColumn::Spline(_), _) | (_, 2) => directions.push((start, 1.0)),
                (_, count @ ..=MOST_DIRECTIONS) => {
                    directions.extend((start..start + count).map(|term| (term, 1.0 - 1.0 / count as f64)))
                }
                _ => {}
            }
            start += column.width();
        }
        directions
    }

    pub(super) fn is_sound(&self, encoding: &Encoding) -> bool {
        let fits = |(column, action): (&OfColumn, &ActionVariable)| match column {
            OfColumn::Indicators(count) => *count == action.classes.len(),
            OfColumn::Hats(knots) if knots.len() < 2 => false,
            OfColumn::Hats(knots) | OfColumn::Spline(knots) => knots.is_sorted_by(|a, b| a < b),
        };
        self.0.len() == encoding.actions.len() && self.0.iter().zip(&encoding.actions).all(fits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spline_bends_between_its_knots_and_is_straight_beyond_them() {
        let basis = Basis(vec![OfColumn::Spline(vec![-1.0, 0.0, 0.5, 2.0])]);
        let curvature = |at: f32| {
            let [low, middle, high] = [-0.25, 0.0, 0.25].map(|step| basis.at(&[at + step]));
            (0..3).map(|term| (low[term] - 2.0 * middle[term] + high[term]).abs()).sum::<f64>()
        };
        assert!(curvature(-3.0) < 1e-12 && curvature(5.0) < 1e-12 && curvature(0.5) > 0.1);
    }
}
