//! Where actions lie, and how far apart.

use crate::data::{ActionVariable, Encoding};

/// Where an action lies: for each column, its rank among the training values or its category.
pub(crate) struct ActionPosition(Vec<Coordinate>);

#[derive(PartialEq)]
enum Coordinate {
    Rank(f64),
    Category(f64),
}

impl ActionPosition {
    pub(crate) fn of(encoding: &Encoding, action: &[f64]) -> Self {
        let coordinate = |(column, &value): (&ActionVariable, &f64)| {
            column.rank(value).map_or(Coordinate::Category(value), Coordinate::Rank)
        };
        Self(encoding.actions.iter().zip(action).map(coordinate).collect())
    }

    /// Each numeric column's rank about the middle. A slope is not followed far beyond the training values.
    fn centred(&self) -> impl Iterator<Item = f64> {
        self.0.iter().filter_map(|coordinate| match coordinate {
            Coordinate::Rank(rank) => Some((rank - 0.5).clamp(-1.0, 1.0)),
            Coordinate::Category(_) => None,
        })
    }

    /// The mean of those.
    pub(super) fn height(&self) -> f64 {
        self.centred().sum::<f64>() / self.centred().count().max(1) as f64
    }

    /// The mean of their products with another's.
    pub(super) fn alignment(&self, other: &Self) -> f64 {
        self.centred().zip(other.centred()).map(|(one, other)| one * other).sum::<f64>()
            / self.centred().count().max(1) as f64
    }

    /// Whether there is an action, and both are the same one.
    pub(super) fn stays_at(&self, other: &Self) -> bool {
        !self.0.is_empty() && self.0 == other.0
    }

    /// The mean over the numeric columns; infinite if a category differs.
    pub(crate) fn squared_distance(&self, other: &Self) -> f64 {
        let (mut sum, mut numeric) = (0.0, 0.0);
        for pair in self.0.iter().zip(&other.0) {
            match pair {
                (Coordinate::Rank(one), Coordinate::Rank(other)) => {
                    (sum, numeric) = (sum + (one - other).powi(2), numeric + 1.0)
                }
                (one, other) if one != other => return f64::INFINITY,
                _ => {}
            }
        }
        sum / f64::max(numeric, 1.0)
    }
}
