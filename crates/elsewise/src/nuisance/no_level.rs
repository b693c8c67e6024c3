//! What the models say of a row that is in no level, which fixed effects need.
//!
//! A level's means, or those of two columns of levels together, tell a row's own action. A control that knew it would
//! take the changes inside levels away, and a propensity that knew it would find no overlap.

use super::assignment::AssignmentModel;
use super::support::in_support;
use crate::data::{Encoding, Rows};

/// The level means of a row that is in no level: the overall ones.
pub(super) const NO_LEVEL: f32 = 0.0;
/// Other level means to try, in standard deviations, the most usual first.
const OTHER_LEVELS: [f32; 4] = [1.0, -1.0, 2.0, -2.0];

/// The same rows, with every mean of their levels at `level`.
pub(super) fn in_level(encoding: &Encoding, rows: &Rows, level: f32) -> Rows {
    let level_means = encoding.level_mean_columns();
    let mut rows = rows.clone();
    (0..rows.len()).for_each(|row| rows.row_mut(row)[level_means.clone()].fill(level));
    rows
}

/// Some units under a treatment.
pub(super) struct Treated<'a> {
    pub encoding: &'a Encoding,
    pub rows: Rows,
    pub folds: &'a [Option<u8>],
    pub actions: Vec<&'a [f64]>,
}

impl Treated<'_> {
    /// Whether each unit's own evidence leaves room for the treatment.
    ///
    /// Where levels alone decide it, as states and years do a law's start, no level may give it even to a typical unit.
    /// The evidence is then judged in a level that would.
    pub(super) fn support(&self, assignment: &AssignmentModel) -> Vec<bool> {
        let [mut support, mut is_settled] = self.support_in_level(assignment, NO_LEVEL);
        for level in OTHER_LEVELS {
            if !is_settled.contains(&false) {
                break;
            }
            let [own, typical] = self.support_in_level(assignment, level);
            for unit in 0..self.rows.len() {
                if typical[unit] && !is_settled[unit] {
                    support[unit] = own[unit];
                    is_settled[unit] = true;
                }
            }
        }
        support
    }

    /// Each unit's own support, and that of typical evidence under the same members.
    fn support_in_level(&self, assignment: &AssignmentModel, level: f32) -> [Vec<bool>; 2] {
        let supported = |rows: &Rows| {
            let chances = assignment.chances(self.encoding, rows, self.folds);
            let of_units = self.actions.iter().zip(chances.rows());
            of_units.map(|(action, chances)| in_support(self.encoding, action, chances)).collect()
        };
        let mut rows = in_level(self.encoding, &self.rows, level);
        let own = supported(&rows);
        let evidence = self.encoding.level_mean_columns().start;
        (0..rows.len()).for_each(|row| rows.row_mut(row)[..evidence].fill(0.0));
        [own, supported(&rows)]
    }
}
