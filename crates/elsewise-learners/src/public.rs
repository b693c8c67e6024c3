//! What passes the training door and the query door.

use elsewise::{Column, Contract, Result, Roles, Table};

/// The number of action columns.
pub const ACTIONS: usize = 8;
/// The number of queries per region: a unit's first ones are inside the support, its last ones outside.
pub const REGION_QUERIES: usize = 16;
/// The number of queries per test unit.
pub const QUERIES: usize = 2 * REGION_QUERIES;

const UNIT: &str = "unit";
pub(crate) const OUTCOME: &str = "outcome";

/// A point of the action space.
pub type Action = [f64; ACTIONS];

/// The one record of a unit.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    /// What was known before the action.
    pub evidence: Vec<f64>,
    /// The action taken.
    pub action: Action,
    /// The outcome seen, with its noise.
    pub outcome: f64,
}

/// All that a learner is fitted on.
#[derive(Debug, Clone, PartialEq)]
pub struct Training {
    /// The records to learn from.
    pub train: Vec<Record>,
    /// The records that stop training and choose among trials.
    pub validation: Vec<Record>,
    /// The same for every learner.
    pub contract: Contract,
}

/// All that a fitted learner is asked.
#[derive(Debug, Clone, PartialEq)]
pub struct Questions {
    /// The record of each test unit.
    pub records: Vec<Record>,
    /// The actions that each test unit is asked about.
    pub queries: Vec<[Action; QUERIES]>,
}

impl Questions {
    /// A unit's queries, and last the action that it took.
    pub fn actions(&self, unit: usize) -> Vec<Action> {
        [&self.queries[unit][..], &[self.records[unit].action]].concat()
    }
}

/// Records as columns: `unit` (counted from `first_unit`), `evidence1`…, `action1`… and `outcome`.
pub fn record_table(records: &[Record], first_unit: usize) -> Result<Table> {
    let numbers = |cell: &dyn Fn(&Record) -> f64| Column::Numbers(records.iter().map(cell).collect());
    let units = (first_unit..first_unit + records.len()).map(|unit| unit as i64).collect();
    let mut columns = vec![(UNIT.to_owned(), Column::Integers(units))];
    let width = records.iter().map(|record| record.evidence.len()).min().unwrap_or(0);
    columns.extend((0..width).map(|at| (evidence_name(at), numbers(&|record| record.evidence[at]))));
    columns.extend((0..ACTIONS).map(|at| (action_name(at), numbers(&|record| record.action[at]))));
    columns.push((OUTCOME.to_owned(), numbers(&|record| record.outcome)));
    Table::new(columns)
}

/// Queries as columns, unit by unit: `unit` (counted from `first_unit`) and `action1`….
pub fn query_table(queries: &[[Action; QUERIES]], first_unit: usize) -> Result<Table> {
    let actions = queries.as_flattened();
    let units = (0..actions.len()).map(|row| (first_unit + row / QUERIES) as i64).collect();
    let mut columns = vec![(UNIT.to_owned(), Column::Integers(units))];
    for at in 0..ACTIONS {
        columns.push((action_name(at), Column::Numbers(actions.iter().map(|action| action[at]).collect())));
    }
    Table::new(columns)
}

/// The roles of the columns of [`record_table`].
pub(crate) fn roles() -> Roles {
    let mut roles = Roles::new(OUTCOME, &[]);
    roles.actions = (0..ACTIONS).map(action_name).collect();
    roles.id = Some(UNIT.into());
    roles
}

fn evidence_name(at: usize) -> String {
    format!("evidence{}", at + 1)
}

fn action_name(at: usize) -> String {
    format!("action{}", at + 1)
}
