//! The classes of the action columns that a question changes, crossed.

use crate::counterfactual::Change;
use crate::data::ActionVariable;

/// With more cells than this, each holds too few units to correct the model.
const MOST_CELLS: usize = 256;

#[derive(Debug, Clone)]
pub(super) struct Cells {
    /// Each column's position among the actions.
    pub columns: Vec<(usize, ActionVariable)>,
    /// The class of each column, for each cell. Empty if there would be too many.
    classes: Vec<Vec<usize>>,
}

impl Cells {
    pub(super) fn new(actions: &[ActionVariable], changes: &[Change]) -> Self {
        let is_named = |(column, _): &(usize, &ActionVariable)| {
            changes.iter().flat_map(Change::columns).any(|one| one == *column)
        };
        let columns: Vec<_> =
            actions.iter().enumerate().filter(is_named).map(|(at, action)| (at, action.clone())).collect();
        let mut classes = vec![Vec::new()];
        for (_, action) in &columns {
            let count = action.classes.len();
            if classes.len() * count > MOST_CELLS {
                classes.clear();
            }
            let extended = |cell: Vec<usize>| (0..count).map(move |class| [&cell[..], &[class]].concat());
            classes = classes.into_iter().flat_map(extended).collect();
        }
        Self { columns, classes }
    }

    pub(super) fn len(&self) -> usize {
        self.classes.len()
    }

    /// Each column, with its class in one cell.
    pub(super) fn parts(&self, cell: usize) -> impl Iterator<Item = (usize, &ActionVariable, usize)> {
        self.columns
            .iter()
            .zip(&self.classes[cell])
            .map(|((column, action), &class)| (*column, action, class))
    }

    pub(super) fn centre(&self, cell: usize) -> Change {
        Change::to(self.parts(cell).map(|(column, action, class)| (column, action.class_centres[class])))
    }

    pub(super) fn holding(&self, taken: &[f64]) -> Option<usize> {
        let place = |cell: usize, (at, action): &(usize, ActionVariable)| {
            cell * action.classes.len() + action.class(taken[*at])
        };
        (self.len() > 0).then(|| self.columns.iter().fold(0, place))
    }

    pub(super) fn share(&self, cell: usize) -> f64 {
        self.parts(cell).map(|(_, action, class)| action.class_shares[class]).product()
    }

    /// One for the cell that holds a treatment, and zero for the others. A dose is shared by the cells beside it.
    pub(super) fn interpolation_weight(&self, cell: usize, at: &[f64]) -> f64 {
        self.parts(cell)
            .map(|(column, action, class)| action.interpolation_weight(class, at[column]))
            .product()
    }

    /// Whether a change only keeps columns, or sets them to treatments that training saw.
    pub(super) fn is_treatment(&self, change: &Change) -> bool {
        self.columns.iter().all(|(column, action)| {
            let is_seen = |value| action.classes.contains(&value);
            action.discrete && (change.keeps(*column) || change.fixed(*column).is_some_and(is_seen))
        })
    }

    /// The cell that a change puts every unit into, if there is one.
    pub(super) fn fixed(&self, change: &Change) -> Option<usize> {
        let mut action = vec![0.0; self.columns.last()?.0 + 1];
        for &(column, _) in &self.columns {
            action[column] = change.fixed(column)?;
        }
        self.holding(&action)
    }
}
