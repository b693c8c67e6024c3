//! The classes of the action columns that a question changes, crossed.

use super::action::ActionVariable;
use super::change::Change;

/// With more cells than this, each holds too few units to correct the model.
const MOST_CELLS: usize = 256;

#[derive(Debug, Clone)]
pub(crate) struct ActionCells {
    /// Each column's position among the actions.
    pub columns: Vec<(usize, ActionVariable)>,
    /// The class of each column, for each cell. Empty if there would be too many.
    classes: Vec<Vec<usize>>,
}

impl ActionCells {
    pub(crate) fn new(actions: &[ActionVariable], changes: &[Change]) -> Self {
        let is_named =
            |column: &usize| changes.iter().flat_map(Change::columns).any(|named| named == *column);
        let named = (0..actions.len()).filter(is_named);
        let columns = Vec::from_iter(named.map(|column| (column, actions[column].clone())));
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

    pub(crate) fn len(&self) -> usize {
        self.classes.len()
    }

    /// Whether there would be too many.
    pub(crate) fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    /// The position of each column among the actions.
    pub(crate) fn positions(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|(column, _)| *column)
    }

    /// Whether two actions differ in any of the columns.
    pub(crate) fn tell_apart(&self, one: &[f64], other: &[f64]) -> bool {
        self.positions().any(|column| one[column] != other[column])
    }

    /// Each column, with its class in one cell.
    pub(crate) fn parts(&self, cell: usize) -> impl Iterator<Item = (usize, &ActionVariable, usize)> {
        let classes = self.columns.iter().zip(&self.classes[cell]);
        classes.map(|((column, action), &class)| (*column, action, class))
    }

    pub(crate) fn centre(&self, cell: usize) -> Change {
        Change::to(self.parts(cell).map(|(column, action, class)| (column, action.class_centres[class])))
    }

    pub(crate) fn holding(&self, taken: &[f64]) -> Option<usize> {
        let place = |cell: usize, (at, action): &(usize, ActionVariable)| {
            cell * action.classes.len() + action.class(taken[*at])
        };
        (!self.is_empty()).then(|| self.columns.iter().fold(0, place))
    }

    pub(crate) fn share(&self, cell: usize) -> f64 {
        self.parts(cell).map(|(_, action, class)| action.class_shares[class]).product()
    }

    /// One for the cell that holds a treatment, and zero for the others. A dose is shared by the cells beside it.
    pub(crate) fn interpolation_weight(&self, cell: usize, at: &[f64]) -> f64 {
        let weights =
            self.parts(cell).map(|(column, action, class)| action.interpolation_weight(class, at[column]));
        weights.product()
    }

    /// Whether a change only keeps columns, or sets them to treatments that training saw.
    pub(crate) fn is_treatment(&self, change: &Change) -> bool {
        self.columns.iter().all(|(column, action)| {
            let is_seen = |value| action.classes.contains(&value);
            action.discrete && (change.keeps(*column) || change.fixed(*column).is_some_and(is_seen))
        })
    }

    /// The cell that a change puts every unit into, if there is one.
    pub(crate) fn fixed(&self, change: &Change) -> Option<usize> {
        let mut action = vec![0.0; self.positions().last()? + 1];
        for column in self.positions() {
            action[column] = change.fixed(column)?;
        }
        self.holding(&action)
    }
}
