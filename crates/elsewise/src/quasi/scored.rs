//! A study, with what its design knows of single units.

use crate::data::ActionVariable;
use crate::inference::Ratio;
use crate::notes::Notes;
use crate::study::Study;
use crate::table::Table;

pub(crate) struct Conclusion {
    pub study: Study,
    pub paths: Option<UnitPaths>,
    pub scored: Option<Scored>,
}

impl Conclusion {
    pub(crate) fn of(study: Study) -> Self {
        Self { study, paths: None, scored: None }
    }
}

/// For each row of a panel's table, its outcome had its unit stayed untreated. Each is NaN where it cannot be told.
pub(crate) struct UnitPaths {
    pub action: ActionVariable,
    /// Its value that is no treatment.
    pub control: f64,
    pub observed: Vec<f64>,
    pub untreated: Vec<f64>,
    /// The standard deviation of the error in that. It is zero in an untreated row.
    pub spreads: Vec<f64>,
    /// The least that an outcome can be.
    pub floor: f64,
    pub notes: Notes,
}

/// The headline as the ratio of two weighted sums over units. Given the evidence, their ratio is the effect there.
pub(crate) struct Scored {
    /// Each unit's first row in the table.
    pub rows: Vec<usize>,
    /// A row for each unit.
    pub evidence: Table,
    pub weights: Vec<f64>,
    pub clusters: Vec<u32>,
    pub numerators: Vec<f64>,
    pub denominators: Vec<f64>,
}

impl Scored {
    /// Of the weighted means of two numbers over some units. `of_unit` gives None for the others.
    pub(crate) fn ratio_of(&self, of_unit: impl Fn(usize) -> Option<[f64; 2]>) -> Ratio {
        let mut clusters = vec![[0.0; 3]; self.clusters.iter().max().map_or(0, |&last| last as usize + 1)];
        for (unit, &weight) in self.weights.iter().enumerate() {
            let Some([above, below]) = of_unit(unit) else { continue };
            let sums = clusters[self.clusters[unit] as usize].iter_mut();
            sums.zip([1.0, above, below]).for_each(|(sum, value)| *sum += weight * value);
        }
        clusters.retain(|[weight, ..]| *weight > 0.0);
        Ratio::of_means(&clusters)
    }

    /// The effect among some units.
    pub(crate) fn ratio(&self, is_taken: impl Fn(usize) -> bool) -> Ratio {
        self.ratio_of(|unit| is_taken(unit).then(|| [self.numerators[unit], self.denominators[unit]]))
    }
}
