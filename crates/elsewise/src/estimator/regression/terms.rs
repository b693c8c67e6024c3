//! The regression's functions of the action, and the shapes that their coefficients may be expected to have.

use nalgebra::{DMatrix, DVector};

use super::case::Case;
use super::controls::Modifiers;
use super::dose::{Dose, Scale, Shapes};
use super::smoothing::Prior;
use crate::data::{ActionVariable, Change};
use crate::nuisance::Question;

enum Kind {
    Treatments(Vec<f64>),
    Dose(Dose),
}

pub(super) struct Terms {
    /// Each changed column's position among the actions.
    columns: Vec<(usize, Kind)>,
    has_modifiers: bool,
}

impl Kind {
    fn width(&self) -> usize {
        match self {
            Self::Treatments(others) => others.len(),
            Self::Dose(dose) => dose.width(),
        }
    }

    /// A few terms that are crossed with modifiers and with other columns. Of a dose, the line and a parabola.
    fn rough(&self, value: f64) -> Vec<f64> {
        match self {
            Self::Treatments(others) => others.iter().map(|&other| f64::from(value == other)).collect(),
            Self::Dose(dose) => dose.line_and_parabola(value),
        }
    }

    fn shapes(&self, scale: Scale) -> Shapes {
        match self {
            Self::Treatments(others) => {
                let indicator = |one: usize| (0..=one).map(|at| f64::from(at == one)).collect();
                Shapes { free: (0..others.len()).map(indicator).collect(), bends: Vec::new() }
            }
            Self::Dose(dose) => dose.shapes(scale),
        }
    }

    fn is_free(&self, rough_term: usize) -> bool {
        rough_term == 0 || matches!(self, Self::Treatments(_))
    }
}

/// A column of treatments is one too, if a change takes a step in it or sets a value that training never saw.
fn is_a_dose(question: &Question, column: usize, action: &ActionVariable) -> bool {
    let is_seen = |value| action.classes.contains(&value);
    let is_treatment = |change: &Change| change.keeps(column) || change.fixed(column).is_some_and(is_seen);
    !action.discrete || !question.changes.iter().all(is_treatment)
}

impl Terms {
    /// None if a dose does not vary among the cases.
    pub(super) fn new(question: &Question, cases: &[Case], has_modifiers: bool) -> Option<Self> {
        let changed = &question.cells.columns;
        let doses = changed.iter().filter(|(column, action)| is_a_dose(question, *column, action)).count();
        let mut columns = Vec::new();
        for &(column, ref action) in changed {
            let kind = if is_a_dose(question, column, action) {
                let values = cases.iter().map(|case| case.row.action[column]).collect();
                Kind::Dose(Dose::new(values, doses)?)
            } else {
                Kind::Treatments(action.classes[1..].to_vec())
            };
            columns.push((column, kind));
        }
        Some(Self { columns, has_modifiers })
    }

    /// The position among the actions of the first that is changed.
    pub(super) fn first_column(&self) -> usize {
        self.columns.first().map_or(0, |(column, _)| *column)
    }

    /// Each column's own terms, the same times the noise, and then the crossed terms.
    pub(super) fn at(&self, action: &[f64], modifiers: &Modifiers) -> DVector<f64> {
        let mut terms = Vec::new();
        for (column, kind) in &self.columns {
            match kind {
                Kind::Treatments(_) => terms.extend(kind.rough(action[*column])),
                Kind::Dose(dose) => dose.write(action[*column], &mut terms),
            }
        }
        if self.has_modifiers {
            terms.extend(terms.clone().iter().map(|term| term * modifiers.noise));
        }
        self.crossed(action, modifiers, |value, _| terms.push(value));
        terms.into()
    }

    /// Visits each crossed term, with whether it is free of the prior's smoothing.
    fn crossed(&self, action: &[f64], modifiers: &Modifiers, mut visit: impl FnMut(f64, bool)) {
        for (at, (column, kind)) in self.columns.iter().enumerate() {
            for (term, value) in kind.rough(action[*column]).into_iter().enumerate() {
                for modifier in modifiers.others().iter().filter(|_| self.has_modifiers) {
                    visit(value * modifier, kind.is_free(term));
                }
                for (earlier, of_earlier) in &self.columns[..at] {
                    for (other, factor) in of_earlier.rough(action[*earlier]).into_iter().enumerate() {
                        visit(value * factor, kind.is_free(term) && of_earlier.is_free(other));
                    }
                }
            }
        }
    }

    /// For each dose, the coefficients of the first terms that make the dose itself.
    pub(super) fn lines(&self) -> impl Iterator<Item = DVector<f64>> {
        self.columns.iter().enumerate().filter_map(|(at, (_, kind))| {
            let Kind::Dose(dose) = kind else { return None };
            let start: usize = self.columns[..at].iter().map(|(_, kind)| kind.width()).sum();
            Some([vec![0.0; start], dose.scaled_knots(Scale::Plain)].concat().into())
        })
    }

    /// One for each scale of the doses, with an effect that adds and with one that is proportional to the noise.
    pub(super) fn priors(&self) -> Vec<Prior> {
        let has_doses = self.columns.iter().any(|(_, kind)| matches!(kind, Kind::Dose(_)));
        let mut scales = vec![Scale::Plain];
        if has_doses {
            scales.extend(Scale::bent());
        }
        let proportions = if has_doses && self.has_modifiers { &[0.0, 1.0][..] } else { &[0.0] };
        scales
            .into_iter()
            .flat_map(|scale| proportions.iter().map(move |&proportion| self.prior(scale, proportion)))
            .collect()
    }

    fn prior(&self, scale: Scale, proportion: f64) -> Prior {
        let own: usize = self.columns.iter().map(|(_, kind)| kind.width()).sum();
        let first_crossed = own * (1 + usize::from(self.has_modifiers));
        let mut are_free = Vec::new();
        let any_action = vec![0.0; self.columns.last().map_or(0, |(column, _)| column + 1)];
        self.crossed(&any_action, &Modifiers::default(), |_, is_free| are_free.push(is_free));

        let width = first_crossed + are_free.len();
        let mut start = 0;
        let placed = |start: usize, values: &[f64]| {
            DVector::from_fn(width, |term, _| values.get(term.wrapping_sub(start)).copied().unwrap_or(0.0))
        };
        let mut free = Vec::new();
        let mut bends = Vec::new();
        for (_, kind) in &self.columns {
            let Shapes { free: lines, bends: curves } = kind.shapes(scale);
            let modified = |shape: &Vec<f64>| placed(own + start, shape) * f64::from(self.has_modifiers);
            free.extend(lines.iter().map(|shape| placed(start, shape)));
            free.extend(lines.iter().map(modified));
            bends.extend(curves.iter().map(|shape| placed(start, shape) + proportion * modified(shape)));
            start += kind.width();
        }
        for (term, is_free) in (first_crossed..).zip(are_free) {
            let shapes = if is_free { &mut free } else { &mut bends };
            shapes.push(placed(term, &[1.0]));
        }
        Prior { free: free.len(), shapes: DMatrix::from_columns(&[free, bends].concat()) }
    }
}
