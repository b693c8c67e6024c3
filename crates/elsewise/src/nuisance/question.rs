//! What an average is asked of, and what its estimator needs to know of each row.

use std::sync::Arc;

use crate::data::{ActionCells, Change, Schema};
use crate::learner::tabular::Input;
use crate::settings::Among;

/// The mean outcome of a population under each of some changes.
#[derive(Debug, Clone)]
pub(crate) struct Question {
    pub schema: Arc<Schema>,
    pub changes: Vec<Change>,
    pub among: Among,
    pub cells: ActionCells,
    /// Whether each change only keeps columns, or sets them to treatments that the table has.
    pub is_of_treatments: bool,
    /// Each change's cell, if all put every unit into a treatment.
    pub targets: Option<Vec<usize>>,
}

impl Question {
    pub(crate) fn new(schema: &Arc<Schema>, changes: Vec<Change>, among: Among) -> Self {
        let cells = ActionCells::new(&schema.encoding.actions, &changes);
        let is_of_treatments = changes.iter().all(|change| cells.is_treatment(change));
        let target = |change: &Change| cells.fixed(change).filter(|_| is_of_treatments);
        let targets = changes.iter().map(target).collect();
        Self { schema: schema.clone(), changes, among, cells, is_of_treatments, targets }
    }

    /// The same question of so many changes at a time, or the whole if one change's mean depends on the others.
    pub(crate) fn blocks(&self, changes: usize) -> Vec<Self> {
        let is_of_doses = self.cells.columns.iter().all(|(_, action)| !action.discrete);
        if !is_of_doses || self.among != Among::All || self.targets.is_some() {
            return vec![self.clone()];
        }
        let block = |changes: &[Change]| Self { changes: changes.into(), ..self.clone() };
        self.changes.chunks(changes).map(block).collect()
    }

    /// The cell that the population got, if it is one arm.
    pub(crate) fn arm(&self) -> Option<usize> {
        let targets = self.targets.as_ref()?;
        match self.among {
            Among::Treated => targets.last().copied(),
            Among::Untreated => targets.first().copied(),
            _ => None,
        }
    }

    /// The action columns that are not changed, and then the evidence, as numbers and indicators.
    pub(crate) fn inputs(&self, most_categories: usize) -> Vec<Input> {
        let encoding = &self.schema.encoding;
        let is_kept = |column: &usize| self.cells.positions().all(|changed| changed != *column);
        let of_action = |at: usize| {
            Input::of_variable(encoding.first_action() + at, &encoding.actions[at].variable, most_categories)
        };
        let actions = (0..encoding.actions.len()).filter(is_kept).flat_map(of_action);
        actions.chain(Input::of_evidence(encoding, most_categories)).map(|(_, input)| input).collect()
    }
}

/// Whose levels the rows are compared inside.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Levels {
    #[default]
    None,
    /// Those of the columns in `within`.
    Declared,
    Ids,
}

/// What each row must hold besides its means, its propensities and its support.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Needs {
    /// The controls of a regression.
    pub covariates: bool,
    /// Its encoded cells.
    pub evidence: bool,
    pub levels: Levels,
}
