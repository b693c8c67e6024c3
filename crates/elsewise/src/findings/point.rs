//! One point of a sweep.

use serde::Serialize;

use crate::diagnostic::CheckName;

/// Action columns, each with a value as a user would type it. The others keep each unit's own.
pub type ActionValues = Vec<(String, String)>;

/// The average outcome if every unit got one action.
#[derive(Debug, Clone, Serialize)]
pub struct Point {
    /// The swept column's value, or a name for the whole setting.
    pub label: String,
    #[serde(skip)]
    pub setting: ActionValues,
    /// NaN if it is withheld.
    pub mean: f64,
    pub interval: Option<(f64, f64)>,
    pub withheld: Option<CheckName>,
    pub despite: Vec<CheckName>,
    pub modelled: f64,
    pub supported: f64,
    /// For a treatment, the rows that got it and their weighted mean outcome, which is Kaplan and Meier's for censored times.
    pub observed: Option<Observed>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Observed {
    pub rows: usize,
    pub mean: f64,
}
